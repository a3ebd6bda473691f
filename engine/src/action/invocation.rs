//! What an action is given, and its way to the host.

use super::live::LiveOutput;
use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use crate::event::Masks;
use understudy_base::error::nearest;
use understudy_base::notice::Notice;
use understudy_compat::redaction;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_modules::agent::NEWER_RULES;
use understudy_modules::wire::MAX_VALUES;
use understudy_modules::{Background, Request, Stream};
use understudy_project::plugins::Resolved;
use understudy_python::{TRACEBACKS, plain_result};
use understudy_transport::Target;

use crate::remote::{CallIds, DISCOVERED_PYTHON, EarlyAnswers, ExpectedCall, HostCall, LookAhead, Receipt};
use crate::runtime::{ActionError, Attempt, Runtime};
use crate::vars::{Variables, with_module_defaults};

/// An attempt, with its way to the host.
pub(crate) struct Invocation<'a> {
    attempt: Attempt<'a>,
    pub runtime: &'a Runtime,
    target: OnceCell<Target>,
    calls: Rc<CallIds>,
    receipt: Option<&'a Receipt<'a>>,
    way: Way<'a>,
}

/// Where an action's calls go.
#[derive(Clone, Copy)]
pub(crate) enum Way<'a> {
    Host(Option<LookAhead<'a>>),
    /// Nowhere: the first call is noted here, and ends the action.
    Rehearsal(&'a Cell<Option<ExpectedCall>>),
    /// To these answers. A call that has none ends the action.
    Early(&'a EarlyAnswers),
}

impl<'a> Deref for Invocation<'a> {
    type Target = Attempt<'a>;

    fn deref(&self) -> &Attempt<'a> {
        &self.attempt
    }
}

impl<'a> Invocation<'a> {
    pub fn new(attempt: Attempt<'a>, runtime: &'a Runtime, receipt: Option<&'a Receipt<'a>>) -> Invocation<'a> {
        let (target, calls) = (OnceCell::new(), Rc::new(CallIds::new()));
        Invocation { attempt, runtime, receipt, target, calls, way: Way::Host(None) }
    }

    pub fn by(self, way: Way<'a>) -> Invocation<'a> {
        Invocation { way, ..self }
    }

    pub fn wait(&self, duration: Duration) {
        self.runtime.wait(self.key, duration);
    }

    pub fn target(&self) -> Result<&Target, ActionError> {
        if let Some(known) = self.target.get() {
            return Ok(known);
        }
        let target = self.attempt.target()?;
        Ok(self.target.get_or_init(|| target))
    }

    /// The same attempt, with another way to its host.
    pub(super) fn through(&self, target: Target) -> Invocation<'a> {
        Invocation { target: OnceCell::from(target), calls: self.calls.clone(), ..*self }
    }

    /// Refuses any argument but those that are `valid`.
    pub fn only(&self, valid: &[&str]) -> Result<(), ActionError> {
        let unknown: Vec<_> =
            self.args.keys().map(Value::to_string).filter(|name| !valid.contains(&name.as_str())).collect();
        let Some(first) = unknown.first() else { return Ok(()) };
        let hint = nearest(first, valid).map(|near| format!(". Did you mean '{near}'?")).unwrap_or_default();
        Err(ActionError::Failed(format!("Invalid options for {}: {}{hint}", self.task().action, unknown.join(","))))
    }

    /// A module by name. The user's own wins over Ansible's.
    pub fn module(&self, name: &str) -> Result<Resolved, ActionError> {
        let found = self.project.catalog.resolve_action(name, &self.task().context.collections);
        found.ok_or_else(|| ActionError::Failed(format!("The module {name} was not found in configured module paths")))
    }

    /// `args` over the `module_defaults` of a module that this action runs in its own place.
    pub fn with_defaults_of(&self, module: &Resolved, args: Dict) -> Result<Dict, ActionError> {
        with_module_defaults(self.keywords(), module, args).map_err(ActionError::Fatal)
    }

    /// A request with the task's mode and environment, to be adjusted and then passed to [`Invocation::call`].
    pub fn request(&self, module: &Resolved, mut args: Dict) -> Result<Request, ActionError> {
        if module.builtin.as_deref() == Some("setup") && !self.target()?.python.starts_with("auto") {
            args.insert("_understudy_python", &self.target()?.python);
        }
        // Over SSH, `raw` runs in the login shell.
        let uses_shell = match module.builtin.as_deref() {
            Some("command" | "script") => true,
            Some("raw") => self.target()?.is_local(),
            _ => false,
        };
        if uses_shell && let Some(shell) = self.target()?.own_shell() {
            args.insert("_understudy_shell", shell);
        }
        if module.builtin.is_some() && self.project.follows(Rule::NewerModules) {
            args.insert(NEWER_RULES, true);
        }
        if self.project.follows(Rule::ResultKeys)
            && keeps_invocation(self.variables)
            && self.project.catalog.library().is_some_and(|library| !library.predates(21))
        {
            args.insert("_ansible_inject_invocation", true);
        }
        let background = |time_limit| Background { time_limit, folder: self.job_folder() };
        let name = module.builtin.as_deref().unwrap_or(module.short_name());
        Ok(Request {
            module: name.to_owned(),
            invoked_as: Some(if module.full_name == self.action.full_name {
                self.task().action.clone()
            } else {
                format!("ansible.legacy.{name}")
            }),
            args,
            check_mode: self.mode.check,
            diff: self.mode.diff,
            no_log: self.mode.no_log,
            verbosity: self.project.settings.verbosity,
            environment: self.keywords().environment().map_err(ActionError::Fatal)?,
            timeout: self.mode.timeout,
            background: self.mode.background.map(background),
            ..Request::default()
        })
    }

    pub(super) fn job_folder(&self) -> String {
        let given = self.templar.variable("ansible_async_dir").ok().flatten();
        given.map_or_else(|| self.project.settings.async_folder.clone(), |folder| folder.to_string())
    }

    pub fn run_module(&self, name: &str, args: Dict) -> Result<Dict, ActionError> {
        let module = self.module(name)?;
        self.call(&module, self.request(&module, args)?)
    }

    pub fn call(&self, module: &Resolved, request: Request) -> Result<Dict, ActionError> {
        let mut result = self.send(Some(module), request)?;
        add_lines(&mut result);
        // Only the controller may say how a result is shown, or add to the inventory.
        result.retain(|key, _| {
            key.as_str().is_none_or(|key| !key.starts_with("_ansible_") && !matches!(key, "add_host" | "add_group"))
        });
        // A Python module may hand back its own arguments, with the internal ones among them.
        Ok(if module.builtin.is_some() { result } else { without_internal_keys(&result) })
    }

    /// With no `module`, the request is one that only our agent knows.
    pub fn send(&self, module: Option<&Resolved>, request: Request) -> Result<Dict, ActionError> {
        let mut target = Cow::Borrowed(self.target()?);
        let expected = || ExpectedCall::of(&target, module, &request);
        let unsent = || ActionError::Skipped("the call was not sent".into());
        let look_ahead = match self.way {
            Way::Host(look_ahead) => look_ahead,
            Way::Rehearsal(first_call) => {
                first_call.set(expected());
                return Err(unsent());
            }
            Way::Early(answers) => {
                let result = expected().and_then(|call| answers.take(&call)).ok_or_else(unsent)?;
                self.announce(&target, &request);
                let name = module.map_or(&request.module, |module| &module.full_name);
                let served = format!("<{}> {name} was served natively, along with an earlier item", self.host());
                self.project.notify(Notice::Verbose(2, served));
                return Ok(result.to_unsafe());
            }
        };
        look_ahead.iter().for_each(|look_ahead| look_ahead.answers.discard());
        if let Some(name) = module.and_then(|module| self.runtime.bridge.modules.interpreter_variable(module)) {
            target.to_mut().script_interpreter = self.templar.variable(&name)?.map(|command| command.to_string());
        }
        if target.python.starts_with("auto") && self.delegate.is_none() {
            let facts = self.variables.get("ansible_facts");
            target.to_mut().reports_python = facts.is_none_or(|facts| facts.get(DISCOVERED_PYTHON).is_none());
        }
        self.announce(&target, &request);
        let live = LiveOutput::of(self, &target);
        let show = live.as_ref().map(|live| |stream: Stream, chunk: &[u8]| live.take(stream, chunk));
        let (id, host, on_output) = (self.calls.next(), self.host(), show.as_ref().map(|show| show as _));
        let call =
            HostCall { id, host, target: &target, module, request, receipt: self.receipt, on_output, look_ahead };
        self.runtime.events.flush();
        let result = self.runtime.hosts.call(&call);
        live.iter().for_each(LiveOutput::finish);
        let mut result = result?;
        if call.request.module == "async_status" {
            // The job's file holds what its module printed.
            result = plain_result(result);
        }
        if let Some(traces) = result.remove(TRACEBACKS).filter(|_| !self.mode.no_log) {
            traces.one_or_many().iter().for_each(|trace| self.project.notify(Notice::Advice(trace.to_string())));
        }
        Ok(self.take_secrets(result, &call.request.args).to_unsafe())
    }

    fn announce(&self, target: &Target, request: &Request) {
        if self.project.settings.verbosity.max(self.project.settings.log_verbosity) >= 3 && !self.mode.no_log {
            let through = target.become_command().map(|command| format!(" through {command}")).unwrap_or_default();
            self.project.notify(Notice::Verbose(3, format!("<{}> EXEC {}{through}", self.host(), request.module)));
        }
    }

    /// From ansible-core 2.22 on, a module returns its secrets in clear and lists them for the controller to mask.
    ///
    /// All are masked in what is shown. Those that came in `args` also leave the result, as older modules have it.
    /// One that the module made stays there, since a later task may need it.
    fn take_secrets(&self, mut result: Dict, args: &Dict) -> Dict {
        let Some(secrets) = result.remove("_ansible_new_secrets") else { return result };
        self.project.files.secrets.touch();
        if self.project.follows(Rule::SecretsAreRedacted) {
            redaction::register_all(&secrets);
            return result;
        }
        let given = Masks::default();
        for secret in secrets.one_or_many().iter().map(Value::to_string) {
            self.runtime.events.masks.add(&secret);
            let alone = Masks::default();
            alone.add(&secret);
            if alone.result(args) != *args {
                given.add(&secret);
            }
        }
        given.result(&result)
    }
}

/// Whether a result has its module's arguments under `invocation`, which from 2.21 on has to be asked for.
pub(crate) fn keeps_invocation(variables: &Variables) -> bool {
    let asked = variables.defined("ansible_inject_invocation").and_then(|raw| variables.templar().template(raw).ok());
    asked.and_then(|asked| asked.to_switch()).unwrap_or(variables.project.settings.inject_invocation)
}

/// Adds `stdout_lines` and `stderr_lines`.
pub(crate) fn add_lines(result: &mut Dict) {
    for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let Some(text) = result.get(text).filter(|_| !result.contains(lines)) {
            let mut all = split_lines(text.as_str().unwrap_or_default());
            let (split, has_more): (Value, _) = (all.by_ref().take(MAX_VALUES).collect(), all.next().is_some());
            drop(all);
            result.insert(lines, split);
            if has_more {
                result.update(&super::failure(format!("{lines} is over the limit of {MAX_VALUES} lines")));
            }
        }
    }
}

fn without_internal_keys(entries: &Dict) -> Dict {
    fn within(value: &Value) -> Value {
        match value {
            Value::Dict(entries) => without_internal_keys(entries).into(),
            Value::List(items) => items.iter().map(within).collect(),
            _ => value.clone(),
        }
    }
    let is_internal = |key: &Value| key.as_str().is_some_and(|key| key.starts_with("_ansible_"));
    entries.iter().filter(|(key, _)| !is_internal(key)).map(|(key, value)| (key, within(value))).collect()
}

/// Python's `str.splitlines`.
fn split_lines(text: &str) -> impl Iterator<Item = Value> {
    const BREAKS: [char; 9] = ['\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    let ends_in_break = text.ends_with(BREAKS);
    let mut lines: Vec<_> = text.lines().flat_map(|line| line.split(BREAKS)).collect();
    lines.pop_if(|last| ends_in_break && last.is_empty());
    lines.into_iter().map(|line| Value::from(line).to_unsafe())
}
