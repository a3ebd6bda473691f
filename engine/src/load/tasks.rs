//! Turns lists of tasks into steps.

use std::path::Path;
use std::sync::Arc;

use std::sync::atomic::Ordering;
use understudy_base::error::{Error, Kind, Location, Result};
use understudy_base::setting;
use understudy_compat::Value;
use understudy_compat::rules::Rule;
use understudy_project::files::Spanned;
use understudy_project::playbook::{
    Block, Context, HandlerGroup, PlayScope, Role, Sections, Step, Task, Work, keywords,
};
use understudy_project::plugins;
use understudy_project::plugins::{Resolved, unqualified};
use understudy_project::project::Project;

use crate::vars::{VarStore, Variables, warn_if_reserved};

/// Loads part of one play. The roles that it meets add to the play's variables and handlers.
pub(crate) struct Loader<'a> {
    pub store: &'a VarStore,
    pub project: &'a Project,
    pub scope: PlayScope,
    pub handlers: Vec<HandlerGroup>,
    /// The roles that it has included or imported, and whether each is public.
    pub roles: Vec<(Arc<Role>, bool)>,
}

impl<'a> Loader<'a> {
    pub fn new(store: &'a VarStore, scope: PlayScope) -> Loader<'a> {
        Loader { store, project: &store.project, scope, handlers: Vec::new(), roles: Vec::new() }
    }

    pub fn steps(&mut self, list: &Spanned, outer: &Context) -> Result<Vec<Step>> {
        let entries = list.list_of("A malformed block was encountered: it", "tasks")?;
        let mut steps = Vec::new();
        for entry in &entries {
            if entry.entries().is_none() {
                let found = entry.value().type_name();
                return Err(entry
                    .error(format!("A malformed block was encountered: a task must be a dictionary, not a {found}")));
            } else if ["block", "rescue", "always"].iter().any(|section| entry.get(section).is_some()) {
                steps.push(self.block(entry, outer)?);
            } else {
                steps.extend(self.task(entry, outer)?);
            }
        }
        Ok(steps)
    }

    /// The tasks of a file that an import or an include names.
    pub(super) fn file_steps(&mut self, file: &Path, outer: &Context) -> Result<Vec<Step>> {
        outer.count_import()?;
        let document = self.project.files.document(file)?;
        if document.items().is_none() && !document.is_null() {
            let problem = "included task files must contain a list of tasks";
            return Err(if outer.is_included { Error::other(problem) } else { document.error(problem) });
        }
        let mut inner = outer.clone();
        inner.task_folders.extend(file.parent().map(Arc::from));
        self.steps(&document, &inner)
    }

    pub(super) fn handler_group(&mut self, list: &Spanned, outer: &Context) -> Result<HandlerGroup> {
        let mut inner = outer.clone();
        inner.is_handler = true;
        Ok(Step::tasks(&self.steps(list, &inner)?, Sections::Body).into())
    }

    fn block(&mut self, source: &Spanned, outer: &Context) -> Result<Step> {
        keywords::BLOCK.check(source, |_| false)?;
        let nested = || source.get("block")?.items()?.find(|inner| inner.get("block").is_some());
        if let Some(nested) = outer.is_handler.then(nested).flatten() {
            return Err(nested.error("Using a block as a handler is not supported."));
        }
        let inner = outer.enter_with_variables(source, "block")?;
        self.check_part(source, &inner)?;
        let mut section = |name| source.get(name).map_or(Ok(Vec::new()), |list| self.steps(&list, &inner));
        let block = Block { body: section("block")?, rescue: section("rescue")?, always: section("always")? };
        let is_given = |name| source.get(name).is_some_and(|list| list.value().is_truthy());
        if let Some(orphan) = ["rescue", "always"].into_iter().find(|name| is_given(name) && !is_given("block")) {
            return Err(source.error(format!("'{orphan}' keyword cannot be used without 'block'")));
        }
        Ok(Step::Block(Arc::new(block)))
    }

    fn task(&mut self, source: &Spanned, outer: &Context) -> Result<Option<Step>> {
        let (mut task, mut call) = Task::read(&self.project.catalog, source, outer)?;
        if let Some(error) = call.leftover.take().filter(|_| !self.project.follows(Rule::StrayWordsFailLate)) {
            return Err(error);
        }
        self.check_part(source, &task.context)?;
        self.check_loop(&task)?;
        task.work = match unqualified(&task.action) {
            "import_tasks" | "include_tasks" | "include" | "import_role" | "include_role" => {
                return self.inclusion(task, source, outer);
            }
            "meta" => Work::Meta(task.meta()?),
            _ if Value::from(&task.action).needs_templating() => Work::Action(None),
            _ => match (self.project.catalog.resolve_action(&task.action, &task.context.collections), call.key) {
                (None, _) if self.accepts_unknown_name(&task.action) => {
                    Work::Action(Some(Resolved::unseen(&task.action)))
                }
                (None, Some(key)) => return Err(self.unknown_action(&task, &key.location())),
                (resolved, _) => Work::Action(resolved.inspect(|resolved| self.warn_if_deprecated(&task, resolved))),
            },
        };
        Ok(Some(task.into_step()))
    }

    fn warn_if_deprecated(&self, task: &Task, resolved: &Resolved) {
        let notes = self.project.catalog.deprecations(&task.action, &task.context.collections, resolved);
        let shows = setting::DEPRECATION_WARNINGS;
        notes.into_iter().filter(|_| self.project.config.switch(&shows)).for_each(|note| self.project.warn(note));
    }

    fn unknown_action(&self, task: &Task, location: &Location) -> Error {
        let (action, catalog) = (&task.action, &self.project.catalog);
        if let Some(removal) = catalog.removal(plugins::Kind::Module, action, &task.context.collections) {
            return Error::other(removal).at(location);
        }
        let problem = format!(
            "couldn't resolve module/action '{action}'. This often indicates a misspelling, missing collection, or \
             incorrect module path."
        );
        let error = catalog
            .install_hint(plugins::Kind::Module, action)
            .into_iter()
            .fold(Error::syntax(location, problem), Error::hint);
        error.suggest(unqualified(action), catalog.known_actions())
    }

    /// With no library to ask, a module or a lookup that will not really run may be any of Ansible's.
    fn accepts_unknown_name(&self, name: &str) -> bool {
        self.project.is_surveying.load(Ordering::Relaxed)
            || (!self.project.is_live
                && !name.starts_with("ansible.builtin.")
                && self.project.catalog.library().is_none())
    }

    fn has_lookup(&self, name: &str, context: &Context) -> bool {
        self.store.calls.native_lookups().contains(&unqualified(name))
            || self.project.catalog.find(plugins::Kind::Lookup, name, &context.collections).is_some()
    }

    fn check_loop(&self, task: &Task) -> Result<()> {
        match task.looping.as_ref().and_then(|looping| looping.lookup.as_ref()) {
            Some(lookup) if !self.has_lookup(lookup, &task.context) && !self.accepts_unknown_name(lookup) => {
                let problem = format!("'with_{lookup}' is not a valid attribute for a Task: there is no such lookup");
                let known = self.store.calls.native_lookups().into_iter().map(|name| format!("with_{name}"));
                Err(Error::syntax(&task.location, problem).suggest(&format!("with_{lookup}"), known))
            }
            _ => Ok(()),
        }
    }

    /// Checks the `vars` and `module_defaults` of a play, a block or a task.
    pub(super) fn check_part(&self, part: &Spanned, inner: &Context) -> Result<()> {
        let variables = part.get("vars");
        for (name, _) in variables.iter().filter_map(Spanned::entries).flatten() {
            warn_if_reserved(self.project, &name.value());
        }
        let Some(given) = part.get("module_defaults") else { return Ok(()) };
        for name in inner.module_defaults.iter().flat_map(|defaults| defaults.keys()).map(Value::to_string) {
            match name.strip_prefix("group/") {
                Some(group) => self.check_action_group(group).map_err(|error| error.at(&given.location()))?,
                None if self.project.catalog.resolve_action(&name, &[]).is_some() => {}
                None => return Err(given.error(format!("Could not resolve action {name} in module_defaults"))),
            }
        }
        Ok(())
    }

    fn check_action_group(&self, group: &str) -> Result<()> {
        let Some(faults) = self.project.catalog.action_group_faults(group) else {
            let problem = format!("Error loading module_defaults: could not resolve the module_defaults group {group}");
            return Err(Error::new(Kind::Syntax, problem));
        };
        let validates = setting::VALIDATE_ACTION_GROUP_METADATA;
        for fault in faults.iter().filter(|_| self.project.config.switch(&validates)) {
            self.project.warn(format!(
                "Invalid metadata was found for action_group {group} while loading module_defaults. {fault}"
            ));
        }
        Ok(())
    }

    /// Templates what has to be known at load time, when no host's variables are.
    pub(super) fn early(&self, value: &Value, context: &Context, location: &Location) -> Result<Value> {
        if !value.needs_templating() {
            return Ok(value.clone());
        }
        let variables = Variables::new(self.store).in_play(&self.scope)?.in_context(context);
        variables.templar().template(value).map_err(|error| {
            Error::syntax(location, format!("Error when evaluating variable in import path: {value}: {error}")).hint(
                "an import sees only vars, vars_files and --extra-vars, not facts or inventory variables; \
                 include_tasks and include_role see them all",
            )
        })
    }
}
