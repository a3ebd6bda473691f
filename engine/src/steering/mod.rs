//! The operator of a real run: gates, bake times, approvals, `understudy stop`, leases and `--plan`.

mod agreed_plan;
mod approval;
mod gate;
mod lease;
mod preflight;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use understudy_base::error::Result;
use understudy_base::notice::{Notice, some_of};
use understudy_compat::Text;

use self::agreed_plan::AgreedPlan;
use self::lease::Leases;
pub(crate) use self::preflight::check_rules;
use crate::event::Event;
use crate::journal::signals::Signal;
use crate::journal::{Journal, Wait, names, now};
use crate::runtime::Runtime;
use crate::scheduler::rules::{Gate, RolloutRules};
use crate::scheduler::{Hold, Operator, PlaySetup};
use crate::vars::VarStore;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct Steering<'a> {
    store: &'a VarStore,
    runtime: &'a Runtime,
    journal: Option<&'a Journal>,
    /// Whether gates run and waits are kept. Under `--check`, mocks and replays they are not.
    is_live: bool,
    is_stop_requested: AtomicBool,
    agreed_plan: Option<AgreedPlan>,
    leases: Option<Leases<'a>>,
}

impl<'a> Steering<'a> {
    pub fn new(
        store: &'a VarStore,
        runtime: &'a Runtime,
        journal: Option<&'a Journal>,
        rules: &RolloutRules,
    ) -> Result<Steering<'a>> {
        let project = &store.project;
        let is_live = project.is_live && !project.settings.check;
        if is_live {
            approval::check_possible(rules, journal.is_some())?;
        }
        Ok(Steering {
            is_stop_requested: AtomicBool::new(false),
            agreed_plan: project
                .options
                .plan
                .as_deref()
                .map(|file| AgreedPlan::read(&project.files, file, rules.lock.as_deref()))
                .transpose()?,
            leases: rules.lock.as_ref().filter(|_| is_live).map(|name| Leases::new(store, runtime, name)),
            store,
            runtime,
            journal,
            is_live,
        })
    }

    /// Runs `work` with a lease on each host that the playbooks are known to reach, if the rules ask for one.
    pub fn with_leases<T>(
        &self,
        playbooks: &[understudy_project::playbook::Playbook],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match &self.leases {
            Some(leases) => leases.hold_during(playbooks, work),
            None => work(),
        }
    }

    /// For a run that has come to its end without a failure.
    pub fn warn_of_plays_left(&self) {
        if let Some(left) = self.agreed_plan.as_ref().map(AgreedPlan::plays_left).filter(|left| !left.is_empty()) {
            self.store.project.warn(format!("The plan has plays that this run has not: {}.", some_of(&left)));
        }
    }

    fn check_stop(&self) -> Result<(), Hold> {
        self.runtime.control.check()?;
        if let Some(sender) = self.journal.and_then(|journal| journal.take_signal(Signal::Stop)) {
            self.is_stop_requested.store(true, Ordering::Relaxed);
            self.say(format!("{sender} has asked the run to stop."));
        }
        if self.is_stop_requested.load(Ordering::Relaxed) { Err(Hold::Stopped) } else { Ok(()) }
    }

    fn say(&self, text: String) {
        self.store.project.notify(Notice::Advice(text));
    }

    /// Shows in the journal and in the progress lines what the run is waiting for, while `wait` lasts.
    fn waiting<T>(&self, on: Wait, label: Option<&str>, wait: impl FnOnce() -> Result<T, Hold>) -> Result<T, Hold> {
        let is_approval = matches!(on, Wait::Approval { .. });
        self.journal.iter().try_for_each(|journal| journal.wait_on(Some(on.clone())))?;
        self.runtime.events.emit(Event::Waiting(label));
        self.runtime.events.flush();
        let outcome = wait();
        self.runtime.events.emit(Event::Waiting(None));
        // An approval that was not given can still be, before the run is resumed.
        if !is_approval || matches!(outcome, Ok(_) | Err(Hold::Refused(_))) {
            self.journal.iter().try_for_each(|journal| journal.wait_on(None))?;
        }
        outcome
    }

    fn sleep_until(&self, until: Instant) -> Result<(), Hold> {
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            self.check_stop()?;
            std::thread::sleep(left.min(POLL_INTERVAL));
        }
        Ok(())
    }
}

fn age(time: i64) -> Duration {
    Duration::from_secs(now().saturating_sub(time).max(0).unsigned_abs())
}

impl Operator for Steering<'_> {
    fn start_play(&self, setup: &PlaySetup) -> Result<()> {
        if let Some(missing) =
            self.agreed_plan.as_ref().map(|plan| plan.next_play(setup)).filter(|hosts| !hosts.is_empty())
        {
            self.store.project.warn(format!(
                "The plan has {} in the play '{}', and this run has not.",
                some_of(&missing),
                setup.scope.name
            ));
        }
        self.leases.iter().try_for_each(|leases| leases.take(setup.play, &setup.scope, &setup.hosts))
    }

    fn before_batch(&self, setup: &PlaySetup, index: usize, hosts: &[Text]) -> Result<(), Hold> {
        self.check_stop()?;
        Ok(self.agreed_plan.iter().try_for_each(|plan| plan.check(setup, index, hosts))?)
    }

    fn completed_before(&self, hosts: &[Text]) -> Option<Duration> {
        self.journal?.completed_at(hosts).map(age)
    }

    fn since_last_batch(&self) -> Option<Duration> {
        self.journal?.last_completed_at().map(age)
    }

    fn bake(&self, until: Instant) -> Result<(), Hold> {
        let left = until.saturating_duration_since(Instant::now());
        if !self.is_live || left.is_zero() {
            return Ok(());
        }
        let seconds = left.as_secs_f64().round() as u64;
        let label = format!("Baking for {}", humantime::format_duration(Duration::from_secs(seconds)));
        self.say(format!("{label}."));
        self.waiting(Wait::Bake { until: now().saturating_add_unsigned(seconds) }, Some(&label), || {
            self.sleep_until(until)
        })
    }

    fn gate(&self, gate: &Gate, play: &str, hosts: &[Text]) -> Result<(), Hold> {
        if self.is_live {
            let label = format!("At the gate: {}", gate.command.trim());
            return self.waiting(Wait::Gate { hosts: names(hosts) }, Some(&label), || self.pass(gate, play, hosts));
        }
        match self.runtime.effects.is_gate_open(self.store, &gate.command, hosts)? {
            true => Ok(()),
            false => Err(gate::refusal(gate, hosts, "a mock rule fails it")),
        }
    }

    fn approve(&self, hosts: &[Text]) -> Result<(), Hold> {
        if !self.is_live || self.journal.is_some_and(|journal| journal.take_approval(hosts)) {
            return Ok(());
        }
        self.check_stop()?;
        // The question stands where the progress lines would.
        self.waiting(Wait::Approval { hosts: names(hosts) }, None, || self.await_approval(hosts))
    }
}
