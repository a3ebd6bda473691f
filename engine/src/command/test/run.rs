//! Tests of playbooks: a run under mocks, and what is expected of it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use understudy_base::config::Config;
use understudy_base::error::{Location, Result};
use understudy_base::options::Options;
use understudy_compat::Value;
use understudy_compat::rules::Rule;
use understudy_project::inventory::{ini, pattern, yaml};
use understudy_project::playbook::{Playbook, Sections, Step, Work};

use super::end_state::{EndState, Snapshots};
use super::file::{Source, Test};
use super::judge::Judge;
use super::trace::{TaskRecord, Tracer};
use crate::command::session::{Purpose, Session};
use crate::event::{Events, Status};
use crate::mock::Mock;
use crate::vars::VarStore;
use crate::{load, report};

/// Masking anything shorter would hide more than it protects.
const SHORTEST_SECRET: usize = 4;

#[derive(Default)]
pub(crate) struct Verdict {
    pub problems: Vec<String>,
    pub took: Duration,
    /// The playbook's tasks, but for those of includes that never ran.
    pub tasks: Vec<(Location, String)>,
    pub reached: HashSet<Location>,
    pub rules: Vec<Location>,
    pub unused_rules: Vec<Location>,
}

/// One run of a test's playbook.
struct Played {
    store: Arc<VarStore>,
    playbook: Playbook,
    exit_code: u8,
    records: Vec<TaskRecord>,
}

pub(super) fn run(test: &mut Test, verbosity: u8, snapshots: &Snapshots) -> Verdict {
    let (began, mut verdict) = (Instant::now(), Verdict::default());
    verdict.rules = test.rules.rules.iter().map(|rule| rule.location.clone()).collect();
    let mock = Arc::new(Mock::new(std::mem::take(&mut test.rules)));
    if let Err(error) = judge(test, &mock, verbosity, snapshots, &mut verdict) {
        verdict.problems.push(error.to_string());
    }
    verdict.unused_rules = mock.unused_rules().into_iter().cloned().collect();
    verdict.took = began.elapsed();
    verdict
}

fn judge(test: &Test, mock: &Arc<Mock>, verbosity: u8, snapshots: &Snapshots, verdict: &mut Verdict) -> Result<()> {
    let Played { store, playbook, exit_code, records } = play(test, mock, verbosity, verdict)?;
    let judge = Judge::new(&store, &playbook, &records);
    verdict.problems = judge.problems(&test.expected, exit_code)?;
    verdict.problems.extend(judge.unknown_tags(test.tags.iter().chain(&test.skip_tags)));
    verdict.problems.extend(EndState { store: &store, mock, records: &records, snapshots }.problems(test)?);
    if !verdict.problems.is_empty() {
        verdict.problems.extend(judge.failures(mock.is_simulating()));
    }
    if test.expected.is_idempotent && !records.is_empty() {
        mock.start_second_run();
        let again = play(test, mock, verbosity, verdict)?.records;
        let changed = again.iter().filter(|visit| visit.status == Status::Changed || visit.failure.is_some());
        let mut seen = HashSet::new();
        let problem = |visit: &TaskRecord| {
            format!(
                "on a second run, '{}' ({}) {} on {}{}",
                visit.task,
                visit.location,
                if visit.failure.is_some() { "failed" } else { "changed" },
                visit.host,
                visit.failure.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
            )
        };
        verdict.problems.extend(changed.filter(|visit| seen.insert(&visit.location)).map(problem));
    }
    for secret in store.project.files.secret_texts().iter().filter(|secret| secret.len() >= SHORTEST_SECRET) {
        let lines = secret.lines().filter(|line| line.len() >= SHORTEST_SECRET);
        lines.for_each(|line| verdict.problems.iter_mut().for_each(|it| *it = it.replace(line, "********")));
    }
    Ok(())
}

/// Adds the hosts and variables that the test file itself holds.
fn add_own_inventory(test: &Test, store: &VarStore) -> Result<()> {
    let (mut inventory, notifier) = (store.inventory_mut(), &store.project.notifier);
    inventory.has_plain_literals = store.project.follows(Rule::IniLiteralsArePlain);
    match &test.inventory {
        Some(Source::Inline(given)) => match given.as_str() {
            Some(text) => ini::parse(&mut inventory, text, &given.file, notifier)?,
            None => yaml::parse(&mut inventory, given, notifier)?,
        },
        Some(Source::File(_)) => {}
        None => test.systems.iter().for_each(|system| _ = inventory.add_host(&system.name, "ungrouped", None)),
    }
    inventory.reconcile();
    for host in Vec::from_iter(inventory.hosts.keys().cloned()) {
        for (name, value) in test.inventory_variables.iter() {
            inventory.set_host_variable(&host, name.clone(), value.clone(), Some(test.location.clone()));
        }
    }
    Ok(())
}

/// Puts the hosts that `os` has made into every group that a play is for.
fn join_groups(test: &Test, store: &VarStore, playbook: &Playbook) {
    let written = playbook.plays.iter().filter_map(|play| play.source.get("hosts")).map(|hosts| hosts.value());
    let patterns: Vec<_> =
        written.flat_map(|hosts| Vec::from_iter(hosts.one_or_many().iter().map(Value::to_string))).collect();
    let is_group = |term: &&str| {
        term.chars().all(|mark| mark.is_alphanumeric() || "_-".contains(mark))
            && !["all", "ungrouped", "localhost"].contains(term)
            && test.systems.iter().all(|system| system.name != *term)
    };
    let mut inventory = store.inventory_mut();
    for group in patterns.iter().filter(|it| !it.contains("{{")).flat_map(|it| pattern::terms(it)).filter(is_group) {
        test.systems.iter().for_each(|system| _ = inventory.add_host(&system.name, group, None));
    }
    inventory.reconcile();
}

fn play(test: &Test, mock: &Arc<Mock>, verbosity: u8, verdict: &mut Verdict) -> Result<Played> {
    let config = test.config.clone().map_or_else(Config::discover, Config::read)?;
    let mut options = Options::default();
    options.inventory = match &test.inventory {
        Some(Source::File(file)) => vec![file.display().to_string()],
        None if test.systems.is_empty() => Vec::new(),
        // An empty list of hosts, in place of the configuration's inventory.
        _ => vec![",".into()],
    };
    (options.tags, options.skip_tags) = (test.tags.clone(), test.skip_tags.clone());
    (options.check, options.verbosity) = (test.check, verbosity.saturating_sub(1));
    // One host at a time, so that a test gives the same order on every run.
    options.forks = Some(1);
    options.ansible = test.release.as_ref().map(ToString::to_string);
    options.rollout = test.rollout.clone();
    options.variables = test.variables.clone();
    let events =
        if verbosity > 0 { report::of_test(&config, &options, &test.name)? } else { Arc::new(Events::default()) };
    let records = Arc::new(Mutex::default());
    events.subscribe(Box::new(Tracer::new(mock.clone(), Arc::clone(&records))));
    let file = match &test.playbook {
        Source::File(file) => file.as_path(),
        Source::Inline(document) => &document.file,
    };
    let folder = test.folder.as_path();
    let session = Session::open(config, options, Purpose::Test(mock.clone()), events.clone(), &[folder.into()])?;
    let store = session.store.clone();
    add_own_inventory(test, &store)?;
    let playbook = match &test.playbook {
        Source::File(file) => load::playbook(&store, file)?,
        Source::Inline(document) => load::playbook_of_document(&store, document, &folder.into())?,
    };
    if test.inventory.is_none() && !test.systems.is_empty() {
        join_groups(test, &store, &playbook);
    }
    let exit_code = session.steer(std::slice::from_ref(&playbook), |mut run| run.playbook(&playbook, file, false));
    events.flush();
    let exit_code = exit_code?;
    let records: Vec<TaskRecord> = std::mem::take(&mut records.lock());
    for play in &playbook.plays {
        let handlers = play.handlers.iter().flat_map(|group| group.iter().cloned());
        let tasks = play.sections.iter().flat_map(|steps| Step::tasks(steps, Sections::All)).chain(handlers);
        verdict.tasks.extend(
            tasks
                .filter(|task| !matches!(task.work, Work::Meta(_)))
                .map(|task| (task.location.clone(), task.title(&task.name))),
        );
    }
    verdict.tasks.extend(
        records
            .iter()
            .map(|visit| (visit.location.clone(), visit.task.clone()))
            .filter(|(_, title)| title != "Gathering Facts"),
    );
    verdict
        .reached
        .extend(records.iter().filter(|visit| visit.status != Status::Skipped).map(|visit| visit.location.clone()));
    Ok(Played { store, playbook, exit_code, records })
}
