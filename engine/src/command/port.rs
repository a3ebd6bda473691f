//! `port`.

use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notice;
use understudy_base::options::{Options, Recording};
use understudy_compat::rules::Release;
use understudy_project::project::chosen_release;

use super::check_hosts;
use super::playbook::{folders_of, locate, run_each};
use super::session::{Purpose, in_session};
use crate::event::{Event, EventSink, Events};
use crate::port::{self, PortExecutor, Report};
use crate::report::Screen;
use crate::scheduler::Run;

/// Lists each place in the playbooks that comes to something else under the release `to` than under ansible-core 2.18.
///
/// Returns 1 if there is any, and else the exit code of the run, which the options must make a mocked one, a replay or
/// a check.
///
/// # Errors
/// If the run would change hosts, if the two releases have the same rules, or if something other than a task ends it.
pub fn show_port(config: Config, mut options: Options, playbooks: &[String], to: &str, as_json: bool) -> Result<u8> {
    let refusal = |problem: &str| Err(Error::new(Kind::Options, problem));
    if !(options.is_simulated() || options.check)
        || matches!(options.recording, Some(Recording::Journal(_) | Recording::Resume(_)))
    {
        return refusal(
            "port runs the playbooks, so give it --mock, --replay or --check, and no --journal or --resume",
        );
    }
    let from = options.ansible.get_or_insert_with(|| Release::OLDEST.to_string());
    let release = |name: &str| chosen_release(&config, Some(name)).map(|chosen| chosen.unwrap_or(Release::OLDEST));
    let (from, to) = (release(from)?, release(to)?);
    if from.rules() != Release::OLDEST.rules() || to.rules() == from.rules() {
        return refusal("port compares 2.18 with a later release: give --to one from 2.19 to 2.22, and no --ansible");
    }
    (options.arguments, options.step, options.redacts) = (playbooks.to_vec(), false, true);
    let (events, failures) = (Arc::new(Events::default()), Arc::new(Mutex::default()));
    events.subscribe(Box::new(Onlooker { screen: Screen::new(&config, 0), failures: Arc::clone(&failures) }));
    let (differences, exit_code) =
        in_session(config, options, Purpose::Run, events, &folders_of(playbooks), |session| {
            let store = &*session.store;
            let files = locate(store, playbooks)?;
            check_hosts(store, "all")?;
            understudy_base::interrupt::listen()?;
            let executor = PortExecutor::new(&store.project, to.clone());
            session.runtime.effects.begin(store)?;
            let exit_code = run_each(session, Run::new(store, &session.runtime, &executor), &files)?;
            Ok((port::of_inventory(&store.project).into_iter().chain(executor.into_differences()).collect(), exit_code))
        })?;
    let report = Report { releases: [from, to], differences, failures: std::mem::take(&mut failures.lock()) };
    let text = if as_json { report.to_json() } else { report.to_text() };
    std::io::stdout().write_all(text.as_bytes()).map_err(Error::other)?;
    Ok(if report.differences.is_empty() { exit_code } else { 1 })
}

/// Shows only the run's warnings, and notes where hosts drop out.
struct Onlooker {
    screen: Screen,
    failures: Arc<Mutex<Vec<String>>>,
}

impl EventSink for Onlooker {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::Notice(notice @ Notice::Warning(_)) => self.screen.notice(notice),
            Event::Result(report) if report.is_final_failure() => {
                let (location, host) = (&report.task.task.location, report.host);
                self.failures.lock().push(format!("{location}: {} on {host}: {}", report.task.title, report.reason()));
            }
            _ => {}
        }
    }
}
