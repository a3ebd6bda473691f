//! Running playbooks.

use crate::scheduler::Run;
use std::path::{Path, PathBuf};
use understudy_project::playbook::Playbook;

use super::missing::{Reach, load_playbook, warn_of_missing_content};
use understudy_base::config::{Config, absolute};
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notice;
use understudy_base::options::Options;

use super::check_hosts;
use super::session::{Purpose, in_session};
use crate::command::session::Session;
use crate::report;
use crate::vars::VarStore;

/// Runs each playbook in turn, until one fails. Returns the exit code that `ansible-playbook` would give.
///
/// # Errors
/// If something other than a task ends the run, such as a playbook that is not well formed.
pub fn run_playbooks(config: Config, mut options: Options, playbooks: &[String]) -> Result<u8> {
    options.arguments = playbooks.to_vec();
    let events = report::events(&config, &options, None)?;
    in_session(config, options, Purpose::Run, events, &folders_of(playbooks), |session| {
        let store = &*session.store;
        let config = store.project.config.file().map(|file| format!("Using {} as config file", file.display()));
        store
            .project
            .notify(Notice::Verbose(1, config.unwrap_or_else(|| "No config file found; using defaults".into())));
        let files = locate(store, playbooks)?;
        check_hosts(store, "all")?;
        report::add_python_callbacks(store, &session.runtime.events, None)?;
        understudy_base::interrupt::listen()?;
        let result = session.steer(&load_for_rules(session, &files)?, |run| run_each(session, run, &files));
        let is_resumable = result.as_ref().map_or_else(|error| error.kind() != Kind::Options, |code| *code != 0);
        if let Some(command) = store.project.options.resume_command.as_ref().filter(|_| is_resumable) {
            // The command line may hold what `no_log` was meant to hide.
            let is_safe = !store.project.files.secrets.is_touched()
                || !store.project.options.extra_vars.iter().any(|given| !given.starts_with('@'));
            let command = if is_safe { command } else { "the same command, with --resume in place of --journal" };
            store.project.notify(Notice::Advice(format!("To carry on from here: {command}")));
        }
        result
    })
}

/// Rollout rules are held against every playbook before the first runs.
pub(super) fn load_for_rules(session: &Session, files: &[PathBuf]) -> Result<Vec<Playbook>> {
    let has_rules = session.store.project.options.rollout.is_some();
    files.iter().filter(|_| has_rules).map(|file| load_playbook(&session.store, file)).collect()
}

pub(super) fn run_each(session: &Session, mut run: Run, files: &[PathBuf]) -> Result<u8> {
    let store = &*session.store;
    let mut exit_code = 0;
    // Each is loaded in its turn, since the one before may write what it needs.
    for (index, file) in files.iter().enumerate() {
        let playbook = load_playbook(store, file)?;
        if store.project.is_live {
            warn_of_missing_content(store, &playbook, Reach::Loaded);
        }
        exit_code = run.playbook(&playbook, file, index + 1 < files.len()).inspect_err(|error| {
            if matches!(error.kind(), Kind::Interrupted | Kind::Refused) {
                _ = session.runtime.effects.finish(store, error.exit_code());
            }
        })?;
        if exit_code != 0 {
            break;
        }
    }
    if let Some(name) = run.missed_start() {
        store
            .project
            .warn(format!("No matching task \"{name}\" found. Note: --start-at-task can only follow static includes."));
    }
    session.runtime.effects.finish(store, exit_code)?;
    Ok(exit_code)
}

pub(super) fn folders_of(playbooks: &[String]) -> Vec<PathBuf> {
    playbooks.iter().filter_map(|name| absolute(name, None).parent().map(Path::to_owned)).collect()
}

/// The file of each playbook.
pub(super) fn locate(store: &VarStore, playbooks: &[String]) -> Result<Vec<PathBuf>> {
    let locate = |name: &String| {
        let file = absolute(name, None);
        if file.is_dir() {
            return Err(Error::other(format!("the playbook: {name} does not appear to be a file")));
        } else if file.exists() {
            return Ok(file);
        }
        let found = store.project.catalog.collection_playbook(name);
        found.ok_or_else(|| Error::new(Kind::Missing, format!("the playbook: {name} could not be found")))
    };
    playbooks.iter().map(locate).collect()
}
