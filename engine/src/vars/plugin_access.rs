//! What templates, and the Python plugins that they call, can reach through a task's variables.

use understudy_base::settings::Severity;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_filters::{Error, ErrorKind, Scope, Templar};
use understudy_project::playbook::Inherited;
use understudy_project::plugins::Kind;
use understudy_python::{BridgeError, TaskAccess};

use super::sealed::check_effects_allowed;
use super::{ExternalRead, FILE_TEST, Read, Variables};

impl Variables<'_> {
    /// Reads something that may differ from run to run, through the seam that records and replays it.
    pub fn read(&self, source: &str, terms: &[Value], is_lookup: bool, live: &mut dyn FnMut() -> Read) -> Read {
        check_effects_allowed()?;
        let host = self.defined("inventory_hostname").and_then(Value::as_str).unwrap_or_default();
        let reading = ExternalRead { host, task: self.task, source, terms, variables: Some(self), is_lookup };
        super::tape::read(&reading, live, |live| self.store.calls.read(&reading, live))
    }

    fn plugin_function(&self, kind: Kind, name: &str, args: &[Value], kwargs: &Dict) -> Option<Read> {
        if let Err(error) = check_effects_allowed().and_then(|()| self.store.calls.check_plugins_allowed()) {
            return Some(Err(error));
        }
        Some(self.store.bridge.function(kind, name, args, kwargs, self)?.map_err(template_error))
    }
}

fn template_error(error: BridgeError) -> Error {
    let kind = if matches!(error, BridgeError::Undefined(_)) { ErrorKind::Undefined } else { ErrorKind::Other };
    Error::new(kind, error.to_string())
}

impl Scope for Variables<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        self.get(name)
    }

    fn lookup(&self, templar: &Templar, name: &str, terms: &[Value], options: &Dict) -> Result<Vec<Value>, Error> {
        check_effects_allowed()?;
        self.store.calls.lookup(self, templar, name, terms, options)
    }

    fn plugin_filter(&self, name: &str, args: &[Value], kwargs: &Dict) -> Option<Result<Value, Error>> {
        self.plugin_function(Kind::Filter, name, args, kwargs)
    }

    fn plugin_test(&self, name: &str, args: &[Value], kwargs: &Dict) -> Option<Result<Value, Error>> {
        self.plugin_function(Kind::Test, name, args, kwargs)
    }

    fn impure(&self, source: &str, produce: &mut dyn FnMut() -> Read) -> Read {
        self.read(source, &[], false, produce)
    }

    fn test_file(&self, test: &str, path: &str, look: &mut dyn FnMut() -> Read) -> Read {
        self.read(FILE_TEST, &[test.into(), path.into()], false, look)
    }

    fn may_have_plugin(&self, name: &str, is_test: bool) -> bool {
        self.store.bridge.sources_of(if is_test { Kind::Test } else { Kind::Filter }, name).is_some()
    }

    fn may_override(&self, name: &str, is_test: bool) -> bool {
        self.project.catalog.declares_function(if is_test { Kind::Test } else { Kind::Filter }, name)
    }

    fn is_secret(&self, template: &str) -> bool {
        self.project.files.is_from_vault(template)
    }

    fn warn(&self, message: &str) {
        let no_log = self.task.and_then(|task| task.context.given(Inherited::NoLog).next());
        match (self.task, no_log.map_or(self.project.settings.no_log, |given| given.to_switch() != Some(false))) {
            (Some(task), true) => self.project.warn(format!("{}: no_log hides a template's warning", task.location)),
            _ => self.project.warn(message),
        }
    }

    fn allows_embedded_templates(&self) -> bool {
        self.project.settings.allows_embedded_templates
    }

    fn loose_condition(&self, condition: &Value, kind: &str) -> Result<(), Error> {
        if self.follows(Rule::StrictConditionals) && !self.project.settings.allows_broken_conditions {
            let problem = match kind {
                "empty" | "NoneType" => "Empty conditional expressions are not allowed.".into(),
                _ if condition.as_str().is_none() => "Conditional expressions must be strings.".into(),
                _ => format!("Conditional result was of type '{kind}'. Conditionals must have a boolean result."),
            };
            return Err(Error::new(ErrorKind::Other, problem));
        }
        match (self.project.settings.loose_conditions, self.task) {
            (Severity::Refuse, _) => {
                let problem = format!("Conditional result was of type '{kind}', and allow_broken_conditionals is off.");
                return Err(Error::new(ErrorKind::Other, problem));
            }
            (Severity::Warn, Some(task)) => self.project.warn(format!(
                "Conditional result at {} was of type '{kind}'.\nFrom ansible-core 2.19 on it must be true or false.",
                task.location_of(condition)
            )),
            _ => {}
        }
        Ok(())
    }
}

impl TaskAccess for Variables<'_> {
    fn variable_names(&self) -> Vec<String> {
        self.names().iter().map(Value::to_string).collect()
    }

    fn raw_variable(&self, name: &str) -> Option<Value> {
        self.get(name)
    }

    fn template(&self, value: &Value) -> Result<Value, BridgeError> {
        self.templar().template(value).map_err(|error| match error.is_undefined() {
            true => BridgeError::Undefined(error.to_string()),
            false => BridgeError::Failed(error.to_string()),
        })
    }
}
