//! From a request to a module, and from its outcome to a reply.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use understudy_compat::{Dict, Value, dict};

use crate::arguments::Args;
use crate::common::attributes;
use crate::host::{Environment, files, fs};
use crate::request::{OnOutput, RECEIPT, Reply, Request, SHOWS_OUTPUT, Upload};
use crate::task::{Module, Outcome, Stop, Task};
use crate::transfer::{Local, Transfer};
use crate::wire::Offer;
use crate::{builtin, client, job};

/// Runs a native module in this process. Any number of threads may do so at once.
pub fn run_local(request: &Request) -> Reply {
    run_local_with_output(request, &|_, _| {})
}

/// [`run_local`] for a request with [`SHOWS_OUTPUT`](crate::agent::SHOWS_OUTPUT).
pub fn run_local_with_output(request: &Request, on_output: OnOutput) -> Reply {
    if request.background.is_some() {
        return Reply::Declined("a background job needs an agent".into());
    }
    match request.upload.as_ref().map(Upload::offer).transpose() {
        Ok(offered) => run(request, offered.map(|(offer, _)| offer), &mut Local(request, on_output)),
        Err(error) => client::unreadable_upload(&error),
    }
}

pub(crate) fn run(request: &Request, upload: Option<Offer>, transfer: &mut dyn Transfer) -> Reply {
    let Some(module) = builtin::find(&request.module) else {
        return Reply::Declined(format!("there is no native module {}", request.module));
    };
    if !cfg!(target_os = "linux") && needs_linux(request) && !fs::is_simulated() {
        return Reply::Declined("it runs only on Linux".into());
    }
    let (shows_output, mut request) = (request.args.contains(SHOWS_OUTPUT), Cow::Borrowed(request));
    if shows_output || request.args.contains(RECEIPT) {
        request.to_mut().args.retain(|name, _| !matches!(name.as_str(), Some(SHOWS_OUTPUT | RECEIPT)));
    }
    let request = &*request;
    let mut task = Task {
        shows_output,
        args: Args::default(),
        check_mode: request.check_mode,
        diff: request.diff,
        environment: Environment::of(request),
        upload,
        deadline: request.timeout.filter(|limit| !limit.is_zero()).and_then(|limit| Instant::now().checked_add(limit)),
        transfer: RefCell::new(transfer),
        warnings: RefCell::default(),
        describes_path: Cell::new(true),
    };
    let checked = match task.args.check(&module.spec, request, &task.environment) {
        // No other module could serve a simulated host, so the rest of the arguments take effect.
        Err(Stop::Declined(_)) if fs::is_simulated() => Ok(()),
        checked => checked,
    };
    if let Some(background) = request.background.as_ref().filter(|_| checked.is_ok()) {
        return job::start(module, &task, request, background);
    }
    let result = match checked.and_then(|()| execute(module, &task)) {
        Ok(result) => result,
        Err(Stop::Declined(reason)) => return Reply::Declined(reason),
        Err(Stop::TimedOut) => return Reply::Done(request.timed_out()),
        Err(Stop::Failed(mut result)) => {
            result.insert("failed", true);
            result
        }
    };
    Reply::Done(complete(result, module, &task))
}

fn needs_linux(request: &Request) -> bool {
    builtin::LINUX_ONLY.contains(&request.module.as_str())
        || request.module == "wait_for" && request.args.get_str("state") == Some("drained")
}

fn execute(module: &Module, task: &Task) -> Outcome {
    if task.check_mode && !module.supports_check_mode {
        let message = format!("remote module ({}) does not support check mode", module.name);
        return Ok(dict! { "skipped" => true, "msg" => message });
    }
    if attributes::wants_default_label(task) {
        attributes::require_default_labels(task)?;
    }
    catch_unwind(AssertUnwindSafe(|| (module.run)(task))).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let cause = cause.unwrap_or_default();
        Err(Stop::failed(format!("The native module {} crashed, which is a bug in understudy: {cause}", module.name)))
    })
}

/// Adds what every module's result has, and hides secrets.
fn complete(mut result: Dict, module: &Module, task: &Task) -> Dict {
    if let Some(path) = result.get_str("path").or(result.get_str("dest")).filter(|_| task.describes_path.get()) {
        result.update(&files::describe(path.as_ref()));
    }
    if !result.contains("invocation") && !builtin::is_action(module.name) {
        let mut shown = task.args.values.clone();
        shown.retain(|name, _| !name.as_str().is_some_and(|name| name.starts_with("_understudy")));
        result.insert("invocation", dict! { "module_args" => shown });
    }
    let warnings = [task.args.warnings.clone(), task.warnings.take()].concat();
    if !warnings.is_empty() {
        result.insert("warnings", warnings);
    }
    task.args.secrets(&module.spec).iter().fold(result, |result, secret| {
        rewrite(&result, &|text| {
            if text == secret { "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER".into() } else { text.replace(secret, "********") }
        })
    })
}

fn rewrite(entries: &Dict, edit: &dyn Fn(&str) -> String) -> Dict {
    fn within(value: &Value, edit: &dyn Fn(&str) -> String) -> Value {
        match value {
            Value::Str(text) => edit(text).into(),
            Value::List(items) => items.iter().map(|item| within(item, edit)).collect(),
            Value::Dict(entries) => rewrite(entries, edit).into(),
            other => other.clone(),
        }
    }
    entries.iter().map(|(key, value)| (key, within(value, edit))).collect()
}
