//! `--tags` and `--skip-tags`.

use std::sync::Arc;

use indexmap::IndexSet;
use understudy_base::error::{Error, Result};
use understudy_compat::Value;
use understudy_compat::rules::Rule;
use understudy_project::playbook::{Block, Step, Task};

use crate::vars::Variables;

/// Drops the tasks that the run's tags leave out. `variables` are the play's, with no host.
pub(crate) fn select(steps: &[Step], variables: &Variables) -> Result<Vec<Step>> {
    let settings = &variables.project.settings;
    let mut selected = Vec::new();
    for step in steps {
        selected.extend(match step {
            Step::Task(task) => {
                is_selected(&of_task(task, variables)?, &settings.tags, &settings.skip_tags).then(|| step.clone())
            }
            Step::Role(role, steps) => Some(Step::Role(role.clone(), select(steps, variables)?.into())),
            Step::Block(block) => {
                let [body, rescue, always] =
                    [&block.body, &block.rescue, &block.always].map(|steps| select(steps, variables));
                let block = Block { body: body?, rescue: rescue?, always: always? };
                let is_empty = block.body.is_empty() && block.rescue.is_empty() && block.always.is_empty();
                (!is_empty).then(|| Step::Block(Arc::new(block)))
            }
        });
    }
    Ok(selected)
}

pub(crate) fn of_task(task: &Task, variables: &Variables) -> Result<IndexSet<Value>> {
    let mut tags = IndexSet::new();
    for tag in &task.context.tags {
        if tag.needs_templating() {
            let templated = variables.clone().in_context(&task.context).templar().template(tag);
            flatten(&templated.map_err(|error| Error::from(error).at(&task.location))?, &mut tags);
        } else {
            flatten(tag, &mut tags);
        }
    }
    if variables.follows(Rule::ConsoleOutput)
        && let Some(word) =
            tags.iter().filter_map(Value::as_str).find(|tag| ["all", "tagged", "untagged"].contains(tag))
    {
        variables.project.warn(format!("Found reserved tagnames in tags: --tags gives '{word}' a meaning of its own."));
    }
    Ok(tags)
}

fn flatten(tag: &Value, tags: &mut IndexSet<Value>) {
    match tag.as_list() {
        Some(inner) => inner.iter().for_each(|tag| flatten(tag, tags)),
        None => drop(tags.insert(tag.clone())),
    }
}

/// As in Ansible, a tag that is a number matches nothing on the command line.
fn is_selected(tags: &IndexSet<Value>, only: &[String], skipped: &[String]) -> bool {
    let has = |tag: &str| {
        if tags.is_empty() { tag == "untagged" } else { tags.iter().any(|known| known.as_str() == Some(tag)) }
    };
    let is_wanted = |wanted: &str| match wanted {
        "all" => !has("never"),
        "tagged" => !has("untagged") && !has("never"),
        _ => has(wanted),
    };
    let is_in = has("always") || if only.is_empty() { is_wanted("all") } else { only.iter().any(|tag| is_wanted(tag)) };
    let skips = |name: &str| skipped.iter().any(|tag| tag == name);
    let is_out = if skips("all") {
        !has("always") || skips("always")
    } else {
        skipped.iter().any(|tag| has(tag)) || (skips("tagged") && !has("untagged"))
    };
    is_in && !is_out
}
