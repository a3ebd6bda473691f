//! Keeps the lists in `docs/compatibility.md` true. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::collections::BTreeSet;
use std::fs;

use understudy_base::setting::{self, Support};
use understudy_project::playbook::keywords;
use understudy_project::plugins;

use crate::{action, lookup};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/compatibility.md");
const MARK: &str = "<!-- What follows is generated from the code. -->\n";

fn section(title: &str, names: impl IntoIterator<Item = &'static str>) -> String {
    let mut lines = vec![String::new()];
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        match lines.last_mut().filter(|line| line.len() + name.len() < 116) {
            Some(line) => *line += &format!(" `{name}`"),
            None => lines.push(format!(" `{name}`")),
        }
    }
    format!("\n### {title}\n\n{}\n", lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n"))
}

fn lists() -> String {
    let is_native = |name: &&str| {
        understudy_modules::names().contains(name)
            || action::names().any(|known| known == *name)
            || plugins::properties(name).contains(&plugins::Property::Loader)
    };
    let (native, bridged): (Vec<_>, Vec<_>) = plugins::builtin_actions().partition(is_native);
    [
        section("Native modules and actions", native),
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
            setting::all().filter(|setting| setting.support != Support::Honoured).map(|setting| setting.ini[0].1),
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
