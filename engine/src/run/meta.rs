//! The `meta` actions, which steer the run itself.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use understudy_compat::dict;

use super::batch::{Batch, Member};
use super::flow::Safety;
use super::outcome::{Occasion, Outcome};

use super::target::delegate_of;
use super::{Assignment, TaskKeywords, target_of};
use crate::error::{Error, Result};
use crate::event::{Event, TaskInfo};
use crate::host::Notice;
use crate::inventory::sources;
use crate::playbook::{FREE_FORM, Meta};

impl Batch<'_> {
    pub(super) fn meta(&self, meta: Meta, info: TaskInfo, hosts: &[&Member], safety: Safety) -> Result<()> {
        let is_for_each =
            matches!(meta, Meta::Noop | Meta::FlushHandlers | Meta::EndHost | Meta::EndRole | Meta::ResetConnection);
        let mut flushing = Vec::new();
        for member in hosts.iter().take(if is_for_each { usize::MAX } else { 1 }) {
            self.world.events.emit(Event::TaskStart(info));
            let scope = self.scope();
            let assignment = self.assign(info, member, &scope, safety);
            // A look ahead goes on past what only the run can tell.
            if !is_wanted(meta, &assignment)
                .or_else(|error| self.world.foresight.as_ref().map(|_| false).ok_or(error))?
            {
                continue;
            }
            match meta {
                Meta::Noop => {}
                Meta::FlushHandlers if safety.is_in_handler => {
                    return Err(Error::other("flush_handlers cannot be used as a handler").at(&info.task.place));
                }
                Meta::FlushHandlers => flushing.push(*member),
                Meta::RefreshInventory => self.refresh_inventory()?,
                Meta::ClearFacts => self.members.iter().for_each(|member| member.host.clear_facts(self.world)),
                Meta::ClearHostErrors => self.members.iter().for_each(|member| self.clear_errors(member)),
                Meta::EndBatch | Meta::EndPlay => {
                    self.reachable().into_iter().for_each(|member| self.end(member));
                    self.has_ended_play.fetch_or(meta == Meta::EndPlay, Ordering::Relaxed);
                }
                Meta::EndHost => self.end(member),
                Meta::EndRole => member.state().is_leaving_role = true,
                Meta::ResetConnection => reset_connection(&assignment)?,
            }
            self.world.events.notify(Notice::Verbose(2, format!("META: {}", describe(meta, member))));
        }
        if self.setup.max_fail_percentage.is_some() {
            self.apply_threshold(&self.reachable(), &HashSet::new());
        }
        self.flush_handlers(&flushing, safety)
    }

    /// Hosts that were added while running stay, and so do the groups of those that are left.
    fn refresh_inventory(&self) -> Result<()> {
        self.world.variable_folders.forget();
        self.world.files.forget_variables();
        sources::load(self.world)?;
        let additions = self.world.additions.lock().clone();
        for addition in additions {
            if addition.adds_host || self.world.inventory().find_host(&addition.host).is_some() {
                addition.apply(self.world)?;
            }
        }
        Ok(())
    }

    /// A host that had failed takes part in later plays again, and in this one from the `always` that it is in or due for.
    fn clear_errors(&self, member: &Member) {
        self.run.failed.lock().remove(member.name());
        self.run.unreachable.lock().remove(member.name());
        self.counted.lock().remove(member.name());
        let mut state = member.state();
        state.failures = state.failures.min(1);
        (state.deferred_failures, state.is_pardoned) = (0, true);
        state.is_unreachable = false;
    }
}

fn is_wanted(meta: Meta, assignment: &Assignment) -> Result<bool> {
    let task = assignment.task();
    let name = task.args.get(FREE_FORM).cloned().unwrap_or_default();
    if task.context.conditions.is_empty() {
        return Ok(true);
    } else if matches!(meta, Meta::Noop | Meta::RefreshInventory | Meta::ResetConnection) {
        assignment.world.events.warn(format!("{name} task does not support when conditional"));
        return Ok(true);
    }
    let variables = assignment.variables()?;
    let templar = variables.templar();
    let Some(condition) = TaskKeywords::new(&variables, &templar, task).first_false(&task.context.conditions)? else {
        return Ok(true);
    };
    let host = &assignment.host.name;
    let consequence = match meta {
        Meta::EndHost => format!("continuing execution for {host}"),
        Meta::EndPlay => "continuing play".into(),
        Meta::EndBatch => "continuing current batch".into(),
        Meta::FlushHandlers => format!("not running handlers for {host}"),
        _ => format!("nothing done for {host}"),
    };
    let reason = format!("{name} conditional evaluated to False, {consequence}");
    let message = if meta == Meta::EndHost { reason.replacen("False", "false", 1).into() } else { name };
    assignment.world.events.notify(Notice::Verbose(2, format!("META: {reason}")));
    let values = dict! { "msg" => message, "skipped" => true, "skip_reason" => reason };
    assignment
        .report(&Outcome { values, false_condition: Some(condition.clone()), ..Outcome::default() }, Occasion::Result);
    Ok(false)
}

fn reset_connection(assignment: &Assignment) -> Result<()> {
    let variables = assignment.variables()?;
    let templar = variables.templar();
    let keywords = TaskKeywords::new(&variables, &templar, assignment.task());
    assignment.world.hosts.reset(&target_of(keywords, &assignment.host.name, delegate_of(keywords)?.as_ref())?);
    Ok(())
}

fn describe(meta: Meta, member: &Member) -> String {
    let host = member.name();
    match meta {
        Meta::Noop => "noop".into(),
        Meta::FlushHandlers => format!("triggered running handlers for {host}"),
        Meta::RefreshInventory => "inventory successfully refreshed".into(),
        Meta::ClearFacts => "facts cleared".into(),
        Meta::ClearHostErrors => "cleared host errors".into(),
        Meta::EndBatch => "ending batch".into(),
        Meta::EndPlay => "ending play".into(),
        Meta::EndHost => format!("ending play for {host}"),
        Meta::EndRole => format!("ending role for {host}"),
        Meta::ResetConnection => "reset connection".into(),
    }
}
