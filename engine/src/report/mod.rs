//! The consumers of events that show a run.

mod adhoc;
mod console;
mod diff;
mod failures;
mod progress;
mod screen;
mod values;

use std::io::{self, IsTerminal};
use std::sync::Arc;

pub(crate) use failures::some_of;
pub use screen::print_error;
pub(crate) use screen::{Colour, Screen};

use understudy_compat::dict;

use crate::bridge::{Callbacks, Choice};
use crate::config::{Config, Setting};
use crate::error::{Error, Result};
use crate::event::{Consumer, Event, Events};
use crate::host::Notice;
use crate::options::Options;
use crate::plugins::Kind;
use crate::settings::{setting, verbosity};
use crate::world::World;

/// The callbacks for standard output that need no Python.
const NATIVE: [&str; 5] = ["default", "yaml", "community.general.yaml", "minimal", "oneline"];
const ENABLED: Setting = Setting {
    ini: &[("defaults", "callback_whitelist"), ("defaults", "callbacks_enabled")],
    env: &["ANSIBLE_CALLBACK_WHITELIST", "ANSIBLE_CALLBACKS_ENABLED"],
    default: "",
};

/// Events that go to the terminal: by the callback that is `chosen`, else by the one that the configuration names.
pub(crate) fn events(config: &Config, options: &Options, chosen: Option<&str>) -> Result<Arc<Events>> {
    let name = &*stdout_callback(config, chosen);
    let mut screen = Screen::new(config, verbosity(config, options)?);
    let is_watched = chosen.is_none() && NATIVE.contains(&name) && io::stdout().is_terminal();
    let shows_progress = config.switch(&setting!("understudy", "progress", "UNDERSTUDY_PROGRESS", "yes"));
    let can_redraw = std::env::var("TERM").is_ok_and(|terminal| terminal != "dumb");
    let footer = (is_watched && shows_progress && can_redraw).then(|| progress::Footer::start(options.max_failures));
    footer.iter().for_each(|footer| screen.keep_above(footer.clone()));
    let format = values::Format::new(config, screen.verbosity, matches!(name, "yaml" | "community.general.yaml"))?;
    let events = Arc::new(Events::default());
    match name {
        "minimal" | "oneline" => {
            events.subscribe(Box::new(adhoc::Brief { screen, format, is_one_line: name == "oneline" }))
        }
        // Under a Python callback, the console is left with the warnings.
        _ => events.subscribe(Box::new(console::Console::new(config, options, screen, format))),
    }
    footer.into_iter().for_each(|footer| events.subscribe(Box::new(footer)));
    if is_watched || (chosen.is_none() && (options.resume_command.is_some() || options.max_failures.is_some())) {
        events.subscribe(Box::new(failures::Failures::new(Screen::new(config, 0))));
    }
    Ok(events)
}

/// Events of which only the warnings are shown.
pub(crate) fn warnings_only(config: &Config) -> Arc<Events> {
    struct Warnings(Screen);
    impl Consumer for Warnings {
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
    let named = config.text(&setting!("stdout_callback", "ANSIBLE_STDOUT_CALLBACK", "default")).unwrap_or_default();
    chosen.unwrap_or(&named).trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.").to_owned()
}

/// Lets Python callback plugins follow the run. `chosen` is what [`events`] was given.
pub(crate) fn add_python_callbacks(world: &World, chosen: Option<&str>) -> Result<()> {
    let stdout = Some(stdout_callback(&world.config, chosen)).filter(|name| !NATIVE.contains(&name.as_str()));
    if let Some(name) = stdout.as_ref().filter(|name| world.catalog.find(Kind::Callback, name, &[]).is_none()) {
        let error = Error::other(format!("Invalid callback for stdout specified: {name}"));
        return Err(world.catalog.install_hint(Kind::Callback, name).into_iter().fold(error, Error::hint));
    }
    let settings = &world.settings;
    let options = dict! {
        "check" => settings.check,
        "diff" => settings.diff,
        "forks" => settings.forks,
        "verbosity" => u32::from(settings.verbosity),
        "inventory" => world.inventory_sources.clone(),
        "tags" => settings.tags.clone(),
        "skip_tags" => settings.skip_tags.clone(),
        "connection" => world.connection_defaults.connection(),
    };
    let choice = Choice { stdout, enabled: world.config.list(&ENABLED), options };
    world.events.wrap_first(|console| Box::new(Callbacks::new(world.bridge.clone(), console, choice)));
    Ok(())
}
