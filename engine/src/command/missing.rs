//! Finding the filters, tests, lookups and modules that a playbook names and that cannot run here.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use indexmap::IndexMap;
use understudy_base::error::{Location, Result};
use understudy_compat::{Dict, Value};
use understudy_filters::{FileOptions, Plugin, PluginKind};
use understudy_project::files::{Layer, Layers};
use understudy_project::playbook::{
    FREE_FORM, Inclusion, PlayScope, Playbook, RoleRequest, Sections, Step, Task, Work,
};
use understudy_project::plugins::{INSTALL_HINT, Kind, Resolved};

use crate::load::{self, Loader};
use crate::vars::{VarStore, Variables};
use crate::{action, lookup};

/// How far to look.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Only at what is loaded. A run must not read a file early, since a task may yet write it.
    Loaded,
    /// Also at the inventory's variables, and into each include whose name is not a template.
    Includes,
}

struct Survey<'a> {
    store: &'a VarStore,
    reach: Reach,
    /// Each plugin that is not native, and where it is first named.
    plugins: IndexMap<(Kind, String), Option<Location>>,
    /// Held, so that no other takes the address of one.
    layers: IndexMap<*const Layer, Arc<Layer>>,
    followed: Vec<Inclusion>,
    actions: HashSet<String>,
    /// Whether an include may bring a role with plugins of its own.
    has_unread_includes: bool,
}

/// Loads a playbook. The first unknown module ends that with an error, so the others are then named in warnings.
pub(super) fn load_playbook(store: &VarStore, file: &Path) -> Result<Playbook> {
    load::playbook(store, file).inspect_err(|_| {
        if let Ok(playbook) = leniently(store, || load::playbook(store, file)) {
            warn_of_missing_content(store, &playbook, Reach::Includes);
        }
    })
}

pub(super) fn leniently<T>(store: &VarStore, load: impl FnOnce() -> T) -> T {
    store.project.is_surveying.store(true, Ordering::Relaxed);
    let loaded = load();
    store.project.is_surveying.store(false, Ordering::Relaxed);
    loaded
}

pub(super) fn warn_of_missing_content(store: &VarStore, playbook: &Playbook, reach: Reach) {
    let mut survey = Survey {
        store,
        reach,
        plugins: IndexMap::new(),
        layers: IndexMap::new(),
        followed: Vec::new(),
        actions: HashSet::new(),
        has_unread_includes: false,
    };
    for play in &playbook.plays {
        survey.layers(&play.scope.variables);
        let tasks = play.sections.iter().flat_map(|steps| Step::tasks(steps, Sections::All));
        let handlers = play.handlers.iter().flat_map(|group| group.iter().cloned());
        tasks.chain(handlers).for_each(|task| survey.task(&task, &play.scope));
        // What cannot be read is an error once the run needs it.
        if let (Reach::Includes, Ok(variables)) = (reach, Variables::new(store).in_play(&play.scope)) {
            survey.layers(variables.files());
        }
    }
    if reach == Reach::Includes {
        let hosts: Vec<_> = store.inventory().hosts.keys().cloned().collect();
        hosts.iter().flat_map(|name| store.host(name).declared(store)).for_each(|layers| survey.layers(&layers));
    }
    for ((kind, name), location) in &survey.plugins {
        if let Some(problem) = survey.problem(*kind, name) {
            let place = location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            store.project.warn(format!("{place}the {} '{name}' {problem}", kind.name().trim_end_matches('s')));
        }
    }
}

impl Survey<'_> {
    fn task(&mut self, task: &Task, scope: &PlayScope) {
        let (context, location) = (&task.context, Some(&task.location));
        self.layers(&context.variables);
        if let Some(role) = &context.role {
            [&role.defaults, &role.variables, &role.parameters].into_iter().for_each(|layers| self.layers(layers));
        }
        let conditions = [&context.conditions, &task.changed_when, &task.failed_when, &task.until];
        conditions.into_iter().flatten().for_each(|condition| self.condition(&condition.test, &condition.location));
        let looped = task.looping.iter().flat_map(|looping| looping.control.values().chain([&looping.items]));
        let values = task.args.values().chain(&task.more_args).chain(&context.environment).chain(looped);
        values.chain(context.keyword_values()).chain([&task.name]).for_each(|value| self.value(value, location));
        if let Some(name) = task.looping.as_ref().and_then(|looping| looping.lookup.as_ref()) {
            self.note(Kind::Lookup, name, location);
        }
        match (&task.work, task.builtin()) {
            (_, Some("assert")) => {
                let tests = task.args.get("that").into_iter().flat_map(Value::one_or_many);
                tests.for_each(|test| self.condition(test, &task.location));
            }
            (_, Some("template")) => self.template_file(task, scope),
            (Work::Action(Some(action)), _) => self.action(action, task),
            (Work::IncludeTasks(_) | Work::IncludeRole(_), _) => self.include(task, scope),
            _ => {}
        }
    }

    fn layers(&mut self, layers: &Layers) {
        for layer in layers {
            if self.layers.insert(Arc::as_ptr(layer), layer.clone()).is_some() {
                continue;
            }
            for (name, value) in layer.values().iter().filter(|(_, value)| value.needs_templating()) {
                let name = name.to_string();
                self.value(value, layer.definitions_of(&name).next().map(|(_, location)| location));
            }
        }
    }

    fn value(&mut self, value: &Value, location: Option<&Location>) {
        match value {
            _ if !value.needs_templating() => {}
            Value::Str(text) => self.note_all(self.store.project.templates.plugins_in(text).ok(), location),
            Value::Dict(entries) => entries.values().for_each(|entry| self.value(entry, location)),
            _ => value.as_list().unwrap_or_default().iter().for_each(|item| self.value(item, location)),
        }
    }

    fn condition(&mut self, test: &Value, location: &Location) {
        match test.as_str().filter(|_| !test.needs_templating()) {
            Some(text) => self.note_all(self.store.project.templates.plugins_in_expression(text).ok(), Some(location)),
            None => self.value(test, Some(location)),
        }
    }

    fn template_file(&mut self, task: &Task, scope: &PlayScope) {
        let Some(name) = task.args.get("src").filter(|name| !name.needs_templating()) else { return };
        let mut variables = Variables::new(self.store).for_task(task);
        variables.play = Some(scope);
        let file = variables.find_file("templates", &name.to_string()).ok();
        if let Some(source) = file.and_then(|file| fs::read_to_string(file).ok()) {
            let found = self.store.project.templates.plugins_in_file(&source, &FileOptions::default());
            self.note_all(found.ok(), Some(&task.location));
        }
    }

    fn action(&mut self, action: &Resolved, task: &Task) {
        let is_native = |name| understudy_modules::names().contains(&name) || action::names().any(|own| own == name);
        if action.native_name().is_some_and(is_native) || !self.actions.insert(action.full_name.clone()) {
            return;
        }
        if self.store.project.catalog.resolve_action(&task.action, &task.context.collections).is_none() {
            return self.note(Kind::Module, &task.action, Some(&task.location));
        }
        // A module that is a script or a program needs no library.
        if self.store.project.catalog.library().is_none()
            && (action.action_plugin.is_some() || self.store.bridge.modules.load(action, "").is_err())
        {
            let (location, name) = (&task.location, &task.action);
            self.store.project.warn(format!("{location}: the module '{name}' {}", needs_library()));
        }
    }

    fn include(&mut self, task: &Task, scope: &PlayScope) {
        if self.reach == Reach::Loaded || task.args.values().any(Value::needs_templating) {
            self.has_unread_includes = true;
            return;
        }
        let inclusion = match task.args.get(FREE_FORM) {
            Some(name) => Inclusion::file(&name.to_string(), task, &scope.folder),
            None => Inclusion::Role(RoleRequest::new(task.args.clone())),
        };
        if self.followed.contains(&inclusion) {
            return;
        }
        self.followed.push(inclusion.clone());
        let mut loader = Loader::new(self.store, scope.clone());
        match leniently(self.store, || loader.included(task, &inclusion, &Dict::new())) {
            Ok(step) => {
                let handlers = loader.handlers.iter().flat_map(|group| group.iter().cloned());
                Step::tasks(&[step], Sections::All)
                    .into_iter()
                    .chain(handlers)
                    .for_each(|task| self.task(&task, scope));
            }
            Err(error) => self.store.project.warn(error.at(&task.location).to_string()),
        }
    }

    /// A template that does not parse names nothing. It fails when it is used.
    fn note_all(&mut self, plugins: Option<Vec<Plugin>>, location: Option<&Location>) {
        for plugin in plugins.iter().flatten().filter(|plugin| !plugin.is_native) {
            let kind = match plugin.kind {
                PluginKind::Filter => Kind::Filter,
                PluginKind::Test => Kind::Test,
                _ => Kind::Lookup,
            };
            self.note(kind, &plugin.name, location);
        }
    }

    fn note(&mut self, kind: Kind, name: &str, location: Option<&Location>) {
        if kind != Kind::Lookup || !lookup::is_native(self.store, name) {
            self.plugins.entry((kind, name.to_owned())).or_insert_with(|| location.cloned());
        }
    }

    fn problem(&self, kind: Kind, name: &str) -> Option<String> {
        let catalog = &self.store.project.catalog;
        let hint = catalog.install_hint(kind, name);
        let is_found = match kind {
            Kind::Module => false,
            Kind::Lookup => catalog.find(kind, name, &[]).is_some(),
            _ => catalog.may_define_function(kind, name),
        };
        match hint {
            _ if is_found => catalog.library().is_none().then(needs_library),
            Some(hint) => Some(format!("was not found. {hint}")),
            None => (!self.has_unread_includes || name.contains('.')).then(|| "was not found.".to_owned()),
        }
    }
}

fn needs_library() -> String {
    format!("needs Ansible's Python library. {INSTALL_HINT}")
}
