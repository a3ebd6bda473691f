//! Turns lists of tasks into steps.

use std::path::Path;

use understudy_compat::Value;

use super::arguments::unqualified;
use super::{Block, Context, HandlerGroup, Role, Step, Task, Work, keywords};
use crate::error::{Error, Place, Result};
use crate::files::Spanned;
use crate::plugins::Resolved;
use crate::vars::{PlayScope, Variables};
use crate::world::World;
use std::sync::Arc;

/// Loads part of one play. The roles that it meets add to the play's variables and handlers.
pub(crate) struct Loader<'a> {
    pub world: &'a World,
    pub scope: PlayScope,
    pub handlers: Vec<HandlerGroup>,
    /// The roles that it has included or imported, and whether each is public.
    pub roles: Vec<(Arc<Role>, bool)>,
}

impl<'a> Loader<'a> {
    pub fn new(world: &'a World, scope: PlayScope) -> Loader<'a> {
        Loader { world, scope, handlers: Vec::new(), roles: Vec::new() }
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
        let document = self.world.files.document(file)?;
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
        let nested = |entry: Spanned| entry.get("block")?.items()?.find(|inner| inner.get("block").is_some());
        if let Some(block) = list.items().into_iter().flatten().find_map(nested) {
            return Err(block.error("Using a block as a handler is not supported."));
        }
        Ok(Step::tasks(&self.steps(list, &inner)?, false).into())
    }

    fn block(&mut self, source: &Spanned, outer: &Context) -> Result<Step> {
        keywords::BLOCK.check(source, |_| false)?;
        let inner = outer.enter_with_variables(source, "block")?;
        self.check_module_defaults(source, &inner)?;
        let mut section = |name| source.get(name).map_or(Ok(Vec::new()), |list| self.steps(&list, &inner));
        let block = Block { body: section("block")?, rescue: section("rescue")?, always: section("always")? };
        let is_given = |name| source.get(name).is_some_and(|list| list.value().is_truthy());
        if let Some(orphan) = ["rescue", "always"].into_iter().find(|name| is_given(name) && !is_given("block")) {
            return Err(source.error(format!("'{orphan}' keyword cannot be used without 'block'")));
        }
        Ok(Step::Block(Arc::new(block)))
    }

    fn task(&mut self, source: &Spanned, outer: &Context) -> Result<Option<Step>> {
        let (mut task, call) = Task::read(self.world, source, outer)?;
        self.check_module_defaults(source, &task.context)?;
        self.check_loop(&task)?;
        task.work = match unqualified(&task.action) {
            "import_tasks" | "include_tasks" | "include" | "import_role" | "include_role" => {
                return self.inclusion(task, source, outer);
            }
            "meta" => Work::Meta(task.meta()?),
            _ if Value::from(&task.action).needs_templating() => Work::Action(None),
            _ => match (self.world.catalog.resolve_action(&task.action, &task.context.collections), call.key) {
                // With no library to ask, a module that will not really run may be any of Ansible's.
                (None, _) if !self.world.is_for_real && self.world.catalog.library().is_none() => {
                    Work::Action(Some(Resolved::unseen(&task.action)))
                }
                (None, Some(key)) => return Err(self.unknown_action(&task.action, &key.place())),
                (resolved, _) => Work::Action(resolved),
            },
        };
        Ok(Some(task.into_step()))
    }

    pub(super) fn unknown_action(&self, action: &str, place: &Place) -> Error {
        let problem = format!(
            "couldn't resolve module/action '{action}'. This often indicates a misspelling, missing collection, or \
             incorrect module path."
        );
        let error = Error::syntax(place, problem);
        let error =
            if self.world.catalog.library().is_none() { error.hint(crate::plugins::INSTALL_HINT) } else { error };
        error.suggest(unqualified(action), self.world.catalog.known_actions())
    }

    fn check_loop(&self, task: &Task) -> Result<()> {
        match task.looping.as_ref().and_then(|looping| looping.lookup.as_ref()) {
            Some(lookup) if !crate::lookup::exists(self.world, lookup, &task.context.collections) => {
                let problem = format!("'with_{lookup}' is not a valid attribute for a Task: there is no such lookup");
                let known = crate::lookup::names().into_iter().map(|name| format!("with_{name}"));
                Err(Error::syntax(&task.place, problem).suggest(&format!("with_{lookup}"), known))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_module_defaults(&self, part: &Spanned, inner: &Context) -> Result<()> {
        let Some(given) = part.get("module_defaults") else { return Ok(()) };
        let names = inner.module_defaults.iter().flat_map(|defaults| defaults.keys()).map(Value::to_string);
        match names
            .filter(|name| !name.starts_with("group/"))
            .find(|name| self.world.catalog.resolve_action(name, &[]).is_none())
        {
            Some(name) => Err(given.error(format!("Could not resolve action {name} in module_defaults"))),
            None => Ok(()),
        }
    }

    /// Templates what has to be known at load time, when no host's variables are.
    pub(super) fn early(&self, value: &Value, context: &Context, place: &Place) -> Result<Value> {
        if !value.needs_templating() {
            return Ok(value.clone());
        }
        let variables = Variables::new(self.world).in_play(&self.scope)?.in_context(context);
        variables.templar().template(value).map_err(|error| {
            Error::syntax(place, format!("Error when evaluating variable in import path: {value}: {error}")).hint(
                "an import sees only vars, vars_files and --extra-vars, not facts or inventory variables; \
                 include_tasks and include_role see them all",
            )
        })
    }
}
