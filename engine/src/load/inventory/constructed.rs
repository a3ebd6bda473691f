//! The `constructed` inventory: variables and groups worked out from what earlier sources said of each host.

use understudy_base::error::{Error, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value};
use understudy_filters::{Scope, Templar};
use understudy_project::files::Spanned;
use understudy_project::inventory::safe_group_name;

use crate::vars::{HostRecord, VarStore, Variables};

const OPTIONS: [&str; 8] = [
    "plugin",
    "strict",
    "compose",
    "groups",
    "keyed_groups",
    "leading_separator",
    "use_vars_plugins",
    "use_extra_vars",
];

struct Construction<'a> {
    store: &'a VarStore,
    options: Dict,
    strict: bool,
}

/// The variables that the sources so far gave a host, and its cached facts.
struct Known<'a> {
    all: Variables<'a>,
    own: Option<Dict>,
}

impl Scope for Known<'_> {
    fn variable(&self, name: &str) -> Option<Value> {
        match &self.own {
            Some(own) if !matches!(name, "inventory_hostname" | "inventory_hostname_short" | "group_names") => {
                own.get(name).cloned()
            }
            _ => self.all.variable(name),
        }
    }

    fn lookup(
        &self,
        templar: &Templar,
        name: &str,
        terms: &[Value],
        options: &Dict,
    ) -> Result<Vec<Value>, understudy_filters::Error> {
        self.all.lookup(templar, name, terms, options)
    }

    fn plugin_filter(
        &self,
        name: &str,
        args: &[Value],
        kwargs: &Dict,
    ) -> Option<Result<Value, understudy_filters::Error>> {
        self.all.plugin_filter(name, args, kwargs)
    }
}

pub(super) fn apply(store: &VarStore, document: &Spanned) -> Result<()> {
    for (key, _) in document.entries().into_iter().flatten() {
        let name = key.value().to_string();
        if !OPTIONS.contains(&&*name) {
            return Err(key.error(format!("'{name}' is not an option of constructed")).suggest(&name, OPTIONS));
        }
    }
    let options = document.value().as_dict().cloned().unwrap_or_default();
    let construction = Construction { store, strict: options.is_true("strict"), options };
    let hosts: Vec<Text> = store.inventory().hosts.keys().cloned().collect();
    hosts.iter().try_for_each(|host| construction.host(host)).map_err(|error| error.at(&document.location()))
}

fn option_of(rule: &Value, key: &str) -> Option<String> {
    rule.get(key).filter(|value| !value.is_none()).map(Value::to_string)
}

impl Construction<'_> {
    fn host(&self, host: &Text) -> Result<()> {
        let entries = |option| self.options.get(option).and_then(Value::as_dict).into_iter().flatten();
        for (name, expression) in entries("compose") {
            if let Some(value) = self.evaluate(host, |templar| compose(templar, &expression.to_string()))? {
                self.store.inventory_mut().set_host_variable(host, name.clone(), value, None);
            }
        }
        for (group, condition) in entries("groups") {
            if self.evaluate(host, |templar| templar.condition(condition))? == Some(true) {
                self.store.inventory_mut().add_host(host, &safe_group_name(&group.to_string()), None);
            }
        }
        let keyed = self.options.get("keyed_groups").and_then(Value::as_list).unwrap_or_default();
        keyed.iter().try_for_each(|rule| self.keyed_groups(host, rule))
    }

    fn keyed_groups(&self, host: &Text, rule: &Value) -> Result<()> {
        let text = |key| option_of(rule, key);
        let separator = text("separator").unwrap_or("_".into());
        let Some(names) = self.keys(host, rule, &separator)? else { return Ok(()) };
        let prefix = text("prefix").unwrap_or_default();
        let is_bare =
            prefix.is_empty() && self.options.get("leading_separator").is_some_and(|given| !given.is_truthy());
        let parent = match rule.get("parent_group") {
            Some(parent) => self.evaluate(host, |templar| templar.template(parent))?,
            None => None,
        };
        for name in names {
            let group = safe_group_name(&if is_bare { name } else { format!("{prefix}{separator}{name}") });
            let mut inventory = self.store.inventory_mut();
            inventory.add_host(host, &group, None);
            if let Some(parent) = &parent {
                inventory.add_child(&safe_group_name(&parent.to_string()), &group)?;
            }
        }
        Ok(())
    }

    /// What the rule's `key` comes to for a host, as the ends of groups' names.
    fn keys(&self, host: &Text, rule: &Value, separator: &str) -> Result<Option<Vec<String>>> {
        let expression = option_of(rule, "key").ok_or_else(|| Error::other("each of keyed_groups needs a key"))?;
        let (default, trailing) =
            (option_of(rule, "default_value"), rule.get("trailing_separator").map(Value::is_truthy));
        let refuse = |problem: String| Err(Error::other(problem));
        if default.is_some() && trailing.is_some() {
            return refuse(
                "parameters are mutually exclusive for keyed groups: default_value|trailing_separator".into(),
            );
        }
        let or_default = |name: String| default.clone().filter(|_| name.is_empty()).unwrap_or(name);
        let is_null_empty = self.store.project.follows(Rule::NullKeysTakeDefault);
        let text = |value: &Value| if is_null_empty && value.is_none() { String::new() } else { value.to_string() };
        let pair = |(name, value): (&Value, &Value)| match or_default(text(value)) {
            value if value.is_empty() && trailing == Some(false) => name.to_string(),
            value => format!("{name}{separator}{value}"),
        };
        let Some(key) = self.evaluate(host, |templar| compose(templar, &expression))? else { return Ok(None) };
        Ok(Some(match key {
            Value::Str(name) if !name.is_empty() || default.is_some() => vec![or_default(name.to_string())],
            Value::None if is_null_empty && default.is_some() => vec![or_default(String::new())],
            Value::List(names) => names.iter().map(|name| or_default(text(name))).collect(),
            Value::Dict(entries) => entries.iter().map(pair).collect(),
            other if other.is_truthy() => {
                let expected = "a string or a list of them or dictionary";
                return refuse(format!("Invalid group name format, expected {expected}, got: {}", other.type_name()));
            }
            _ if self.strict => {
                return refuse(format!("No key or key resulted empty for {expression} in host {host}, invalid entry"));
            }
            _ => Vec::new(),
        }))
    }

    /// What the sources so far say of a host, without `group_vars` and `host_vars`.
    fn own_variables(&self, record: &HostRecord) -> Dict {
        let (inventory, mut own) = (self.store.inventory(), Dict::new());
        let groups = inventory.groups_of(&record.name).into_iter().map(|(_, group)| group);
        let layers = inventory.groups.get("all").into_iter().chain(groups).map(|group| &group.variables);
        let host = inventory.hosts.get(&record.name).map(|host| &host.variables);
        layers.chain(host).for_each(|layer| own.update(layer.values()));
        own.update(record.facts().all());
        if self.options.is_true("use_extra_vars") {
            self.store.project.extra_vars.iter().for_each(|layer| own.update(layer.values()));
        }
        own
    }

    /// Without `strict`, what cannot be worked out for a host is left out.
    fn evaluate<T>(
        &self,
        host: &Text,
        work: impl FnOnce(&Templar) -> Result<T, understudy_filters::Error>,
    ) -> Result<Option<T>> {
        let record = self.store.host(host);
        let own = (!self.options.is_true("use_vars_plugins")).then(|| self.own_variables(&record));
        let known = Known { all: Variables::new(self.store).of_host(&record)?, own };
        match work(&Templar::new(&self.store.project.templates, &known)) {
            Ok(value) => Ok(Some(value)),
            Err(error) if self.strict => Err(Error::other(format!("Could not construct the host {host}: {error}"))),
            Err(_) => Ok(None),
        }
    }
}

/// Evaluates it as a template, as Ansible does, so that a number which it works out comes back as text.
fn compose(templar: &Templar, expression: &str) -> Result<Value, understudy_filters::Error> {
    templar.template(&format!("{{{{{expression}}}}}").into())
}
