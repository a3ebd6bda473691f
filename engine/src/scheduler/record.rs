//! What an outcome changes: the recap, the host's state, its variables and its handlers.

use understudy_base::error::Result;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value, dict};
use understudy_project::playbook::Task;
use understudy_project::plugins::Property;

use super::batch::{Batch, BatchHost};
use super::flow::FailureContext;

use super::task_result::TaskResult;
use crate::event::Status;
use crate::executor::{FactsKind, Outcome};

impl Batch<'_> {
    pub(super) fn record(
        &self,
        task: &Task,
        member: &BatchHost,
        pending: &TaskResult,
        runs_once: bool,
        on_failure: FailureContext,
    ) -> Result<()> {
        let affected = if runs_once { &self.reachable()[..] } else { &[member] };
        match pending {
            TaskResult::Skipped => self.count(member, |counts| counts.skipped += 1),
            TaskResult::Quiet(variables) => {
                if !variables.is_empty() {
                    let variables = variables.iter().cloned().collect();
                    affected.iter().for_each(|host| self.store_facts(&host.host, FactsKind::Set, &variables));
                }
                self.count(member, |counts| counts.ok += 1);
            }
            TaskResult::Whole(outcome) => self.record_whole(task, member, outcome, affected, on_failure)?,
        }
        if let Some(role) = &task.context.role
            && !matches!(pending.status(), Status::Skipped | Status::Unreachable)
        {
            member.progress().roles_started.insert(role.role.identity);
        }
        Ok(())
    }

    fn record_whole(
        &self,
        task: &Task,
        member: &BatchHost,
        outcome: &Outcome,
        affected: &[&BatchHost],
        on_failure: FailureContext,
    ) -> Result<()> {
        let status = outcome.status();
        let changed = u64::from(outcome.values.is_true("changed"));
        match status {
            Status::Failed if !outcome.ignores_errors => {
                for host in affected {
                    // A host that is about to be rescued stays in `ansible_play_hosts`.
                    if on_failure.has_rescue && host.name() == member.name() {
                        host.state().fail()
                    } else {
                        self.fail(host)
                    }
                }
                self.record_failure(task, member, outcome, on_failure);
            }
            Status::Unreachable if !outcome.ignores_unreachable => {
                self.lose(member);
                self.count(member, |counts| counts.unreachable += 1);
            }
            Status::Failed | Status::Unreachable => self.count(member, |counts| {
                counts.ok += 1;
                counts.ignored += 1;
                counts.changed += changed * u64::from(status == Status::Failed);
            }),
            Status::Skipped => self.count(member, |counts| counts.skipped += 1),
            Status::Ok | Status::Changed => {
                self.record_success(task, member, outcome, affected, on_failure)?;
                if !task.is_include() {
                    self.count(member, |counts| {
                        (counts.ok, counts.changed) = (counts.ok + 1, counts.changed + changed)
                    });
                }
            }
        }
        let projected = match task.register.as_ref().and_then(Value::as_dict).filter(|_| outcome.is_unknown) {
            Some(projections) => &projections.keys().map(|name| (name, crate::vars::unknown())).collect(),
            None => &outcome.projected,
        };
        if !projected.is_empty() {
            affected.iter().for_each(|host| host.host.set_variables(self.store, projected));
        }
        if let Some(name @ Value::Str(_)) = &task.register {
            let mut values = outcome.values.clone();
            if !self.project.follows(Rule::ResultKeys) {
                values.remove("invocation");
            }
            let registered = dict! { name => if outcome.is_unknown { crate::vars::unknown() } else { values.into() } };
            affected.iter().for_each(|host| host.host.set_variables(self.store, &registered));
        }
        Ok(())
    }

    fn record_failure(&self, task: &Task, member: &BatchHost, outcome: &Outcome, on_failure: FailureContext) {
        if on_failure.has_rescue {
            self.count(member, |counts| counts.rescued += 1);
            let about = dict! { "ansible_failed_task" => describe(task, outcome), "ansible_failed_result" => outcome.values.clone() };
            return member.host.set_variables(self.store, &about.to_unsafe());
        }
        self.count(member, |counts| counts.failed += 1);
        self.run.failed_hosts.lock().insert(member.name().clone());
        if !(on_failure.has_always || (on_failure.has_forced_handlers && self.has_handlers_due(member))) {
            self.counted.lock().insert(member.name().clone());
        } else if self.setup.max_fail_percentage.is_some() && self.setup.is_lockstep() {
            self.project.warn(format!(
                "{}: as in Ansible, a failure that `always` or a forced handler follows does not count towards max_fail_percentage",
                task.location
            ));
        }
    }

    fn record_success(
        &self,
        task: &Task,
        member: &BatchHost,
        outcome: &Outcome,
        affected: &[&BatchHost],
        on_failure: FailureContext,
    ) -> Result<()> {
        for part in outcome.parts() {
            if outcome.values.is_true("changed") {
                part.notify.iter().try_for_each(|topic| {
                    self.notify(member, topic, on_failure).map_err(|error| error.at(&task.location))
                })?;
            }
            if let Some(facts) = part.facts_given() {
                match part.delegate.as_ref().filter(|_| part.delegates_facts) {
                    Some(delegate) => {
                        let name = self.store.inventory().find_host(&delegate.name).unwrap_or(&delegate.name).clone();
                        self.store_facts(&self.store.host(&name), part.facts, facts);
                    }
                    None => affected.iter().for_each(|host| self.store_facts(&host.host, part.facts, facts)),
                }
            }
            if let Some(stats) = part.values.get("ansible_stats").and_then(Value::as_dict) {
                self.store_stats(stats, affected);
            }
        }
        if task.has(Property::AddsHosts) {
            let added = outcome.parts().iter().filter(|part| part.values.is_true("changed"));
            self.add_play_hosts(added.filter_map(|part| part.values.get("add_host")?.get("host_name").cloned()));
        }
        Ok(())
    }

    fn store_facts(&self, host: &crate::vars::HostRecord, kind: FactsKind, facts: &Dict) {
        if matches!(kind, FactsKind::Gathered | FactsKind::SetAndGathered) {
            host.add_facts(self.store, facts);
        }
        if matches!(kind, FactsKind::Set | FactsKind::SetAndGathered | FactsKind::Included) {
            facts.keys().for_each(|name| crate::vars::warn_if_reserved(self.project, name));
        }
        match kind {
            FactsKind::Set | FactsKind::SetAndGathered => host.set_variables(self.store, facts),
            FactsKind::Included => host.include_variables(self.store, facts),
            FactsKind::Gathered | FactsKind::Nowhere => {}
        }
    }

    fn store_stats(&self, stats: &Dict, affected: &[&BatchHost]) {
        let owners: Vec<Text> = match stats.get("per_host").is_none_or(Value::is_truthy) {
            true => affected.iter().map(|host| host.name().clone()).collect(),
            false => vec!["_run".into()],
        };
        let custom = &mut self.run.stats.lock().custom;
        for (name, value) in stats.get("data").and_then(Value::as_dict).into_iter().flatten() {
            for owner in &owners {
                custom.set_default(owner, Dict::new());
                if let Some(known) = custom.get_mut(owner).and_then(Value::as_dict_mut) {
                    let before = known.get_key(name).filter(|_| stats.is_true("aggregate"));
                    known.insert(name, before.map_or_else(|| value.clone(), |before| aggregate(before, value)));
                }
            }
        }
    }
}

/// Values of different types do not add up: the first stays.
fn aggregate(before: &Value, more: &Value) -> Value {
    match (before, more) {
        (Value::Dict(before), Value::Dict(more)) => understudy_filters::combine(before, more, true).into(),
        (Value::List(before), Value::List(more)) => before.iter().chain(more.iter()).collect(),
        (Value::Str(before), Value::Str(more)) => format!("{before}{more}").into(),
        (Value::Int(before), Value::Int(more)) => before.saturating_add(*more).into(),
        (Value::Float(before), Value::Float(more)) => (before + more).into(),
        _ => before.clone(),
    }
}

/// The variable `ansible_failed_task`.
fn describe(task: &Task, outcome: &Outcome) -> Dict {
    let tests = |conditions: &[understudy_project::playbook::Condition]| {
        conditions.iter().map(|condition| &condition.test).collect::<Value>()
    };
    let mut described = dict! {
        "name" => &task.name,
        "action" => &task.action,
        "args" => task.args.clone(),
        "when" => tests(&task.context.conditions),
        "changed_when" => tests(&task.changed_when),
        "failed_when" => tests(&task.failed_when),
        "until" => tests(&task.until),
        "tags" => task.context.tags.clone(),
        "register" => task.register.clone(),
        "loop" => task.looping.as_ref().map(|looping| &looping.items),
        "uuid" => format!("{:032x}", task.id),
    };
    for keyword in
        understudy_project::playbook::keywords::TASK.all().filter_map(understudy_project::playbook::Inherited::named)
    {
        described.insert(keyword.name(), task.context.given(keyword).next());
    }
    described.update(&outcome.task_fields);
    described
}
