//! The consumers of events that show a run.

mod adhoc;
mod console;
mod diff;
mod document;
mod failures;
mod job_events;
pub(crate) mod junit;
mod output_file;
mod profile;
mod progress;
mod python;
mod screen;
mod tree;
mod values;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;

pub use screen::print_error;
pub(crate) use screen::{Colour, Screen, label_errors};
pub(crate) use tree::Tree;
use understudy_base::config::Config;
use understudy_base::error::{Error, Result};
use understudy_base::notice::Notice;
use understudy_base::options::Options;
use understudy_base::setting;
use understudy_base::settings::{log_verbosity, verbosity};
use understudy_project::plugins::Kind;

use self::python::{Callbacks, Choice};
use crate::event::{Event, EventSink, Events};
use crate::vars::VarStore;

/// The callbacks for standard output that need no Python.
const NATIVE: [&str; 7] = ["default", "yaml", "minimal", "oneline", "json", "awx_display", "community.general.yaml"];
/// Those that are enabled by name, and need none.
const NATIVE_ADDITIONS: [&str; 2] = ["profile_tasks", "junit"];

/// Events that go to the terminal: by the callback that is `chosen`, else by the one that the configuration names.
pub(crate) fn events(config: &Config, options: &Options, chosen: Option<&str>) -> Result<Arc<Events>> {
    let name = &*stdout_callback(config, chosen);
    let mut screen = Screen::new(config, verbosity(config, options)?);
    if !options.is_simulated() {
        screen.start_log(config, log_verbosity(config)?);
    }
    let is_watched = chosen.is_none()
        && NATIVE.contains(&name)
        && !matches!(name, "json" | "awx_display")
        && io::stdout().is_terminal();
    let shows_progress = config.switch(&setting::understudy::PROGRESS);
    let can_redraw = std::env::var("TERM").is_ok_and(|terminal| terminal != "dumb");
    let footer = (is_watched && shows_progress && can_redraw).then(|| progress::Footer::start(options.max_failures));
    footer.iter().for_each(|footer| screen.keep_above(footer.clone()));
    let format = values::Format::new(config, screen.verbosity, matches!(name, "yaml" | "community.general.yaml"))?;
    let events = Arc::new(Events::default());
    match name {
        "minimal" | "oneline" => {
            events.subscribe(Box::new(adhoc::Brief { screen, format, is_one_line: name == "oneline" }))
        }
        "json" => events.subscribe(Box::new(document::Document::new(screen))),
        // Under a Python callback, the console is left with the warnings.
        _ => events.subscribe(Box::new(console::Console::new(config, options, screen, format))),
    }
    if chosen.is_none() {
        add_native_callbacks(config, options, &events, name)?;
    }
    footer.into_iter().for_each(|footer| events.subscribe(Box::new(footer)));
    if is_watched || (chosen.is_none() && (options.resume_command.is_some() || options.max_failures.is_some())) {
        events.subscribe(Box::new(failures::Failures::new(Screen::new(config, 0))));
    }
    Ok(events)
}

fn add_native_callbacks(config: &Config, options: &Options, events: &Events, stdout: &str) -> Result<()> {
    let is_enabled = |name| config.list(&setting::CALLBACKS_ENABLED).iter().any(|enabled| short_name(enabled) == name);
    if is_enabled("profile_tasks") {
        let shown = config.text(&setting::callback::PROFILE_OUTPUT_LIMIT);
        let shown = shown.and_then(|limit| limit.parse().ok()).unwrap_or(usize::MAX);
        events.wrap_first(|console| Box::new(profile::Profile::new(console, shown)));
    }
    if stdout == "awx_display" {
        events.wrap_first(|console| Box::new(job_events::RunnerDisplay(<_>::default(), console)));
    }
    let folder = config.path(&setting::callback::JUNIT_OUTPUT_DIR).filter(|_| is_enabled("junit"));
    let named_by_time =
        folder.map(|folder| folder.join(format!("understudy-{}.xml", chrono::Utc::now().timestamp_micros())));
    for file in named_by_time.into_iter().chain(options.junit.clone()) {
        events.subscribe(Box::new(junit::RunReport::new(file)?));
    }
    if let Some(path) = &options.events {
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
        let file =
            file.map_err(|error| Error::other(format!("cannot write the events to {}: {error}", path.display())))?;
        events.subscribe(Box::new(job_events::JsonLines(<_>::default(), output_file::OutputFile::new(path, file))));
    }
    Ok(())
}

/// Without the collection, where that is the usual one.
fn short_name(callback: &str) -> &str {
    ["ansible.builtin.", "ansible.legacy.", "ansible.posix."]
        .iter()
        .find_map(|prefix| callback.strip_prefix(prefix))
        .unwrap_or(callback)
}

/// Events that go to the terminal and nowhere else, under the name of a test.
pub(crate) fn of_test(config: &Config, options: &Options, name: &str) -> Result<Arc<Events>> {
    let mut screen = Screen::new(config, verbosity(config, options)?);
    screen.line(Colour::Plain, &format!("\nTEST [{name}]"));
    let (format, events) = (values::Format::new(config, screen.verbosity, false)?, Arc::new(Events::default()));
    events.subscribe(Box::new(console::Console::new(config, options, screen, format)));
    Ok(events)
}

/// Events of which only the warnings are shown.
pub(crate) fn warnings_only(config: &Config) -> Arc<Events> {
    struct Warnings(Screen);
    impl EventSink for Warnings {
        fn handle(&mut self, event: &Event) {
            if let Event::Notice(Notice::Warning(message)) = event {
                self.0.warn(message);
            }
        }
    }
    let events = Arc::new(Events::default());
    events.subscribe(Box::new(Warnings(Screen::new(config, 0))));
    events
}

fn stdout_callback(config: &Config, chosen: Option<&str>) -> String {
    let named = config.text(&setting::DEFAULT_STDOUT_CALLBACK).unwrap_or_default();
    short_name(chosen.unwrap_or(&named)).to_owned()
}

/// Lets Python callback plugins follow the run. `chosen` is what [`events`] was given.
pub(crate) fn add_python_callbacks(store: &VarStore, events: &Events, chosen: Option<&str>) -> Result<()> {
    let stdout = Some(stdout_callback(&store.project.config, chosen)).filter(|name| !NATIVE.contains(&name.as_str()));
    if let Some(name) = stdout.as_ref().filter(|name| store.project.catalog.find(Kind::Callback, name, &[]).is_none()) {
        let error = Error::other(format!("Invalid callback for stdout specified: {name}"));
        return Err(store.project.catalog.install_hint(Kind::Callback, name).into_iter().fold(error, Error::hint));
    }
    // A callback may report the run to the world outside.
    if !store.project.is_live && stdout.is_none() {
        return Ok(());
    }
    let mut enabled = store.project.config.list(&setting::CALLBACKS_ENABLED);
    enabled.retain(|name| !NATIVE_ADDITIONS.contains(&short_name(name)));
    let choice = Choice { stdout, enabled };
    events.wrap_first(|console| Box::new(Callbacks::new(store.project.clone(), store.bridge.clone(), console, choice)));
    Ok(())
}
