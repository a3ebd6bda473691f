//! Holding rollout rules against the playbooks, before anything runs.

use understudy_base::error::{Error, Kind, Result};
use understudy_project::playbook::{Play, Playbook};

use crate::load;
use crate::scheduler::PlaySetup;
use crate::scheduler::rules::RolloutRules;
use crate::vars::VarStore;

/// Refuses a rule that guards nothing, a host without its domain, and an `on_abort` that does not load.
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
            .try_for_each(|file| load::playbook(store, file).map(drop).map_err(|error| error.at(&rule.location)))?;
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
