//! Reading each inventory source with the reader that fits it.

mod constructed;
mod script;

use std::path::Path;
use std::sync::Arc;

use understudy_base::config::Config;
use understudy_base::error::{Error, Result};
use understudy_base::notice::Notice;
use understudy_base::setting;
use understudy_compat::rules::Rule;
use understudy_project::files::search::{has_yaml_extension, is_executable, sorted_entries};
use understudy_project::inventory::hosts::HostEntry;
use understudy_project::inventory::names::Ranges;
use understudy_project::inventory::{Inventory, ini, names, toml, yaml};
use understudy_project::project::Project;

use crate::vars::VarStore;

/// Replaces the world's inventory with what its sources say now.
pub(crate) fn load(store: &VarStore) -> Result<()> {
    let unfit_names = setting::TRANSFORM_INVALID_GROUP_CHARS;
    let unfit_names = store.project.config.choice(&unfit_names, &["never", "always", "ignore", "silently"])?;
    *store.inventory_mut() =
        Inventory::new(matches!(unfit_names, "always" | "silently"), store.project.settings.merge_hashes);
    let mut any_parsed = false;
    for source in &store.project.inventory_sources {
        any_parsed |= read_source(store, source)?;
    }
    store.inventory_mut().reconcile();
    match unfit_names {
        _ if !store.inventory().has_unfit_group_name => {}
        "never" => store.project.warn("Invalid characters were found in group names but not replaced"),
        "always" => store.project.warn("Invalid characters were found in group names and automatically replaced"),
        _ => {}
    }
    if !any_parsed {
        let config = &store.project.config;
        if config.switch(&setting::INVENTORY_UNPARSED_IS_FAILED) {
            return Err(Error::other("No inventory was parsed, please check your configuration and options."));
        }
        let warning = setting::INVENTORY_UNPARSED_WARNING;
        if config.switch(&warning) {
            store.project.warn("No inventory was parsed, only implicit localhost is available");
        }
    }
    Ok(())
}

/// Returns whether the source could be read. One that cannot is only a warning, unless a setting says otherwise.
fn read_source(store: &VarStore, source: &str) -> Result<bool> {
    let path = Path::new(source);
    let outcome = if path.is_dir() {
        let mut any_parsed = false;
        for entry in sorted_entries(path).iter().filter(|entry| !is_ignored(&store.project, entry)) {
            any_parsed |= read_source(store, &entry.to_string_lossy())?;
        }
        if any_parsed { Ok(()) } else { Err(None) }
    } else if offer_to_python(store, path) {
        Ok(())
    } else if path.exists() {
        read_file(store, &path.into()).map_err(Some)
    } else if source.contains(',') {
        read_host_list(store, source)
    } else if source == setting::DEFAULT_HOST_LIST.default {
        return Ok(false);
    } else {
        Err(None)
    };
    match outcome {
        Ok(()) => return Ok(true),
        Err(Some(problem)) if problem.is_past_limit() => return Err(problem),
        Err(Some(problem)) => store.project.warn(format!("Failed to parse {source}: {problem}")),
        Err(None) => {}
    }
    let must_parse = setting::INVENTORY_ANY_UNPARSED_IS_FAILED;
    if store.project.config.switch(&must_parse) {
        return Err(Error::other(format!("Completely failed to parse inventory source {source}")));
    }
    store.project.warn(format!("Unable to parse {source} as an inventory source"));
    Ok(false)
}

fn is_ignored(project: &Project, path: &Path) -> bool {
    let config = &project.config;
    let reads_ini = project.follows(Rule::IniInFolders) && !config.is_set(&setting::INVENTORY_IGNORE_EXTS);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let matches =
        |pattern: &String| understudy_compat::pattern::Pattern::new(pattern).is_ok_and(|found| found.is_match(&name));
    name.starts_with('.')
        || matches!(&*name, "host_vars" | "group_vars" | "vars_plugins")
        || config
            .list(&setting::INVENTORY_IGNORE_EXTS)
            .iter()
            .any(|ending| name.ends_with(ending) && !(reads_ini && ending == ".ini"))
        || config.list(&setting::INVENTORY_IGNORE_PATTERNS).iter().any(matches)
}

fn is_enabled(config: &Config, plugin: &str) -> bool {
    config.list(&setting::INVENTORY_ENABLED).iter().any(|name| name.trim_start_matches("ansible.builtin.") == plugin)
}

/// The error is `None` when it has been reported already.
fn read_host_list(store: &VarStore, list: &str) -> Result<(), Option<Error>> {
    let takes_ranges = is_enabled(&store.project.config, "advanced_host_list");
    for address in list.split(',').map(str::trim).filter(|address| !address.is_empty()) {
        let (name, port) = names::split_port(address);
        let names = match takes_ranges.then(|| Ranges::parse(name)) {
            Some(Ok(names)) => names,
            // A range without an end is none, so the name stands as it is.
            Some(Err(problem)) if name.contains(":]") => {
                let note = format!("Unable to parse address from hostname, leaving unchanged: {problem}");
                store.project.notify(Notice::Verbose(3, note));
                Ranges::literal(name)
            }
            Some(Err(problem)) => {
                store.project.warn(format!("Failed to parse {list} with advanced_host_list plugin: {problem}"));
                return Err(None);
            }
            None => Ranges::literal(name),
        };
        store
            .inventory_mut()
            .add_hosts(&HostEntry { names, port, variables: Vec::new(), location: None }, "ungrouped")?;
    }
    Ok(())
}

/// Tries the readers in Ansible's order. The error is that of the reader that fitted the file best.
fn read_file(store: &VarStore, file: &Arc<Path>) -> Result<()> {
    let enabled = |plugin| is_enabled(&store.project.config, plugin);
    let mut likeliest = None;
    if enabled("script") && is_executable(file) {
        match script::run(store, file) {
            Ok(()) => return Ok(()),
            Err(error) => {
                likeliest =
                    Some(error).filter(|_| store.project.files.read(file).is_ok_and(|start| start.starts_with(b"#!")))
            }
        }
    }
    store.project.files.with_text(file, |text, is_vault| {
        let read = read_text(store, text, file, likeliest);
        if is_vault {
            let inventory = store.inventory();
            let groups = inventory.groups.values().map(|group| &group.variables);
            let layers = groups.chain(inventory.hosts.values().map(|host| &host.variables));
            layers.flat_map(|layer| layer.values().values()).for_each(|value| store.project.files.note_secrets(value));
        }
        read
    })
}

fn read_text(store: &VarStore, text: &str, file: &Arc<Path>, mut likeliest: Option<Error>) -> Result<()> {
    let enabled = |plugin| is_enabled(&store.project.config, plugin);
    if enabled("toml") && file.extension().is_some_and(|end| end == "toml") {
        return yaml::parse(&mut store.inventory_mut(), &toml::as_yaml_inventory(text, file)?, &store.project.notifier);
    }
    if has_yaml_extension(file) || file.extension().is_none() {
        let problem = match store.project.files.parse(text, file) {
            Ok(document) if document.get("plugin").is_some() => return read_with_plugin(store, &document, file),
            Ok(document) if enabled("yaml") && document.entries().is_some() => {
                let Err(error) = yaml::parse(&mut store.inventory_mut(), &document, &store.project.notifier) else {
                    return Ok(());
                };
                Some(error)
            }
            other => other.err().filter(|error| has_yaml_extension(file) || error.is_past_limit()),
        };
        match problem {
            Some(error) if error.is_past_limit() => return Err(error),
            _ => likeliest = likeliest.or(problem),
        }
    }
    if !enabled("ini") {
        return Err(likeliest.unwrap_or_else(|| Error::other("no enabled inventory plugin reads this file")));
    }
    if store.project.follows(Rule::MarkedIniIsRefused)
        && text.starts_with('[')
        && store.project.files.read(file)?.starts_with("\u{feff}".as_bytes())
    {
        return Err(Error::other(
            "ansible-core cannot read a section after a byte order mark: save the file without one",
        ));
    }
    store.inventory_mut().has_plain_literals = store.project.follows(Rule::IniLiteralsArePlain);
    let read = ini::parse(&mut store.inventory_mut(), text, file, &store.project.notifier);
    read.map_err(|error| likeliest.filter(|_| !error.is_past_limit()).unwrap_or(error))
}

fn read_with_plugin(store: &VarStore, document: &understudy_project::files::Spanned, file: &Arc<Path>) -> Result<()> {
    let plugin = document.get("plugin").map(|name| name.value().to_string()).unwrap_or_default();
    match plugin.trim_start_matches("ansible.builtin.") {
        "constructed" => constructed::apply(store, document),
        _ if read_with_python(store, &plugin, file)? => Ok(()),
        _ => Err(document.error(format!("the inventory plugin '{plugin}' does not take a file of this name"))),
    }
}

/// Returns whether the plugin takes this source.
fn read_with_python(store: &VarStore, plugin: &str, source: &Arc<Path>) -> Result<bool> {
    let known = script::listing(&store.inventory());
    let Some(listing) = store.bridge.inventory(plugin, source, known).map_err(Error::other)? else { return Ok(false) };
    script::add_listing(&mut store.inventory_mut(), &listing, source).map(|_| true)
}

/// Offers the source to the enabled plugins that are not native. Returns whether one has read it.
fn offer_to_python(store: &VarStore, source: &Path) -> bool {
    const NATIVE: [&str; 8] =
        ["host_list", "advanced_host_list", "script", "auto", "yaml", "ini", "toml", "constructed"];
    let takes = |plugin: &&String| !NATIVE.contains(&plugin.trim_start_matches("ansible.builtin."));
    store.project.config.list(&setting::INVENTORY_ENABLED).iter().filter(takes).any(|plugin| {
        read_with_python(store, plugin, &source.into()).unwrap_or_else(|error| {
            store.project.warn(format!("Failed to parse {} with {plugin} plugin: {error}", source.display()));
            false
        })
    })
}
