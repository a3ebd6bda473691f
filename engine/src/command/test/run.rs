//! Tests of playbooks: a run under mocks, and what is expected of it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use understudy_base::config::Config;
use understudy_base::error::{Location, Result};
use understudy_base::options::Options;
use understudy_project::playbook::{Sections, Step, Work};

use super::file::Test;
use super::judge::Judge;
use super::trace::{TaskRecord, Tracer};
use crate::command::session::{Purpose, Session};
use crate::event::{Events, Status};
use crate::load;
use crate::mock::Mock;
use crate::vars::VarStore;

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

pub(crate) fn run(test: &mut Test) -> Verdict {
    let (began, mut verdict) = (Instant::now(), Verdict::default());
    verdict.rules = test.rules.rules.iter().map(|rule| rule.location.clone()).collect();
    let mock = Arc::new(Mock::new(std::mem::take(&mut test.rules)));
    if let Err(error) = judge(test, &mock, &mut verdict) {
        verdict.problems.push(error.to_string());
    }
    verdict.unused_rules = mock.unused_rules().into_iter().cloned().collect();
    verdict.took = began.elapsed();
    verdict
}

fn judge(test: &Test, mock: &Arc<Mock>, verdict: &mut Verdict) -> Result<()> {
    let (store, exit_code, records) = play(test, mock, verdict)?;
    verdict.problems =
        Judge { store: &store, records: &records, tasks: &verdict.tasks }.problems(&test.expected, exit_code)?;
    if test.expected.is_idempotent {
        mock.start_second_run();
        let (_, _, again) = play(test, mock, verdict)?;
        let changed = again.iter().filter(|visit| visit.status == Status::Changed || visit.failure.is_some());
        let mut seen = HashSet::new();
        let problem = |visit: &TaskRecord| {
            format!(
                "on a second run, '{}' ({}) {} on {}",
                visit.task,
                visit.location,
                if visit.failure.is_some() { "failed" } else { "changed" },
                visit.host
            )
        };
        verdict.problems.extend(changed.filter(|visit| seen.insert(&visit.location)).map(problem));
    }
    Ok(())
}

fn play(test: &Test, mock: &Arc<Mock>, verdict: &mut Verdict) -> Result<(Arc<VarStore>, u8, Vec<TaskRecord>)> {
    let config = test.config.clone().map_or_else(Config::discover, Config::read)?;
    let mut options = Options::default();
    options.inventory = test.inventory.iter().map(|file| file.display().to_string()).collect();
    // One host at a time, so that a test gives the same order on every run.
    options.forks = Some(1);
    options.rollout = test.rollout.clone();
    options.variables = test.variables.clone();
    let (events, records) = (Arc::new(Events::default()), Arc::new(Mutex::default()));
    events.subscribe(Box::new(Tracer { mock: mock.clone(), records: Arc::clone(&records), play: String::new() }));
    let folders = Vec::from_iter(test.playbook.parent().map(ToOwned::to_owned));
    let session = Session::open(config, options, Purpose::Test(mock.clone()), events, &folders)?;
    let store = session.store.clone();
    let playbook = load::playbook(&store, &test.playbook)?;
    let exit_code =
        session.steer(std::slice::from_ref(&playbook), |mut run| run.playbook(&playbook, &test.playbook, false))?;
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
    Ok((store, exit_code, records))
}
