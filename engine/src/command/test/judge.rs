//! Holding the tasks of a run against what its test expects.

use std::cell::OnceCell;
use std::collections::HashSet;

use indexmap::IndexSet;
use understudy_base::error::Result;
use understudy_base::notice::some_of;
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Text, Value};
use understudy_project::playbook::Playbook;

use super::expected::{Expected, Selector};
use super::survey::Survey;
use super::trace::TaskRecord;
use super::wanted::{self, is_module};
use crate::event::Status;
use crate::mock::{Call, is_titled};
use crate::vars::{VarStore, Variables};

const FAILURES_SHOWN: usize = 3;

pub(super) struct Judge<'a> {
    store: &'a VarStore,
    playbook: &'a Playbook,
    records: &'a [TaskRecord],
    survey: OnceCell<Survey>,
}

impl<'a> Judge<'a> {
    pub fn new(store: &'a VarStore, playbook: &'a Playbook, records: &'a [TaskRecord]) -> Judge<'a> {
        Judge { store, playbook, records, survey: OnceCell::new() }
    }

    /// Each way in which the run is not as expected.
    pub fn problems(&self, expected: &Expected, exit_code: u8) -> Result<Vec<String>> {
        let mut problems = Vec::new();
        // A run that is expected to stop early, as at a gate, may do so before any task.
        let only_gathers = self.records.iter().all(|visit| is_module("gather_facts", &visit.module));
        let needs_tasks = expected.variables.is_empty() && expected.not_ran.is_empty() && expected.ran.is_empty();
        if (self.records.is_empty() || only_gathers && needs_tasks) && exit_code == 0 {
            let patterns = self.playbook.plays.iter().filter_map(|play| play.source.get("hosts"));
            let patterns: IndexSet<_> = patterns.map(|hosts| hosts.value().to_string()).collect();
            problems.push(match self.store.inventory().hosts.len() {
                0 => "the test ran on no host, since it has none: give it an `inventory` or an `os`".into(),
                _ => format!(
                    "no task ran on any host: check the tags, and the plays' hosts ({})",
                    some_of(&Vec::from_iter(patterns))
                ),
            });
        }
        let wanted_code = expected.exit_code.or(expected.failed.as_ref().is_none_or(Vec::is_empty).then_some(0));
        if let Some(wanted) = wanted_code.filter(|wanted| *wanted != i64::from(exit_code)) {
            problems.push(format!("the exit code is {exit_code}, not {wanted}"));
        }
        problems.extend(self.hidden_refusals());
        if let Some(failed) = &expected.failed {
            problems.extend(self.wrong_failures(failed)?);
        }
        for selector in &expected.ran {
            problems.extend(self.missing(selector)?);
        }
        for selector in &expected.not_ran {
            problems.extend(match self.chosen(selector)?.first() {
                Some((_, visit)) => Some(selector.about(format!("ran, as '{}' on {}", visit.task, visit.host))),
                // Or else a misspelt name would make the expectation hold for ever.
                None => self.impossibility(selector),
            });
        }
        for sequence in &expected.order {
            problems.extend(self.out_of_order(sequence)?);
        }
        for (hosts, values) in &expected.variables {
            problems.extend(self.wrong_variables(hosts, values)?);
        }
        Ok(problems)
    }

    /// The messages of the first tasks that failed.
    pub fn failures(&self, is_simulated: bool) -> Vec<String> {
        let mut seen = HashSet::new();
        let failed = self.records.iter().filter_map(|visit| Some((visit, visit.failure.as_ref()?)));
        let line =
            |(visit, why): (&TaskRecord, _)| format!("in the run, '{}' failed on {}: {why}", visit.task, visit.host);
        let mut lines: Vec<_> =
            failed.filter(|(visit, _)| seen.insert(&visit.location)).take(FAILURES_SHOWN).map(line).collect();
        if is_simulated
            && self.records.iter().any(|visit| {
                visit.failure.is_some()
                    && visit.calls.iter().any(|(call, _)| call.args.contains("dest") || call.args.contains("path"))
            })
        {
            lines.push("hint: packages and commands leave no files on a simulated host; give those in the mock's `state`, or a rule's `leaves`".into());
        }
        lines
    }

    /// The tasks that can never work, and whose failure is ignored or rescued.
    fn hidden_refusals(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let passed = self.records.iter().filter(|visit| visit.failure.is_none());
        let calls = passed.flat_map(|visit| visit.calls.iter().map(move |(call, _)| (visit, call)));
        let problem = |(visit, call): (&'a TaskRecord, &Call)| {
            let why = call.refusal.as_deref().filter(|_| seen.insert(&visit.location))?;
            let why = if call.no_log { "no_log hides why" } else { why };
            Some(format!("'{}' ({}) hides that its arguments are refused: {why}", visit.task, visit.location))
        };
        calls.filter_map(problem).collect()
    }

    /// A misspelt tag selects only the tasks tagged `always`, or skips nothing.
    pub fn unknown_tags<'t>(&self, tags: impl Iterator<Item = &'t String>) -> Vec<String> {
        tags.flat_map(|tags| tags.split(',')).filter_map(|tag| self.survey().unknown_tag(tag.trim())).collect()
    }

    fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| Survey::of(self.store, self.playbook, self.records))
    }

    fn impossibility(&self, selector: &Selector) -> Option<String> {
        self.survey().impossibility(selector).map(|why| selector.about(why))
    }

    fn hosts(&self, selector: &Selector) -> Result<Option<IndexSet<Text>>> {
        selector.hosts.as_ref().map(|hosts| wanted::hosts(self.store, hosts, &selector.source)).transpose()
    }

    /// The visits of the selector's play, task, module and hosts, each with its place in time.
    fn named(&self, selector: &Selector) -> Result<Vec<(usize, &TaskRecord)>> {
        let hosts = self.hosts(selector)?;
        let is_named = |visit: &TaskRecord| {
            selector
                .play
                .as_ref()
                .is_none_or(|glob| *glob == visit.written_play || *glob == visit.play || fnmatch(glob, &visit.play))
                && selector.task.as_ref().is_none_or(|glob| is_titled(glob, &visit.task, &visit.written_task))
                && selector.module.as_ref().is_none_or(|name| is_module(name, &visit.module))
                && hosts.as_ref().is_none_or(|hosts| hosts.contains(visit.host.as_str()))
        };
        Ok(self.records.iter().enumerate().filter(|(_, visit)| is_named(visit)).collect())
    }

    /// The visits that ran and that a selector chooses, once for each call that it chooses.
    fn chosen(&self, selector: &Selector) -> Result<Vec<(usize, &TaskRecord)>> {
        let ran = self.named(selector)?.into_iter().filter(|(_, visit)| visit.status != Status::Skipped);
        let calls = ran.flat_map(|(time, visit)| visit.calls.iter().map(move |call| (time, visit, call)));
        Ok(calls
            .filter(|(.., call)| differences(selector, call).is_empty())
            .map(|(time, visit, _)| (time, visit))
            .collect())
    }

    fn missing(&self, selector: &Selector) -> Result<Option<String>> {
        let chosen = self.chosen(selector)?;
        if chosen.is_empty() {
            return self.why_not_run(selector).map(Some);
        }
        let count = |host: &str| chosen.iter().filter(|(_, visit)| visit.host == host).count();
        let mut left = self.hosts(selector)?.unwrap_or_default();
        left.retain(|host| count(host) == 0);
        if let Some(first) = left.first() {
            let nearest = self.nearest(selector, Some(first))?.unwrap_or_default();
            return Ok(Some(selector.about(format!("did not run on {}{nearest}", some_of(&Vec::from_iter(left))))));
        }
        let Some(times) = selector.times else { return Ok(None) };
        let odd = chosen.iter().map(|(_, visit)| &visit.host).find(|host| count(host) != times);
        Ok(odd.map(|host| selector.about(format!("ran {} times on {host}, not {times}", count(host)))))
    }

    fn why_not_run(&self, selector: &Selector) -> Result<String> {
        Ok(match self.nearest(selector, None)? {
            Some(nearest) => selector.about(format!("did not run{nearest}")),
            None => self.impossibility(selector).unwrap_or_else(|| selector.about("did not run")),
        })
    }

    /// The call that differs least from what a selector asks for, or else why its task was skipped.
    fn nearest(&self, selector: &Selector, host: Option<&Text>) -> Result<Option<String>> {
        let named = self.named(selector)?.into_iter().map(|(_, visit)| visit);
        let (skipped, ran): (Vec<_>, Vec<_>) = named
            .filter(|visit| host.is_none_or(|host| visit.host == **host))
            .partition(|visit| visit.status == Status::Skipped);
        let calls =
            ran.iter().flat_map(|visit| visit.calls.iter().map(move |call| (visit, differences(selector, call))));
        let distance = |differences: &[Difference]| differences.iter().map(Difference::weight).sum::<usize>();
        if let Some((visit, differences)) = calls.min_by_key(|(_, differences)| distance(differences)) {
            let lines: String = differences.iter().map(|difference| format!("\n  {}", difference.show())).collect();
            return Ok(Some(format!("\nthe nearest call is '{}' on {}:{lines}", visit.task, visit.host)));
        }
        Ok(skipped.first().map(|visit| {
            let reason = visit.false_condition.as_ref().map(|test| format!(", since this is false: {test}"));
            format!("\n'{}' was skipped on {}{}", visit.task, visit.host, reason.unwrap_or_default())
        }))
    }

    fn wrong_failures(&self, expected: &[Selector]) -> Result<Vec<String>> {
        let (mut problems, mut explained) = (Vec::new(), HashSet::new());
        for selector in expected {
            let mut failed = self.named(selector)?;
            failed.retain(|(_, visit)| visit.failure.is_some());
            explained.extend(failed.iter().map(|(time, _)| *time));
            let mut spared = self.hosts(selector)?.unwrap_or_default();
            spared.retain(|host| failed.iter().all(|(_, visit)| visit.host != **host));
            let is_worded_otherwise = |visit: &&TaskRecord| {
                selector.message.as_ref().is_some_and(|wanted| !wanted::fits(wanted, &visit.failure.as_deref().into()))
            };
            if failed.is_empty() {
                problems.push(self.impossibility(selector).unwrap_or_else(|| selector.about("did not fail")));
            } else if !spared.is_empty() {
                problems.push(selector.about(format!("did not fail on {}", some_of(&Vec::from_iter(spared)))));
            } else if let Some(visit) = failed.iter().map(|(_, visit)| *visit).find(is_worded_otherwise) {
                problems.push(selector.about(format!("failed with another message on {}", visit.host)));
            }
        }
        let mut others = self
            .records
            .iter()
            .enumerate()
            .filter(|(time, visit)| visit.failure.is_some() && !explained.contains(time));
        problems.extend(
            others
                .next()
                .map(|(_, visit)| format!("'{}' failed on {}, which `failed` does not list", visit.task, visit.host)),
        );
        Ok(problems)
    }

    fn out_of_order(&self, sequence: &[Selector]) -> Result<Option<String>> {
        let mut before: Option<(usize, &TaskRecord)> = None;
        for selector in sequence {
            let chosen = self.chosen(selector)?;
            let Some((first, visit)) = chosen.first() else { return Ok(Some(self.why_not_run(selector)?)) };
            if let Some((_, later)) = before.filter(|(last, _)| last >= first) {
                return Ok(Some(selector.about(format!(
                    "came too early: '{}' on {} ran before '{}' on {}",
                    visit.task, visit.host, later.task, later.host
                ))));
            }
            before = chosen.last().copied();
        }
        Ok(None)
    }

    fn wrong_variables(&self, hosts: &str, values: &understudy_project::files::Spanned) -> Result<Vec<String>> {
        let mut problems = Vec::new();
        for host in wanted::hosts(self.store, hosts, values)? {
            let variables = Variables::new(self.store).of_host(&self.store.host(&host))?;
            for (name, wanted) in values.entries().into_iter().flatten() {
                let found = variables.templar().expression(&name.value().to_string());
                if found.as_ref().ok() != Some(&wanted.value()) {
                    let found = found.map_or_else(|error| format!("unknown ({error})"), |found| found.repr());
                    problems.push(format!(
                        "line {}: {} on {host} is {found}, not {}",
                        name.location().line,
                        name.value(),
                        wanted.value().repr()
                    ));
                }
            }
        }
        Ok(problems)
    }
}

/// One way in which a call is not what a selector asks for.
struct Difference {
    name: String,
    wanted: Value,
    given: Option<Value>,
    is_secret: bool,
}

impl Difference {
    /// A call that has the argument at all is nearer, and so is one whose value starts alike.
    fn weight(&self) -> usize {
        const MOST: usize = 100;
        let Some(given) = &self.given else { return 3 * MOST };
        let (wanted, given) = (self.wanted.to_string(), given.to_string());
        2 * MOST - wanted.chars().zip(given.chars()).take_while(|(one, other)| one == other).take(MOST).count()
    }

    fn show(&self) -> String {
        match &self.given {
            None => format!("{}: it has no such argument", self.name),
            Some(_) if self.is_secret => format!("{}: it differs, and no_log hides it", self.name),
            Some(given) => format!("{}:\n{}", self.name, wanted::diff(&self.wanted.to_string(), &given.to_string())),
        }
    }
}

fn differences(selector: &Selector, (call, is_changed): &(Call, bool)) -> Vec<Difference> {
    let mut found = Vec::new();
    for (name, wanted) in selector.args.iter() {
        let name = name.to_string();
        let given = wanted::argument(&call.module, &call.args, &name);
        if !given.is_some_and(|given| wanted::fits_argument(&name, wanted, given)) {
            found.push(Difference { name, wanted: wanted.clone(), given: given.cloned(), is_secret: call.no_log });
        }
    }
    let others = [
        ("changed", Value::from(selector.changed), Value::from(*is_changed)),
        ("user", selector.user.as_deref().into(), call.user.as_str().into()),
    ];
    for (name, wanted, given) in others.into_iter().filter(|(_, wanted, given)| !wanted.is_none() && wanted != given) {
        found.push(Difference { name: name.into(), wanted, given: Some(given), is_secret: false });
    }
    found
}
