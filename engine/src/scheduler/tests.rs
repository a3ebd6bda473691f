//! The scheduler, driven by an executor that runs nothing.

use parking_lot::Mutex;
use understudy_base::config::Config;
use understudy_base::options::Options;

use super::Run;
use crate::command::session::{Purpose, Session};
use crate::executor::{Executor, HostTask, Outcome};
use crate::load;

/// Notes each `task@host`, and fails those that it is told to.
struct Fake {
    failing: &'static str,
    seen: Mutex<Vec<String>>,
}

impl Executor for Fake {
    fn run(&self, task: &HostTask) -> Outcome {
        let name = format!("{}@{}", task.info.title, task.host.name);
        let fails = self.failing.split(' ').any(|failing| failing == name);
        self.seen.lock().push(name);
        if fails { Outcome::failure("told to") } else { Outcome::default() }
    }
}

/// Runs one play on the hosts a to d. Returns the exit code, and what ran.
fn schedule(play: &str, failing: &'static str, adjust: impl FnOnce(&mut Options)) -> (u8, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("site.yml");
    std::fs::write(&file, format!("- {{hosts: all, gather_facts: false, connection: local, {play}}}")).unwrap();
    let mut options = Options::default();
    (options.inventory, options.forks) = (vec!["a,b,c,d".into()], Some(1));
    adjust(&mut options);
    let session = Session::open(Config::default(), options, Purpose::Run, <_>::default(), &[]).unwrap();
    let fake = Fake { failing, seen: Mutex::default() };
    let playbook = load::playbook(&session.store, &file).unwrap();
    let exit_code = Run::new(&session.store, &session.runtime, &fake).playbook(&playbook, &file, false).unwrap();
    (exit_code, fake.seen.into_inner().join(" "))
}

const TWO_TASKS: &str = "tasks: [{name: x, ping: }, {name: y, ping: }]";

#[test]
fn a_batch_does_all_tasks_before_the_next_starts() {
    let ran = schedule(&format!("serial: [1, 3], {TWO_TASKS}"), "", |_| {});
    assert_eq!(ran, (0, "x@a y@a x@b x@c x@d y@b y@c y@d".into()));
}

#[test]
fn an_exceeded_threshold_ends_the_batch_and_the_rollout() {
    let play = |limit| format!("serial: 2, max_fail_percentage: {limit}, {TWO_TASKS}");
    assert_eq!(schedule(&play(49), "x@a", |_| {}), (2, "x@a x@b".into()));
    assert_eq!(schedule(&play(50), "x@a", |_| {}), (2, "x@a x@b y@b x@c x@d y@c y@d".into()));
}

#[test]
fn max_failures_counts_across_batches() {
    let ran = schedule(&format!("serial: 2, {TWO_TASKS}"), "y@a x@c", |options| options.max_failures = Some(1));
    assert_eq!(ran, (2, "x@a x@b y@a y@b x@c x@d".into()));
}

#[test]
fn a_failed_host_goes_through_rescue_and_always() {
    let block = "{block: [{name: x, ping: }], rescue: [{name: r, ping: }], always: [{name: z, ping: }]}";
    let ran = schedule(&format!("tasks: [{block}, {{name: y, ping: }}]"), "x@a x@b r@b", |_| {});
    assert_eq!(ran, (2, "x@a x@b x@c x@d r@a r@b z@a z@b z@c z@d y@a y@c y@d".into()));
}
