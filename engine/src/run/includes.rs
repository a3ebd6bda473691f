//! Loading what `include_tasks` and `include_role` came to.

use indexmap::IndexMap;
use understudy_compat::{Text, Value, dict};

use super::batch::{Batch, Member};
use super::flow::Safety;
use super::outcome::{Occasion, Outcome};
use super::pending::Pending;
use crate::effects::Verdict;
use crate::error::{Kind, Result};
use crate::event::{Event, TaskInfo};
use crate::playbook::{Inclusion, Loader, Step, tags};
use crate::vars::{PlayScope, Variables};

/// Steps, and the hosts that run them.
type Included<'m> = (Vec<Step>, Vec<&'m Member>);

/// Hosts that include the same thing for the same item.
struct Party<'m, 'o> {
    inclusion: &'o Inclusion,
    first: &'o Outcome,
    hosts: Vec<&'m Member>,
}

impl Batch<'_> {
    /// Also returns the hosts whose file or role could not be found, which have failed.
    pub(super) fn load_includes<'m>(
        &self,
        info: TaskInfo,
        hosts: &[&'m Member],
        outcomes: &[Pending],
    ) -> Result<(Vec<Included<'m>>, Vec<&'m Member>)> {
        let (mut included, mut not_loaded) = (Vec::new(), Vec::<&Member>::new());
        if !info.task.is_include() {
            return Ok((included, not_loaded));
        }
        for party in parties(hosts, outcomes) {
            match self.load(info, &party) {
                Ok(steps) => {
                    party.hosts.iter().for_each(|member| self.count(member, |counts| counts.ok += 1));
                    let names: Vec<Text> = party.hosts.iter().map(|member| member.name().clone()).collect();
                    let hidden = Value::from("(censored due to no_log)");
                    // The old `include` does not show its item.
                    let label = party.first.label.as_ref().filter(|_| info.task.builtin() != Some("include"));
                    let item = label.map(|label| if party.first.no_log { &hidden } else { label });
                    self.world.events.emit(Event::Included {
                        task: info,
                        source: &source(party.inclusion),
                        hosts: &names,
                        item,
                    });
                    included.push((steps, party.hosts));
                }
                Err(error) if error.kind() == Kind::Syntax || error.is_past_limit() => return Err(error),
                Err(error) if self.world.foresight.is_some() => self.world.events.warn(error.to_string()),
                Err(error) => {
                    let values = dict! { "failed" => true, "changed" => false, "reason" => error.to_string() };
                    let failure = Outcome { values, no_log: party.first.no_log, ..Outcome::default() };
                    for member in party.hosts {
                        self.count(member, |counts| counts.failed += 1);
                        failure.report(&self.world.events, info, member.name(), Occasion::Result);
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
            self.run.casualties.lock().insert(member.name().clone());
            let scope = self.scope();
            self.world.effects.settle(&self.assign(info, member, &scope, Safety::default()), Verdict::Lost);
        }
        Ok((included, not_loaded))
    }

    fn load(&self, info: TaskInfo, party: &Party) -> Result<Vec<Step>> {
        let before = self.scope();
        let mut loader = Loader::new(self.world, PlayScope::clone(&before));
        let step = loader.included(info.task, party.inclusion, &party.first.loop_variables);
        let step = step.map_err(|error| error.at(&info.task.place))?;
        let selected = tags::select(&[step], &Variables::new(self.world).in_play(&loader.scope)?)?;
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

/// A host that includes the same thing twice is in two parties.
fn parties<'m, 'o>(hosts: &[&'m Member], outcomes: &'o [Pending]) -> Vec<Party<'m, 'o>> {
    let mut parties = IndexMap::new();
    for (member, outcome) in hosts.iter().zip(outcomes) {
        let mut seen = std::collections::HashMap::new();
        for part in outcome.whole().into_iter().flat_map(Outcome::parts).filter(|part| !part.is_trouble()) {
            let Some(inclusion) = &part.inclusion else { continue };
            let what = (source(inclusion), Value::from(part.values.clone()).repr());
            let turn = *seen.entry(what.clone()).and_modify(|turn| *turn += 1).or_insert(0);
            parties
                .entry((what, turn))
                .or_insert_with(|| Party { inclusion, first: part, hosts: Vec::new() })
                .hosts
                .push(*member);
        }
    }
    parties.into_values().collect()
}
