//! Following one variable of one host through a playbook.

use parking_lot::Mutex;
use understudy_base::error::{Location, Result};
use understudy_compat::{Value, vault};
use understudy_project::playbook::Task;

use crate::scheduler::PlaySetup;
use crate::vars::{Definition, UNKNOWN_UNTIL_RUN, VarStore, Variables};

pub(crate) struct VariableTrace {
    pub host: String,
    pub name: String,
    /// Each different answer, with where it first holds.
    answers: Mutex<Vec<(String, String)>>,
    /// The last task of each kind that defined the variable while running.
    setters: Mutex<Vec<(&'static str, Location)>>,
}

impl VariableTrace {
    pub fn new(host: String, name: String) -> VariableTrace {
        VariableTrace { host, name, answers: Mutex::default(), setters: Mutex::default() }
    }

    /// `kind` is that of the [`Definition`] which the task gives rise to.
    pub fn note_setter(&self, kind: &'static str, task: &Task) {
        self.setters.lock().insert(0, (kind, task.location.clone()));
    }

    pub fn observe(&self, variables: &Variables, whereabouts: impl FnOnce() -> String) {
        let Some(raw) = variables.get(&self.name) else { return };
        let definitions = variables.definitions(&self.name);
        let value = match variables.templar().template(&raw) {
            _ if definitions.first().is_some_and(is_vaulted)
                || variables.store.project.files.secrets.is_touched() && raw.needs_templating() =>
            {
                "(not shown: it may hold a secret)".into()
            }
            Ok(value) => value.repr(),
            Err(error) if error.to_string().contains(UNKNOWN_UNTIL_RUN) => format!("({UNKNOWN_UNTIL_RUN})"),
            Err(error) => format!("(cannot be worked out here: {error})"),
        };
        let mut answer = format!("  {} = {value}\n", self.name);
        if definitions.is_empty() {
            answer += "    from   the run itself\n";
        }
        for (rank, definition) in definitions.iter().enumerate() {
            answer += &format!("    {} {}\n", if rank == 0 { "from  " } else { "beats " }, self.describe(definition));
        }
        let mut answers = self.answers.lock();
        if answers.iter().all(|(_, known)| *known != answer) {
            answers.push((whereabouts(), answer));
        }
    }

    pub(super) fn after_play(&self, store: &VarStore, setup: &PlaySetup) -> Result<()> {
        if let Some(host) = setup.hosts.iter().find(|host| host.as_str() == self.host) {
            let variables = Variables::new(store).of_host(&store.host(host))?.in_play(&setup.scope)?;
            self.observe(&variables, || format!("At the end of the play '{}'", setup.scope.name));
        }
        Ok(())
    }

    fn describe(&self, definition: &Definition) -> String {
        let setters = self.setters.lock();
        let setter = setters.iter().find(|(kind, _)| *kind == definition.kind).map(|(_, location)| location);
        let location = definition
            .location
            .as_ref()
            .or(setter)
            .map(|location| format!(" at {}:{}", location.file.display(), location.line));
        let written = match &definition.value {
            _ if is_vaulted(definition) => "(vaulted)".into(),
            Value::Object(_) => "(unknown)".into(),
            value => value.repr(),
        };
        format!("{}{}: {written}", definition.kind, location.unwrap_or_default())
    }

    /// `None` if the variable was never defined.
    pub fn report(&self) -> Option<String> {
        let answers = self.answers.lock();
        let parts: Vec<_> = answers.iter().map(|(whereabouts, answer)| format!("{whereabouts}:\n{answer}")).collect();
        (!parts.is_empty()).then(|| parts.join("\n"))
    }
}

fn is_vaulted(definition: &Definition) -> bool {
    let is_vault =
        |location: &Location| std::fs::read(&location.file).is_ok_and(|content| vault::is_encrypted(&content));
    holds_vault(&definition.value) || definition.location.as_ref().is_some_and(is_vault)
}

fn holds_vault(value: &Value) -> bool {
    match value {
        Value::Object(object) => (&**object as &dyn std::any::Any).is::<understudy_project::files::Vaulted>(),
        Value::Dict(entries) => entries.values().any(holds_vault),
        _ => value.as_list().is_some_and(|items| items.iter().any(holds_vault)),
    }
}
