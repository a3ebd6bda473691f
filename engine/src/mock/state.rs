//! What a simulated host starts with, or what a call leaves behind: files, packages, services, users and groups.

use std::path::Path;

use understudy_base::config::absolute;
use understudy_base::error::{Error, Location, Result};
use understudy_compat::{Dict, Value, binary, dict};
use understudy_modules::simulated::Machine;
use understudy_modules::{Reply, Request, Upload};
use understudy_project::files::Spanned;
use understudy_project::playbook::keywords::Keywords;

pub(crate) const STATE: Keywords =
    Keywords::new("host's state", &[&["files", "packages", "services", "users", "groups"]]);
pub(crate) const FILE: Keywords =
    Keywords::new("host's file", &[&["content", "src", "directory", "link", "absent", "mode", "owner", "group"]]);
pub(crate) const SERVICE: Keywords = Keywords::new("service", &[&["running", "enabled", "masked"]]);

pub(crate) struct HostState {
    /// It may hold templates.
    pub value: Value,
    pub location: Location,
}

impl HostState {
    pub fn read(source: &Spanned) -> Result<HostState> {
        STATE.check(source, |_| false)?;
        for (key, section) in source.entries().into_iter().flatten() {
            let Some(entries) = section.entries() else {
                section.list_of(&format!("`{}`", key.value()), "names, or a mapping by name")?;
                continue;
            };
            for (_, details) in entries.filter(|(_, details)| !details.is_null()) {
                match key.as_str() {
                    Some("files") if details.as_str().is_none() => FILE.check(&details, |_| false)?,
                    Some("services") => SERVICE.check(&details, |_| false)?,
                    Some("users" | "groups") if details.entries().is_none() => {
                        return Err(details.error("an account takes the arguments of its module, as a mapping"));
                    }
                    _ => {}
                }
            }
        }
        Ok(HostState { value: source.value(), location: source.location() })
    }
}

/// The entries of a mapping, or the names of a list, each with no details.
pub(crate) fn named(section: Option<&Value>) -> Vec<(String, Value)> {
    match section {
        Some(Value::Dict(entries)) => {
            entries.iter().map(|(name, details)| (name.to_string(), details.clone())).collect()
        }
        _ => section
            .and_then(Value::as_list)
            .unwrap_or_default()
            .iter()
            .map(|name| (name.to_string(), Value::None))
            .collect(),
    }
}

/// Brings a machine to a state, by the modules that a playbook would use. A `src` is relative to `folder`.
pub(super) fn apply(machine: &mut Machine, state: &Value, folder: Option<&Path>) -> Result<()> {
    let accounts = String::from_utf8_lossy(&machine.read("/etc/passwd").unwrap_or_default()).into_owned();
    let is_known_user = |args: &Dict| accounts.lines().any(|line| line.split(':').next() == args.get_str("name"));
    let mut run = |module: &str, args: Dict, upload: Option<Upload>| {
        match machine.run(&Request { module: module.into(), args, upload, ..Request::default() }, "root") {
            Reply::Done(result) if !result.is_true("failed") => Ok(()),
            Reply::Done(result) => Err(result.get_str("msg").unwrap_or_default().to_owned()),
            Reply::Declined(reason) => Err(reason),
        }
        .map_err(|problem| Error::other(format!("the simulated host cannot have this state: {problem}")))
    };
    for (section, module) in [("groups", "group"), ("users", "user")] {
        for (name, details) in named(state.get(section)) {
            let mut args = details.as_dict().cloned().unwrap_or_default();
            args.insert("name", name);
            // The system's own users may have no home, and keep it so.
            if module == "user" && is_known_user(&args) {
                args.set_default("create_home", false);
            }
            run(module, args, None)?;
        }
    }
    for (name, version) in named(state.get("packages")) {
        let args = match version {
            Value::None | Value::Bool(true) => dict! { "name" => name },
            _ if version == false.into() || version.as_str() == Some("absent") => {
                dict! { "name" => name, "state" => "absent" }
            }
            _ if version.as_str() == Some("present") => dict! { "name" => name },
            _ => dict! { "name" => format!("{name}={version}") },
        };
        run("package", args, None)?;
    }
    for (name, details) in named(state.get("services")) {
        let mut args = details.as_dict().cloned().unwrap_or_else(|| dict! { "running" => true, "enabled" => true });
        let state = args.remove("running").map(|is_running| if is_running.is_truthy() { "started" } else { "stopped" });
        args.update(&dict! { "name" => name, "state" => state });
        run("systemd", args, None)?;
    }
    for (path, details) in named(state.get("files")) {
        let mut args = details.as_dict().cloned().unwrap_or_else(|| dict! { "content" => details.as_str() });
        let [content, source, directory, link, absent] =
            ["content", "src", "directory", "link", "absent"].map(|key| args.remove(key).filter(Value::is_truthy));
        args.insert("dest", &path);
        if absent.is_some() {
            run("file", dict! { "path" => path, "state" => "absent" }, None)?;
            continue;
        }
        run(
            "file",
            dict! { "path" => Path::new(&path).parent().unwrap_or("/".as_ref()), "state" => "directory" },
            None,
        )?;
        if let Some(target) = link {
            args.update(&dict! { "state" => "link", "src" => target, "force" => true, "follow" => false });
            run("file", args, None)?;
        } else if directory.is_some() || path.ends_with('/') {
            args.insert("state", "directory");
            run("file", args, None)?;
        } else {
            let text = content.map(|content| content.to_string()).unwrap_or_default();
            let bytes = match source {
                Some(source) => understudy_base::saved::read(&absolute(&source.to_string(), folder))?,
                None => binary::to_bytes(&text),
            };
            run("copy", args, Some(Upload::Bytes(bytes.into())))?;
        }
    }
    Ok(())
}
