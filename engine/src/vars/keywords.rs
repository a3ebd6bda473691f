//! A task's keywords and arguments, templated for one host.

use std::sync::Arc;
use understudy_base::error::{Error, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_compat::{Object, ObjectError};
use understudy_filters::Templar;
use understudy_project::files::check_variable_name;
use understudy_project::playbook::keywords;
use understudy_project::playbook::{Condition, FREE_FORM, Inherited, Task, Work};
use understudy_project::plugins::{Property, Resolved, unqualified};
use understudy_transport as connection;

use super::{VarStore, Variables, without_lazy_views};

#[derive(Clone, Copy)]
pub(crate) struct TaskKeywords<'a> {
    pub variables: &'a Variables<'a>,
    pub templar: &'a Templar<'a>,
    pub task: &'a Task,
}

impl<'a> TaskKeywords<'a> {
    pub fn new(variables: &'a Variables<'a>, templar: &'a Templar<'a>, task: &'a Task) -> TaskKeywords<'a> {
        TaskKeywords { variables, templar, task }
    }

    /// `None` for `omit`.
    pub fn field(&self, name: &str, written: &Value) -> Result<Option<Value>> {
        self.templated_as(written, |error| match name {
            "args" => format!("The task includes an option with an undefined variable. The error was: {error}"),
            _ if self.has_newer_wording() => format!("Error processing keyword '{name}': {error}"),
            _ => format!(
                "The field '{name}' has an invalid value, which includes an undefined variable. The error was: {error}"
            ),
        })
    }

    fn has_newer_wording(&self) -> bool {
        self.variables.follows(Rule::ErrorWording)
    }

    fn argument(&self, name: &Value, written: &Value) -> Result<Option<Value>> {
        match self.has_newer_wording() {
            true => self.templated_as(written, |error| format!("Error while resolving value for '{name}': {error}")),
            false => self.field("args", written),
        }
    }

    /// `if_undefined` words the error for an undefined variable.
    fn templated_as(
        &self,
        written: &Value,
        if_undefined: impl Fn(&understudy_filters::Error) -> String,
    ) -> Result<Option<Value>> {
        let store = self.variables.store;
        let value = if store.project.settings.error_on_undefined || self.variables.follows(Rule::LazyContainers) {
            self.templar.template(written)
        } else {
            self.templar.template_lenient(written)
        };
        let value = value.map_err(|error| {
            let problem = if error.is_undefined() { if_undefined(&error) } else { error.to_string() };
            Error::of_template(&error, problem, &self.task.location)
        })?;
        Ok(Some(value).filter(|value| !store.project.is_omit(value)))
    }

    pub fn value(&self, keyword: Inherited) -> Result<Option<Value>> {
        let mut values = self.task.context.given(keyword).map(|written| self.field(keyword.name(), written));
        Ok(values.find_map(Result::transpose).transpose()?.filter(|value| !value.is_none()))
    }

    fn converted<T>(
        &self,
        name: &str,
        value: Option<Value>,
        kind: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let invalid = |value: &Value| {
            let mut problem =
                format!("the field '{name}' has an invalid value ({}), which is not a valid {kind}", value.repr());
            if kind == "boolean" && self.variables.follows(Rule::ConsoleOutput) {
                problem += &format!(". The value {} could not be converted to 'bool'", value.repr());
            }
            Error::other(problem).at(&self.task.location)
        };
        value.filter(|value| !value.is_none()).map(|value| convert(&value).ok_or_else(|| invalid(&value))).transpose()
    }

    pub fn switch(&self, keyword: Inherited) -> Result<Option<bool>> {
        self.converted(keyword.name(), self.value(keyword)?, "boolean", Value::to_switch)
    }

    pub fn count(&self, keyword: Inherited) -> Result<Option<u64>> {
        Ok(self.converted(keyword.name(), self.value(keyword)?, "integer", number)?.map(|number| number as u64))
    }

    pub fn throttle(&self) -> Result<Option<u64>> {
        const PROBLEM: &str = "Failed to convert the throttle value to an integer";
        if !self.has_newer_wording() {
            return self.count(Inherited::Throttle);
        }
        let mut values = self
            .task
            .context
            .given(Inherited::Throttle)
            .map(|written| self.templated_as(written, |error| format!("{PROBLEM}: {error}")));
        let value = values.find_map(Result::transpose).transpose()?.filter(|value| !value.is_none());
        let invalid = |value: &Value| {
            Error::other(format!("{PROBLEM}: invalid literal for int: {}", value.repr())).at(&self.task.location)
        };
        value.map(|value| number(&value).map(|limit| limit as u64).ok_or_else(|| invalid(&value))).transpose()
    }

    pub fn number(&self, name: &str, written: Option<&Value>) -> Result<Option<f64>> {
        let value = written.map(|written| self.field(name, written)).transpose()?.flatten();
        self.converted(name, value, "number", number)
    }

    fn text(&self, keyword: Inherited) -> Result<Option<String>> {
        Ok(self.value(keyword)?.map(|value| value.to_string()))
    }

    pub fn connection(&self) -> Result<connection::Keywords> {
        let port = self.value(Inherited::Port)?;
        Ok(connection::Keywords {
            connection: self.text(Inherited::Connection)?,
            remote_user: self.text(Inherited::RemoteUser)?,
            port: self.converted("port", port, "port", |port| port.to_string().parse().ok())?,
            escalate: self.switch(Inherited::Become)?,
            become_user: self.text(Inherited::BecomeUser)?,
            become_method: self.text(Inherited::BecomeMethod)?,
            become_flags: self.text(Inherited::BecomeFlags)?,
            become_exe: self.text(Inherited::BecomeExe)?,
        })
    }

    /// When in doubt, it hides.
    pub fn no_log(&self) -> bool {
        self.switch(Inherited::NoLog).map_or(true, |given| given.unwrap_or(self.variables.project.settings.no_log))
    }

    /// The first of `conditions` that does not hold.
    pub fn first_false<'c>(&self, conditions: &'c [Condition]) -> Result<Option<&'c Condition>> {
        for condition in conditions {
            if !self
                .templar
                .condition(&self.without_bare_variable(&condition.test))
                .map_err(|error| Error::from(error).at(&condition.location))?
            {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }

    /// Under the old `conditional_bare_variables`, a lone variable that holds text stands for that text.
    fn without_bare_variable(&self, test: &Value) -> Value {
        let is_bare = self.variables.project.settings.bare_conditions && check_variable_name(test).is_ok();
        let held = is_bare.then(|| self.templar.variable(&test.to_string()).ok().flatten()).flatten();
        held.filter(|held| held.as_str().is_some_and(|text| !text.is_empty()) && !held.holds_unsafe())
            .unwrap_or_else(|| test.clone())
    }

    pub fn environment(&self) -> Result<Vec<(String, String)>> {
        let mut environment = Dict::new();
        for written in &self.task.context.environment {
            let Some(entries) = written.as_dict() else {
                match self.field("environment", written)? {
                    Some(Value::Dict(entries)) => environment.update(&entries),
                    _ => self.variables.project.warn(format!("could not parse environment value, skipping: {written}")),
                }
                continue;
            };
            for (name, value) in entries {
                match self.field("environment", value) {
                    // A play may extend the host's PATH before it has gathered the facts that hold it.
                    Err(_) if self.awaits_host_environment(value) => {}
                    value => drop(value?.map(|value| environment.insert(name, value))),
                }
            }
        }
        Ok(environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }

    /// Whether all that keeps `value` from being templated is that the host's environment is not known yet.
    fn awaits_host_environment(&self, value: &Value) -> bool {
        let mut supposed = self.variables.clone();
        supposed.overlay.insert("ansible_env", Value::Object(Arc::new(AnyEnvironment)));
        (self.variables.get("ansible_env").is_none() && supposed.templar().template(value).is_ok())
            || (self.task.has(Property::GathersFacts) && value.to_string().contains("ansible_facts.env"))
    }

    /// Fails if a keyword that only matters on a host cannot be templated. Ansible checks them for every action.
    pub fn check_host_keywords(&self) -> Result<()> {
        let context = &self.task.context;
        if context.keyword_values().chain(&context.environment).any(Value::needs_templating) {
            self.connection()?;
            self.environment()?;
        }
        Ok(())
    }

    /// The inherited keywords that are templates, with their values.
    pub fn templated(&self) -> Dict {
        let all = keywords::TASK.all().filter_map(Inherited::named);
        let templates = all.filter(|keyword| self.task.context.given(*keyword).any(Value::needs_templating));
        templates.filter_map(|keyword| Some((keyword.name(), self.value(keyword).ok()?))).collect()
    }

    /// Whether the action is a plugin that says it takes words which are no `key=value`, as it may from 2.19 on.
    fn takes_free_form(&self) -> bool {
        let Work::Action(Some(Resolved { action_plugin: Some(file), .. })) = &self.task.work else { return false };
        let says_so = |line: &str| line.split_whitespace().collect::<String>().starts_with("supports_raw_params=True");
        self.variables.follows(Rule::StrayWordsFailLate)
            && std::fs::read_to_string(file).is_ok_and(|source| source.lines().any(says_so))
    }

    fn mapping_of_arguments(&self, written: &Value) -> Result<Dict> {
        let problem = match self.field("args", written)?.unwrap_or_default() {
            Value::Dict(more) => return Ok(Dict::clone(&more)),
            other if self.has_newer_wording() => {
                format!("A template for the arguments must resolve to a 'dict', not '{}'", other.type_name())
            }
            other => format!("invalid or malformed argument: '{other}'"),
        };
        Err(Error::other(problem).at(&self.task.location))
    }

    /// The arguments that whole templates give.
    pub fn more_arguments(&self) -> Result<Dict> {
        let mut args = match &self.task.covered_args {
            Some(written) if self.variables.follows(Rule::ArgumentTemplatesMerge) => {
                self.mapping_of_arguments(written)?
            }
            _ => Dict::new(),
        };
        match &self.task.more_args {
            Some(written) if self.task.has_free_template && self.takes_free_form() => {
                args.insert(FREE_FORM, self.field("args", written)?);
            }
            Some(written) => args.update(&self.mapping_of_arguments(written)?),
            None => {}
        }
        Ok(args)
    }

    /// The task's own arguments, with `omit` still in them.
    pub fn arguments(&self) -> Result<Dict> {
        if self.task.has_leftover && !self.takes_free_form() {
            let problem = format!("Action '{}' does not support raw params", self.task.action);
            return Err(Error::other(problem).at(&self.task.location).hint("write each argument as key=value"));
        }
        let mut args = self.more_arguments()?;
        for (name, written) in &self.task.args {
            // `assert` evaluates its conditions itself, as they were written.
            if self.task.has(Property::TestsConditions) && name.as_str() == Some("that") {
                args.insert(name, written);
            } else if self.task.has(Property::SetsVariables) && matches!(written, Value::Object(_)) {
                // A vaulted string stays sealed in a fact.
                args.insert(name, written);
            } else {
                let value = self.argument(name, written)?.unwrap_or_else(|| self.variables.project.omit().clone());
                let mut value = without_lazy_views(&value).map_err(Error::other)?;
                if value.holds_undefined() {
                    // A host's variable in `hostvars` is undefined, which counts now that it is read.
                    value = self.argument(name, &value.to_unsafe())?.unwrap_or_default();
                }
                args.insert(name, value);
            }
        }
        Ok(args)
    }
}

/// An environment that has every variable, each empty.
#[derive(Debug)]
struct AnyEnvironment;

impl Object for AnyEnvironment {
    fn type_name(&self) -> &'static str {
        "dict"
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, _: &Value) -> Result<Option<Value>, ObjectError> {
        Ok(Some("".into()))
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(Dict::new().into())
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
        _ => value.to_string().trim().parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// `args` over the `module_defaults` of the action, and those over its groups', without what is `omit`.
pub(crate) fn with_module_defaults(keywords: TaskKeywords, action: &Resolved, args: Dict) -> Result<Dict> {
    let (store, context) = (keywords.variables.store, &keywords.task.context);
    if context.module_defaults.is_empty() {
        return Ok(store.project.without_omitted(args));
    }
    let groups = store.project.catalog.action_groups(action);
    let mut applying = Dict::new();
    for (name, defaults) in context.module_defaults.iter().flatten() {
        let name = name.to_string();
        match name.strip_prefix("group/") {
            Some(group) if groups.iter().any(|known| known == group || unqualified(known) == group) => {
                applying.insert(group, defaults);
            }
            None if names_action(store, &name, action) => {
                applying.insert("", defaults);
            }
            _ => {}
        }
    }
    let own = applying.remove("");
    let mut merged = Dict::new();
    for defaults in applying.values().chain(&own) {
        keywords
            .field("module_defaults", defaults)?
            .iter()
            .filter_map(Value::as_dict)
            .for_each(|defaults| merged.update(defaults));
    }
    merged.update(&args);
    Ok(store.project.without_omitted(merged))
}

/// A name that is not fully qualified stands for the builtin too, even where the user's own has taken its place.
fn names_action(store: &VarStore, name: &str, action: &Resolved) -> bool {
    let short = name.strip_prefix("ansible.legacy.").unwrap_or(name);
    action.builtin.as_deref() == Some(short)
        || store
            .project
            .catalog
            .resolve_action(name, &[])
            .is_some_and(|named| named.defaults_name == action.defaults_name)
}
