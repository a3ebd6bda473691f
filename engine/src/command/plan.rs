//! `plan` and `explain`.

use super::playbook::{folders_of, locate};
use super::{check_hosts, in_world};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::plan::{self, Foresight, PlannedPlay, Watch};
use crate::playbook::Playbook;
use crate::report::{self, Colour, Screen};
use crate::run::Run;
use crate::vars::Variables;
use crate::world::{Purpose, World};

/// Prints each play's batches and the failures that would stop the run. It reaches no host and runs no task.
///
/// # Errors
/// If a playbook or the inventory cannot be loaded.
pub fn show_plan(config: Config, options: Options, playbooks: &[String], as_json: bool) -> Result<()> {
    look_ahead(config, options, playbooks, Foresight::default(), |world, foresight, screen| {
        let plays = foresee(world, foresight, playbooks)?;
        if as_json {
            screen.line(Colour::Plain, &plan::to_json(&plays))
        } else {
            plan::draw(screen, &plays)
        }
        Ok(())
    })
}

/// Prints a variable's value for a host, where it is defined, and each definition that it beats.
///
/// # Errors
/// If there is no such host, or nothing defines the variable.
pub fn explain_variable(config: Config, options: Options, playbooks: &[String], host: &str, name: &str) -> Result<()> {
    let foresight = Foresight::watching(Watch::new(host.into(), name.into()));
    look_ahead(config, options, playbooks, foresight, |world, foresight, screen| {
        foresee(world, foresight, playbooks)?;
        let known = world.inventory().find_host(host).cloned();
        let known = known.ok_or_else(|| {
            Error::other(format!("there is no host {host}")).suggest(host, world.inventory().hosts.keys())
        })?;
        let variables = Variables::new(world).of_host(&world.host(&known))?;
        let report = foresight.watch.as_ref().and_then(|watch| {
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

fn look_ahead(
    config: Config,
    mut options: Options,
    playbooks: &[String],
    foresight: Foresight,
    work: impl FnOnce(&World, &Foresight, &mut Screen) -> Result<()>,
) -> Result<()> {
    (options.step, options.flush_cache, options.passwords) = (false, false, <_>::default());
    let mut screen = Screen::new(&config, 0);
    let events = report::warnings_only(&config);
    let foresight = std::sync::Arc::new(foresight);
    in_world(config, options, Purpose::LookAhead(foresight.clone()), events, &folders_of(playbooks), |world| {
        let result = work(world, &foresight, &mut screen);
        screen.flush();
        result
    })
}

fn foresee(world: &World, foresight: &Foresight, playbooks: &[String]) -> Result<Vec<PlannedPlay>> {
    let files = locate(world, playbooks)?;
    check_hosts(world, "all")?;
    let (mut run, mut plays) = (Run::new(world), Vec::new());
    for file in files {
        plays.extend(plan::foresee(world, foresight, &mut run, &Playbook::load(world, &file)?)?);
    }
    Ok(plays)
}
