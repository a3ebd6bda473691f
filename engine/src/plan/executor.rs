//! The executor of a plan.

use crate::scheduler::PlaySetup;
use std::collections::HashSet;
use understudy_compat::{Dict, Value, dict};
use understudy_project::playbook::{Sections, Step, Task};
use understudy_project::plugins::Property;

use super::PlanState;
use crate::executor::{Executor, FactsKind, HostTask, Outcome};
use crate::vars::{Facts, INCLUDED, SET, VarStore, unknown};

impl Executor for PlanState {
    /// Runs what only builds variables and groups. The rest is taken to succeed, with an unknown result.
    fn run(&self, host_task: &HostTask) -> Outcome {
        let task = host_task.task();
        let watch = self.watch.as_ref().filter(|watch| watch.host == *host_task.host.name);
        let is_followed = task.is_include()
            || [Property::SetsVariables, Property::IncludesVariables, Property::AddsHosts, Property::GroupsHosts]
                .into_iter()
                .any(|property| task.has(property));
        let is_gathering = task.has(Property::GathersFacts);
        if !(is_followed || is_gathering || task.register.is_some() || watch.is_some()) {
            return Outcome::default();
        }
        let Ok(mut variables) = host_task.variables() else { return self.undecided(task) };
        if let Some(watch) = watch {
            watch.observe(&variables, || {
                format!("In the play '{}', from the task '{}' on", host_task.scope.name, host_task.info.title)
            });
        }
        let outcome = if is_followed {
            Some(host_task.with_variables(&mut variables)).filter(|outcome| !outcome.is_failure())
        } else {
            host_task.without_action(&variables).ok().flatten().filter(|_| task.looping.is_none())
        };
        let mut outcome = outcome.unwrap_or_else(|| self.undecided(task));
        if is_gathering && outcome.is_unknown {
            outcome.values.insert("ansible_facts", Facts::unknown());
        }
        if let Some(watch) = watch {
            let defines = |part: &&Outcome| {
                part.values.get("ansible_facts").is_some_and(|facts| facts.get(&watch.name).is_some())
            };
            match outcome.parts().iter().find(defines) {
                Some(part) if part.facts == FactsKind::Included => watch.note_setter(INCLUDED, task),
                _ if outcome.parts().iter().any(|part| defines(&part))
                    || task.register == Some(watch.name.as_str().into()) =>
                {
                    watch.note_setter(SET, task)
                }
                _ => {}
            }
        }
        outcome
    }

    fn gives_unknown_results(&self) -> bool {
        true
    }

    fn pass_over(&self, include: &Task) {
        self.unfollowed.lock().get_or_insert_with(|| include.location.clone());
    }
}

impl PlanState {
    /// Handlers and `rescue` run only if a host says so, so what they would set is unknown, in the play and after it.
    pub(super) fn note_conditional_tasks(&self, store: &VarStore, setup: &PlaySetup) {
        if self.connects || setup.hosts.is_empty() {
            return;
        }
        let tasks = |sections| setup.sections.iter().flat_map(move |steps| Step::tasks(steps, sections));
        let certain: HashSet<_> = tasks(Sections::BodyAndAlways).map(|task| task.id).collect();
        for task in tasks(Sections::All).filter(|task| !certain.contains(&task.id)).chain(setup.play.handlers.concat())
        {
            if let Some(variables) = self.undecided(&task).facts_given() {
                setup.hosts.iter().for_each(|host| store.host(host).set_variables(store, variables));
            }
        }
    }

    fn undecided(&self, task: &Task) -> Outcome {
        let mut outcome = Outcome { is_unknown: true, ..Outcome::default() };
        if task.is_include() {
            self.pass_over(task);
        } else if task.has(Property::SetsVariables) {
            let names = task.args.keys().filter(|name| name.as_str() != Some("cacheable"));
            outcome.values = dict! { "ansible_facts" => names.map(|name| (name, unknown())).collect::<Dict>() };
            outcome.facts = FactsKind::Set;
        } else if task.has(Property::AddsHosts) || task.has(Property::GroupsHosts) {
            let written =
                ["groups", "group", "groupname", "key", "parents"].iter().filter_map(|name| task.args.get(name));
            let written = written.flat_map(Value::one_or_many).map(Value::to_string);
            for groups in written {
                let names: Vec<_> = if groups.contains("{{") { vec![&*groups] } else { groups.split(',').collect() };
                names.iter().for_each(|name| self.leave_undecided(name.trim(), &task.location));
            }
        }
        outcome
    }
}
