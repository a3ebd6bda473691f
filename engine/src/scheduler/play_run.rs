//! One play's batches: starting each when the policy and the operator allow, and taking in how it ended.

use std::collections::VecDeque;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Instant;

use understudy_base::error::{Error, Kind, Result};
use understudy_base::threads::STACK_SIZE;
use understudy_compat::Text;

use super::batch::{Batch, BatchEnd};
use super::connect_ahead::FirstCalls;
use super::later_plays::LaterPlays;
use super::operator::Hold;
use super::rollout::{Next, Rollout, Stop};
use super::rules::Approve;
use super::{PlaySetup, Run};
use crate::event::{BatchNumber, Event};
use crate::runtime::{Admission, Milestone};

pub(super) struct PlayRun<'a> {
    run: &'a Run<'a>,
    setup: &'a PlaySetup<'a>,
    later: LaterPlays<'a>,
    first_calls: FirstCalls,
    end: PlayEnd,
    /// When each batch that has ended will have baked, until another takes its place.
    baking: VecDeque<Instant>,
}

pub(super) struct PlayEnd {
    pub rollout: Rollout,
    /// What kept a batch from starting, or broke one off.
    pub hold: Option<Hold>,
    /// That of the last batch, as in Ansible.
    pub exit_code: Option<u8>,
    /// The hosts that the play was started on.
    pub begun: Vec<Text>,
}

/// The wait and the gate of a batch that an earlier run completed. They hold it only if the batch turns out to have work left.
struct DeferredGate<'a> {
    run: &'a Run<'a>,
    setup: &'a PlaySetup<'a>,
    hosts: &'a [Text],
    baked: Option<Instant>,
    verdict: OnceLock<Result<(), Hold>>,
}

impl Admission for DeferredGate<'_> {
    fn admit(&self) -> Result<()> {
        self.verdict.get_or_init(|| bake_and_pass_gate(self.run, self.setup, self.hosts, self.baked)).clone().map_err(
            |hold| match hold {
                Hold::Stopped => Error::new(Kind::Interrupted, "Stopped, as was asked for."),
                Hold::Refused(reason) => Error::new(Kind::Refused, reason),
                Hold::Error(error) => error,
            },
        )
    }
}

fn bake_and_pass_gate(run: &Run, setup: &PlaySetup, hosts: &[Text], baked: Option<Instant>) -> Result<(), Hold> {
    baked.into_iter().try_for_each(|until| run.operator.bake(until))?;
    let gate = setup.rule.as_ref().and_then(|rule| rule.gate.as_ref());
    gate.map_or(Ok(()), |gate| run.operator.gate(gate, &setup.scope.name, hosts))
}

/// How a batch was let in.
#[derive(Clone, Copy)]
enum Admitted {
    HasWork,
    /// It may have none. If it has, it waits until the batch before it has baked.
    Deferred {
        baked: Option<Instant>,
    },
}

/// A batch that has ended, and whether it did anything that an earlier run had not.
struct Ended {
    index: usize,
    end: Result<BatchEnd>,
    had_work: bool,
}

impl<'a> PlayRun<'a> {
    pub fn new(run: &'a Run<'a>, setup: &'a PlaySetup<'a>, later: LaterPlays<'a>) -> PlayRun<'a> {
        let (rollout, first_calls) = (setup.rollout(run.project, run.budget()), FirstCalls::of(setup));
        // `--limit` may have left out the batch that is still baking.
        let bake = setup.rule.as_ref().and_then(|rule| rule.bake);
        let baking = bake
            .and_then(|bake| Some(Instant::now() + bake.saturating_sub(run.operator.since_last_batch()?)))
            .into_iter()
            .collect();
        PlayRun {
            run,
            setup,
            later,
            first_calls,
            end: PlayEnd { rollout, hold: None, exit_code: None, begun: Vec::new() },
            baking,
        }
    }

    pub fn run(mut self) -> PlayEnd {
        tracing::debug!(play = %self.setup.play.source.location(), batches = self.end.rollout.len(), "play");
        let (sender, ended) = mpsc::channel();
        let is_live = self.run.project.is_live;
        thread::scope(|scope| {
            loop {
                let index = match self.end.rollout.next() {
                    Next::Start(index) => index,
                    Next::Wait => {
                        ended.recv().into_iter().for_each(|ended| self.finish(ended));
                        continue;
                    }
                    Next::End => break,
                };
                let admitted = self.admit(index);
                // Others may have failed while this batch was held.
                if is_live {
                    ended.try_iter().for_each(|ended| self.finish(ended));
                }
                match admitted {
                    Err(hold) => self.stop_for(hold),
                    Ok(admitted) if self.end.rollout.next() == Next::Start(index) => {
                        let (batch, sender) = (self.start(index, admitted), sender.clone());
                        if !self.end.rollout.is_window() {
                            self.finish(batch());
                        } else if !is_live {
                            // Pretend hosts end in the order of their start, so that a test has one outcome.
                            _ = sender.send(batch());
                        } else if let Err(error) = thread::Builder::new()
                            .stack_size(STACK_SIZE)
                            .spawn_scoped(scope, move || _ = sender.send(batch()))
                        {
                            let error =
                                Error::other(format!("could not start a thread: {error}")).hint("narrow the window");
                            self.finish(Ended { index, end: Err(error), had_work: false });
                        }
                    }
                    Ok(_) => {}
                }
            }
        });
        self.end
    }

    fn hosts(&self, index: usize) -> &'a [Text] {
        &self.setup.hosts[self.end.rollout.batch(index)]
    }

    /// Waits until the batch may start.
    fn admit(&mut self, index: usize) -> Result<Admitted, Hold> {
        let (operator, hosts) = (self.run.operator, self.hosts(index));
        operator.before_batch(self.setup, index, hosts)?;
        let hosts_left = self.run.still_in(hosts);
        if hosts_left.is_empty() {
            return Ok(Admitted::Deferred { baked: None });
        }
        let baked = self.baking.pop_front();
        if operator.completed_before(&hosts_left).is_some() {
            return Ok(Admitted::Deferred { baked });
        }
        bake_and_pass_gate(self.run, self.setup, &hosts_left, baked)?;
        // A gate may take long, and a stop may have been asked for meanwhile.
        operator.before_batch(self.setup, index, hosts).map(|()| Admitted::HasWork)
    }

    /// Announces the batch, and returns the work of running it.
    fn start(&mut self, index: usize, admitted: Admitted) -> impl FnOnce() -> Ended + Send + use<'a> {
        let (run, setup, hosts, range) = (self.run, self.setup, self.hosts(index), self.end.rollout.batch(index));
        if self.end.rollout.is_past_threshold() {
            run.project.warn(
                "max_fail_percentage was exceeded, yet as in Ansible the play's other batches run, because a host of \
                 that batch was unreachable or had failed before. --max-failures stops a run in every case.",
            );
        }
        self.end.rollout.start();
        self.end.begun.extend(run.still_in(hosts));
        let number = BatchNumber { number: index + 1, of: self.end.rollout.len() };
        run.runtime.effects.note(Milestone::BatchStart(hosts));
        run.runtime.events.emit(Event::PlayStart(setup.info(hosts, number, self.end.rollout.aborts_at(index))));
        let coming = range.start..setup.hosts.len().min(range.end.saturating_add(run.project.settings.forks));
        run.connect_ahead(setup, &self.first_calls, &setup.hosts[coming]);
        move || {
            let gate = match admitted {
                Admitted::HasWork => None,
                Admitted::Deferred { baked } => {
                    Some(DeferredGate { run, setup, hosts, baked, verdict: OnceLock::new() })
                }
            };
            let end = Batch::new(run, setup, hosts, gate.as_ref().map(|gate| gate as _)).run();
            Ended { index, end, had_work: gate.is_none_or(|gate| gate.verdict.get().is_some()) }
        }
    }

    fn finish(&mut self, Ended { index, end, had_work }: Ended) {
        let end = match end {
            Ok(end) => end,
            Err(error) => {
                self.run.midway.lock().extend(self.run.still_in(self.hosts(index)));
                self.end.rollout.abandon();
                return self.stop_for(Hold::Error(error));
            }
        };
        if self.run.runtime.effects.follows_progress() {
            let finished = self.later.not_in_any(&end.completed, &self.setup.hosts);
            self.run.runtime.effects.note(Milestone::BatchEnd { completed: &end.completed, finished: &finished });
        }
        let lost_in_run = self.run.failed_hosts.lock().len();
        self.end.rollout.finish(index, &end.result, lost_in_run);
        self.end.exit_code = Some(self.run.exit_code_after(&end, self.end.rollout.is_window()));
        if let Err(hold) = self.after_batch(index, &end.completed, had_work) {
            self.stop_for(hold);
        }
    }

    /// Starts the batch's bake time, and waits for its approval.
    fn after_batch(&mut self, index: usize, completed: &[Text], had_work: bool) -> Result<(), Hold> {
        let Some(rule) = self.setup.rule.as_ref().filter(|_| self.end.rollout.stop().is_none()) else { return Ok(()) };
        let operator = self.run.operator;
        let age = if had_work { None } else { operator.completed_before(completed) };
        if had_work || age.is_some() {
            self.baking.extend(rule.bake.map(|bake| Instant::now() + bake.saturating_sub(age.unwrap_or_default())));
        }
        let is_followed = index + 1 < self.end.rollout.len() || !self.later.is_empty();
        match rule.approve {
            Some(approve) if is_followed && (index == 0 || approve == Approve::Each) => {
                operator.approve(self.hosts(index))
            }
            _ => Ok(()),
        }
    }

    fn stop_for(&mut self, hold: Hold) {
        self.end.rollout.halt(Stop::Held);
        // An error says more than the hold that came before it.
        if self.end.hold.is_none() || (matches!(hold, Hold::Error(_)) && !matches!(self.end.hold, Some(Hold::Error(_))))
        {
            self.end.hold = Some(hold);
        }
    }
}
