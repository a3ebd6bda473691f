//! Action plugins in Python.

use understudy_base::error::Error;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::Request;
use understudy_project::playbook::{Condition, Inherited};
use understudy_python::{ActionCall, BridgeError, ModuleRun, RunningTask, TaskAccess};
use understudy_transport::CallError;

use super::Invocation;
use crate::runtime::ActionError;
use crate::vars::controller_target;

/// Whether a builtin that we do not serve has a controller side in Ansible's library.
pub(super) fn needs_library_action(invocation: &Invocation, builtin: &str) -> bool {
    !understudy_modules::names().contains(&builtin)
        && invocation.project.catalog.action_file(invocation.action).is_some()
}

pub(super) fn run(invocation: &Invocation) -> Result<Dict, ActionError> {
    let (task, mode) = (invocation.task(), invocation.mode);
    let call = ActionCall {
        task_name: if task.name.is_truthy() { invocation.key.info.title_without_role() } else { "" },
        action: &task.action,
        args: invocation.args,
        check_mode: mode.check,
        diff: mode.diff,
        no_log: mode.no_log,
        verbosity: invocation.project.settings.verbosity,
        async_seconds: mode.background.unwrap_or_default().as_secs(),
        environment: &invocation.keywords().environment().map_err(ActionError::Fatal)?,
        delegate_to: invocation.delegate.map(|delegate| delegate.name.as_str()),
        collections: &task.context.collections,
        search_path: &invocation.variables.search_path(),
        role_path: task.context.role.as_ref().map(|role| &*role.role.folder),
        target: invocation.target()?,
    };
    invocation.runtime.events.flush();
    invocation.runtime.bridge.action(invocation.action, &call, invocation).map_err(|error| match error {
        BridgeError::Unreachable(message) => ActionError::Unreachable(message),
        other => ActionError::Fatal(Error::other(other)),
    })
}

impl TaskAccess for Invocation<'_> {
    fn variable_names(&self) -> Vec<String> {
        self.variables.variable_names()
    }

    fn raw_variable(&self, name: &str) -> Option<Value> {
        self.variables.raw_variable(name)
    }

    fn template(&self, value: &Value) -> Result<Value, BridgeError> {
        TaskAccess::template(self.variables, value)
    }

    fn running_task(&self) -> Option<&dyn RunningTask> {
        Some(self)
    }
}

impl RunningTask for Invocation<'_> {
    fn task_keywords(&self) -> Result<Dict, CallError> {
        keywords_for_plugin(self).map_err(|error| ActionError::Fatal(error).into())
    }

    fn connection_options(&self) -> Result<Dict, CallError> {
        Ok(self.target()?.connection_options())
    }

    fn run_module(&self, run: ModuleRun) -> Result<Dict, CallError> {
        let on_controller = run.is_on_controller.then(|| controller_target(self.variables));
        let swapped = on_controller.transpose().map_err(ActionError::Fatal)?.map(|target| self.through(target));
        let (invocation, module) = (swapped.as_ref().unwrap_or(self), self.module(&run.name)?);
        let usual = invocation.request(&module, run.args)?;
        let request = Request {
            check_mode: run.check_mode,
            diff: run.diff,
            no_log: run.no_log,
            environment: run.environment.unwrap_or(usual.environment),
            background: usual.background.filter(|_| run.is_background),
            ..usual
        };
        Ok(invocation.call(&module, request)?)
    }

    fn host_call(&self, request: Request) -> Result<Dict, CallError> {
        Ok(self.send(None, request)?)
    }
}

/// Conditions and the loop stay as they were written, as Ansible leaves them.
fn keywords_for_plugin(invocation: &Invocation) -> Result<Dict, Error> {
    let (task, keywords) = (invocation.task(), invocation.keywords());
    let tests = |conditions: &[Condition]| conditions.iter().map(|condition| &condition.test).collect::<Value>();
    let whole =
        |name, written: &Option<Value>| Ok::<_, Error>(keywords.number(name, written.as_ref())?.map(|it| it as i64));
    let mut found = dict! {
        "tags" => task.context.tags.clone(),
        "when" => tests(&task.context.conditions),
        "changed_when" => tests(&task.changed_when),
        "failed_when" => tests(&task.failed_when),
        "until" => tests(&task.until),
        "register" => task.register.as_ref(),
        "loop" => task.looping.as_ref().map(|looping| &looping.items),
        "loop_with" => task.looping.as_ref().and_then(|looping| looping.lookup.as_ref()),
        "retries" => whole("retries", &task.retries)?,
        "delay" => keywords.number("delay", task.delay.as_ref())?.map_or(Value::from(5), Value::from),
        "poll" => whole("poll", &task.poll)?.unwrap_or(invocation.project.settings.poll_interval as i64),
        "notify" => keywords.value(Inherited::Notify)?.map(|names| names.one_or_many().to_vec()),
        "become_flags" => keywords.value(Inherited::BecomeFlags)?,
        "throttle" => keywords.throttle()?.unwrap_or_default(),
        "timeout" => invocation.mode.timeout.unwrap_or_default().as_secs(),
        "path" => format!("{}:{}", task.location.file.display(), task.location.line),
    };
    for keyword in [Inherited::DelegateFacts, Inherited::IgnoreErrors, Inherited::IgnoreUnreachable, Inherited::RunOnce]
    {
        found.insert(keyword.name(), keywords.switch(keyword)?);
    }
    Ok(found)
}
