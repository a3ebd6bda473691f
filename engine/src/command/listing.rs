//! `--syntax-check`, `--list-hosts`, `--list-tasks` and `--list-tags`.

use std::collections::BTreeSet;

use super::missing::{Reach, load_playbook, warn_of_missing_content};
use understudy_base::config::Config;
use understudy_base::error::Result;
use understudy_base::notice::Notice;
use understudy_base::options::Options;
use understudy_compat::Value;
use understudy_project::playbook::{Sections, Step};

use super::check_hosts;
use super::playbook::{folders_of, locate};
use super::session::{Purpose, in_session};
use crate::load::tags;
use crate::report;
use crate::scheduler::PlaySetup;
use crate::vars::{VarStore, Variables};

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
    in_session(config, options, Purpose::Inspect, events, &folders_of(playbooks), |session| {
        let store = &*session.store;
        let files = locate(store, playbooks)?;
        check_hosts(store, "all")?;
        let mut text = String::new();
        for (name, file) in playbooks.iter().zip(files) {
            text += &format!("\nplaybook: {name}\n");
            let playbook = load_playbook(store, &file)?;
            if !(listing.hosts || listing.tasks || listing.tags) {
                warn_of_missing_content(store, &playbook, Reach::Includes);
            }
            for (index, play) in playbook.plays.iter().enumerate() {
                store.enter_play(&play.scope.folder);
                let setup = PlaySetup::without_hosts(store, play, None)?;
                if listing.hosts || listing.tasks || listing.tags {
                    text += &describe(store, &setup, index + 1, listing)?;
                }
            }
        }
        store.project.notify(Notice::Output(text.trim_end().into()));
        Ok(())
    })
}

fn describe(store: &VarStore, setup: &PlaySetup, number: usize, listing: Listing) -> Result<String> {
    let joined = |tags: &BTreeSet<String>, between| tags.iter().map(String::as_str).collect::<Vec<_>>().join(between);
    let play_tags: BTreeSet<_> = setup.play.tags.iter().map(Value::to_string).collect();
    let mut text = format!(
        "\n  play #{number} ({}): {}\tTAGS: [{}]\n",
        setup.patterns.join(","),
        setup.scope.name,
        joined(&play_tags, ",")
    );
    if listing.hosts {
        let hosts = store.select_hosts(&setup.patterns)?;
        text += &format!("    pattern: {}\n    hosts ({}):\n", Value::from(setup.patterns.clone()), hosts.len());
        text.extend(hosts.iter().map(|host| format!("      {host}\n")));
    }
    if listing.tasks {
        text += "    tasks:\n";
    }
    let variables = Variables::new(store).in_play(&setup.scope)?;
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
