//! Local facts: the `*.fact` files of `fact_path`, which hold JSON or INI, or print it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use understudy_compat::ini::{self, Dialect};
use understudy_compat::{Dict, Value, dict, json};

use crate::host::{describe_error, files};
use crate::task::{Outcome, Task};

const MAX_REFERENCES: u8 = 10;
const MAX_VALUE: usize = 1 << 20;

pub(super) fn facts(task: &Task) -> Outcome {
    let (folder, mut facts) = (Path::new(task.args.text("fact_path")), Dict::new());
    for name in files::names_in(folder).iter().filter(|name| !name.starts_with('.')) {
        let Some(fact) = name.strip_suffix(".fact") else { continue };
        let value = load(task, &folder.join(name)).unwrap_or_else(|problem| {
            task.warn(&problem);
            problem.into()
        });
        task.check_deadline()?;
        facts.insert(fact, value);
    }
    Ok(dict! { "local" => facts })
}

fn load(task: &Task, path: &Path) -> Result<Value, String> {
    let shown = path.display();
    let found =
        path.metadata().map_err(|error| format!("Could not stat fact ({shown}): {}", describe_error(&error)))?;
    let text = match (found.mode() & 0o100 != 0).then(|| task.program([path]).run()) {
        None => files::read_text(path).unwrap_or_default(),
        Some(Ok(output)) if output.rc == 0 => output.stdout,
        Some(Ok(output)) => {
            return Err(format!("Failure executing fact script ({shown}), rc: {}, err: {}", output.rc, output.stderr));
        }
        Some(Err(_)) => return Err(format!("Could not execute fact script ({shown})")),
    };
    if let Ok(parsed) = json::parse(&text) {
        return Ok(parsed);
    }
    let sections = parse_ini(&text)
        .ok_or_else(|| format!("error loading facts as JSON or ini - please check content: {shown}"))?;
    let resolve = |(name, options): (Value, Value)| {
        let options = options.as_dict()?;
        let values =
            options.iter().map(|(key, value)| Some((key, interpolate(value.as_str()?, options, MAX_REFERENCES)?)));
        Some((name, values.collect::<Option<Dict>>()?))
    };
    let resolved = sections.into_iter().map(resolve).collect::<Option<Dict>>().map(Value::from);
    resolved.ok_or_else(|| {
        format!("error loading facts as ini - please check content: {shown} ('%' must be followed by '%' or '(name)s')")
    })
}

/// Fills in `%%` and `%(name)s`, following references to the given depth.
fn interpolate(mut text: &str, options: &Dict, depth: u8) -> Option<String> {
    let mut filled = String::new();
    while let Some((before, after)) = text.split_once('%').filter(|_| filled.len() < MAX_VALUE) {
        let (value, rest) = match after.strip_prefix('%') {
            Some(rest) => ("%".to_owned(), rest),
            None => {
                let (name, rest) = after.strip_prefix('(')?.split_once(")s")?;
                (interpolate(options.get_str(&name.to_lowercase())?, options, depth.checked_sub(1)?)?, rest)
            }
        };
        filled.extend([before, &value]);
        text = rest;
    }
    (!text.contains('%')).then(|| filled + text)
}

/// Each section, with what `[DEFAULT]` gives to all.
fn parse_ini(text: &str) -> Option<Dict> {
    let mut sections = ini::parse_as(text, Dialect { is_data: true, ..Dialect::default() }).ok()?;
    let defaults = sections.shift_remove("DEFAULT").unwrap_or_default();
    let with_defaults = |(name, options)| (name, defaults.clone().into_iter().chain(options).collect::<Dict>());
    Some(sections.into_iter().map(with_defaults).collect())
}
