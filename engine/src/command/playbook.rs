//! Running playbooks.

use std::path::{Path, PathBuf};

use super::{check_hosts, in_world};
use crate::config::{Config, absolute};
use crate::error::{Error, Kind, Result};
use crate::host::Notice;
use crate::options::Options;
use crate::playbook::Playbook;
use crate::report;
use crate::run::Run;
use crate::world::{Purpose, World};

/// Runs each playbook in turn, until one fails. Returns the exit code that `ansible-playbook` would give.
///
/// # Errors
/// If something other than a task ends the run, such as a playbook that is not well formed.
pub fn run_playbooks(config: Config, options: Options, playbooks: &[String]) -> Result<u8> {
    let events = report::events(&config, &options, None)?;
    in_world(config, options, Purpose::Run, events, &folders_of(playbooks), |world| {
        let config = world.config.file().map(|file| format!("Using {} as config file", file.display()));
        world
            .events
            .notify(Notice::Verbose(1, config.unwrap_or_else(|| "No config file found; using defaults".into())));
        let files = locate(world, playbooks)?;
        check_hosts(world, "all")?;
        report::add_python_callbacks(world, None)?;
        let result = run_each(world, files);
        if let Some(command) = world.options.resume_command.as_ref().filter(|_| !matches!(result, Ok(0))) {
            // The command line may hold what `no_log` was meant to hide.
            let is_safe =
                !world.has_touched_secrets() || !world.options.extra_vars.iter().any(|given| !given.starts_with('@'));
            let command = if is_safe { command } else { "the same command, with --resume in place of --journal" };
            world.events.notify(Notice::Advice(format!("To carry on from here: {command}")));
        }
        result
    })
}

fn run_each(world: &World, files: Vec<PathBuf>) -> Result<u8> {
    crate::interrupt::listen()?;
    world.effects.begin(world)?;
    let mut run = Run::new(world);
    let mut exit_code = 0;
    // Each is loaded in its turn, since the one before may write what it needs.
    for file in files {
        exit_code = run.playbook(&Playbook::load(world, &file)?, &file)?;
        if exit_code != 0 {
            break;
        }
    }
    if let Some(name) = run.missed_start() {
        world
            .events
            .warn(format!("No matching task \"{name}\" found. Note: --start-at-task can only follow static includes."));
    }
    world.effects.finish(world, exit_code)?;
    Ok(exit_code)
}

pub(super) fn folders_of(playbooks: &[String]) -> Vec<PathBuf> {
    playbooks.iter().filter_map(|name| absolute(name, None).parent().map(Path::to_owned)).collect()
}

/// The file of each playbook.
pub(super) fn locate(world: &World, playbooks: &[String]) -> Result<Vec<PathBuf>> {
    let locate = |name: &String| {
        let file = absolute(name, None);
        if file.is_dir() {
            return Err(Error::other(format!("the playbook: {name} does not appear to be a file")));
        } else if file.exists() {
            return Ok(file);
        }
        let found = world.catalog.collection_playbook(name);
        found.ok_or_else(|| Error::new(Kind::Missing, format!("the playbook: {name} could not be found")))
    };
    playbooks.iter().map(locate).collect()
}
