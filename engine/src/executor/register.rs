//! `register`, as one name or as a mapping of names to expressions over `_task`.

use understudy_base::error::{Error, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};

use super::{HostTask, Outcome};
use crate::vars::{Variables, without_lazy_views};

const CURRENT_TASK: &str = "_task";

impl HostTask<'_> {
    /// Whether anything reads `_task`, which costs a copy of a loop's results for each item.
    pub(super) fn reads_itself(&self, variables: &Variables) -> bool {
        let task = self.task();
        let breaks = task.looping.iter().flat_map(|looping| &looping.break_when);
        let lists = [&task.context.conditions, &task.changed_when, &task.failed_when, &task.until];
        let mut tests = lists.into_iter().flatten().chain(breaks).filter_map(|condition| condition.test.as_str());
        self.projections().is_some()
            || (variables.follows(Rule::ResultKeys) && tests.any(|test| test.contains(CURRENT_TASK)))
    }

    fn projections(&self) -> Option<&Dict> {
        self.task().register.as_ref()?.as_dict()
    }

    /// Lets the task's conditions and its later items see a result, which is that of an item if the task has a loop.
    pub(crate) fn expose(&self, result: &Dict, variables: &mut Variables) {
        if self.reads_itself(variables) {
            // Conditions may count these even if there are none.
            let mut own = result.clone();
            ["warnings", "deprecations"].into_iter().for_each(|key| own.set_default(key, Vec::<Value>::new()));
            let mut current = dict! { "result" => own.clone(), "polymorphic_result" => own };
            if self.task().looping.is_some() {
                let results: Value = variables.earlier_items.iter().cloned().chain([result.clone().into()]).collect();
                current.insert("loop_result", dict! { "results" => results });
            }
            variables.overlay.insert(CURRENT_TASK, current.to_unsafe());
        }
        match &self.task().register {
            // As templates, they are evaluated only when they are read, and may read each other.
            Some(Value::Dict(projections)) => variables.overlay.update(&as_templates(projections)),
            Some(name) => drop(variables.overlay.insert(name, result.clone())),
            None => {}
        }
    }

    /// Evaluates the projections, now that the task has ended.
    pub(super) fn project(&self, outcome: &Outcome, variables: &mut Variables) -> Result<Dict> {
        let Some(projections) = self.projections() else { return Ok(Dict::new()) };
        let (whole, last) = (outcome.values.clone(), outcome.parts().last().unwrap_or(outcome).values.clone());
        let mut current = dict! { "result" => last, "polymorphic_result" => whole.clone() };
        if self.task().looping.is_some() {
            current.insert("loop_result", whole);
        }
        variables.overlay.insert(CURRENT_TASK, current.to_unsafe());
        let templates = as_templates(projections);
        variables.overlay.update(&templates);
        let templar = variables.templar();
        let evaluate = |(name, expression): (&Value, &Value)| {
            let value = templar.expression(&expression.to_string()).map_err(|error| {
                Error::other(format!("The register projection '{name}' failed: {error}")).at(&self.task().location)
            })?;
            Ok((name.clone(), without_lazy_views(&value).map_err(Error::other)?.to_unsafe()))
        };
        projections.iter().map(evaluate).collect()
    }
}

fn as_templates(projections: &Dict) -> Dict {
    projections.iter().map(|(name, expression)| (name, format!("{{{{ {expression} }}}}"))).collect()
}
