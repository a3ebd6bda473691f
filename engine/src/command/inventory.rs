//! Showing the inventory, as `ansible-inventory` does.

use std::any::Any;
use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexSet;
use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notice;
use understudy_base::options::Options;
use understudy_base::setting;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value, dict, json, yaml};
use understudy_project::files::Vaulted;

use super::adhoc::playbook_folder;
use super::session::{Purpose, in_session};
use crate::report;
use crate::vars::VarStore;

/// Variables that every host has, and that say nothing of the inventory.
const IMPLIED: [&str; 5] =
    ["inventory_file", "inventory_dir", "inventory_hostname", "inventory_hostname_short", "group_names"];

/// What to show of the inventory.
#[derive(Clone)]
#[non_exhaustive]
pub enum InventoryView {
    /// All groups and hosts, in the form that an inventory script prints.
    List,
    /// One host's variables.
    Host(String),
    /// A tree of this group.
    Graph(String),
}

/// How to show it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct InventoryQuery {
    /// What is shown. It has to be given.
    pub view: Option<InventoryView>,
    /// YAML in place of JSON.
    pub yaml: bool,
    /// TOML in place of JSON.
    pub toml: bool,
    /// Add variables to a graph.
    pub variables: bool,
    /// Keep each variable on the group or host that defines it.
    pub export: bool,
    /// Write to this file in place of standard output.
    pub output: Option<PathBuf>,
}

struct Viewer<'a> {
    store: &'a VarStore,
    query: &'a InventoryQuery,
    is_export: bool,
    /// Within `--limit`.
    hosts: IndexSet<Text>,
}

#[derive(Default)]
struct Seen {
    hosts: HashSet<Text>,
    groups: HashSet<Text>,
}

/// Prints the inventory.
///
/// # Errors
/// If it cannot be read, or has no such host or group.
pub fn show_inventory(config: Config, options: Options, query: &InventoryQuery) -> Result<()> {
    let events = report::events(&config, &options, Some("minimal"))?;
    // With no playbook, the working folder's group_vars do not count.
    let folder = playbook_folder(&config, &options).unwrap_or_else(|| "/nonexistent".into());
    in_session(config, options, Purpose::Inspect, events, &[folder], |session| {
        let store = &*session.store;
        let viewer = Viewer {
            is_export: query.export || store.project.config.switch(&setting::INVENTORY_EXPORT),
            store,
            query,
            hosts: store.select_hosts(&["all".into()])?,
        };
        let text = viewer.text()?;
        match &query.output {
            Some(file) => std::fs::write(file, text).map_err(|error| {
                Error::other(format!("Unable to write to destination file ({}): {error}", file.display()))
            })?,
            None => store.project.notify(Notice::Output(text.trim_end().into())),
        }
        Ok(())
    })
}

impl Viewer<'_> {
    fn text(&self) -> Result<String> {
        let no_view = "No action selected, at least one of --host, --graph or --list needs to be specified.";
        let shown = match self.query.view.as_ref().ok_or_else(|| Error::new(Kind::Options, no_view))? {
            InventoryView::Graph(group) if self.store.inventory().groups.contains_key(&**group) => {
                return self.graph(group, 0);
            }
            InventoryView::Graph(_) => {
                return Err(Error::new(Kind::Options, "Pattern must be valid group name when using --graph"));
            }
            InventoryView::Host(pattern) => {
                match Vec::from_iter(self.store.select_hosts(std::slice::from_ref(pattern))?).as_slice() {
                    [host] => self.host_variables(host)?,
                    _ => {
                        return Err(Error::new(Kind::Options, "You must pass a single valid host to --host parameter"));
                    }
                }
            }
            InventoryView::List if self.query.yaml => {
                non_empty(dict! { "all" => self.tree("all", &mut Seen::default())? })
            }
            InventoryView::List if self.query.toml => self.tables()?,
            InventoryView::List => self.listing()?,
        };
        if self.query.toml && !self.query.yaml {
            return toml::to_string(&toml_of(&shown.into())?).map_err(Error::other);
        }
        Ok(match self.query.yaml {
            true => yaml::dump(&shown.into(), &yaml::Style::default()),
            false => json::dump(&sealed(&shown.into()), &json::Style::nice()),
        })
    }

    /// A group's own hosts within the limit, and its children.
    fn group(&self, name: &str) -> (Vec<Text>, Vec<Text>) {
        let inventory = self.store.inventory();
        let Some(group) = inventory.groups.get(name) else { return Default::default() };
        let hosts = group.hosts.iter().filter(|host| name != "all" && self.hosts.contains(*host));
        (hosts.cloned().collect(), group.children.iter().cloned().collect())
    }

    fn listing(&self) -> Result<Dict> {
        let mut listing = Dict::new();
        let names: Vec<_> = self.store.inventory().groups.keys().cloned().collect();
        for name in names {
            let (hosts, children) = self.group(&name);
            let variables = self.exported(&name)?;
            listing.insert(name, non_empty(dict! { "hosts" => hosts, "children" => children, "vars" => variables }));
        }
        let variables =
            self.hosts.iter().map(|host| Ok((host, self.host_variables(host)?))).collect::<Result<Dict>>()?;
        let mut listing = non_empty(listing);
        let mut about = dict! { "hostvars" => non_empty(variables) };
        if self.store.project.follows(Rule::ConsoleOutput) {
            about.insert("profile", "inventory_legacy");
        }
        listing.insert("_meta", about);
        Ok(listing)
    }

    /// A group's own variables, which only `--export` leaves on it.
    fn exported(&self, group: &str) -> Result<Dict> {
        if self.is_export { self.own_variables("group_vars", group) } else { Ok(Dict::new()) }
    }

    /// A host's variables stand where it is first named.
    fn members(&self, hosts: Vec<Text>, seen: &mut Seen) -> Result<Dict> {
        let member = |host: Text| {
            let variables = if seen.hosts.insert(host.clone()) { self.host_variables(&host)? } else { Dict::new() };
            Ok((host, variables))
        };
        hosts.into_iter().map(member).collect()
    }

    /// A group's content stands where it is first named.
    fn tree(&self, name: &str, seen: &mut Seen) -> Result<Dict> {
        let (hosts, children) = self.group(name);
        let mut inner = Dict::new();
        for child in children {
            let is_new = seen.groups.insert(child.clone());
            let content = if is_new { self.tree(&child, seen)? } else { Dict::new() };
            if !is_new || !content.is_empty() {
                inner.insert(child, content);
            }
        }
        Ok(non_empty(
            dict! { "children" => inner, "hosts" => self.members(hosts, seen)?, "vars" => self.exported(name)? },
        ))
    }

    /// One table for each group.
    fn tables(&self) -> Result<Dict> {
        let (mut tables, mut seen) = (Dict::new(), Seen::default());
        let names: Vec<_> = self.store.inventory().groups.keys().cloned().collect();
        for name in names {
            let (hosts, mut children) = self.group(&name);
            children.retain(|_| &*name != "all");
            let (members, variables) = (self.members(hosts, &mut seen)?, self.exported(&name)?);
            tables.insert(name, non_empty(dict! { "children" => children, "hosts" => members, "vars" => variables }));
        }
        Ok(non_empty(tables))
    }

    fn graph(&self, name: &str, depth: usize) -> Result<String> {
        let line = |depth: usize, text: String| {
            format!("{}{}{text}\n", "  |".repeat(depth), if depth > 0 { "--" } else { "" })
        };
        let variables = |depth, variables: Dict| {
            let mut lines: Vec<_> =
                variables.iter().map(|(name, value)| line(depth, format!("{{{name} = {}}}", sealed(value)))).collect();
            lines.sort();
            if self.query.variables { lines.concat() } else { String::new() }
        };
        let (hosts, children) = self.group(name);
        let mut text = line(depth, format!("@{name}:"));
        for child in children {
            text += &self.graph(&child, depth + 1)?;
        }
        for host in hosts {
            text += &(line(depth + 1, host.to_string()) + &variables(depth + 2, self.host_variables(&host)?));
        }
        Ok(text + &variables(depth + 1, self.own_variables("group_vars", name)?))
    }

    fn host_variables(&self, host: &Text) -> Result<Dict> {
        if self.is_export {
            return self.own_variables("host_vars", host);
        }
        let declared = self.store.host(host).declared(self.store)?;
        let mut variables =
            self.merged(declared.iter().chain(&self.store.project.extra_vars).map(|layer| layer.values()));
        variables.retain(|name, _| !name.as_str().is_some_and(|name| IMPLIED.contains(&name)));
        Ok(variables)
    }

    fn own_variables(&self, kind: &str, name: &str) -> Result<Dict> {
        let (store, inventory) = (self.store, self.store.inventory());
        let inline = match kind {
            "host_vars" => inventory.hosts.get(name).map(|host| &host.variables),
            _ => inventory.groups.get(name).map(|group| &group.variables),
        };
        let mut layers: Vec<_> = inline.into_iter().cloned().collect();
        for base in store.project.inventory_folders.iter().chain([&store.playbook_folder()]) {
            layers.extend(store.project.variable_folders.layers(&store.project.files, base, kind, name)?);
        }
        Ok(self.merged(layers.iter().map(|layer| layer.values())))
    }

    fn merged<'a>(&self, layers: impl Iterator<Item = &'a Dict>) -> Dict {
        layers.fold(Dict::new(), |merged, layer| {
            understudy_filters::combine(&merged, layer, self.store.project.settings.merge_hashes)
        })
    }
}

fn non_empty(mut entries: Dict) -> Dict {
    entries.retain(|_, value| value.is_truthy());
    entries
}

fn toml_of(value: &Value) -> Result<toml::Value> {
    let unfit = |what: &str| Error::other(format!("The source inventory contains {what}, which TOML cannot represent"));
    Ok(match value {
        Value::None => return Err(unfit("a null value")),
        Value::Object(object) if object.ciphertext().is_some() => return Err(unfit("a vaulted value")),
        Value::Bool(flag) => (*flag).into(),
        Value::Int(_) => value.as_i64().ok_or_else(|| unfit("a number of more than 64 bits"))?.into(),
        Value::Float(number) => (*number).into(),
        Value::List(items) | Value::Tuple(items) => {
            toml::Value::Array(items.iter().map(toml_of).collect::<Result<_>>()?)
        }
        Value::Dict(entries) => {
            let name = |key: &Value| key.as_str().map(str::to_owned).ok_or_else(|| unfit("a non-string key"));
            let entries = entries.iter().map(|(key, value)| Ok((name(key)?, toml_of(value)?)));
            toml::Value::Table(entries.collect::<Result<_>>()?)
        }
        text => text.to_string().into(),
    })
}

/// Vaulted text stays encrypted, and unsafe text keeps its mark.
fn sealed(value: &Value) -> Value {
    match value {
        Value::Object(object) => match (&**object as &dyn Any).downcast_ref::<Vaulted>() {
            Some(vaulted) => dict! { "__ansible_vault" => &vaulted.envelope }.into(),
            None => value.clone(),
        },
        Value::Str(text) if text.is_unsafe() => dict! { "__ansible_unsafe" => text }.into(),
        Value::Dict(entries) => entries.iter().map(|(key, value)| (key, sealed(value))).collect::<Dict>().into(),
        Value::List(items) => items.iter().map(sealed).collect(),
        _ => value.clone(),
    }
}
