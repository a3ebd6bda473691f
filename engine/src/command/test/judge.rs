//! Holding a run against what its test expects.

use understudy_base::error::{Location, Result};
use understudy_base::notice::some_of;
use understudy_compat::Value;
use understudy_compat::pattern::fnmatch;
use understudy_project::playbook::title_matches;

use super::file::{Expected, Selector};
use super::trace::TaskRecord;
use crate::event::Status;
use crate::mock::{hosts_of, is_same_module};
use crate::vars::{VarStore, Variables};

const FAILURES_SHOWN: usize = 3;

pub(super) struct Judge<'a> {
    pub store: &'a VarStore,
    pub records: &'a [TaskRecord],
    /// The playbook's tasks, as they are written.
    pub tasks: &'a [(Location, String)],
}

impl Judge<'_> {
    /// Each way in which the run is not as expected.
    pub fn problems(&self, expected: &Expected, exit_code: u8) -> Result<Vec<String>> {
        let mut problems = Vec::new();
        if i64::from(exit_code) != expected.exit_code {
            problems.push(format!("the exit code is {exit_code}, not {}", expected.exit_code));
        }
        for selector in &expected.ran {
            problems.extend(self.missing(selector)?);
        }
        for selector in &expected.not_ran {
            // Or else a misspelt name would make the expectation hold for ever.
            if selector.task.as_ref().is_some_and(|glob| !self.may_name_a_task(glob)) {
                problems.push(about(selector, "names no task of the playbook".into()));
            }
            let chosen = self.chosen(selector)?;
            problems.extend(
                chosen.first().map(|(_, visit)| about(selector, format!("ran, as '{}' on {}", visit.task, visit.host))),
            );
        }
        for sequence in &expected.order {
            problems.extend(self.out_of_order(sequence)?);
        }
        for (hosts, values) in &expected.variables {
            problems.extend(self.wrong_variables(hosts, values)?);
        }
        if !problems.is_empty() {
            let mut seen = std::collections::HashSet::new();
            let failed = self.records.iter().filter(|visit| visit.failure.is_some() && seen.insert(&visit.location));
            let line = |visit: &TaskRecord| {
                Some(format!("in the run, '{}' failed on {}: {}", visit.task, visit.host, visit.failure.as_ref()?))
            };
            problems.extend(failed.take(FAILURES_SHOWN).filter_map(line));
        }
        Ok(problems)
    }

    fn may_name_a_task(&self, glob: &str) -> bool {
        let may_become = |title: &str| {
            title
                .split_once("{{")
                .is_some_and(|(start, _)| glob.starts_with(start.rsplit(" : ").next().unwrap_or(start)))
        };
        self.tasks.iter().any(|(_, title)| title_matches(glob, title) || may_become(title))
    }

    /// The visits that ran and that a selector chooses, each with its place in time.
    fn chosen(&self, selector: &Selector) -> Result<Vec<(usize, &TaskRecord)>> {
        let hosts = selector.hosts.as_ref().map(|hosts| hosts_of(self.store, hosts)).transpose()?;
        if hosts.as_ref().is_some_and(|hosts| hosts.is_empty()) {
            return Err(selector.source.error("`hosts` matches no host"));
        }
        let has_arguments = |visit: &TaskRecord| {
            selector.args.as_ref().is_none_or(|wanted| {
                visit.arguments.iter().any(|given| {
                    wanted.iter().all(|(name, value)| given.get_key(name).is_some_and(|given| fits(value, given)))
                })
            })
        };
        let is_chosen = |visit: &TaskRecord| {
            visit.status != Status::Skipped
                && selector.play.as_ref().is_none_or(|glob| *glob == visit.play || fnmatch(glob, &visit.play))
                && selector.task.as_ref().is_none_or(|glob| title_matches(glob, &visit.task))
                && selector.module.as_ref().is_none_or(|name| is_same_module(name, &visit.module))
                && hosts.as_ref().is_none_or(|hosts| hosts.contains(visit.host.as_str()))
                && has_arguments(visit)
        };
        Ok(self.records.iter().enumerate().filter(|(_, visit)| is_chosen(visit)).collect())
    }

    fn missing(&self, selector: &Selector) -> Result<Option<String>> {
        let chosen = self.chosen(selector)?;
        if chosen.is_empty() {
            return Ok(Some(about(selector, "did not run".into())));
        }
        let mut left =
            selector.hosts.as_ref().map(|hosts| hosts_of(self.store, hosts)).transpose()?.unwrap_or_default();
        left.retain(|host| chosen.iter().all(|(_, visit)| visit.host != **host));
        Ok((!left.is_empty()).then(|| about(selector, format!("did not run on {}", some_of(&Vec::from_iter(left))))))
    }

    fn out_of_order(&self, sequence: &[Selector]) -> Result<Option<String>> {
        let mut before: Option<(usize, &TaskRecord)> = None;
        for selector in sequence {
            let chosen = self.chosen(selector)?;
            let Some((first, visit)) = chosen.first() else { return Ok(Some(about(selector, "did not run".into()))) };
            if let Some((_, later)) = before.filter(|(last, _)| last >= first) {
                return Ok(Some(about(
                    selector,
                    format!(
                        "came too early: '{}' on {} ran before '{}' on {}",
                        visit.task, visit.host, later.task, later.host
                    ),
                )));
            }
            before = chosen.last().copied();
        }
        Ok(None)
    }

    fn wrong_variables(&self, hosts: &str, values: &understudy_project::files::Spanned) -> Result<Vec<String>> {
        let mut problems = Vec::new();
        let hosts = Some(hosts_of(self.store, hosts)?)
            .filter(|hosts| !hosts.is_empty())
            .ok_or_else(|| values.error("the pattern matches no host"))?;
        for host in hosts {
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

/// Text is a glob; anything else must be equal.
fn fits(wanted: &Value, given: &Value) -> bool {
    wanted == given || wanted.as_str().zip(given.as_str()).is_some_and(|(glob, text)| fnmatch(glob, text))
}

fn about(selector: &Selector, problem: String) -> String {
    format!("line {}: {} {problem}", selector.source.location().line, selector.source.value())
}
