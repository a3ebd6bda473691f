//! Answering an attempt from its record, or making it and recording it.

use understudy_base::error::{Error, Result};
use understudy_base::notice::Notice;
use understudy_base::options::InDoubt;
use understudy_compat::{Value, dict};
use understudy_project::plugins::Property;

use super::entry::{Entry, Start};
use super::history::Record;
use super::matching::{Match, Wanted};
use super::site::{self, Site, TaskName};
use super::trail::Step;
use super::{Journal, Use, call};
use crate::remote::{Fate, Receipt, Recovery};
use crate::runtime::{ActionError, Attempt, Attempted, Perform, RECORDED};

const REDO_HINT: &str = "--redo 'TASK NAME' runs it again";

enum Decision {
    Recall(Record),
    /// With the record that the attempt takes the place of.
    Make(Option<Record>),
    Recover(Record),
}

impl Journal {
    pub(super) fn answer(&self, attempt: &Attempt, perform: &mut Perform) -> Attempted {
        let wanted = self.wanted(attempt)?;
        let decision = match self.used_to {
            _ if self.play.lock().is_rollback && self.used_to != Use::Replay => Ok(Decision::Make(None)),
            Use::Record => Ok(Decision::Make(None)),
            Use::Replay => self.replayed(attempt, &wanted).map(Decision::Recall),
            Use::Resume | Use::Preview => self.decide(attempt, &wanted),
        };
        match decision.map_err(|error| ActionError::Fatal(self.run.control.halt(error.at(&attempt.task().location))))? {
            Decision::Recall(record) => self.recall(&wanted, record),
            Decision::Make(replaced) => self.make(attempt, &wanted, replaced, false, perform),
            Decision::Recover(record) => self.make(attempt, &wanted, Some(record), true, perform),
        }
    }

    fn wanted<'a>(&self, attempt: &Attempt<'a>) -> Result<Wanted<'a>, ActionError> {
        let (task, target) = (attempt.task(), attempt.target()?);
        // A preview compares the calls that a real run would make.
        let is_preview =
            self.used_to == Use::Preview && self.matcher.lock().history.runs.last().is_none_or(|it| !it.check);
        let (is_for_batch, notified_by, blocks) = {
            let trail = self.trail(attempt.host());
            (
                trail.task_for_batch == Some(task.id),
                trail.notified_by.filter(|_| task.context.is_handler),
                trail.block_names(),
            )
        };
        let call = call::describe(attempt, &target, is_preview)?;
        let site = Site {
            sources: Some(attempt)
                .filter(|_| call.get(call::SOURCE).is_none())
                .and_then(site::sources)
                .unwrap_or_default(),
            task: TaskName::of(&self.play.lock().name, task),
            items: site::items(attempt.variables),
            route: site::route(task),
            address: call::address(&target),
            blocks,
            is_for_batch,
            is_handler: task.context.is_handler,
            is_read_only: attempt.action.has(Property::ReadOnly),
        };
        let batch = attempt.variables.play.and_then(|play| play.hosts.as_ref()).map(|hosts| hosts.batch());
        Ok(Wanted {
            host: attempt.host(),
            at: site::position(task),
            call,
            batch: batch.unwrap_or_default(),
            task,
            site,
            notified_by,
        })
    }

    fn decide(&self, attempt: &Attempt, wanted: &Wanted) -> Result<Decision> {
        let found = self.matcher.lock().take(wanted);
        let (record, difference) = match found {
            Match::None => {
                if self.matcher.lock().was_done_by_peer(wanted) {
                    self.warn_of_repeat(attempt, wanted);
                }
                return Ok(Decision::Make(None));
            }
            Match::InFlight(record) => return self.check_address(&record, wanted).map(|()| Decision::Recover(record)),
            Match::Same(record) | Match::Changed(record)
                if self.is_redone(&[&wanted.site.task.title, attempt.key.info.title]) =>
            {
                return Ok(Decision::Make(Some(record)));
            }
            Match::Same(record) | Match::Changed(record) => {
                let difference = self.difference(attempt, wanted, &record);
                (record, difference)
            }
        };
        self.check_address(&record, wanted)?;
        let (title, host) = (&wanted.site.task.title, wanted.host);
        let Some(difference) = difference else {
            self.check_playbook(&record, wanted)?;
            if record
                .site
                .as_ref()
                .is_some_and(|site| !wanted.site.sources.is_empty() && site.sources != wanted.site.sources)
            {
                self.run.notifier.warn(format!("A file that the task '{title}' sends was modified since it succeeded. It is not run again where it did ({REDO_HINT})."));
                self.tally.lock().differing.entry(title.clone()).or_default().push(host.to_owned());
            }
            return Ok(Decision::Recall(record));
        };
        if record.is_settled {
            let hint = format!(
                "only the failed task and those after it may be changed: undo this change, or start a new run. {REDO_HINT}"
            );
            return Err(self.not_as_recorded(wanted, &difference).hint(hint));
        } else if wanted.site.is_read_only || wanted.site.is_for_batch {
            self.warn_of_repeat(attempt, wanted);
            return Ok(Decision::Make(Some(record)));
        } else if attempt.action.converges() {
            self.run.notifier.warn(format!(
                "The task '{title}' has changed since it succeeded on {host}, and is run again:{difference}"
            ));
            return Ok(Decision::Make(Some(record)));
        }
        self.run.notifier.warn(format!(
            "The task '{title}' has changed since it succeeded on {host}, where it is not run again ({REDO_HINT}):{difference}"
        ));
        self.tally.lock().differing.entry(title.clone()).or_default().push(host.to_owned());
        Ok(Decision::Recall(record))
    }

    fn warn_of_repeat(&self, attempt: &Attempt, wanted: &Wanted) {
        if !wanted.site.is_read_only && !attempt.action.converges() {
            let (title, host) = (&wanted.site.task.title, wanted.host);
            self.run.notifier.warn(format!(
                "The run_once task '{title}' was done for this batch with other arguments, and is run again on {host}."
            ));
        }
    }

    /// `None` if the call does what the recorded one did.
    fn difference(&self, attempt: &Attempt, wanted: &Wanted, record: &Record) -> Option<String> {
        let rendered = record.outcome.as_ref().and_then(|outcome| {
            call::by_rendering(attempt, &record.call, outcome, &wanted.call, self.used_to == Use::Replay)
        });
        let [recorded, now] = rendered.as_ref().map_or([&record.call, &wanted.call], |pair| pair.each_ref());
        (recorded != now).then(|| call::difference(recorded, now, record.is_sealed || self.is_secret(attempt, wanted)))
    }

    fn is_secret(&self, attempt: &Attempt, wanted: &Wanted) -> bool {
        self.run.secrets.is_touched() || call::may_hold_secret(attempt, &wanted.call)
    }

    fn not_as_recorded(&self, wanted: &Wanted, problem: &str) -> Error {
        let (title, host, path) = (&wanted.site.task.title, wanted.host, self.path.display());
        Error::other(format!("the task '{title}' on {host} is not as the journal {path} has it: {problem}"))
    }

    /// A record says nothing of another machine.
    fn check_address(&self, record: &Record, wanted: &Wanted) -> Result<()> {
        match &record.site {
            Some(site) if record.host == wanted.host && site.address != wanted.site.address => {
                let (recorded, now) = (&site.address, &wanted.site.address);
                let problem = format!("it was done at the address {recorded}, and would now be skipped at {now}");
                let hint = format!("if that is another machine, do it afresh with --limit {} --redo '*'", wanted.host);
                Err(self.not_as_recorded(wanted, &problem).hint(hint))
            }
            _ => Ok(()),
        }
    }

    /// Within one playbook a task may be renamed. In another, the same call under another name is other work.
    fn check_playbook(&self, record: &Record, wanted: &Wanted) -> Result<()> {
        let is_renamed = record.site.as_ref().is_some_and(|site| site.task != wanted.site.task && !site.is_read_only);
        match self.other_playbooks().filter(|_| is_renamed) {
            Some(recorded) => {
                let problem =
                    format!("it would be skipped because '{}' of {recorded} made the same call", record.title);
                Err(self.not_as_recorded(wanted, &problem).hint("give another playbook a journal of its own"))
            }
            None => Ok(()),
        }
    }

    /// One run's calls have to come again in their order. A run that was resumed has no one order.
    fn replayed(&self, attempt: &Attempt, wanted: &Wanted) -> Result<Record> {
        let mut matcher = self.matcher.lock();
        let matched = if matcher.history.is_resumed { matcher.take(wanted) } else { Match::None };
        let record = match matched {
            Match::Same(record) | Match::Changed(record) => Some(record),
            _ => matcher.take_next(wanted.host),
        };
        drop(matcher);
        let record =
            record.ok_or_else(|| self.not_as_recorded(wanted, "the recorded run made no more calls for this host"))?;
        match self.difference(attempt, wanted, &record) {
            None => Ok(record),
            Some(difference) if record.title == wanted.site.task.title => {
                Err(self.not_as_recorded(wanted, &difference))
            }
            Some(difference) => {
                Err(self.not_as_recorded(wanted, &format!("in its place is '{}'{difference}", record.title)))
            }
        }
    }

    fn recall(&self, wanted: &Wanted, record: Record) -> Attempted {
        let mut trail = self.trail(wanted.host);
        trail.add(step(record.id, wanted));
        trail.note_result(record.changed_by);
        trail.is_last_recalled = true;
        self.tally.lock().recalled += 1;
        let mut attempted = call::restore(&record.outcome.unwrap_or_default());
        if let (Ok(result), true) = (&mut attempted, self.is_resuming()) {
            result.insert(RECORDED, true);
        }
        attempted
    }

    /// With `recovers`, `replaced` was in flight, and its result may be waiting on the host.
    fn make(
        &self,
        attempt: &Attempt,
        wanted: &Wanted,
        replaced: Option<Record>,
        recovers: bool,
        perform: &mut Perform,
    ) -> Attempted {
        let is_harmless = wanted.site.is_read_only || attempt.is_answered && !recovers;
        let is_durable = self.file.is_some() && !is_harmless;
        let in_flight = replaced.as_ref().filter(|_| recovers && !wanted.site.is_read_only);
        if is_durable {
            attempt.admit().map_err(|error| ActionError::Fatal(self.run.control.halt(error)))?;
        }
        let id = self.new_id();
        // Another host's receipt is on that host, or under that host's name.
        let kept = in_flight
            .filter(|it| it.host == wanted.host || attempt.delegate.is_some())
            .and_then(|it| Some((&it.host, it.receipt?)));
        let (owner, number) = kept.map_or((wanted.host, id), |(host, number)| (host, number));
        let is_secret = call::may_hold_secret(attempt, &wanted.call);
        let start = Start {
            id,
            host: wanted.host.to_owned(),
            play: self.play.lock().number,
            task: wanted.site.task.title.clone(),
            at: wanted.at.clone(),
            call: self.payload(call::with_site(&wanted.call, &wanted.site), is_secret).map_err(ActionError::Fatal)?,
            replaces: replaced.as_ref().map(|record| record.id),
            receipt: is_durable.then_some(number),
        };
        self.start(wanted, start).map_err(ActionError::Fatal)?;

        let on_doubt = || self.settle_doubt(wanted);
        let waits = self.matcher.lock().history.busy_hosts.contains(wanted.host);
        let recovery = match kept {
            Some(_) => Recovery::Collect(&on_doubt),
            None if waits => Recovery::WaitForEarlier,
            None => Recovery::None,
        };
        let receipt = is_durable.then(|| Receipt::new(self.receipt_name(owner, number), recovery));
        self.tally.lock().open_receipts.extend(receipt.as_ref().map(|receipt| receipt.name.clone()));
        // What a plugin does on the controller leaves no receipt.
        let is_beyond_recovery = in_flight.is_some()
            && (kept.is_none()
                || !is_durable
                || attempt.action.action_plugin.is_some() && self.run.in_doubt != InDoubt::Rerun);
        if kept.is_some() && is_durable && !is_beyond_recovery {
            let title = &wanted.site.task.title;
            self.run.notifier.notify(Notice::Advice(format!(
                "The task '{title}' was in flight on {}. Asking the host for its result.",
                wanted.host
            )));
        }
        let mut attempted = match is_beyond_recovery && !on_doubt() {
            true => None,
            false => Some(perform(receipt.as_ref())),
        };
        let fate = receipt.as_ref().map_or(Fate::Answered, Receipt::fate);
        if fate == Fate::Withheld {
            attempted = None;
        } else if fate != Fate::Unsent && fate != Fate::CutOff {
            self.matcher.lock().history.busy_hosts.remove(wanted.host);
        }
        let mut attempted = attempted.map_or_else(|| self.without_result(wanted), Ok)?;

        let mut changed_by = self.matcher.lock().take_unreported_change(wanted);
        let may_have_changed = |it: &&Record| {
            if recovers { fate != Fate::Recovered } else { it.outcome.as_ref().is_some_and(call::has_changed) }
        };
        changed_by = changed_by.max(replaced.as_ref().filter(may_have_changed).map(|record| record.changed_by));
        match &mut attempted {
            // This attempt finds the change already made, yet its handlers may not have run.
            Ok(result) if changed_by.is_some() && !result.is_true("changed") && call::change_matters(attempt) => {
                drop(result.insert("changed", true))
            }
            // The change is a new one, so any handler has to run after it.
            _ => changed_by = None,
        }
        self.trail(wanted.host).note_result(changed_by.unwrap_or(id));
        // What ended badly while the run was being halted may have been cut short, so it stays in flight.
        let is_success = attempted.as_ref().is_ok_and(|result| !result.is_true("failed") && !result.is_true("rc"));
        if self.run.control.check().is_err() && (!is_success || attempt.action.has(Property::Interactive)) {
            return attempted;
        }
        // A host that could not be asked may still hold the result.
        let cut_off =
            fate == Fate::CutOff || (in_flight.is_some() && matches!(attempted, Err(ActionError::Unreachable(_))));
        // The result is true even if it could not be recorded; the run ends after this task.
        let outcome = self.payload(call::store(&attempted), is_secret);
        if outcome.and_then(|outcome| self.write(&Entry::Done { id, outcome, cut_off, changed_by })).is_ok() && !cut_off
        {
            receipt.iter().for_each(|receipt| _ = self.tally.lock().open_receipts.remove(&receipt.name));
        }
        attempted
    }

    /// Puts the start of an attempt on disk, unless losing it would do no harm.
    fn start(&self, wanted: &Wanted, start: Start) -> Result<()> {
        self.run.control.check()?;
        let (id, is_durable, is_rollback) = (start.id, start.receipt.is_some(), self.play.lock().is_rollback);
        let undone = {
            let mut trail = self.trail(wanted.host);
            trail.add(step(id, wanted));
            trail.is_last_recalled = false;
            if is_rollback || trail.is_in_forced_handlers { vec![id] } else { trail.newly_undone() }
        };
        self.undo(undone);
        self.undo_unreached(wanted.host);
        self.write(&Entry::Start(start))?;
        self.tally.lock().made += 1;
        if is_durable { self.sync() } else { Ok(()) }
    }

    /// Returns whether to make a call again whose result is gone.
    fn settle_doubt(&self, wanted: &Wanted) -> bool {
        let (title, host) = (&wanted.site.task.title, wanted.host);
        let consequence = match self.run.in_doubt {
            _ if self.used_to == Use::Preview => "A real resume asks the host for its result",
            InDoubt::Skip => "It may not have taken effect, and is skipped",
            InDoubt::Stop => return false,
            _ => "It may have taken effect, and is run again",
        };
        self.run
            .notifier
            .warn(format!("The task '{title}' was in flight on {host} when the run ended. {consequence}."));
        self.run.in_doubt != InDoubt::Skip || self.used_to == Use::Preview
    }

    /// What `--in-doubt skip` and `stop` make of a call whose result is gone.
    fn without_result(&self, wanted: &Wanted) -> Result<Attempted, ActionError> {
        if self.run.in_doubt == InDoubt::Skip {
            return Ok(Ok(
                dict! { "changed" => true, "msg" => "Its result is gone, and --in-doubt skip takes it as done." },
            ));
        }
        let (title, host) = (&wanted.site.task.title, wanted.host);
        let error = Error::other(format!(
            "the task '{title}' was in flight on {host} when the run ended, and its result is gone"
        ))
        .at(&wanted.task.location)
        .hint("see on the host whether it took effect, then resume with --in-doubt skip or --in-doubt rerun");
        Err(ActionError::Fatal(self.run.control.halt(error)))
    }

    /// `RUN-HOST-ATTEMPT`, in letters and digits whatever the host is called.
    fn receipt_name(&self, host: &str, number: u64) -> String {
        format!("{}-{}-{number}", self.info.id, site::digest(&Value::from(host)))
    }

    pub(super) fn open_receipts(&self) -> Vec<String> {
        let matcher = self.matcher.lock();
        let earlier = matcher.history.in_flight.iter().filter_map(|it| Some(self.receipt_name(&it.host, it.receipt?)));
        earlier.chain(self.tally.lock().open_receipts.iter().cloned()).collect()
    }
}

fn step(id: u64, wanted: &Wanted) -> Step {
    Step { id, has_effects: !wanted.site.is_read_only, is_for_batch: wanted.site.is_for_batch, survives_undo: false }
}
