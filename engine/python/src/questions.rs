//! What a plugin may ask of the engine while it runs.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use understudy_compat::{Dict, Value, dict, redaction};
use understudy_modules::{Request, Upload, internal};

use crate::error::BridgeError;
use crate::task::{ModuleRun, RunningTask, TaskAccess};

/// A value that may be missing is a list of one item or none.
fn optional(value: Option<Value>) -> Value {
    value.into_iter().collect()
}

pub(crate) fn answer(question: &str, given: &[Value], task: Option<&dyn TaskAccess>) -> Result<Value, BridgeError> {
    match (question, given, task) {
        ("keys", [Value::Object(mapping)], _) => Ok(mapping.keys().unwrap_or_default().into()),
        ("entry", [Value::Object(mapping), key], _) => {
            mapping.get(key).map(optional).map_err(|error| BridgeError::Failed(error.0))
        }
        ("known_secrets", [count], _) => {
            let all = redaction::all();
            Ok(if *count == all.len().into() { Vec::new() } else { all }.into())
        }
        ("secrets", [secrets], _) => {
            redaction::register_all(secrets);
            Ok(Value::None)
        }
        ("variable_names", [], Some(task)) => Ok(task.variable_names().into()),
        ("variable", [name], Some(task)) => Ok(optional(name.as_str().and_then(|name| task.raw_variable(name)))),
        ("template", [value], Some(task)) => task.template(value),
        _ => match task.and_then(TaskAccess::running_task) {
            Some(task) => answer_action(question, given, task),
            None => Err(unknown(question)),
        },
    }
}

fn answer_action(question: &str, given: &[Value], task: &dyn RunningTask) -> Result<Value, BridgeError> {
    let request = |module: &str, args: Dict| Request { module: module.to_owned(), args, ..Request::default() };
    let answer = match (question, given) {
        ("task_keywords", []) => task.task_keywords(),
        ("connection_options", []) => task.connection_options(),
        ("run_module", [Value::Str(name), Value::Dict(args), Value::Dict(how)]) => {
            task.run_module(ModuleRun::new(name, args, how)).map(|result| result.to_unsafe())
        }
        ("execute", [command, input]) => {
            let input = input.as_str().and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
            let upload = input.map(|bytes| Upload::Bytes(bytes.into()));
            task.host_call(Request { upload, ..request(internal::EXEC, dict! { "command" => command }) })
        }
        ("put_file", [Value::Str(source), path]) => {
            let upload = Some(Upload::File(PathBuf::from(source.as_str())));
            task.host_call(Request { upload, ..request(internal::PUT, dict! { "path" => path }) })
        }
        ("fetch_file", [path, Value::Str(destination)]) => {
            let download = Some(PathBuf::from(destination.as_str()));
            task.host_call(Request { download, ..request(internal::GET, dict! { "path" => path }) })
        }
        _ => return Err(unknown(question)),
    };
    Ok(answer?.into())
}

fn unknown(question: &str) -> BridgeError {
    BridgeError::Failed(format!("a plugin cannot ask for '{question}' here"))
}
