//! Opens connections before a task needs them: those of a batch, and of the hosts that come next.

use std::sync::Arc;

use understudy_compat::Text;
use understudy_project::playbook::{Inherited, Sections, Step, Task, Work};
use understudy_project::plugins::Property;

use super::{PlaySetup, Run};
use crate::event::TaskInfo;
use crate::vars::{TaskKeywords, target_of};

/// The tasks with which a play is sure to reach its hosts first.
pub(super) struct FirstCalls {
    gathering: Option<Arc<Task>>,
    /// For a host whose facts are not gathered.
    otherwise: Option<Arc<Task>>,
}

impl FirstCalls {
    pub fn of(setup: &PlaySetup) -> FirstCalls {
        FirstCalls { gathering: first_call(&setup.gathering), otherwise: first_call(&setup.sections.concat()) }
    }
}

/// `None` if an earlier task may change how a host is reached, or decide that it is not reached at all.
fn first_call(steps: &[Step]) -> Option<Arc<Task>> {
    let is_on_host = |task: &Task| {
        matches!(task.work, Work::Action(_)) && task.builtin().is_some() && !task.has(Property::OnController)
    };
    let is_elsewhere = |task: &Task| is_on_host(task) && task.context.given(Inherited::DelegateTo).next().is_some();
    let first = Step::tasks(steps, Sections::Body)
        .into_iter()
        .find(|task| !task.has(Property::ShowsValue) && !is_elsewhere(task))?;
    let is_for_all = first.context.conditions.is_empty()
        && first.looping.is_none()
        && first.context.given(Inherited::RunOnce).next().is_none();
    (is_on_host(&first) && is_for_all).then_some(first)
}

impl Run<'_> {
    /// Each host is tried once in a run. What goes wrong here is left for its task to find.
    pub(super) fn connect_ahead(&self, setup: &PlaySetup, calls: &FirstCalls, hosts: &[Text]) {
        let (project, options) = (self.project, &self.project.options);
        if !project.is_live || !project.settings.connects_ahead || options.step || options.start_at_task.is_some() {
            return;
        }
        for name in hosts {
            let host = self.store.host(name);
            let call = if setup.needs_facts(project, &host) { &calls.gathering } else { &calls.otherwise };
            let Some(task) = call.as_ref().filter(|_| self.connected_ahead.lock().insert(name.clone())) else {
                continue;
            };
            let info = TaskInfo { task, title: "" };
            let host_task = self.host_task(&setup.scope, info, &host);
            let Ok(variables) = host_task.variables() else { continue };
            if let Ok(target) = target_of(TaskKeywords::new(&variables, &variables.templar(), task), name, None) {
                self.runtime.hosts.prepare(&target);
            }
        }
    }
}
