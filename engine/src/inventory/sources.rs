//! Reading each inventory source with the reader that fits it.

use std::path::Path;
use std::sync::Arc;

use super::hosts::HostEntry;
use super::names::Ranges;
use super::{Inventory, constructed, ini, names, script, toml, yaml};
use crate::config::{Config, Setting, absolute};
use crate::error::{Error, Result};
use crate::files::search::{has_yaml_extension, is_executable, sorted_entries};
use crate::host::Notice;
use crate::settings::setting;
use crate::world::World;

const DEFAULT_SOURCE: Setting = setting!("inventory", "ANSIBLE_INVENTORY", "/etc/ansible/hosts");
const IGNORED_ENDINGS: Setting = Setting {
    ini: &[("defaults", "inventory_ignore_extensions"), ("inventory", "ignore_extensions")],
    env: &["ANSIBLE_INVENTORY_IGNORE"],
    default: ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.ini,.cfg,.retry",
};
const IGNORED_PATTERNS: Setting = Setting {
    ini: &[("defaults", "inventory_ignore_patterns"), ("inventory", "ignore_patterns")],
    env: &["ANSIBLE_INVENTORY_IGNORE_REGEX"],
    default: "",
};
const ENABLED: Setting =
    setting!("inventory", "enable_plugins", "ANSIBLE_INVENTORY_ENABLED", "host_list,script,auto,yaml,ini,toml");

/// The sources of a run: absolute paths, and host lists as they were given.
pub(crate) fn resolve(config: &Config, given: &[String]) -> Vec<String> {
    if given.is_empty() {
        return config.paths_split_at(&DEFAULT_SOURCE, ',').iter().map(|path| path.display().to_string()).collect();
    }
    let resolve = |source: &String| match absolute(source, None) {
        path if source.contains(',') && !path.exists() => source.clone(),
        path => path.display().to_string(),
    };
    given.iter().map(resolve).collect()
}

/// Replaces the world's inventory with what its sources say now.
pub(crate) fn load(world: &World) -> Result<()> {
    let unfit_names = setting!("force_valid_group_names", "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS", "never");
    let unfit_names = world.config.choice(&unfit_names, &["never", "always", "ignore", "silently"])?;
    *world.inventory_mut() = Inventory {
        renames_groups: matches!(unfit_names, "always" | "silently"),
        merges_hashes: world.settings.merge_hashes,
        ..Inventory::default()
    };
    let mut any_parsed = false;
    for source in &world.inventory_sources {
        any_parsed |= read_source(world, source)?;
    }
    world.inventory_mut().reconcile();
    match unfit_names {
        _ if !world.inventory().has_unfit_group_name => {}
        "never" => world.events.warn("Invalid characters were found in group names but not replaced"),
        "always" => world.events.warn("Invalid characters were found in group names and automatically replaced"),
        _ => {}
    }
    if !any_parsed {
        let config = &world.config;
        if config.switch(&setting!("inventory", "unparsed_is_failed", "ANSIBLE_INVENTORY_UNPARSED_FAILED", "no")) {
            return Err(Error::other("No inventory was parsed, please check your configuration and options."));
        }
        let warning = setting!("inventory", "inventory_unparsed_warning", "ANSIBLE_INVENTORY_UNPARSED_WARNING", "yes");
        if config.switch(&warning) {
            world.events.warn("No inventory was parsed, only implicit localhost is available");
        }
    }
    Ok(())
}

/// Returns whether the source could be read. One that cannot is only a warning, unless a setting says otherwise.
fn read_source(world: &World, source: &str) -> Result<bool> {
    let path = Path::new(source);
    let outcome = if path.is_dir() {
        let mut any_parsed = false;
        for entry in sorted_entries(path).iter().filter(|entry| !is_ignored(&world.config, entry)) {
            any_parsed |= read_source(world, &entry.to_string_lossy())?;
        }
        if any_parsed { Ok(()) } else { Err(None) }
    } else if offer_to_python(world, path) {
        Ok(())
    } else if path.exists() {
        read_file(world, &path.into()).map_err(Some)
    } else if source.contains(',') {
        read_host_list(world, source)
    } else if source == DEFAULT_SOURCE.default {
        return Ok(false);
    } else {
        Err(None)
    };
    match outcome {
        Ok(()) => return Ok(true),
        Err(Some(problem)) if problem.is_past_limit() => return Err(problem),
        Err(Some(problem)) => world.events.warn(format!("Failed to parse {source}: {problem}")),
        Err(None) => {}
    }
    let must_parse = setting!("inventory", "any_unparsed_is_failed", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "no");
    if world.config.switch(&must_parse) {
        return Err(Error::other(format!("Completely failed to parse inventory source {source}")));
    }
    world.events.warn(format!("Unable to parse {source} as an inventory source"));
    Ok(false)
}

fn is_ignored(config: &Config, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let matches =
        |pattern: &String| understudy_compat::pattern::Pattern::new(pattern).is_ok_and(|found| found.is_match(&name));
    name.starts_with('.')
        || matches!(&*name, "host_vars" | "group_vars" | "vars_plugins")
        || config.list(&IGNORED_ENDINGS).iter().any(|ending| name.ends_with(ending))
        || config.list(&IGNORED_PATTERNS).iter().any(matches)
}

fn is_enabled(config: &Config, plugin: &str) -> bool {
    config.list(&ENABLED).iter().any(|name| name.trim_start_matches("ansible.builtin.") == plugin)
}

/// The error is `None` when it has been reported already.
fn read_host_list(world: &World, list: &str) -> Result<(), Option<Error>> {
    let takes_ranges = is_enabled(&world.config, "advanced_host_list");
    for address in list.split(',').map(str::trim).filter(|address| !address.is_empty()) {
        let (name, port) = names::split_port(address);
        let names = match takes_ranges.then(|| Ranges::parse(name)) {
            Some(Ok(names)) => names,
            // A range without an end is none, so the name stands as it is.
            Some(Err(problem)) if name.contains(":]") => {
                let note = format!("Unable to parse address from hostname, leaving unchanged: {problem}");
                world.events.notify(Notice::Verbose(3, note));
                Ranges::literal(name)
            }
            Some(Err(problem)) => {
                world.events.warn(format!("Failed to parse {list} with advanced_host_list plugin: {problem}"));
                return Err(None);
            }
            None => Ranges::literal(name),
        };
        world.inventory_mut().add_hosts(&HostEntry { names, port, variables: Vec::new(), place: None }, "ungrouped")?;
    }
    Ok(())
}

/// Tries the readers in Ansible's order. The error is that of the reader that fitted the file best.
fn read_file(world: &World, file: &Arc<Path>) -> Result<()> {
    let enabled = |plugin| is_enabled(&world.config, plugin);
    let mut likeliest = None;
    if enabled("script") && is_executable(file) {
        match script::run(world, file) {
            Ok(()) => return Ok(()),
            Err(error) => {
                likeliest = Some(error).filter(|_| world.files.read(file).is_ok_and(|start| start.starts_with(b"#!")))
            }
        }
    }
    world.files.with_text(file, |text, is_vault| {
        let read = read_text(world, text, file, likeliest);
        if is_vault {
            let inventory = world.inventory();
            let groups = inventory.groups.values().map(|group| &group.variables);
            let layers = groups.chain(inventory.hosts.values().map(|host| &host.variables));
            layers.flat_map(|layer| layer.values().values()).for_each(|value| world.files.note_secrets(value));
        }
        read
    })
}

fn read_text(world: &World, text: &str, file: &Arc<Path>, mut likeliest: Option<Error>) -> Result<()> {
    let enabled = |plugin| is_enabled(&world.config, plugin);
    if enabled("toml") && file.extension().is_some_and(|end| end == "toml") {
        return yaml::parse(&mut world.inventory_mut(), &toml::as_yaml_inventory(text, file)?, &world.events);
    }
    if has_yaml_extension(file) || file.extension().is_none() {
        let problem = match world.files.parse(text, file) {
            Ok(document) if document.get("plugin").is_some() => return read_with_plugin(world, &document, file),
            Ok(document) if enabled("yaml") && document.entries().is_some() => {
                let Err(error) = yaml::parse(&mut world.inventory_mut(), &document, &world.events) else {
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
    let read = ini::parse(&mut world.inventory_mut(), text, file, &world.events);
    read.map_err(|error| likeliest.filter(|_| !error.is_past_limit()).unwrap_or(error))
}

fn read_with_plugin(world: &World, document: &crate::files::Spanned, file: &Arc<Path>) -> Result<()> {
    let plugin = document.get("plugin").map(|name| name.value().to_string()).unwrap_or_default();
    match plugin.trim_start_matches("ansible.builtin.") {
        "constructed" => constructed::apply(world, document),
        _ if read_with_python(world, &plugin, file)? => Ok(()),
        _ => Err(document.error(format!("the inventory plugin '{plugin}' does not take a file of this name"))),
    }
}

/// Returns whether the plugin takes this source.
fn read_with_python(world: &World, plugin: &str, source: &Arc<Path>) -> Result<bool> {
    let known = script::listing(&world.inventory());
    let Some(listing) = world.bridge.inventory(plugin, source, known).map_err(Error::other)? else { return Ok(false) };
    script::add_listing(&mut world.inventory_mut(), &listing, source).map(|_| true)
}

/// Offers the source to the enabled plugins that are not native. Returns whether one has read it.
fn offer_to_python(world: &World, source: &Path) -> bool {
    const NATIVE: [&str; 8] =
        ["host_list", "advanced_host_list", "script", "auto", "yaml", "ini", "toml", "constructed"];
    let takes = |plugin: &&String| !NATIVE.contains(&plugin.trim_start_matches("ansible.builtin."));
    world.config.list(&ENABLED).iter().filter(takes).any(|plugin| {
        read_with_python(world, plugin, &source.into()).unwrap_or_else(|error| {
            world.events.warn(format!("Failed to parse {} with {plugin} plugin: {error}", source.display()));
            false
        })
    })
}
