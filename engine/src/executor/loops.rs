//! `loop` and `with_*`.

use std::time::Duration;

use understudy_base::error::{Error, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict, omit};
use understudy_modules::ahead;
use understudy_project::files::check_variable_name;
use understudy_project::playbook::{Inherited, Loop, Work};

use super::{HostTask, Outcome, ReportKind, result_keys};
use crate::event::Status;
use crate::lookup;
use crate::lookup::Lookup;
use crate::remote::{EarlyAnswers, ExpectedCall, LookAhead};
use crate::vars::{TaskKeywords, Variables, without_effects, without_lazy_views};

/// `loop_control`, templated, but for what depends on the item.
struct Control {
    item_name: String,
    index_name: Option<String>,
    label: Value,
    pause: Duration,
    is_extended: bool,
    has_all_items: bool,
}

impl HostTask<'_> {
    pub(crate) fn run_loop(&self, looping: &Loop, variables: &mut Variables) -> Result<Outcome> {
        let list = match self.items(looping, variables) {
            Ok(list) => list,
            // A condition may guard against the very variable that the loop lacks.
            Err(error) if error.is_undefined() => {
                let skipped =
                    self.without_action(variables).ok().flatten().filter(|outcome| outcome.status() == Status::Skipped);
                return skipped.ok_or_else(|| Error::from(error).at(&self.task().location));
            }
            Err(error) => return Err(Error::of_template(&error, &error, &self.task().location)),
        };
        let items = list.as_list().unwrap_or_default();
        if items.is_empty() {
            let mut values = dict! { "changed" => false, "skipped" => true, "skipped_reason" => "No items in the list", "results" => &list };
            if variables.follows(Rule::ResultKeys) {
                values.insert("skip_reason", "No items in the list");
            }
            return Ok(Outcome { values, items: Some(Vec::new()), ..Outcome::default() });
        }
        let control = self.control(looping, variables)?;
        let mut outcomes = Vec::with_capacity(items.len());
        let keeps_all_facts = self.task().register.is_some() || self.runtime.events.need_loop_results();
        let reads_itself = self.reads_itself(variables);
        let early = self.may_look_ahead(looping, &control).then(|| (EarlyAnswers::new(), variables.clone()));
        for index in 0..items.len() {
            if index > 0 && !control.pause.is_zero() {
                self.wait(control.pause);
            }
            let loop_variables = control.variables(&list, index);
            variables.overlay.update(&loop_variables);
            let foresee = |reach| {
                let later = (index + 1..items.len()).take(reach).map(|later| control.variables(&list, later));
                early.as_ref().map(|(_, at_start)| self.foresee(at_start, later)).unwrap_or_default()
            };
            let look_ahead = early.as_ref().map(|(answers, _)| LookAhead { answers, foresee: &foresee });
            let mut outcome = match self.run_once(variables, look_ahead) {
                Err(error) if variables.follows(Rule::LoopsOutliveErrors) => self.failure(error, variables),
                outcome => outcome?,
            };
            if variables.follows(Rule::ResultKeys) {
                result_keys::of_task(&mut outcome.values);
            }

            outcome.values.update(
                without_lazy_views(&loop_variables.clone().into())
                    .map_err(Error::other)?
                    .as_dict()
                    .unwrap_or(&loop_variables),
            );
            self.expose(&outcome.values, variables);
            if reads_itself {
                variables.earlier_items.push(outcome.values.clone().into());
            }
            outcome.loop_variables = if outcome.inclusion.is_some() { loop_variables } else { Dict::new() };
            let templar = variables.templar();
            match templar.template(&control.label) {
                Ok(label) => outcome.label = Some(label),
                Err(error) if variables.follows(Rule::LoopsOutliveErrors) => {
                    let warning = format!("Failed to template loop_control label: {error}");
                    outcome.values.insert("warnings", Value::from(vec![warning]).to_unsafe());
                    outcome.label = items.get(index).cloned();
                }
                Err(error) => {
                    outcome
                        .values
                        .update(&Outcome::failure(format!("Failed to template loop_control.label: {error}")).values);
                    outcome.label = Some(Value::None);
                    // A skipped item has not read the keyword yet.
                    let keywords = TaskKeywords::new(variables, &templar, self.task());
                    outcome.ignores_errors = keywords.switch(Inherited::IgnoreErrors)?.unwrap_or(false);
                }
            }
            self.end_task(&outcome);
            self.runtime.control.check()?;
            self.report_diff(&outcome);
            self.report(&outcome, ReportKind::ItemResult);
            if !keeps_all_facts {
                drop_replaced_facts(&mut outcomes, &outcome);
            }
            let keywords = TaskKeywords::new(variables, &templar, self.task());
            let breaks = !looping.break_when.is_empty() && keywords.first_false(&looping.break_when)?.is_none();
            if !looping.break_when.is_empty() && variables.follows(Rule::ResultKeys) {
                outcome.values.insert("break_when_result", breaks);
            }
            outcomes.push(outcome);
            if breaks {
                break;
            }
        }
        let mut whole = summary(outcomes, variables.follows(Rule::ResultKeys));
        if variables.follows(Rule::ResultKeys) && whole.status() != Status::Failed {
            whole.values.insert("failed", false);
        }
        if variables.follows(Rule::IgnoreErrorsIsTemplated) {
            whole.ignores_errors |= whole.parts().iter().any(|item| item.ignores_errors);
        }
        Ok(whole)
    }

    /// Whether the action does nothing but make calls that can be answered early, and nothing waits between them.
    fn may_look_ahead(&self, looping: &Loop, control: &Control) -> bool {
        let task = self.task();
        let Work::Action(Some(action)) = &task.work else { return false };
        action.native_name().is_some_and(|name| name == "template" || ahead::is_possible(name))
            && action.action_plugin.is_none()
            && control.pause.is_zero()
            && looping.break_when.is_empty()
            && task.until.is_empty()
            && task.retries.is_none()
    }

    /// The calls of the items with these loop variables, up to the first that cannot be foreseen.
    fn foresee(&self, variables: &Variables, items: impl Iterator<Item = Dict>) -> Vec<ExpectedCall> {
        let (mut variables, mut calls) = (variables.clone(), Vec::new());
        for item in items {
            variables.overlay.update(&item);
            variables.delegate = None;
            let rehearse = || match self.without_action(&variables).ok()? {
                Some(_skipped) => Some(None),
                None => self.rehearse(&mut variables).map(Some),
            };
            let Some(call) = without_effects(rehearse).flatten() else { break };
            calls.extend(call);
        }
        calls
    }

    pub(crate) fn items(&self, looping: &Loop, variables: &Variables) -> Result<Value, understudy_filters::Error> {
        let templar = variables.templar();
        let Some(name) = &looping.lookup else {
            return match templar.template(&looping.items)? {
                list @ Value::List(_) => Ok(list),
                other => Err(understudy_filters::Error::new(
                    understudy_filters::ErrorKind::Other,
                    format!(
                        "Invalid data passed to 'loop', it requires a list, got this instead: {other}. Hint: If you \
                         passed a list/dict of just one element, try adding wantlist=True to your lookup invocation or \
                         use q/query instead of lookup."
                    ),
                )),
            };
        };
        let written = match &looping.items {
            Value::Str(text) if !text.is_unsafe() => text.trim().into(),
            other => other.clone(),
        };
        // `first_found` passes over a name whose variables are undefined.
        let terms = if name.ends_with("first_found") {
            lookup::first_found_terms(variables, &written)
        } else {
            templar.template_terms(name, &written)
        }?;
        let terms = &lookup::loop_terms(variables, name, terms)?;
        let items =
            lookup::run(name, &Lookup { variables, templar: &templar, terms, options: &Dict::new(), is_loop: true })?;
        Ok(omit::prune(items.into()).to_unsafe())
    }

    fn control(&self, looping: &Loop, variables: &Variables) -> Result<Control> {
        let templar = variables.templar();
        let keywords = TaskKeywords::new(variables, &templar, self.task());
        let field = |name| {
            Ok::<_, Error>(
                looping.control.get(name).map(|written| keywords.field(name, written)).transpose()?.flatten(),
            )
        };
        let name = |key| match field(key)?.filter(Value::is_truthy) {
            // The label is a template made from it, so what a host gave must be no more than a name.
            Some(name) if name.holds_unsafe() => {
                check_variable_name(&name).map(|()| Some(name.to_string())).map_err(Error::other)
            }
            name => Ok(name.map(|name| name.to_string())),
        };
        let item_name = name("loop_var")?.unwrap_or_else(|| "item".into());
        let label = looping.control.get("label").filter(|label| label.is_truthy()).cloned();
        let control = Control {
            label: label.unwrap_or_else(|| format!("{{{{{item_name}}}}}").into()),
            item_name,
            index_name: name("index_var")?,
            pause: Duration::try_from_secs_f64(keywords.number("pause", looping.control.get("pause"))?.unwrap_or(0.0))
                .unwrap_or_default(),
            is_extended: field("extended")?.and_then(|given| given.to_switch()).unwrap_or(false),
            has_all_items: field("extended_allitems")?.and_then(|given| given.to_switch()).unwrap_or(true),
        };
        if variables.defined(&control.item_name).is_some() {
            self.project.warn(format!(
                "TASK: {}: The loop variable '{}' is already in use. You should set the `loop_var` value in the \
                 `loop_control` option for the task to something else to avoid variable collisions and unexpected behavior.",
                self.info.title, control.item_name
            ));
        }
        Ok(control)
    }
}

impl Control {
    fn variables(&self, list: &Value, index: usize) -> Dict {
        let items = list.as_list().unwrap_or_default();
        let mut variables = dict! { &self.item_name => items.get(index), "ansible_loop_var" => &self.item_name };
        if let Some(name) = &self.index_name {
            variables.update(&dict! { name => index, "ansible_index_var" => name });
        }
        if self.is_extended {
            let mut progress = dict! {
                "index" => index + 1,
                "index0" => index,
                "first" => index == 0,
                "last" => index + 1 == items.len(),
                "length" => items.len(),
                "revindex" => items.len() - index,
                "revindex0" => items.len() - index - 1,
            };
            let neighbours = [
                ("allitems", Some(list).filter(|_| self.has_all_items)),
                ("nextitem", items.get(index + 1)),
                ("previtem", index.checked_sub(1).and_then(|before| items.get(before))),
            ];
            progress.update(&neighbours.into_iter().filter_map(|(name, value)| Some((name, value?))).collect());
            variables.insert("ansible_loop", progress);
        }
        variables
    }
}

/// A fact that is built up item by item would otherwise be kept in all its sizes.
fn drop_replaced_facts(earlier: &mut [Outcome], latest: &Outcome) {
    let Some(facts) = latest.facts_given().filter(|_| !latest.delegates_facts) else { return };
    let Some(previous) = earlier.iter_mut().rfind(|item| item.facts_given().is_some()) else { return };
    let is_replaced = previous.facts_given().into_iter().flat_map(Dict::keys).all(|name| facts.get_key(name).is_some());
    if is_replaced && previous.facts == latest.facts && !previous.delegates_facts {
        previous.values.remove("ansible_facts");
    }
}

/// The outcome of a whole loop.
fn summary(mut items: Vec<Outcome>, items_keep_notes: bool) -> Outcome {
    let mut notes = Dict::new();
    for kind in ["warnings", "deprecations"] {
        let take = |item: &mut Outcome| {
            if items_keep_notes { item.values.get(kind).cloned() } else { item.values.remove(kind) }
        };
        let taken: Vec<_> = items.iter_mut().filter_map(take).collect();
        let all: Value = taken.iter().flat_map(Value::one_or_many).collect();
        if all.is_truthy() {
            notes.insert(kind, all);
        }
    }
    let with = |key: &'static str| items.iter().filter(move |item| item.values.is_true(key));
    let is_skipped = with("skipped").count() == items.len();
    let mut values =
        dict! { "results" => items.iter().map(|item| item.values.clone()).collect::<Value>(), "skipped" => is_skipped };
    for key in ["changed", "failed", "unreachable"].into_iter().filter(|key| with(key).next().is_some()) {
        values.insert(key, true);
    }
    values.update(&notes);
    let message = match values.is_true("failed") {
        _ if is_skipped => "All items skipped",
        true => "One or more items failed",
        false => "All items completed",
    };
    values.insert("msg", message);
    Outcome {
        values,
        no_log: items.iter().any(|item| item.no_log && !item.has_hidden_itself),
        ignores_errors: with("failed").all(|item| item.ignores_errors),
        ignores_unreachable: with("unreachable").all(|item| item.ignores_unreachable),
        items: Some(items),
        ..Outcome::default()
    }
}
