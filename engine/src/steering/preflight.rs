//! Holding rollout rules against the playbooks, before anything runs.

use std::path::Path;

use understudy_base::error::{Error, Kind, Result};
use understudy_project::playbook::{Play, Playbook, Sections, Step};

use crate::load;
use crate::scheduler::PlaySetup;
use crate::scheduler::rules::RolloutRules;
use crate::vars::VarStore;

/// Refuses a rule that guards nothing, a host without its domain, and an `on_abort` that does not load or would do nothing.
pub(crate) fn check_rules(store: &VarStore, rules: &RolloutRules, playbooks: &[Playbook]) -> Result<()> {
    if rules.plays.is_empty() {
        return Ok(());
    }
    let mut names = Vec::new();
    for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
        store.enter_play(&play.scope.folder);
        names.push(check_play(store, rules, play)?);
    }
    for rule in &rules.plays {
        let refuse = |problem: String| Error::new(Kind::Options, problem).at(&rule.location);
        let mut matched = names.iter().filter(|name| rule.matches(name)).peekable();
        if matched.peek().is_none() {
            return Err(refuse(format!("the rollout rule '{}' matches no play", rule.name)).suggest(&rule.name, &names));
        } else if !matched.any(|name| rules.for_play(name).is_some_and(|first| std::sync::Arc::ptr_eq(first, rule))) {
            let error =
                refuse(format!("the rollout rule '{}' matches no play that an earlier rule has not taken", rule.name));
            return Err(error.hint("only the first rule that matches a play applies"));
        }
        rule.on_abort
            .iter()
            .try_for_each(|file| check_rollback(store, file).map_err(|error| error.at(&rule.location)))?;
    }
    Ok(())
}

/// The run's tags also select a rollback's tasks, which would otherwise come to light only once it is needed.
fn check_rollback(store: &VarStore, file: &Path) -> Result<()> {
    let (playbook, settings) = (load::playbook(store, file)?, &store.project.settings);
    if settings.check {
        return Ok(());
    }
    let count = |sections: &[Vec<Step>]| {
        let tasks = sections.iter().flat_map(|steps| Step::tasks(steps, Sections::All));
        tasks.filter(|task| !task.context.tags.iter().any(|tag| tag.as_str() == Some("never"))).count()
    };
    let (mut written, mut selected) = (0, 0);
    for play in &playbook.plays {
        store.enter_play(&play.scope.folder);
        written += count(&play.sections);
        selected += PlaySetup::without_hosts(store, play, None).map_or(count(&play.sections), |it| count(&it.sections));
    }
    let file = file.display();
    if selected == 0 && written > 0 {
        let error = Error::new(Kind::Options, format!("this run's tags leave out every task of the rollback {file}"));
        return Err(error.hint("give its plays `tags: always`, or the tags of the tasks that they undo"));
    } else if selected < written {
        let left_out = written - selected;
        store
            .project
            .warn(format!("This run's tags leave out {left_out} of the {written} tasks of the rollback {file}."));
    }
    Ok(())
}

/// Returns the play's name. What depends on earlier plays is checked when the play starts.
fn check_play(store: &VarStore, rules: &RolloutRules, play: &Play) -> Result<String> {
    let Ok(mut setup) = PlaySetup::without_hosts(store, play, None) else { return Ok(play.scope.written_name.clone()) };
    setup.hosts = store.peek_at_hosts(&setup.patterns).into_iter().flatten().collect();
    setup.apply_rules(store, rules)?;
    Ok(setup.scope.name)
}
