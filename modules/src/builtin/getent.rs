//! `getent`

use understudy_compat::{Dict, Value, dict};

use crate::spec::{on, text};
use crate::task::{Module, Outcome, Task, fail};

pub(super) const MODULE: Module = Module::new(
    "getent",
    run,
    &[text("database").required(), text("key"), text("service"), text("split"), on("fail_key")],
);

fn run(task: &Task) -> Outcome {
    const NOT_FOUND: &str = "One or more supplied key could not be found in the database.";
    let (args, database) = (&task.args, task.args.text("database"));
    if args.is_newer && args.optional("split") == Some("") {
        fail!("Invalid split value. The value must be a non-empty string");
    }
    let service = args.optional("service").into_iter().flat_map(|service| ["-s", service]);
    let output = task.tool("getent")?.args(service).args(["--", database]).args(args.optional("key")).run()?;
    let facts = |entries: Dict| dict! { format!("getent_{database}") => entries };
    let usual = matches!(database, "passwd" | "shadow" | "group" | "gshadow").then_some(":");
    match output.rc {
        0 => Ok(dict! { "ansible_facts" => facts(entries(&output.stdout, args.non_empty("split").or(usual))) }),
        2 if !args.flag("fail_key") => {
            Ok(dict! { "ansible_facts" => facts(dict! { args.text("key") => Value::None }), "msg" => NOT_FOUND })
        }
        1 => fail!("Missing arguments, or database unknown."),
        2 => fail!("{NOT_FOUND}"),
        3 => fail!("Enumeration not supported on this database."),
        _ => fail!("Unexpected failure!"),
    }
}

/// Each key's fields. A key with several records gets a list of them.
fn entries(output: &str, separator: Option<&str>) -> Dict {
    let mut records = indexmap::IndexMap::<&str, Vec<Value>>::new();
    for line in output.lines() {
        let fields: Vec<_> =
            separator.map_or_else(|| line.split_whitespace().collect(), |mark| line.split(mark).collect());
        if let Some((key, rest)) = fields.split_first() {
            records.entry(key).or_default().push(rest.to_vec().into());
        }
    }
    records
        .into_iter()
        .map(|(key, found)| (key, if let [only] = &found[..] { only.clone() } else { found.into() }))
        .collect()
}
