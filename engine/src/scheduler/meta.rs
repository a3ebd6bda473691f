//! The `meta` actions, which steer the run itself.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use understudy_base::error::{Error, Result};
use understudy_base::notice::Notice;
use understudy_compat::dict;
use understudy_project::playbook::{FREE_FORM, Meta};

use super::batch::{Batch, BatchHost};
use super::flow::FailureContext;
use crate::event::{Event, TaskInfo};
use crate::executor::{HostTask, Outcome, ReportKind};
use crate::load::inventory as sources;
use crate::vars::{TaskKeywords, delegate_of, target_of};

impl Batch<'_> {
    pub(super) fn meta(
        &self,
        meta: Meta,
        info: TaskInfo,
        hosts: &[&BatchHost],
        on_failure: FailureContext,
    ) -> Result<()> {
        let is_for_each =
            matches!(meta, Meta::Noop | Meta::FlushHandlers | Meta::EndHost | Meta::EndRole | Meta::ResetConnection);
        let mut flushing = Vec::new();
        for member in hosts.iter().take(if is_for_each { usize::MAX } else { 1 }) {
            self.runtime.events.emit(Event::TaskStart(info));
            let scope = self.scope();
            let host_task = self.assign(info, member, &scope, on_failure);
            if supports_when(meta) {
                self.run.executor.before_meta(&host_task);
            }
            if !self.run.unless_unknown(is_wanted(meta, &host_task))? {
                continue;
            }
            match meta {
                Meta::Noop => {}
                Meta::FlushHandlers if on_failure.is_in_handler => {
                    return Err(Error::other("flush_handlers cannot be used as a handler").at(&info.task.location));
                }
                Meta::FlushHandlers => flushing.push(*member),
                Meta::RefreshInventory => self.refresh_inventory()?,
                Meta::ClearFacts => self.members.iter().for_each(|member| member.host.clear_facts(self.store)),
                Meta::ClearHostErrors => {
                    self.error_clearings.fetch_add(1, Ordering::Relaxed);
                    self.members.iter().for_each(|member| self.clear_errors(member));
                }
                Meta::EndBatch | Meta::EndPlay => {
                    self.reachable().into_iter().for_each(|member| self.end(member));
                    self.has_ended_play.fetch_or(meta == Meta::EndPlay, Ordering::Relaxed);
                }
                Meta::EndHost => self.end(member),
                Meta::EndRole => member.state().skip_rest_of_role(),
                Meta::ResetConnection => reset_connection(&host_task)?,
            }
            self.project.notify(Notice::Verbose(2, format!("META: {}", describe(meta, member))));
        }
        if self.setup.max_fail_percentage.is_some() {
            self.apply_threshold(&self.reachable(), &HashSet::new());
        }
        self.flush_handlers(&flushing, on_failure)
    }

    /// Hosts that were added while running stay, and so do the groups of those that are left.
    fn refresh_inventory(&self) -> Result<()> {
        self.project.variable_folders.forget();
        self.project.files.forget_variables();
        sources::load(self.store)?;
        let additions = self.store.additions.lock().clone();
        for addition in additions {
            if addition.adds_host || self.store.inventory().find_host(&addition.host).is_some() {
                addition.apply(&mut self.store.inventory_mut())?;
            }
        }
        self.set_play_hosts(self.store.select_hosts(&self.setup.patterns)?.into_iter().collect());
        Ok(())
    }

    /// A host that had failed takes part in later plays again, and in this one from the `always` that it is in or due for.
    fn clear_errors(&self, member: &BatchHost) {
        self.run.failed.lock().remove(member.name());
        self.run.unreachable.lock().remove(member.name());
        self.counted.lock().remove(member.name());
        member.state().clear_errors();
    }
}

fn supports_when(meta: Meta) -> bool {
    !matches!(meta, Meta::Noop | Meta::RefreshInventory | Meta::ResetConnection)
}

fn is_wanted(meta: Meta, host_task: &HostTask) -> Result<bool> {
    let task = host_task.task();
    let name = task.args.get(FREE_FORM).cloned().unwrap_or_default();
    if task.context.conditions.is_empty() {
        return Ok(true);
    } else if !supports_when(meta) {
        host_task.project.warn(format!("{name} task does not support when conditional"));
        return Ok(true);
    }
    let variables = host_task.variables()?;
    let templar = variables.templar();
    let Some(condition) = TaskKeywords::new(&variables, &templar, task).first_false(&task.context.conditions)? else {
        return Ok(true);
    };
    let host = &host_task.host.name;
    let consequence = match meta {
        Meta::EndHost => format!("continuing execution for {host}"),
        Meta::EndPlay => "continuing play".into(),
        Meta::EndBatch => "continuing current batch".into(),
        Meta::FlushHandlers => format!("not running handlers for {host}"),
        _ => format!("nothing done for {host}"),
    };
    let reason = format!("{name} conditional evaluated to False, {consequence}");
    let message = if meta == Meta::EndHost { reason.replacen("False", "false", 1).into() } else { name };
    host_task.project.notify(Notice::Verbose(2, format!("META: {reason}")));
    let values = dict! { "msg" => message, "skipped" => true, "skip_reason" => reason };
    host_task.report(
        &Outcome { values, false_condition: Some(condition.clone()), ..Outcome::default() },
        ReportKind::Result,
    );
    Ok(false)
}

fn reset_connection(host_task: &HostTask) -> Result<()> {
    let variables = host_task.variables()?;
    let templar = variables.templar();
    let keywords = TaskKeywords::new(&variables, &templar, host_task.task());
    host_task.runtime.hosts.reset(&target_of(keywords, &host_task.host.name, delegate_of(keywords)?.as_ref())?);
    Ok(())
}

fn describe(meta: Meta, member: &BatchHost) -> String {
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
