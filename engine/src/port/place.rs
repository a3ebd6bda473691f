//! The places in a task whose value may depend on the release of Ansible.

use understudy_base::error::{Error, Location, Result};
use understudy_compat::{Dict, Value, dict};
use understudy_project::playbook::{Condition, FREE_FORM, Inherited, Loop, Task, Work, keywords};
use understudy_project::plugins::Property;

use crate::action;
use crate::executor::HostTask;
use crate::runtime::{Attempt, Mode, Phase};
use crate::vars::{TaskKeywords, Variables, with_module_defaults, without_lazy_views};

/// Those that say where a task runs and as whom.
const CONNECTION_VARIABLES: [&str; 8] = [
    "ansible_connection",
    "ansible_host",
    "ansible_port",
    "ansible_user",
    "ansible_become_user",
    "ansible_python_interpreter",
    "ansible_ssh_common_args",
    "ansible_ssh_private_key_file",
];

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Loop(&'a Loop),
    /// With its keyword.
    Condition(&'static str, &'a Condition),
    Assertion(&'a Value),
    Argument(&'a Value, &'a Value),
    /// Those that a template or `module_defaults` gives.
    OtherArguments,
    /// `debug`'s `var`.
    Shown(&'a Value),
    Keyword(Inherited),
    /// A keyword that is a number, and that a task does not inherit.
    Number(&'static str, &'a Value),
    Environment,
    Connection,
    RenderedFile,
}

impl<'a> Place<'a> {
    /// Those that count once the task's conditions hold, up to its action.
    pub fn before_action(task: &'a Task) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        for (name, written) in &task.args {
            match name.as_str() {
                Some("that") if task.has(Property::TestsConditions) => {
                    places.extend(written.one_or_many().iter().map(Place::Assertion));
                }
                Some("var") if task.has(Property::ShowsValue) => places.push(Place::Shown(written)),
                _ => places.push(Place::Argument(name, written)),
            }
        }
        let context = &task.context;
        places
            .extend((task.more_args.is_some() || !context.module_defaults.is_empty()).then_some(Place::OtherArguments));
        let inherited = keywords::TASK.all().filter_map(Inherited::named);
        places.extend(inherited.filter(|it| context.given(*it).any(Value::needs_templating)).map(Place::Keyword));
        let numbers =
            [("retries", &task.retries), ("delay", &task.delay), ("async", &task.async_seconds), ("poll", &task.poll)];
        places.extend(numbers.into_iter().filter_map(|(name, written)| Some(Place::Number(name, written.as_ref()?))));
        places.extend((!context.environment.is_empty()).then_some(Place::Environment));
        let reaches_host = matches!(task.work, Work::Action(_)) && !task.has(Property::OnController);
        places.extend(reaches_host.then_some(Place::Connection));
        places.extend((task.builtin() == Some("template")).then_some(Place::RenderedFile));
        places
    }

    /// The conditions that judge the result.
    pub fn after_action(task: &'a Task) -> Vec<Place<'a>> {
        let breaks = task.looping.as_ref().map_or(&[][..], |looping| &looping.break_when);
        let lists = [
            ("changed_when", &task.changed_when[..]),
            ("failed_when", &task.failed_when),
            ("until", &task.until),
            ("break_when", breaks),
        ];
        lists.into_iter().flat_map(|(keyword, list)| list.iter().map(move |it| Place::Condition(keyword, it))).collect()
    }

    pub fn name(self) -> String {
        match self {
            Place::Loop(_) => "the loop".into(),
            Place::Condition(keyword, condition) => format!("{keyword}: {}", condition.test.to_string().trim()),
            Place::Assertion(test) => format!("that: {}", test.to_string().trim()),
            Place::Argument(name, _) if name.as_str() == Some(FREE_FORM) => "the free-form argument".into(),
            Place::Argument(name, _) => format!("argument {name}"),
            Place::OtherArguments => "args and module_defaults".into(),
            Place::Shown(_) => "argument var".into(),
            Place::Keyword(keyword) => keyword.name().into(),
            Place::Number(name, _) => name.into(),
            Place::Environment => "environment".into(),
            Place::Connection => "the connection variables".into(),
            Place::RenderedFile => "the rendered file".into(),
        }
    }

    pub fn location(self, task: &'a Task) -> &'a Location {
        if let Place::Condition(_, condition) = self { &condition.location } else { &task.location }
    }

    /// `None` for what is left out.
    pub fn evaluate(self, host_task: &HostTask, variables: &Variables) -> Result<Option<Value>> {
        let (task, templar) = (host_task.task(), variables.templar());
        let keywords = TaskKeywords::new(variables, &templar, task);
        let value = match self {
            Place::Loop(looping) => host_task.items(looping, variables)?,
            Place::Condition(_, condition) => keywords.first_false(std::slice::from_ref(condition))?.is_none().into(),
            Place::Assertion(written) => {
                let listed = written.as_str().and_then(|_| templar.template(written).ok());
                let tests = listed.filter(|given| given.as_list().is_some()).unwrap_or_else(|| written.clone());
                let holds = |all, test| Ok::<_, Error>(all && templar.condition(test)?);
                tests.one_or_many().iter().try_fold(true, holds)?.into()
            }
            Place::Argument(_, written) => {
                let given = keywords.field("args", written)?.map(|value| dict! { "" => value });
                let Some(value) = variables.project.without_omitted(given.unwrap_or_default()).remove("") else {
                    return Ok(None);
                };
                if task.has(Property::SetsVariables) { action::as_fact(variables, &value) } else { value }
            }
            Place::OtherArguments => {
                let more = keywords.more_arguments()?;
                match &task.work {
                    Work::Action(Some(action)) => with_module_defaults(keywords, action, more)?.into(),
                    _ => more.into(),
                }
            }
            Place::Shown(written) => {
                match templar.template(&format!("{{{{ {} }}}}", templar.template(written)?).into()) {
                    Err(error) if error.is_undefined() => return Ok(None),
                    shown => shown?,
                }
            }
            // A keyword is converted to its own type, whatever the template gave.
            Place::Keyword(keyword) => {
                let given = keywords.value(keyword)?.filter(|given| given.as_str() != Some(""));
                return Ok(given.map(|given| given.to_switch().map_or_else(|| given.to_string().into(), Value::from)));
            }
            Place::Number(name, written) => keywords.number(name, Some(written))?.into(),
            Place::Environment => keywords.environment()?.into_iter().collect::<Dict>().into(),
            Place::Connection => {
                let templated = CONNECTION_VARIABLES.iter().filter_map(|name| {
                    let written = variables.configured(name).filter(|written| written.needs_templating())?;
                    // A variable that cannot be worked out may be one that this connection never reads.
                    let value = templar.template(written).ok().filter(|value| !variables.project.is_omit(value))?;
                    Some((*name, if value.is_none() { String::new() } else { value.to_string() }))
                });
                templated.collect::<Dict>().into()
            }
            Place::RenderedFile => return rendered(host_task, keywords),
        };
        without_lazy_views(&value).map(Some).map_err(Error::other)
    }
}

fn rendered(host_task: &HostTask, keywords: TaskKeywords) -> Result<Option<Value>> {
    let Work::Action(Some(action)) = &keywords.task.work else { return Ok(None) };
    let attempt = Attempt {
        key: host_task.key(),
        phase: Phase::Run,
        action,
        args: &with_module_defaults(keywords, action, keywords.arguments()?)?,
        mode: Mode { check: true, diff: false, no_log: false, timeout: None, background: None },
        delegate: None,
        admission: None,
        is_answered: false,
        project: host_task.project,
        variables: keywords.variables,
        templar: keywords.templar,
    };
    let text = action::rendered_template(&attempt)
        .map_err(|error| Error::other(understudy_transport::CallError::from(error)))?;
    Ok(Some(text.into()))
}
