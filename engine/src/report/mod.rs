//! The consumers of events that show a run.

mod adhoc;
mod console;
mod diff;
mod screen;
mod values;

use std::sync::Arc;

pub use screen::print_error;
pub(crate) use screen::{Colour, Screen};

use understudy_compat::dict;

use crate::bridge::{Callbacks, Choice};
use crate::config::{Config, Setting};
use crate::error::{Error, Result};
use crate::event::Events;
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
    let screen = Screen::new(config, verbosity(config, options)?);
    let format = values::Format::new(config, screen.verbosity, matches!(name, "yaml" | "community.general.yaml"))?;
    let events = Arc::new(Events::default());
    match name {
        "minimal" | "oneline" => {
            events.subscribe(Box::new(adhoc::Brief { screen, format, is_one_line: name == "oneline" }))
        }
        // Under a Python callback, the console is left with the warnings.
        _ => events.subscribe(Box::new(console::Console::new(config, options, screen, format))),
    }
    Ok(events)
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
