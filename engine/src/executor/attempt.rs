//! Running a task's action: its attempts, and the conditions that judge each.

use std::cell::Cell;
use std::time::Duration;

use understudy_base::error::{Error, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_filters::Templar;
use understudy_project::playbook::{Condition, Inherited, Work};
use understudy_project::plugins::Property;
use understudy_project::plugins::Resolved;

use super::{FactsKind, HostTask, Outcome, ReportKind, result_keys};
use crate::action;
use crate::action::{Invocation, Way};
use crate::event::{Delegate, JobState};
use crate::remote::{EarlyAnswers, ExpectedCall, LookAhead, Receipt};
use crate::runtime::{ActionError, Attempt, Mode, Phase, RECORDED};
use crate::vars::{TaskKeywords, Variables, delegate_of, target_of, with_module_defaults, without_effects};

const DEFAULT_RETRIES: u64 = 3;
const DEFAULT_DELAY: f64 = 5.0;

/// What is settled once, before the first attempt.
struct PreparedAction {
    action: Resolved,
    args: Dict,
    mode: Mode,
    attempts: u64,
    delay: Duration,
    poll: Duration,
}

impl HostTask<'_> {
    pub(crate) fn run_action(&self, variables: &mut Variables, look_ahead: Option<LookAhead>) -> Result<Outcome> {
        self.choose_delegate(variables)?;
        variables.has_begun_action = true;
        let (prepared, outcome) = self.prepare(variables)?;
        let mut outcome = self.run_attempts(&prepared, outcome, variables, look_ahead)?;
        if self.is_rescuable && self.task().looping.is_none() && outcome.is_failure() {
            outcome.task_fields = TaskKeywords::new(variables, &variables.templar(), self.task()).templated();
            outcome.task_fields.insert("args", prepared.args);
        }
        Ok(outcome)
    }

    fn run_attempts(
        &self,
        prepared: &PreparedAction,
        mut outcome: Outcome,
        variables: &mut Variables,
        look_ahead: Option<LookAhead>,
    ) -> Result<Outcome> {
        for attempt in 1..=prepared.attempts {
            outcome.values = match self.attempt(prepared, variables, &mut outcome, look_ahead) {
                Ok(values) => values,
                Err(ActionError::Fatal(error)) => return Err(error.at(&self.task().location)),
                Err(ActionError::Failed(message)) => {
                    let mut values = Outcome::failure(message).values;
                    if variables.follows(Rule::ResultKeys) {
                        result_keys::of_error(&mut values);
                    }
                    return Ok(Outcome { values, ..outcome });
                }
                Err(ActionError::Skipped(reason)) => {
                    let values = dict! { "skipped" => true, "msg" => reason, "changed" => false };
                    return Ok(Outcome { values, ..outcome });
                }
                Err(ActionError::Unreachable(message)) => {
                    return Ok(Outcome {
                        values: dict! { "unreachable" => true, "msg" => message }.to_unsafe(),
                        ..outcome
                    });
                }
            };
            self.complete(&mut outcome, variables, (prepared.attempts > 1).then_some(attempt));
            if variables.follows(Rule::ResultKeys) {
                let is_from_module =
                    !prepared.action.has(Property::OnController) && !prepared.action.has(Property::WithoutModule);
                if prepared.action.builtin.as_deref() == Some("file") && !prepared.mode.diff {
                    outcome.values.remove("diff");
                }
                result_keys::of_action(&mut outcome.values, is_from_module, action::keeps_invocation(variables));
            }
            self.judge(&mut outcome, variables);
            if prepared.attempts == 1 || self.is_satisfied(&outcome, variables)? {
                break;
            } else if attempt == prepared.attempts {
                outcome.values.update(&dict! { "attempts" => attempt - 1, "failed" => true });
            } else {
                outcome.values.insert("retries", prepared.attempts);
                self.report(&outcome, ReportKind::Retry { left: prepared.attempts - attempt });
                self.wait(prepared.delay);
                self.runtime.control.check()?;
            }
        }
        Ok(outcome)
    }

    /// Templates `delegate_to` once, since it may pick a host at random.
    fn choose_delegate(&self, variables: &mut Variables) -> Result<()> {
        if self.task().context.given(Inherited::DelegateTo).next().is_some() {
            let chosen = delegate_of(TaskKeywords::new(variables, &variables.templar(), self.task()))?;
            variables.delegate = chosen;
        }
        Ok(())
    }

    pub(super) fn wait(&self, duration: Duration) {
        self.runtime.wait(self.key(), duration);
    }

    fn prepare(&self, variables: &Variables) -> Result<(PreparedAction, Outcome)> {
        let (task, settings, templar) = (self.task(), &self.project.settings, variables.templar());
        let keywords = TaskKeywords::new(variables, &templar, task);
        let action = self.action(keywords)?;
        if action.has(Property::OnController) {
            keywords.check_host_keywords()?;
        }
        let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();
        let retries = keywords.number("retries", task.retries.as_ref())?.map(|retries| retries as u64);
        let mode = Mode {
            check: keywords.switch(Inherited::CheckMode)?.unwrap_or(settings.check),
            diff: keywords.switch(Inherited::Diff)?.unwrap_or(settings.diff),
            no_log: keywords.switch(Inherited::NoLog)?.unwrap_or(settings.no_log),
            timeout: seconds(keywords.count(Inherited::Timeout)?.unwrap_or(settings.task_timeout) as f64)
                .filter(|limit| !limit.is_zero()),
            background: keywords
                .number("async", task.async_seconds.as_ref())?
                .and_then(seconds)
                .filter(|limit| !limit.is_zero()),
        };
        let notify = keywords.value(Inherited::Notify)?.unwrap_or_else(|| Vec::<Value>::new().into());
        let delegate = delegate_of(keywords)?;
        let names_connection = variables.follows(Rule::ResultKeys) && self.runtime.events.need_connections();
        let target = names_connection.then(|| target_of(keywords, &self.host.name, delegate.as_ref()).ok()).flatten();
        let outcome = Outcome {
            connection: target.map(|target| target.connection_name().to_owned()),
            no_log: mode.no_log,
            shows_diff: mode.diff,
            ignores_errors: keywords.switch(Inherited::IgnoreErrors)?.unwrap_or(false),
            ignores_unreachable: keywords.switch(Inherited::IgnoreUnreachable)?.unwrap_or(false),
            delegate,
            delegates_facts: keywords.switch(Inherited::DelegateFacts)?.unwrap_or(false),
            notify: notify.one_or_many().iter().map(Value::to_string).collect(),
            facts: FactsKind::of(&action),
            ..Outcome::default()
        };
        let prepared = PreparedAction {
            args: with_module_defaults(keywords, &action, keywords.arguments()?)?,
            action,
            mode,
            attempts: retries.unwrap_or(if task.until.is_empty() { 0 } else { DEFAULT_RETRIES }).saturating_add(1),
            delay: seconds(keywords.number("delay", task.delay.as_ref())?.unwrap_or(DEFAULT_DELAY))
                .unwrap_or(Duration::from_secs(1)),
            poll: seconds(keywords.number("poll", task.poll.as_ref())?.unwrap_or(settings.poll_interval as f64))
                .unwrap_or_default(),
        };
        Ok((prepared, outcome))
    }

    fn action(&self, keywords: TaskKeywords) -> Result<Resolved> {
        let task = self.task();
        if let Work::Action(Some(resolved)) = &task.work {
            return Ok(resolved.clone());
        }
        let name = keywords.field("action", &task.action.as_str().into())?.unwrap_or_default().to_string();
        self.project.catalog.resolve_action(&name, &task.context.collections).ok_or_else(|| {
            Error::other(format!("The module {name} was not found in configured module paths"))
                .at(&task.location)
                .suggest(&name, self.project.catalog.known_actions())
        })
    }

    fn describe<'v>(
        &'v self,
        prepared: &'v PreparedAction,
        variables: &'v Variables,
        templar: &'v Templar,
        delegate: Option<&'v Delegate>,
    ) -> Attempt<'v> {
        Attempt {
            key: self.key(),
            phase: Phase::Run,
            action: &prepared.action,
            args: &prepared.args,
            mode: prepared.mode,
            delegate,
            project: self.project,
            variables,
            templar,
            admission: self.admission,
            is_answered: false,
        }
    }

    /// The first call that the action would make, if it can be answered early. Nothing is sent.
    pub(super) fn rehearse(&self, variables: &mut Variables) -> Option<ExpectedCall> {
        self.choose_delegate(variables).ok()?;
        let (prepared, outcome) = self.prepare(variables).ok()?;
        let (templar, first_call) = (variables.templar(), Cell::new(None));
        let attempt = self.describe(&prepared, variables, &templar, outcome.delegate.as_ref());
        _ = action::run(&Invocation::new(attempt, self.runtime, None).by(Way::Rehearsal(&first_call)));
        first_call.take()
    }

    /// The attempt's result, if the host has already answered its very calls.
    fn answer_early(&self, attempt: Attempt, answers: &EarlyAnswers) -> Option<Dict> {
        if !answers.has_current() {
            return None;
        }
        let templar = attempt.variables.templar();
        let invocation = Invocation::new(Attempt { templar: &templar, ..attempt }, self.runtime, None);
        let result = without_effects(|| action::run(&invocation.by(Way::Early(answers))))?;
        result.ok().filter(|values| !values.is_true("failed"))
    }

    fn attempt(
        &self,
        prepared: &PreparedAction,
        variables: &Variables,
        outcome: &mut Outcome,
        look_ahead: Option<LookAhead>,
    ) -> Result<Dict, ActionError> {
        let (templar, delegate) = (variables.templar(), outcome.delegate.clone());
        let mut attempt = self.describe(prepared, variables, &templar, delegate.as_ref());
        let mut answered = look_ahead.and_then(|look_ahead| self.answer_early(attempt, look_ahead.answers));
        attempt.is_answered = answered.is_some();
        let effects = &self.runtime.effects;
        let mut run = |receipt: Option<&Receipt>| match answered.take().filter(|_| receipt.is_none()) {
            Some(values) => Ok(values),
            None => action::run(&Invocation::new(attempt, self.runtime, receipt).by(Way::Host(look_ahead))),
        };
        let mut values = if prepared.action.is_bookkeeping() {
            effects.observe(&attempt);
            run(None)
        } else {
            effects.attempt(&attempt, &mut run)
        }?;
        if let Some(limit) = prepared.mode.timeout.filter(|_| values.contains("timedout")) {
            // The host knows only the module that the action called.
            let (action, seconds) = (&self.task().action, limit.as_secs());
            let message = match variables.follows(Rule::ErrorWording) {
                true => format!("Task failed: Timed out after {seconds} second(s)."),
                false => format!(
                    "The {action} action failed to execute in the expected time frame ({seconds}) and was terminated"
                ),
            };
            values.insert("msg", message);
        }
        let is_running = prepared.mode.background.is_some() && !values.is_true("failed") && !values.is_true("skipped");
        if !is_running || prepared.poll.is_zero() {
            return Ok(values);
        }
        let mut report = |values: &Dict, state: JobState| {
            outcome.values = values.clone();
            self.report(outcome, ReportKind::Job { state });
        };
        effects.attempt(&Attempt { phase: Phase::Await, ..attempt }, &mut |_| {
            action::await_job(&Invocation::new(attempt, self.runtime, None), &values, prepared.poll, &mut report)
        })
    }

    /// Fills in what every result has, and lets the task's conditions and later items see it.
    fn complete(&self, outcome: &mut Outcome, variables: &mut Variables, attempt: Option<u64>) {
        let values = &mut outcome.values;
        outcome.is_recorded = values.is_true(RECORDED);
        outcome.is_shown = values.is_true("_ansible_verbose_always");
        outcome.has_hidden_itself |= !outcome.no_log && values.is_true("_ansible_no_log");
        outcome.no_log |= outcome.has_hidden_itself;
        if outcome.facts == FactsKind::Set && values.is_true("_ansible_facts_cacheable") {
            outcome.facts = FactsKind::SetAndGathered;
        }
        if let Some(Value::Dict(registered)) = values.get("_ansible_variables") {
            outcome.projected = registered.to_unsafe();
            variables.overlay.update(&outcome.projected);
        }
        values.retain(|key, _| !key.as_str().is_some_and(|key| key.starts_with("_ansible_")));
        let has_bad_code = values.get("rc").is_some_and(|code| code.to_string() != "0");
        values.set_default("failed", has_bad_code);
        if let Some(attempt) = attempt {
            values.insert("attempts", attempt);
        }
        values.set_default("changed", false);
        if matches!(outcome.facts, FactsKind::Gathered | FactsKind::Nowhere) {
            *values = values.to_unsafe();
        }
        match (outcome.facts, values.get("ansible_facts").and_then(Value::as_dict)) {
            (FactsKind::Nowhere, _) | (_, None) => {}
            (FactsKind::Gathered, Some(facts)) if self.sees_own_result() => variables.add_facts(facts),
            (FactsKind::Gathered, _) => {}
            (_, Some(facts)) => variables.overlay.update(facts),
        }
    }

    fn sees_own_result(&self) -> bool {
        let task = self.task();
        task.looping.is_some()
            || !(task.changed_when.is_empty() && task.failed_when.is_empty() && task.until.is_empty())
    }

    /// `changed_when`, then `failed_when`.
    fn judge(&self, outcome: &mut Outcome, variables: &mut Variables) {
        let task = self.task();
        for (key, conditions) in [("changed", &task.changed_when), ("failed", &task.failed_when)] {
            if conditions.is_empty() || outcome.values.contains("skipped") {
                continue;
            }
            let verdict = self.holds(conditions, outcome, variables);
            if let (Ok(holds), true) = (&verdict, variables.follows(Rule::ResultKeys)) {
                result_keys::of_verdict(&mut outcome.values, key, *holds);
            }
            match verdict {
                Ok(holds) if key == "changed" => drop(outcome.values.insert(key, holds)),
                Ok(holds) => outcome.values.update(&dict! { "failed" => holds, "failed_when_result" => holds }),
                Err(error) => {
                    let problem = dict! { "failed" => true, format!("{key}_when_result") => error.to_string() };
                    return outcome.values.update(&problem.to_unsafe());
                }
            }
        }
    }

    fn is_satisfied(&self, outcome: &Outcome, variables: &mut Variables) -> Result<bool> {
        match &self.task().until[..] {
            [] => Ok(!outcome.values.is_true("failed")),
            until => self.holds(until, outcome, variables),
        }
    }

    fn holds(&self, conditions: &[Condition], outcome: &Outcome, variables: &mut Variables) -> Result<bool> {
        self.expose(&outcome.values, variables);
        let templar = variables.templar();
        Ok(TaskKeywords::new(variables, &templar, self.task()).first_false(conditions)?.is_none())
    }
}
