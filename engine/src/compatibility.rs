//! Keeps the lists in `docs/compatibility.md` true. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::collections::BTreeSet;
use std::fs;

use std::process::Command;
use understudy_base::setting::{self, Support};
use understudy_compat::rules::Rule;
use understudy_compat::{Value, json};
use understudy_project::playbook::keywords;
use understudy_project::plugins;

use crate::{action, lookup};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/compatibility.md");
const MARK: &str = "<!-- What follows is generated from the code. -->\n";

fn section(title: &str, names: impl IntoIterator<Item = impl AsRef<str> + Ord>) -> String {
    let mut lines = vec![String::new()];
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        let name = name.as_ref();
        match lines.last_mut().filter(|line| line.len() + name.len() < 116) {
            Some(line) => *line += &format!(" `{name}`"),
            None => lines.push(format!(" `{name}`")),
        }
    }
    format!("\n### {title}\n\n{}\n", lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n"))
}

fn rules() -> String {
    let row = |rule: &Rule| {
        let about = rule.description();
        let cells = [&format!("`{}`", about.name), about.old, about.new, about.advice];
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let head = "| Rule | 2.18 | 2.19 to 2.22 | So that both agree |\n| --- | --- | --- | --- |";
    format!("\n### Rules that differ between releases\n\n{head}\n{}", Rule::ALL.iter().map(row).collect::<String>())
}

fn lists() -> String {
    let is_native = |name: &&str| {
        understudy_modules::names().contains(name)
            || action::names().any(|known| known == *name)
            || plugins::properties(name).contains(&plugins::Property::Loader)
    };
    let (native, bridged): (Vec<_>, Vec<_>) = plugins::builtin_actions().partition(is_native);
    [
        rules(),
        section("Native modules and actions", native),
        section(
            "Native modules of other collections",
            plugins::stand_ins().map(|(collection, name)| format!("{collection}.{name}")),
        ),
        section("Modules of ansible.builtin that are bridged", bridged),
        section("Native filters", understudy_filters::filter_names()),
        section("Native tests", understudy_filters::test_names()),
        section("Native lookups", lookup::names()),
        section("Play keywords", keywords::PLAY.all()),
        section("Role keywords", keywords::ROLE.all()),
        section("Block keywords", keywords::BLOCK.all()),
        section("Task and handler keywords", keywords::HANDLER.all()),
        section(
            "Settings that are refused unless they have their default",
            setting::all()
                .filter(|setting| matches!(setting.support, Support::RefusedUnless(_)))
                .map(|setting| setting.ini[0].1),
        ),
        section(
            "Settings that are ignored with a warning",
            setting::all().filter(|setting| setting.support == Support::Ignored).map(|setting| setting.ini[0].1),
        ),
        section(
            "Settings that are read",
            setting::all()
                .filter(|setting| setting.support == Support::Honoured)
                .filter_map(|setting| Some(setting.ini.last()?.1)),
        ),
    ]
    .concat()
}

#[test]
fn the_lists_are_current() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (prose, listed) = page.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, format!("{prose}{MARK}{}", lists())).unwrap();
    } else {
        assert!(listed == lists(), "docs/compatibility.md is out of date: run UPDATE_DOCS=1 cargo test");
    }
}

#[test]
fn each_native_module_is_a_builtin_or_stands_in_for_a_collections() {
    let mut others = BTreeSet::from_iter(understudy_modules::names().iter().copied());
    others.retain(|name| plugins::builtin_actions().all(|builtin| builtin != *name));
    assert_eq!(others, plugins::stand_ins().map(|(_, name)| name).collect());
}

/// Prints each table of settings as JSON, under the name that `OF_PLUGINS` has for it.
const DEFINITIONS: &str = r#"
import json, sys
from ansible import constants
from ansible.plugins import loader
loader.init_plugin_loader()
tables = {"": constants.config.get_configuration_definitions()}
for plugin in sys.argv[1:]:
    kind, name = plugin.split()
    getattr(loader, kind + "_loader").get(name, class_only=True)
    tables[plugin] = constants.config.get_configuration_definitions(kind, name)
print(json.dumps(tables, default=str))
"#;

#[test]
fn the_table_has_every_setting_and_every_way_to_give_it() {
    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let plugins = ["connection ssh", "connection local", "shell sh", "become sudo", "become su"];
    let printed = Command::new(python).args(["-c", DEFINITIONS]).args(plugins).output().unwrap().stdout;
    let tables = json::parse(&String::from_utf8(printed).unwrap()).unwrap();
    let (mut lacking, mut count) = (Vec::new(), 0);
    for plugin in [""].into_iter().chain(plugins) {
        let own = setting::OF_PLUGINS.iter().find(|(name, _)| *name == plugin);
        let ours: Vec<_> = own.map_or_else(|| setting::all().collect(), |(_, table)| table.iter().collect());
        // `ansible-config list` leaves out the internal names.
        let table = tables.get(plugin).unwrap().as_dict().unwrap();
        for (name, definition) in table.iter().filter(|(name, _)| !name.to_string().starts_with('_')) {
            count += 1;
            let Some(setting) = ours.iter().find(|setting| setting.name == name.to_string().to_uppercase()) else {
                lacking.push(format!("{plugin} {name}"));
                continue;
            };
            let entries = |way| definition.get(way).and_then(Value::as_list).unwrap_or_default().iter();
            let field = |entry: &Value, key| entry.get(key).unwrap().to_string();
            let keys = entries("ini").map(|entry| format!("{}.{}", field(entry, "section"), field(entry, "key")));
            // The `ssh` plugin lists two expressions among its variables, for the host of `delegate_to`.
            let names = entries("env")
                .chain(entries("vars"))
                .map(|entry| field(entry, "name"))
                .filter(|name| !name.contains('['));
            let is_known = |way: &String| {
                setting.ini.iter().any(|(section, key)| format!("{section}.{key}") == *way)
                    || [setting.env, setting.variables].concat().contains(&way.as_str())
            };
            lacking.extend(keys.chain(names).filter(|way| !is_known(way)).map(|way| format!("{plugin} {name}: {way}")));
        }
    }
    assert!(count > 240 && lacking.is_empty(), "of {count} settings, the table lacks {lacking:#?}");
}
