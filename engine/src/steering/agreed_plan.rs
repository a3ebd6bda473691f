//! `--plan FILE`: holding a run to the batches that `plan --json` showed.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::some_of;
use understudy_compat::{Dict, Text, Value};
use understudy_project::files::Files;

use crate::scheduler::PlaySetup;

const VERSION: u64 = 1;

#[derive(Deserialize)]
pub(super) struct AgreedPlan {
    version: u64,
    lock: Option<String>,
    plays: Vec<Play>,
    #[serde(skip)]
    plays_started: AtomicUsize,
}

#[derive(Deserialize)]
struct Play {
    name: String,
    batches: Vec<Batch>,
    undecided: Vec<String>,
    window: Option<usize>,
    max_fail_percentage: Option<f64>,
    rules: Option<Dict>,
}

#[derive(Deserialize)]
struct Batch {
    hosts: Vec<String>,
}

impl Play {
    /// A plan that was made with no rules agrees to any. A rollback's file may lie elsewhere on this machine.
    fn has_rules_of(&self, setup: &PlaySetup) -> bool {
        let now = setup.rule.as_ref().map(|rule| rule.to_data()).unwrap_or_default();
        let is_kept = |(key, planned): (&Value, &Value)| {
            let now = now.get_key(key).unwrap_or(&Value::None);
            if key.as_str() == Some("on_abort") { now.is_none() == planned.is_none() } else { now == planned }
        };
        self.rules.iter().flatten().all(is_kept)
    }
}

impl AgreedPlan {
    /// `lock` is the run's own.
    pub fn read(files: &Files, file: &Path, lock: Option<&str>) -> Result<AgreedPlan> {
        let unusable = |problem: String| {
            Error::new(Kind::Options, format!("cannot use the plan {}: {problem}", file.display()))
                .hint("make it with `understudy plan --json`")
        };
        let plan: AgreedPlan =
            files.with_text(file, |text, _| serde_json::from_str(text).map_err(|error| unusable(error.to_string())))?;
        match plan.version {
            VERSION => match plan.lock.as_deref().filter(|planned| Some(*planned) != lock) {
                Some(planned) => {
                    Err(Error::new(Kind::Refused, format!("the plan has the lock '{planned}', and this run has not"))
                        .hint("give the --rollout that the plan was made with, or make a new plan"))
                }
                None => Ok(plan),
            },
            other => {
                Err(unusable(format!("it has version {other} of the format, and this understudy knows {VERSION}")))
            }
        }
    }

    /// Returns the hosts that the plan has for this play and the run has not.
    pub fn next_play(&self, setup: &PlaySetup) -> Vec<&str> {
        let play = self.plays.get(self.plays_started.fetch_add(1, Ordering::Relaxed));
        let present: HashSet<_> = setup.hosts.iter().map(Text::as_str).collect();
        let planned = play.iter().flat_map(|play| &play.batches).flat_map(|batch| &batch.hosts);
        planned.map(String::as_str).filter(|host| !present.contains(host)).collect()
    }

    /// The names of the planned plays that have hosts and have not started.
    pub fn plays_left(&self) -> Vec<&str> {
        let left = self.plays.iter().skip(self.plays_started.load(Ordering::Relaxed));
        left.filter(|play| !play.batches.is_empty()).map(|play| play.name.as_str()).collect()
    }

    pub fn check(&self, setup: &PlaySetup, index: usize, hosts: &[Text]) -> Result<()> {
        let (name, number) = (&setup.scope.name, self.plays_started.load(Ordering::Relaxed));
        let play = self.plays.get(number.saturating_sub(1));
        let planned = match play {
            None => format!("only {} plays", self.plays.len()),
            Some(play) if play.name != *name => format!("the play '{}' in its place", play.name),
            Some(play) if play.window != setup.window_size() => "another window".into(),
            Some(play) if play.max_fail_percentage != setup.max_fail_percentage => "another max_fail_percentage".into(),
            Some(play) if !play.has_rules_of(setup) => "another gate, bake time, approval, domain or rollback".into(),
            Some(play) => match play.batches.get(index) {
                Some(batch) if batch.hosts.iter().map(String::as_str).eq(hosts.iter().map(Text::as_str)) => {
                    return Ok(());
                }
                Some(batch) => some_of(&batch.hosts),
                None => "no such batch".into(),
            },
        };
        let problem =
            format!("batch {} of the play '{name}' would be {}, but the plan has {planned}", index + 1, some_of(hosts));
        let hint = match play.is_some_and(|play| !play.undecided.is_empty()) {
            true => "the plan could not settle this play; make it with `understudy plan --connect --json`",
            false => "if the change is meant, make a new plan",
        };
        Err(Error::new(Kind::Refused, problem).at(&setup.play.source.location()).hint(hint))
    }
}
