//! `plan` and `explain`.

use super::missing::{Reach, load_playbook, warn_of_missing_content};
use crate::steering::check_rules;
use understudy_base::config::Config;
use understudy_base::error::{Error, Result};
use understudy_base::options::Options;

use super::check_hosts;
use super::playbook::{folders_of, load_for_rules, locate};
use super::session::{Purpose, in_session};
use crate::command::session::Session;
use crate::plan::{PlanState, PlannedPlay, VariableTrace};
use crate::report::{Colour, Screen};
use crate::scheduler::Run;
use crate::vars::Variables;
use crate::{plan, report};

/// Prints each play's batches and the failures that would stop the run. Unless the options say that it connects,
/// it reaches no host and runs no task.
///
/// # Errors
/// If a playbook or the inventory cannot be loaded.
pub fn show_plan(config: Config, options: Options, playbooks: &[String], as_json: bool) -> Result<()> {
    let mut plan_state = PlanState::default();
    plan_state.connects = options.plan_connects;
    in_plan(config, options, playbooks, plan_state, |session, plan_state, screen| {
        let lock = session.rules.lock.as_deref();
        let plays = plan_playbooks(session, plan_state, playbooks)?;
        if as_json {
            screen.line(Colour::Plain, &plan::to_json(&plays, lock))
        } else {
            plan::draw(screen, &plays, lock)
        }
        Ok(())
    })
}

/// Prints a variable's value for a host, where it is defined, and each definition that it beats.
///
/// # Errors
/// If there is no such host, or nothing defines the variable.
pub fn explain_variable(config: Config, options: Options, playbooks: &[String], host: &str, name: &str) -> Result<()> {
    let plan_state = PlanState::watching(VariableTrace::new(host.into(), name.into()));
    in_plan(config, options, playbooks, plan_state, |session, plan_state, screen| {
        plan_playbooks(session, plan_state, playbooks)?;
        let store = &*session.store;
        let known = store.inventory().find_host(host).cloned();
        let known = known.ok_or_else(|| {
            Error::other(format!("there is no host {host}")).suggest(host, store.inventory().hosts.keys())
        })?;
        let variables = Variables::new(store).of_host(&store.host(&known))?;
        let report = plan_state.watch.as_ref().and_then(|watch| {
            watch.report().or_else(|| {
                watch.observe(&variables, || "Outside any play".into());
                watch.report()
            })
        });
        let undefined = || {
            Error::other(format!("nothing defines {name} for {host}"))
                .suggest(name, variables.names().iter().map(ToString::to_string))
        };
        screen.line(Colour::Plain, &report.ok_or_else(undefined)?);
        Ok(())
    })
}

fn in_plan(
    config: Config,
    mut options: Options,
    playbooks: &[String],
    plan_state: PlanState,
    work: impl FnOnce(&Session, &PlanState, &mut Screen) -> Result<()>,
) -> Result<()> {
    (options.step, options.flush_cache, options.recording, options.live) = (false, false, None, false);
    let purpose = if plan_state.connects {
        options.check = true;
        Purpose::Run
    } else {
        options.passwords = <_>::default();
        Purpose::Plan
    };
    let mut screen = Screen::new(&config, 0);
    let events = report::warnings_only(&config);

    in_session(config, options, purpose, events, &folders_of(playbooks), |session| {
        let result = work(session, &plan_state, &mut screen);
        screen.flush();
        result
    })
}

fn plan_playbooks(session: &Session, plan_state: &PlanState, playbooks: &[String]) -> Result<Vec<PlannedPlay>> {
    let store = &*session.store;
    let files = locate(store, playbooks)?;
    check_hosts(store, "all")?;
    check_rules(store, &session.rules, &load_for_rules(session, &files)?)?;
    session.runtime.effects.begin(store)?;
    let run = if plan_state.connects { session.run() } else { Run::new(store, &session.runtime, plan_state) };
    let (mut run, mut plays) = (run.with_rules(&session.rules), Vec::new());
    for file in files {
        let playbook = load_playbook(store, &file)?;
        plays.extend(plan::plan_playbook(store, plan_state, &mut run, &playbook)?);
        warn_of_missing_content(store, &playbook, Reach::Includes);
    }
    Ok(plays)
}
