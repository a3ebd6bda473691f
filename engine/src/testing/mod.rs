//! Tests of playbooks: a run under mocks, and what is expected of it.

pub(crate) mod file;
mod judge;
mod trace;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::file::Test;
use self::judge::Judge;
use self::trace::{Tracer, Visit};
use crate::config::Config;
use crate::error::{Place, Result};
use crate::event::{Events, Status};
use crate::mock::Mock;
use crate::options::Options;
use crate::playbook::{Playbook, Sections, Step, Work};
use crate::run::Run;
use crate::world::{Purpose, World};

#[derive(Default)]
pub(crate) struct Verdict {
    pub problems: Vec<String>,
    pub took: Duration,
    /// The playbook's tasks, but for those of includes that never ran.
    pub tasks: Vec<(Place, String)>,
    pub reached: HashSet<Place>,
    pub rules: Vec<Place>,
    pub unused_rules: Vec<Place>,
}

pub(crate) fn run(test: &mut Test) -> Verdict {
    let (began, mut verdict) = (Instant::now(), Verdict::default());
    verdict.rules = test.rules.rules.iter().map(|rule| rule.place.clone()).collect();
    let mock = Arc::new(Mock::new(std::mem::take(&mut test.rules)));
    if let Err(error) = judge(test, &mock, &mut verdict) {
        verdict.problems.push(error.to_string());
    }
    verdict.unused_rules = mock.unused_rules().into_iter().cloned().collect();
    verdict.took = began.elapsed();
    verdict
}

fn judge(test: &Test, mock: &Arc<Mock>, verdict: &mut Verdict) -> Result<()> {
    let (world, exit_code, visits) = play(test, mock, verdict)?;
    verdict.problems =
        Judge { world: &world, visits: &visits, tasks: &verdict.tasks }.problems(&test.expected, exit_code)?;
    if test.expected.is_idempotent {
        mock.start_second_run();
        let (_, _, again) = play(test, mock, verdict)?;
        let changed = again.iter().filter(|visit| visit.status == Status::Changed || visit.failure.is_some());
        let mut seen = HashSet::new();
        let problem = |visit: &Visit| {
            format!(
                "on a second run, '{}' ({}) {} on {}",
                visit.task,
                visit.place,
                if visit.failure.is_some() { "failed" } else { "changed" },
                visit.host
            )
        };
        verdict.problems.extend(changed.filter(|visit| seen.insert(&visit.place)).map(problem));
    }
    Ok(())
}

fn play(test: &Test, mock: &Arc<Mock>, verdict: &mut Verdict) -> Result<(Arc<World>, u8, Vec<Visit>)> {
    let config = test.config.clone().map_or_else(Config::discover, Config::read)?;
    let options = Options {
        inventory: test.inventory.iter().map(|file| file.display().to_string()).collect(),
        // One host at a time, so that a test gives the same order on every run.
        forks: Some(1),
        variables: test.variables.clone(),
        ..Options::default()
    };
    let (events, visits) = (Arc::new(Events::default()), Arc::new(Mutex::default()));
    events.subscribe(Box::new(Tracer { mock: mock.clone(), visits: Arc::clone(&visits), play: String::new() }));
    let folders = Vec::from_iter(test.playbook.parent().map(ToOwned::to_owned));
    let world = World::open(config, options, Purpose::Test(mock.clone()), events, &folders)?;
    let playbook = Playbook::load(&world, &test.playbook)?;
    world.effects.begin(&world)?;
    let exit_code = Run::new(&world).playbook(&playbook, &test.playbook)?;
    let visits: Vec<Visit> = std::mem::take(&mut visits.lock());
    for play in &playbook.plays {
        let handlers = play.handlers.iter().flat_map(|group| group.iter().cloned());
        let tasks = play.sections.iter().flat_map(|steps| Step::tasks(steps, Sections::All)).chain(handlers);
        verdict.tasks.extend(
            tasks
                .filter(|task| !matches!(task.work, Work::Meta(_)))
                .map(|task| (task.place.clone(), task.title(&task.name))),
        );
    }
    verdict.tasks.extend(
        visits
            .iter()
            .map(|visit| (visit.place.clone(), visit.task.clone()))
            .filter(|(_, title)| title != "Gathering Facts"),
    );
    verdict
        .reached
        .extend(visits.iter().filter(|visit| visit.status != Status::Skipped).map(|visit| visit.place.clone()));
    Ok((world, exit_code, visits))
}
