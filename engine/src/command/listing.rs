//! `--syntax-check`, `--list-hosts`, `--list-tasks` and `--list-tags`.

use std::collections::BTreeSet;

use understudy_compat::Value;

use super::playbook::{folders_of, locate};
use super::{check_hosts, in_world};
use crate::config::Config;
use crate::error::Result;
use crate::host::Notice;
use crate::options::Options;
use crate::playbook::{Playbook, Sections, Step, tags};
use crate::report;
use crate::run::PlaySetup;
use crate::vars::Variables;
use crate::world::{Purpose, World};

/// What to list of each play. With nothing, the playbooks are only checked.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Listing {
    /// Its hosts.
    pub hosts: bool,
    /// Its tasks.
    pub tasks: bool,
    /// The tags of its tasks.
    pub tags: bool,
}

/// Loads the playbooks and prints what `listing` asks for. It reaches no host.
///
/// # Errors
/// If a playbook cannot be loaded.
pub fn list_playbooks(config: Config, mut options: Options, playbooks: &[String], listing: Listing) -> Result<()> {
    if listing.tags && options.tags.is_empty() {
        options.tags = vec!["all".into(), "never".into()];
    }
    let events = report::events(&config, &options, Some("default"))?;
    in_world(config, options, Purpose::Inspect, events, &folders_of(playbooks), |world| {
        let files = locate(world, playbooks)?;
        check_hosts(world, "all")?;
        let mut text = String::new();
        for (name, file) in playbooks.iter().zip(files) {
            text += &format!("\nplaybook: {name}\n");
            for (index, play) in Playbook::load(world, &file)?.plays.iter().enumerate() {
                world.enter_play(&play.scope.folder);
                let setup = PlaySetup::without_hosts(world, play, false)?;
                if listing.hosts || listing.tasks || listing.tags {
                    text += &describe(world, &setup, index + 1, listing)?;
                }
            }
        }
        world.events.notify(Notice::Output(text.trim_end().into()));
        Ok(())
    })
}

fn describe(world: &World, setup: &PlaySetup, number: usize, listing: Listing) -> Result<String> {
    let joined = |tags: &BTreeSet<String>, between| tags.iter().map(String::as_str).collect::<Vec<_>>().join(between);
    let play_tags: BTreeSet<_> = setup.play.tags.iter().map(Value::to_string).collect();
    let mut text = format!(
        "\n  play #{number} ({}): {}\tTAGS: [{}]\n",
        setup.patterns.join(","),
        setup.scope.name,
        joined(&play_tags, ",")
    );
    if listing.hosts {
        let hosts = world.select_hosts(&setup.patterns)?;
        text += &format!("    pattern: {}\n    hosts ({}):\n", Value::from(setup.patterns.clone()), hosts.len());
        text.extend(hosts.iter().map(|host| format!("      {host}\n")));
    }
    if listing.tasks {
        text += "    tasks:\n";
    }
    let variables = Variables::new(world).in_play(&setup.scope)?;
    let mut all_tags = BTreeSet::new();
    for task in setup.sections.iter().flat_map(|steps| Step::tasks(steps, Sections::Body)) {
        let tags: BTreeSet<_> = tags::of_task(&task, &variables)?.iter().map(Value::to_string).collect();
        if listing.tasks {
            let name = if task.name.is_truthy() { task.title(&task.name) } else { task.action.clone() };
            text += &format!("      {name}\tTAGS: [{}]\n", joined(&tags, ", "));
        }
        all_tags.extend(tags);
    }
    if listing.tags {
        text += &format!("      TASK TAGS: [{}]\n", joined(&play_tags.union(&all_tags).cloned().collect(), ", "));
    }
    Ok(text)
}
