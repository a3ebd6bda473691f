//! One task, as it was written.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use understudy_compat::pattern::fnmatch;

use understudy_base::error::{Location, Result};
use understudy_compat::{Dict, Value};

use super::arguments::{Call, FREE_FORM};
use super::context::entries_of;
use super::{Condition, Context, Inherited, arguments, keywords};
use crate::files::{Spanned, check_variable_name};
use crate::plugins::{Catalog, Property, Resolved, unqualified};

pub struct Task {
    /// Tells this task from every other of the run.
    pub id: u64,
    /// Empty if it has none.
    pub name: Value,
    /// As the task spells it.
    pub action: String,
    pub work: Work,
    pub args: Dict,
    /// A template that gives more arguments.
    pub more_args: Option<Value>,
    /// Whether that template stands after the action, and not in `args`.
    pub has_free_template: bool,
    /// The template in `args`, if one after the action covers it.
    pub covered_args: Option<Value>,
    /// With the task's own keywords laid on top.
    pub context: Context,
    pub location: Location,
    pub looping: Option<Loop>,
    /// A name, or a mapping of names to expressions.
    pub register: Option<Value>,
    pub changed_when: Vec<Condition>,
    pub failed_when: Vec<Condition>,
    pub until: Vec<Condition>,
    pub retries: Option<Value>,
    pub delay: Option<Value>,
    pub async_seconds: Option<Value>,
    pub poll: Option<Value>,
    pub listen: Vec<String>,
    /// Whether it has words that are no `key=value`, which its action does not take.
    pub has_leftover: bool,
}

pub enum Work {
    /// `None` when the action is known only at run time.
    Action(Option<Resolved>),
    Meta(Meta),
    IncludeTasks(Box<Include>),
    IncludeRole(Box<Include>),
}

pub struct Include {
    /// The include's variables without its keywords, which do not pass to what it brings in.
    pub inner: Context,
    /// Its own `vars`.
    pub variables: crate::files::Layers,
    pub apply: Option<Spanned>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meta {
    Noop,
    FlushHandlers,
    RefreshInventory,
    ClearFacts,
    ClearHostErrors,
    EndBatch,
    EndPlay,
    EndHost,
    EndRole,
    ResetConnection,
}

const META_ACTIONS: [(&str, Meta); 10] = [
    ("noop", Meta::Noop),
    ("flush_handlers", Meta::FlushHandlers),
    ("refresh_inventory", Meta::RefreshInventory),
    ("clear_facts", Meta::ClearFacts),
    ("clear_host_errors", Meta::ClearHostErrors),
    ("end_batch", Meta::EndBatch),
    ("end_play", Meta::EndPlay),
    ("end_host", Meta::EndHost),
    ("end_role", Meta::EndRole),
    ("reset_connection", Meta::ResetConnection),
];

pub struct Loop {
    /// The lookup of a `with_` keyword.
    pub lookup: Option<String>,
    pub items: Value,
    pub control: Dict,
    pub break_when: Vec<Condition>,
}

impl Task {
    /// Reads everything but what kind of work it is, which the loader settles.
    pub fn read(catalog: &Catalog, source: &Spanned, outer: &Context) -> Result<(Task, Call)> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut context = outer.enter_with_variables(source, "task")?;
        let keywords = if outer.is_handler { keywords::HANDLER } else { keywords::TASK };
        let is_action = |name: &str| catalog.resolve_action(name, &context.collections).is_some();
        let mut call = arguments::parse(source, keywords, is_action)?;
        if call.is_local {
            context.set(Inherited::DelegateTo, "localhost".into());
        }
        let value = |keyword| source.get(keyword).map(|given| given.value()).filter(|value| !value.is_none());
        let conditions = |keyword| source.get(keyword).map(|given| Condition::list(&given, "task")).unwrap_or_default();
        let registered = match value("register").filter(Value::is_truthy) {
            Some(Value::Dict(projections)) => projections.keys().cloned().collect(),
            name => Vec::from_iter(name),
        };
        if let Err(problem) = registered.iter().try_for_each(check_variable_name) {
            return Err(source.error(format!("Invalid variable name in 'register' specified. {problem}")));
        }
        let task = Task {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name: value("name").unwrap_or_else(|| "".into()),
            action: call.action.clone(),
            work: Work::Action(None),
            args: std::mem::take(&mut call.args),
            more_args: call.more_args.take(),
            has_free_template: call.has_free_template,
            covered_args: call.covered_args.take(),
            location: source.location(),
            looping: Loop::read(source)?,
            register: value("register").filter(Value::is_truthy),
            changed_when: conditions("changed_when"),
            failed_when: conditions("failed_when"),
            until: conditions("until"),
            retries: value("retries"),
            delay: value("delay"),
            async_seconds: value("async"),
            poll: value("poll"),
            listen: entries_of(value("listen").unwrap_or_default()).iter().map(Value::to_string).collect(),
            has_leftover: call.leftover.is_some(),
            context,
        };
        Ok((task, call))
    }

    pub fn meta(&self) -> Result<Meta> {
        let name = self.args.get(FREE_FORM).cloned().unwrap_or_default().to_string();
        let problem = |text: String| understudy_base::error::Error::syntax(&self.location, text);
        match META_ACTIONS.iter().find(|(known, _)| *known == name).map(|(_, meta)| *meta) {
            Some(Meta::EndRole) if self.context.is_handler => {
                Err(problem("Cannot execute 'end_role' from a handler".into()))
            }
            Some(Meta::EndRole) if self.context.role.is_none() => {
                Err(problem("Cannot execute 'end_role' from outside of a role".into()))
            }
            Some(meta) => Ok(meta),
            None => Err(understudy_base::error::Error::other(format!("invalid meta action requested: {name}"))
                .at(&self.location)
                .suggest(&name, META_ACTIONS.map(|(name, _)| name))),
        }
    }

    /// The short name of the action, if it is one of Ansible's own that the user has not replaced.
    pub fn builtin(&self) -> Option<&str> {
        match &self.work {
            Work::Action(resolved) => resolved.as_ref()?.builtin.as_deref(),
            _ => Some(unqualified(&self.action)),
        }
    }

    pub fn has(&self, property: Property) -> bool {
        matches!(&self.work, Work::Action(Some(action)) if action.has(property))
    }

    /// Where a condition is written, in the words of Ansible's warnings.
    pub fn location_of(&self, test: &Value) -> String {
        let lists = [&self.context.conditions, &self.changed_when, &self.failed_when, &self.until];
        match lists.into_iter().flatten().find(|condition| condition.test == *test) {
            Some(condition) if test.as_str().is_some() => format!("location {}", condition.location),
            Some(condition) => format!("approximate location {}", condition.location),
            None => format!("unknown location in the task at {}", self.location),
        }
    }

    pub fn is_include(&self) -> bool {
        matches!(self.work, Work::IncludeTasks(_) | Work::IncludeRole(_))
    }

    /// What its banner says, given its name after templating.
    pub fn title(&self, name: &Value) -> String {
        let name = Some(name).filter(|name| name.is_truthy()).map(Value::to_string);
        match (&self.work, &self.context.role) {
            (Work::IncludeRole(_), _) => name.unwrap_or_else(|| {
                let role = self.args.get("name").or(self.args.get("role")).cloned().unwrap_or_default();
                format!("{} : {role}", self.action)
            }),
            (_, Some(role)) => format!("{} : {}", role.role.full_name, name.as_ref().unwrap_or(&self.action)),
            _ => name.unwrap_or_else(|| self.action.clone()),
        }
    }

    pub fn into_step(self) -> super::Step {
        super::Step::Task(Arc::new(self))
    }
}

impl Loop {
    fn read(task: &Spanned) -> Result<Option<Loop>> {
        let control = task.get("loop_control").filter(|given| !given.is_null());
        if let Some(control) = &control {
            if control.entries().is_none() {
                return Err(control.error(
                    "the `loop_control` value must be specified as a dictionary and cannot be a variable itself \
                     (though it can contain variables)",
                ));
            }
            keywords::LOOP_CONTROL.check(control, |_| false)?;
        }
        let mut found = None;
        for (key, items) in task.entries().into_iter().flatten() {
            let name = key.as_str().unwrap_or_default();
            let lookup = name.strip_prefix("with_");
            if lookup.is_none() && (name != "loop" || items.is_null()) {
                continue;
            } else if found.is_some() {
                return Err(key.error(format!("duplicate loop in task: {}", lookup.unwrap_or(name))));
            } else if items.is_null() {
                return Err(key.error(format!("you must specify a value when using {name}")));
            }
            let break_when = control.as_ref().and_then(|control| control.get("break_when"));
            found = Some(Loop {
                lookup: lookup.map(str::to_owned),
                items: items.value(),
                control: control.as_ref().and_then(|control| control.value().as_dict().cloned()).unwrap_or_default(),
                break_when: break_when.map(|given| Condition::list(&given, "task")).unwrap_or_default(),
            });
        }
        Ok(found)
    }
}

/// Whether a glob fits a task's title, with or without its role.
pub fn title_matches(glob: &str, title: &str) -> bool {
    [Some(title), title.split_once(" : ").map(|(_, name)| name)]
        .into_iter()
        .flatten()
        .any(|name| name == glob || fnmatch(glob, name))
}
