//! `fetch`

use std::path::{Path, PathBuf};

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::{Request, digest_of_file, internal};
use understudy_project::files::search::resolve;

use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn fetch(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.mode.check {
        return Err(ActionError::Skipped("check mode not (yet) supported for this module".into()));
    }
    let (source, dest) = match ["src", "dest"].map(|name| invocation.args.get(name).filter(|value| !value.is_none())) {
        [Some(Value::Str(source)), Some(Value::Str(dest))] => (source.as_str(), dest.as_str()),
        [Some(_), Some(Value::Str(_))] => {
            return Ok(failure("Invalid type supplied for source option, it must be a string"));
        }
        [Some(_), Some(_)] => return Ok(failure("Invalid type supplied for dest option, it must be a string")),
        _ => return Ok(failure("src and dest are required")),
    };
    let dest = match destination(invocation, source, dest, invocation.switch("flat")? == Some(true)) {
        Ok(dest) => dest,
        Err(problem) => return Ok(failure(problem)),
    };
    let args = dict! { "path" => source, "unless_checksum" => digest_of_file("sha1", &dest).ok() };
    let request = Request {
        module: internal::GET.into(),
        download: Some(dest.clone()),
        ..invocation.request(invocation.action, args)?
    };
    let answer = invocation.send(None, request)?;
    if answer.is_true("failed") {
        return Ok(not_fetched(answer, source, invocation.switch("fail_on_missing")? != Some(false)));
    }

    let checksum = digest_of_file("sha1", &dest).ok();
    let mut result = dict! {
        "changed" => answer.is_true("sent"), "md5sum" => digest_of_file("md5", &dest).ok(), "dest" => dest.as_path(),
        "checksum" => checksum.clone(),
    };
    result.update(&match answer.is_true("sent") {
        true => dict! { "remote_md5sum" => Value::None, "remote_checksum" => answer.get("checksum") },
        false => dict! { "file" => source },
    });
    if invocation.project.follows(Rule::NewerModules) {
        result.insert("file", source);
    }
    if checksum.as_deref() != answer.get_str("checksum") && invocation.switch("validate_checksum")? != Some(false) {
        result.update(&dict! { "failed" => true, "msg" => "checksum mismatch", "file" => source });
    }
    Ok(result)
}

fn destination(invocation: &Invocation, source: &str, dest: &str, is_flat: bool) -> Result<PathBuf, String> {
    let given = resolve(dest, &invocation.variables.playbook_folder());
    let path = match (is_flat, dest.ends_with('/')) {
        (true, false) if given.is_dir() => {
            return Err(
                "dest is an existing directory, use a trailing slash if you want to fetch src into that directory"
                    .into(),
            );
        }
        (true, false) => return Ok(given),
        (true, true) => given.join(Path::new(source).file_name().unwrap_or_default()),
        (false, _) => path_clean::clean(given.join(invocation.host()).join(source.trim_start_matches('/'))),
    };
    // `src` often comes from the host, which must not choose a place on the controller.
    if !path.starts_with(&given) {
        return Err(format!(
            "Detected directory traversal, expected to be contained in '{dest}' but got '{}'",
            path.display()
        ));
    }
    if is_flat && path.is_dir() && path != given {
        let shown = path.display();
        return Err(format!(
            "calculated dest '{shown}' is an existing directory, use another path that does not point to an existing directory"
        ));
    }
    Ok(path)
}

fn not_fetched(answer: Dict, source: &str, is_fatal: bool) -> Dict {
    let message = match answer.get_str("problem") {
        None => return answer,
        Some("missing") => "the remote file does not exist, not transferring, ignored".to_owned(),
        Some("directory") if is_fatal => "remote file is a directory, fetch cannot work on directories".into(),
        Some("directory") => {
            "remote file is a directory, fetch cannot work on directories, not transferring, ignored".into()
        }
        Some(_) => {
            let cause = answer.get_str("msg").unwrap_or(source);
            format!("file is not readable: {cause}{}", if is_fatal { "" } else { ", ignored" })
        }
    };
    if is_fatal {
        failure(message)
    } else {
        dict! { "changed" => false, "file" => source, "msg" => message }
    }
}
