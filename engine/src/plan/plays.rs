//! Each play's batches, and what its thresholds mean.

use crate::scheduler::rollout::BatchSize;
use crate::scheduler::rules::PlayRule;
use std::sync::Arc;
use understudy_base::error::{Location, Result};
use understudy_base::notice::some_of;
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Text, Value};
use understudy_project::inventory::pattern;
use understudy_project::playbook::{Play, Playbook};

use super::PlanState;
use crate::scheduler::{PlaySetup, Run, rollout};
use crate::vars::{UNKNOWN_UNTIL_RUN, VarStore, Variables};

pub(crate) struct PlannedPlay {
    pub name: String,
    pub location: Location,
    pub pattern: String,
    pub batches: Vec<PlannedBatch>,
    pub max_fail_percentage: Option<f64>,
    /// As the play has it, or as its rule does.
    pub serial: Option<String>,
    pub rule: Option<Arc<PlayRule>>,
    pub window: Option<usize>,
    pub domains: Vec<(String, usize)>,
    /// What only the run can decide.
    pub undecided: Vec<String>,
    pub warnings: Vec<String>,
}

pub(crate) struct PlannedBatch {
    pub hosts: Vec<Text>,
    /// The fewest failures in it that stop the run.
    pub aborts_at: usize,
}

/// Goes through a playbook as if nothing failed.
pub(crate) fn plan_playbook(
    store: &VarStore,
    plan_state: &PlanState,
    run: &mut Run,
    playbook: &Playbook,
) -> Result<Vec<PlannedPlay>> {
    let mut planned = Vec::new();
    for play in &playbook.plays {
        let mut described = match run.set_up(play, None) {
            Ok(setup) => {
                let mut described = describe(store, plan_state, &setup);
                let lost = Some(run.lost_hosts()).filter(|lost| plan_state.connects && !lost.is_empty());
                described.undecided.extend(
                    lost.map(|lost| format!("{} failed or could not be reached in check mode", some_of(&lost))),
                );
                plan_state.note_conditional_tasks(store, &setup);
                run.play(&setup, &[], false)?;
                plan_state.note_conditional_tasks(store, &setup);
                plan_state.watch.iter().try_for_each(|watch| watch.after_play(store, &setup))?;
                described
            }
            Err(error) => unsettled(play, error.message()),
        };
        described.warnings.splice(0..0, inventory_only_variables(store, play));
        planned.push(described);
    }
    Ok(planned)
}

fn describe(store: &VarStore, plan_state: &PlanState, setup: &PlaySetup) -> PlannedPlay {
    let written = |keyword| setup.play.source.get(keyword).map(|given| given.value());
    let limits = setup.limits(&store.project);
    let rollout = setup.rollout(&store.project, store.project.options.max_failures);
    let batch =
        |index| PlannedBatch { aborts_at: rollout.aborts_at(index), hosts: setup.hosts[rollout.batch(index)].to_vec() };
    let batches: Vec<_> = (0..rollout.len()).map(batch).collect();
    let mut warnings = Vec::new();
    if let Some(limit) = setup.max_fail_percentage.filter(|_| !batches.is_empty() && !rollout.is_window()) {
        let only_threshold = rollout::Limits { max_fail_percentage: limits.max_fail_percentage, ..Default::default() };
        if batches.iter().all(|batch| only_threshold.aborts_at(batch.hosts.len()) == batch.hosts.len()) {
            warnings.push(format!("max_fail_percentage {limit} cannot matter at this batch size: the run stops only when a whole batch fails"));
        } else if store.project.options.max_failures.is_none() {
            warnings
                .push("unreachable hosts are not counted by max_fail_percentage; --max-failures counts them".into());
        }
    }
    let terms: Vec<_> = setup
        .patterns
        .iter()
        .flat_map(|pattern| pattern::terms(pattern))
        .map(|term| term.trim_start_matches(['&', '!']))
        .collect();
    let groups = plan_state.undecided_groups.lock();
    let touched = groups.iter().filter_map(|group| {
        let term = terms.iter().find(|term| fnmatch(&group.name, term.split('[').next().unwrap_or(term)))?;
        Some(format!("the hosts of {term} depend on {}", group.task))
    });
    let unfollowed = plan_state.unfollowed.lock().clone().filter(|_| batches.is_empty());
    let unfollowed = unfollowed.map(|include| format!("the include at {include} may give it hosts"));
    let is_shuffled = written("order").is_some_and(|order| order.as_str() == Some("shuffle"));
    PlannedPlay {
        name: setup.scope.name.clone(),
        location: setup.play.source.location(),
        pattern: setup.patterns.join(","),
        batches,
        max_fail_percentage: setup.max_fail_percentage,
        serial: setup.serial.iter().map(BatchSize::to_string).reduce(|all, size| format!("{all}, {size}")),
        rule: setup.rule.clone(),
        window: setup.window_size(),
        domains: setup.domains.clone(),
        undecided: touched
            .chain(unfollowed)
            .chain(is_shuffled.then(|| "the order of its hosts is shuffled".into()))
            .collect(),
        warnings,
    }
}

/// A play whose own keywords cannot be worked out.
fn unsettled(play: &Play, problem: &str) -> PlannedPlay {
    let written = |keyword| play.source.get(keyword).map(|given| given.value().to_string());
    let reason = match problem.contains(UNKNOWN_UNTIL_RUN) {
        true => "its hosts or batches depend on what the hosts return".into(),
        false => format!("unless the hosts supply what is missing, the run ends here: {problem}"),
    };
    PlannedPlay {
        name: written("name").or(written("hosts")).unwrap_or_default(),
        location: play.source.location(),
        pattern: written("hosts").unwrap_or_default(),
        batches: Vec::new(),
        max_fail_percentage: written("max_fail_percentage").and_then(|limit| limit.parse().ok()),
        serial: written("serial"),
        rule: None,
        window: None,
        domains: Vec::new(),
        undecided: vec![reason],
        warnings: Vec::new(),
    }
}

/// Variables in `serial` and `max_fail_percentage` that hosts have, and that the play therefore seems to see.
fn inventory_only_variables(store: &VarStore, play: &Play) -> Vec<String> {
    let Ok(visible) = Variables::new(store).in_play(&play.scope) else { return Vec::new() };
    let is_in_inventory = |name: &str| {
        let hosts: Vec<_> = store.inventory().hosts.keys().cloned().collect();
        hosts
            .iter()
            .filter_map(|host| store.host(host).declared(store).ok())
            .any(|layers| layers.iter().any(|layer| layer.values().contains(name)))
    };
    let mut warnings = Vec::new();
    for keyword in ["serial", "max_fail_percentage"] {
        let written = play
            .source
            .get(keyword)
            .map(|given| given.value())
            .filter(Value::needs_templating)
            .unwrap_or_else(|| "".into())
            .to_string();
        let names = written
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|name| !name.is_empty() && !written.contains("hostvars"));
        for name in names.filter(|name| visible.get(name).is_none() && is_in_inventory(name)) {
            warnings.push(format!("{name} is set only in the inventory, which {keyword} cannot see; give it with -e"));
        }
    }
    warnings
}
