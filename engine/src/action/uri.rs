//! `uri`, whose body may be in files on the controller.

use understudy_compat::{Dict, Value, dict};
use understudy_modules::{Request, internal};

use super::copy::{content_of, run_with};
use super::{Invocation, failure};
use crate::runtime::ActionError;

const MODULE: &str = "ansible.legacy.uri";

pub(super) fn uri(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.mode.check {
        return Err(ActionError::Skipped("This action (uri) does not support check mode.".into()));
    }
    let args = invocation.args.clone();
    match invocation.text("src") {
        _ if invocation.switch("remote_src")? == Some(true) => invocation.run_module(MODULE, args),
        Some(source) => match invocation.find_file("files", &source) {
            Ok(path) => run_with(invocation, MODULE, args, content_of(invocation, &path)?),
            Err(error) => Ok(failure(error)),
        },
        None if args.get_str("body_format") == Some("form-multipart") => send_form(invocation, args),
        None => invocation.run_module(MODULE, args),
    }
}

/// Puts the form's files on the host first. The agent removes them when it leaves, if we do not get to.
fn send_form(invocation: &Invocation, mut args: Dict) -> Result<Dict, ActionError> {
    let body = args.get("body").cloned().unwrap_or_default();
    let Some(mut fields) = body.as_dict().cloned() else {
        return Ok(failure(format!("body must be mapping, cannot be type {}", body.type_name())));
    };
    let ask = |module: &str, args, upload| {
        invocation.send(None, Request { module: module.into(), args, upload, ..Request::default() })
    };
    let mut folders = Vec::new();
    for (name, field) in fields.clone() {
        let Some(mut field) =
            field.as_dict().filter(|field| field.is_true("filename") && !field.is_true("content")).cloned()
        else {
            continue;
        };
        let source = field.get("filename").map(Value::to_string).unwrap_or_default();
        let content = content_of(invocation, &invocation.find_file("files", &source)?)?;
        let staged = ask(internal::STAGE, dict! { "name" => source.rsplit('/').next() }, Some(content))?;
        if staged.is_true("failed") {
            return Ok(staged);
        }
        folders.extend(staged.get("folder").cloned());
        field.insert("filename", staged.get("path"));
        fields.insert(name, field);
    }
    args.insert("body", fields);
    let result = invocation.run_module(MODULE, args)?;
    for folder in folders.into_iter().filter(|_| invocation.mode.background.is_none()) {
        ask(internal::UNSTAGE, dict! { "folder" => folder }, None)?;
    }
    Ok(result)
}
