//! Python callback plugins, as a consumer of events.

mod translate;

use std::collections::HashSet;
use std::sync::Arc;

use understudy_base::notice::Notice;
use understudy_compat::{Dict, Value, dict};
use understudy_project::plugins::Kind;
use understudy_project::project::Project;
use understudy_python::{Bridge, BridgeError};

use super::python::translate::{Call, translate};
use crate::event::{Event, EventSink};

/// Which plugins the user asked for.
pub(crate) struct Choice {
    /// A plugin that shows the run in the console's place.
    pub stdout: Option<String>,
    pub enabled: Vec<String>,
}

/// Wraps the console, so that what a plugin prints about an event comes right after the console's own lines.
pub(crate) struct Callbacks {
    project: Arc<Project>,
    bridge: Arc<Bridge>,
    console: Box<dyn EventSink>,
    choice: Choice,
    /// What the plugins define. `None` until the first event, by which time the playbook's roles are known.
    methods: Option<HashSet<String>>,
}

impl Callbacks {
    pub(crate) fn new(
        project: Arc<Project>,
        bridge: Arc<Bridge>,
        console: Box<dyn EventSink>,
        choice: Choice,
    ) -> Callbacks {
        Callbacks { project, bridge, console, choice, methods: None }
    }

    fn warn(&mut self, message: String) {
        self.console.handle(&Event::Notice(&Notice::Warning(message)));
    }

    fn call(&mut self, plugins: &str, operation: &str, arguments: Dict) -> Result<Value, BridgeError> {
        // Plugins write their warnings straight to standard error.
        self.console.flush();
        let mut print = |text: &str| self.console.handle(&Event::Notice(&Notice::Output(text.to_owned())));
        self.bridge.call_callbacks(plugins, operation, arguments, &mut print)
    }

    fn load(&mut self) -> HashSet<String> {
        let catalog = self.bridge.catalog().clone();
        let full_name = |name: &String| Some(catalog.find(Kind::Callback, name, &[])?.full_name);
        let mut enabled = Vec::new();
        for name in self.choice.enabled.clone() {
            match full_name(&name) {
                Some(name) => enabled.push(name),
                None => {
                    let removal = catalog.removal(Kind::Callback, &name, &[]).map(|why| format!(":\n{why}"));
                    self.warn(format!(
                        "Skipping callback plugin '{name}', unable to load{}",
                        removal.unwrap_or_default()
                    ))
                }
            }
        }
        let stdout = self.choice.stdout.as_ref().and_then(full_name);
        let mut found: Vec<_> = catalog.user_plugins(Kind::Callback).into_keys().collect();
        // ansible-runner puts its display among the callbacks, and we serve that natively.
        found.retain(|name| name != "awx_display");
        found.sort();
        let names = stdout.iter().chain(&enabled).chain(&found).map(String::as_str).collect::<Vec<_>>().join(", ");
        if names.is_empty() {
            return HashSet::new();
        }

        let arguments = dict! { "stdout" => stdout, "enabled" => enabled, "found" => found };
        match self.call(&format!("callback plugins ({names})"), "load_callbacks", arguments) {
            Ok(methods) => methods.as_list().unwrap_or_default().iter().map(Value::to_string).collect(),
            Err(error) => self.give_up(&error),
        }
    }

    /// The run goes on, and the console shows it.
    fn give_up(&mut self, error: &BridgeError) -> HashSet<String> {
        self.warn(format!("Going on without callback plugins. {error}"));
        self.choice.stdout = None;
        HashSet::new()
    }
}

impl EventSink for Callbacks {
    fn reads_loop_results(&self) -> bool {
        self.console.reads_loop_results() || self.methods.as_ref().is_none_or(|methods| !methods.is_empty())
    }

    fn reads_connections(&self) -> bool {
        self.methods.as_ref().is_some_and(|methods| !methods.is_empty())
    }

    fn handle(&mut self, event: &Event) {
        if let Event::Notice(_) = event {
            return self.console.handle(event);
        }
        let mut methods = self.methods.take().unwrap_or_else(|| self.load());
        if self.choice.stdout.is_none() {
            self.console.handle(event);
        }
        // The base class passes each `v2_` method on to the older one without that prefix.
        let is_wanted = |method: &str| {
            [method, "v2_on_any"].iter().any(|name| methods.contains(*name) || methods.contains(&name["v2_".len()..]))
        };
        if !methods.is_empty()
            && let Some(Call { method, arguments, keywords }) = translate(&self.project, event, &is_wanted)
            && let Err(error) = self.call(
                "callbacks",
                "callback",
                dict! { "method" => method, "arguments" => arguments, "keywords" => keywords },
            )
        {
            methods = self.give_up(&error);
        }
        self.methods = Some(methods);
    }

    fn flush(&mut self) {
        self.console.flush();
    }
}
