//! `group`

use understudy_compat::{Dict, dict};

use crate::host::accounts;
use crate::spec::{int, off, text};
use crate::task::{Module, Outcome, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "group",
    run,
    &[
        text("state").default("present").choices(&["absent", "present"]),
        text("name").required(),
        off("force"),
        int("gid"),
        off("system"),
        off("local").declined(),
        off("non_unique"),
        int("gid_min"),
        int("gid_max"),
    ],
);

fn run(task: &Task) -> Outcome {
    let (args, name) = (&task.args, task.args.text("name"));
    if args.flag("non_unique") && !args.has("gid") {
        fail!("non_unique is True but all of the following are missing: gid");
    }
    let mut options = Vec::new();
    let with_id = |gid: i64| [format!("-g{gid}")].into_iter().chain(args.flag("non_unique").then(|| "-o".into()));
    let tool = match (args.text("state"), accounts::group_named(name)) {
        ("absent", None) => None,
        ("absent", Some(_)) => {
            options.extend(args.flag("force").then(|| "-f".into()));
            Some("groupdel")
        }
        (_, None) => {
            options
                .extend(args.int("gid").into_iter().flat_map(with_id).chain(args.flag("system").then(|| "-r".into())));
            options.extend(
                ["gid_min", "gid_max"]
                    .into_iter()
                    .filter_map(|key| Some(format!("-K{}={}", key.to_uppercase(), args.int(key)?))),
            );
            Some("groupadd")
        }
        (_, Some(group)) => {
            options.extend(args.int("gid").filter(|gid| *gid != i64::from(group.gid)).into_iter().flat_map(with_id));
            (!options.is_empty()).then_some("groupmod")
        }
    };
    if task.check_mode && matches!(tool, Some("groupadd" | "groupdel")) {
        return Ok(dict! { "changed" => true });
    }
    let mut result = dict! { "name" => name, "state" => args.text("state"), "changed" => tool.is_some() };
    if let Some(tool) = tool.filter(|_| !task.check_mode) {
        result.update(&run_account_tool(task, tool, &options)?);
    }
    if let Some(group) = accounts::group_named(name) {
        result.update(&dict! { "system" => args.flag("system"), "gid" => group.gid });
    }
    Ok(result)
}

/// Runs one of the shadow tools on the task's `name`, and returns what it printed.
pub(super) fn run_account_tool(task: &Task, tool: &str, options: &[String]) -> Outcome {
    let name = task.args.text("name");
    let Ok(program) = task.tool(tool) else { decline!("this host has no {tool}") };
    let output = program.args(options).args(["--", name]).run()?;
    match output.rc {
        0 => Ok([("stdout", output.stdout), ("stderr", output.stderr)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .collect::<Dict>()),
        _ if tool.starts_with("group") => fail!("{}", output.stderr; "name" => name),
        rc => fail!("{}", output.stderr; "name" => name, "rc" => rc),
    }
}
