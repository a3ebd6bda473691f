//! What moving to a newer ansible-core will change.
//!
//! The run itself follows the old rules, so it goes on past each difference. After each task, every place in it is
//! evaluated under both. The rule behind a difference is found by trying the new rules with one left out at a time.

mod difference;
mod place;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use understudy_base::error::{Location, Result};
use understudy_compat::rules::{Release, Rule};
use understudy_compat::{Dict, Text, Value};
use understudy_filters::Templates;
use understudy_project::plugins::Property;
use understudy_project::project::{Project, version_variable};

pub(crate) use self::difference::{Difference, Report, of_inventory};
use self::difference::{Evaluated, agree};
use self::place::Place;
use crate::executor::{Executor, HostTask, Outcome, result_keys};
use crate::lookup::Source;
use crate::vars::{Tape, TaskKeywords, Variables};

/// A variable that a task has set, and would have set to something else under the new rules.
#[derive(Clone)]
struct Carried {
    old: Value,
    new: Value,
    rules: Vec<Rule>,
}

pub(crate) struct PortExecutor {
    release: Release,
    templates: Arc<Templates>,
    /// The new rules less each one.
    trials: Vec<(Rule, Arc<Templates>)>,
    carried: Mutex<HashMap<Text, HashMap<String, Carried>>>,
    found: Mutex<IndexMap<(Location, String), Difference>>,
}

impl Executor for PortExecutor {
    fn run(&self, task: &HostTask) -> Outcome {
        let before = task.variables();
        let (outcome, tape) = Tape::record(|| task.run());
        if let Ok(variables) = before {
            tape.play(|reading| !Source::of(reading).has_effects(), || self.compare_task(task, variables, &outcome));
        }
        outcome
    }

    fn before_meta(&self, task: &HostTask) {
        if let Ok(variables) = task.variables() {
            // The scheduler's own test is yet to come, so there is no answer to give a lookup with effects.
            Tape::default()
                .play(|reading| !Source::of(reading).has_effects(), || _ = self.compare_when(task, &variables));
        }
    }
}

impl PortExecutor {
    pub fn new(project: &Project, release: Release) -> PortExecutor {
        let templates = |rules| Arc::new(Templates::with_rules(project.templates.settings().clone(), rules));
        PortExecutor {
            templates: templates(release.rules()),
            trials: Rule::ALL.iter().map(|rule| (*rule, templates(release.rules().without(*rule)))).collect(),
            release,
            carried: <_>::default(),
            found: <_>::default(),
        }
    }

    pub fn into_differences(self) -> Vec<Difference> {
        self.found.into_inner().into_values().collect()
    }

    fn compare_task(&self, host_task: &HostTask, mut variables: Variables, outcome: &Outcome) {
        let task = host_task.task();
        if let Some(looping) = &task.looping {
            // A loop that cannot be evaluated does not count if the task is skipped.
            let is_guarded = outcome.items.is_none() && !outcome.is_failure();
            if !is_guarded {
                drop(self.compare(host_task, &variables, Place::Loop(looping)));
            }
        }
        for part in outcome.parts() {
            let item_names = ["ansible_loop_var", "ansible_index_var"].map(|key| part.values.get_str(key));
            for name in
                item_names.into_iter().flatten().chain(["ansible_loop_var", "ansible_index_var", "ansible_loop"])
            {
                part.values.get(name).into_iter().for_each(|value| drop(variables.overlay.insert(name, value)));
            }
            if !self.compare_when(host_task, &variables) {
                continue;
            }
            let places = Place::before_action(task).into_iter();
            let compared: Vec<_> = places.map(|place| (place, self.compare(host_task, &variables, place))).collect();
            if task.has(Property::SetsVariables) {
                compared.into_iter().for_each(|(place, (old, new))| self.carry_fact(host_task, place, old, new));
                part.facts_given().into_iter().for_each(|facts| variables.overlay.update(facts));
            }
            host_task.expose(&part.values, &mut variables);
            if !part.values.is_true("skipped") {
                Place::after_action(task)
                    .into_iter()
                    .for_each(|place| drop(self.compare(host_task, &variables, place)));
            }
        }
        if let Some(Value::Str(name)) = &task.register {
            let (mut old, rules) = (outcome.values.clone(), vec![Rule::ResultKeys]);
            old.remove("invocation");
            let new = result_keys::without_dropped(&old);
            self.carry(host_task, name, Carried { old: old.into(), new: new.into(), rules });
        }
    }

    /// Compares the conditions up to the first that does not hold under the old rules. Returns whether all hold.
    fn compare_when(&self, host_task: &HostTask, variables: &Variables) -> bool {
        host_task.task().context.conditions.iter().all(|condition| {
            let (old, _) = self.compare(host_task, variables, Place::Condition("when", condition));
            matches!(old, Ok(Some(Value::Bool(true))))
        })
    }

    fn carry_fact(&self, host_task: &HostTask, place: Place, old: Evaluated, new: Evaluated) {
        if let (Place::Argument(name, _), Ok(Some(old)), Ok(Some(new))) = (place, old, new) {
            let key = (host_task.task().location.clone(), place.name());
            let rules = self.found.lock().get(&key).map(|found| found.rules.clone()).unwrap_or_default();
            self.carry(host_task, &name.to_string(), Carried { old, new, rules });
        }
    }

    fn carry(&self, host_task: &HostTask, name: &str, carried: Carried) {
        let mut all = self.carried.lock();
        let of_host = all.entry(host_task.host.name.clone()).or_default();
        if carried.old.repr() == carried.new.repr() {
            of_host.remove(name);
        } else {
            of_host.insert(name.to_owned(), carried);
        }
    }

    /// Evaluates a place under both releases, and notes it if they differ.
    fn compare(&self, host_task: &HostTask, variables: &Variables, place: Place) -> (Evaluated, Evaluated) {
        let all = self.carried.lock().get(&host_task.host.name).cloned().unwrap_or_default();
        let carried: Vec<_> =
            all.iter().filter(|(name, it)| variables.get(name).is_some_and(|now| now == it.old)).collect();
        let evaluate = |templates: &Arc<Templates>, left_out: Option<&str>| -> Result<_> {
            let mut newer = variables.clone().under(Some(templates.clone()));
            let kept = carried.iter().filter(|(name, _)| left_out != Some(name));
            newer.overlay.update(&kept.map(|(name, it)| (*name, &it.new)).collect::<Dict>());
            newer.overlay.insert("ansible_version", version_variable(&self.release));
            place.evaluate(host_task, &newer)
        };
        let (old, new) = (place.evaluate(host_task, variables), evaluate(&self.templates, None));
        // What differs from itself, as the time of rendering does, says nothing about the rules.
        if agree(&old, &new) || !agree(&old, &place.evaluate(host_task, variables)) {
            return (old, new);
        }
        let (task, host) = (host_task.task(), &host_task.host.name);
        let key = (place.location(task).clone(), place.name());
        if let Some(known) = self.found.lock().get_mut(&key) {
            known.hosts.insert(host.clone());
            return (old, new);
        }
        let by_rule = self.trials.iter().map(|(rule, templates)| (vec![*rule], evaluate(templates, None)));
        let by_variable = carried.iter().map(|(name, it)| (it.rules.clone(), evaluate(&self.templates, Some(name))));
        let mut bearing: Vec<_> = by_rule.chain(by_variable).filter(|(_, tried)| !agree(tried, &new)).collect();
        if bearing.iter().any(|(_, tried)| agree(tried, &old)) {
            bearing.retain(|(_, tried)| agree(tried, &old));
        }
        let rules = Rule::ALL.iter().copied().filter(|rule| bearing.iter().any(|(rules, _)| rules.contains(rule)));
        let is_hidden = TaskKeywords::new(variables, &variables.templar(), task).no_log();
        let shown = difference::shown(host_task.project, place, [&old, &new], is_hidden);
        let difference = Difference {
            location: key.0.clone(),
            task: host_task.info.title.to_owned(),
            place: key.1.clone(),
            hosts: <_>::default(),
            shown,
            rules: rules.collect(),
        };
        self.found.lock().entry(key).or_insert(difference).hosts.insert(host.clone());
        (old, new)
    }
}
