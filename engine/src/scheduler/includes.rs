//! Loading what `include_tasks` and `include_role` came to.

use indexmap::IndexMap;
use understudy_base::error::{Error, Kind, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Text, Value, dict};
use understudy_project::playbook::{Inclusion, PlayScope, Step};

use super::batch::{Batch, BatchHost};
use super::task_result::TaskResult;
use crate::event::{Event, TaskInfo};
use crate::executor::{Outcome, ReportKind};
use crate::load::{Loader, tags};
use crate::runtime::{TaskEnd, TaskKey};
use crate::vars::Variables;

/// The steps of an include, and the hosts that run them.
pub(super) struct Included<'m> {
    pub steps: Vec<Step>,
    pub hosts: Vec<&'m BatchHost>,
}

/// Hosts that include the same thing for the same item.
struct IncludeGroup<'m, 'o> {
    inclusion: &'o Inclusion,
    first: &'o Outcome,
    hosts: Vec<&'m BatchHost>,
}

impl Batch<'_> {
    /// Also returns the hosts whose file or role could not be found, which have failed.
    pub(super) fn load_includes<'m>(
        &self,
        info: TaskInfo,
        hosts: &[&'m BatchHost],
        outcomes: &[TaskResult],
    ) -> Result<(Vec<Included<'m>>, Vec<&'m BatchHost>)> {
        let (mut included, mut not_loaded) = (Vec::new(), Vec::<&BatchHost>::new());
        if !info.task.is_include() {
            return Ok((included, not_loaded));
        }
        for group in include_groups(hosts, outcomes) {
            match self.load(info, &group) {
                Ok(steps) => {
                    group.hosts.iter().for_each(|member| self.count(member, |counts| counts.ok += 1));
                    let names: Vec<Text> = group.hosts.iter().map(|member| member.name().clone()).collect();
                    let hidden = Value::from("(censored due to no_log)");
                    // The old `include` does not show its item.
                    let label = group.first.label.as_ref().filter(|_| info.task.builtin() != Some("include"));
                    let item = label.map(|label| if group.first.no_log { &hidden } else { label });
                    self.runtime.events.emit(Event::Included {
                        task: info,
                        source: &source(group.inclusion),
                        hosts: &names,
                        item,
                    });
                    included.push(Included { steps, hosts: group.hosts });
                }
                Err(error) if self.ends_run(&error, group.inclusion) => return Err(error),
                Err(error) if self.run.executor.gives_unknown_results() => {
                    self.run.executor.pass_over(info.task);
                    self.project.warn(error.to_string())
                }
                Err(error) => {
                    let values = dict! { "failed" => true, "changed" => false, "reason" => error.to_string() };
                    let failure = Outcome { values, no_log: group.first.no_log, ..Outcome::default() };
                    for member in group.hosts {
                        self.count(member, |counts| counts.failed += 1);
                        failure.report(&self.runtime.events, info, member.name(), ReportKind::Result);
                        if !not_loaded.iter().any(|known| known.name() == member.name()) {
                            not_loaded.push(member);
                        }
                    }
                }
            }
        }
        for member in &not_loaded {
            self.counted.lock().insert(member.name().clone());
            self.fail(member);
            self.run.failed_hosts.lock().insert(member.name().clone());
            self.runtime.effects.end_task(TaskKey { info, host: member.name() }, TaskEnd::Lost);
        }
        Ok((included, not_loaded))
    }

    /// Whether an include that cannot be loaded ends the run, or only fails its hosts.
    fn ends_run(&self, error: &Error, inclusion: &Inclusion) -> bool {
        let rescuable = if let Inclusion::Role(request) = inclusion { request.switch("rescuable") } else { None };
        let spares_roles = rescuable.unwrap_or(self.project.follows(Rule::RoleErrorsAreRescuable));
        let is_spared = spares_roles && error.is_missing_in_role();
        error.is_past_limit() || rescuable == Some(false) || (error.kind() == Kind::Syntax && !is_spared)
    }

    fn load(&self, info: TaskInfo, group: &IncludeGroup) -> Result<Vec<Step>> {
        let before = self.scope();
        let mut loader = Loader::new(self.store, PlayScope::clone(&before));
        let step = loader.included(info.task, group.inclusion, &group.first.loop_variables);
        let step = step.map_err(|error| error.at(&info.task.location))?;
        self.run.note_loaded(&before, std::slice::from_ref(&step), &loader.handlers);
        let selected = tags::select(&[step], &Variables::new(self.store).in_play(&loader.scope)?)?;
        drop(before);
        if !loader.roles.is_empty() {
            self.change_scope(|scope| {
                loader.roles.iter().for_each(|(role, is_public)| scope.add_role(role, *is_public))
            });
            self.handlers.lock().add(loader.handlers);
        }
        Ok(selected)
    }
}

fn source(inclusion: &Inclusion) -> String {
    match inclusion {
        Inclusion::File(file) => file.display().to_string(),
        Inclusion::Role(request) => request.name.clone(),
    }
}

/// A host that includes the same thing twice is in two groups.
fn include_groups<'m, 'o>(hosts: &[&'m BatchHost], outcomes: &'o [TaskResult]) -> Vec<IncludeGroup<'m, 'o>> {
    let mut include_groups = IndexMap::new();
    for (member, outcome) in hosts.iter().zip(outcomes) {
        let mut seen = std::collections::HashMap::new();
        for part in outcome.whole().into_iter().flat_map(Outcome::parts).filter(|part| !part.is_failure()) {
            let Some(inclusion) = &part.inclusion else { continue };
            let what = (source(inclusion), Value::from(part.values.clone()).repr());
            let turn = *seen.entry(what.clone()).and_modify(|turn| *turn += 1).or_insert(0);
            include_groups
                .entry((what, turn))
                .or_insert_with(|| IncludeGroup { inclusion, first: part, hosts: Vec::new() })
                .hosts
                .push(*member);
        }
    }
    include_groups.into_values().collect()
}
