//! One attempt of an action, as the effects seam sees it.

use std::path::PathBuf;
use std::time::Duration;

use understudy_base::error::Error;
use understudy_compat::{Dict, Text, Value};
use understudy_filters::Templar;
use understudy_project::playbook::Task;
use understudy_project::plugins::Resolved;
use understudy_project::project::Project;
use understudy_transport::{CallError, Target};

use crate::event::{Delegate, TaskInfo};
use crate::vars::{TaskKeywords, Variables, target_of};

/// One task on one host.
#[derive(Clone, Copy)]
pub(crate) struct TaskKey<'a> {
    pub info: TaskInfo<'a>,
    pub host: &'a Text,
}

/// An action with its templated arguments, about to be run once.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub key: TaskKey<'a>,
    pub phase: Phase,
    pub action: &'a Resolved,
    /// Templated, with `module_defaults` and without what is `omit`.
    pub args: &'a Dict,
    pub mode: Mode,
    pub delegate: Option<&'a Delegate>,
    pub project: &'a Project,
    pub variables: &'a Variables<'a>,
    pub templar: &'a Templar<'a>,
    pub admission: Option<&'a dyn Admission>,
    /// Whether its result is in hand, and it changed nothing. It is made only if it is given a receipt.
    pub is_answered: bool,
}

/// What a batch has to pass before its first call that changes anything.
pub(crate) trait Admission: Sync {
    fn admit(&self) -> Result<(), Error>;
}

impl<'a> Attempt<'a> {
    pub fn task(&self) -> &'a Task {
        self.key.info.task
    }

    /// The inventory host that the task runs for.
    pub fn host(&self) -> &'a str {
        self.key.host
    }

    pub fn admit(&self) -> Result<(), Error> {
        self.admission.map_or(Ok(()), Admission::admit)
    }

    pub fn keywords(&self) -> TaskKeywords<'a> {
        TaskKeywords::new(self.variables, self.templar, self.task())
    }

    /// An argument as text, unless it is missing or null.
    pub fn text(&self, name: &str) -> Option<String> {
        self.args.get(name).filter(|value| !value.is_none()).map(Value::to_string)
    }

    /// An argument that is true or false.
    pub fn switch(&self, name: &str) -> Result<Option<bool>, ActionError> {
        let invalid =
            |value: &Value| ActionError::Failed(format!("The value '{value}' of {name} is not a valid boolean."));
        self.args
            .get(name)
            .filter(|value| !value.is_none())
            .map(|value| value.to_switch().ok_or_else(|| invalid(value)))
            .transpose()
    }

    /// An argument that is a number of seconds. A negative one counts as none.
    pub fn seconds(&self, name: &str) -> Result<Option<Duration>, ActionError> {
        let parse = |text: String| {
            let number = text
                .trim()
                .parse::<f64>()
                .ok()
                .and_then(|number| Duration::try_from_secs_f64(number.clamp(0.0, 3e9)).ok());
            number.ok_or_else(|| {
                ActionError::Failed(format!("argument '{name}' is '{text}', and we were unable to convert to int"))
            })
        };
        self.text(name).map(parse).transpose()
    }

    /// Finds a file on the controller, under `kind` (`files`, `templates` or `vars`) of the task's roles and playbook.
    pub fn find_file(&self, kind: &str, name: &str) -> Result<PathBuf, Error> {
        self.variables.find_file(kind, name)
    }

    /// The builtin's short name, or else the module's full name.
    pub fn module_name(&self) -> &str {
        self.action.builtin.as_deref().unwrap_or(&self.action.full_name)
    }

    pub fn target(&self) -> Result<Target, ActionError> {
        target_of(self.keywords(), self.key.host, self.delegate).map_err(ActionError::Fatal)
    }
}

/// The part of an attempt that is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Run,
    /// Waiting for the background job that `Run` started.
    Await,
}

#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub check: bool,
    pub diff: bool,
    pub no_log: bool,
    pub timeout: Option<Duration>,
    /// The task's `async`.
    pub background: Option<Duration>,
}

/// An action's end without a result. Neither `failed_when` nor `until` sees it.
#[derive(Debug)]
pub(crate) enum ActionError {
    /// This item has failed; a loop goes on with the next.
    Failed(String),
    Unreachable(String),
    /// The action cannot run in this mode.
    Skipped(String),
    /// The whole task has failed.
    Fatal(Error),
}

impl From<Error> for ActionError {
    fn from(error: Error) -> ActionError {
        ActionError::Failed(error.to_string())
    }
}

impl From<understudy_filters::Error> for ActionError {
    fn from(error: understudy_filters::Error) -> ActionError {
        ActionError::Fatal(error.into())
    }
}

impl From<CallError> for ActionError {
    fn from(error: CallError) -> ActionError {
        match error {
            CallError::Unreachable(message) | CallError::Refused(_, message) => ActionError::Unreachable(message),
            CallError::Failed(message) => ActionError::Failed(message),
        }
    }
}

impl From<ActionError> for CallError {
    fn from(error: ActionError) -> CallError {
        match error {
            ActionError::Unreachable(message) => CallError::Unreachable(message),
            ActionError::Failed(message) => CallError::Failed(message),
            ActionError::Skipped(reason) => CallError::Failed(reason),
            ActionError::Fatal(error) => CallError::Failed(error.to_string()),
        }
    }
}
