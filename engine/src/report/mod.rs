//! The consumers of events that show a run.

mod adhoc;
mod console;
mod diff;
mod screen;
mod values;

use std::sync::Arc;

pub use screen::print_error;
pub(crate) use screen::{Colour, Screen};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::event::Events;
use crate::options::Options;
use crate::settings::{setting, verbosity};

/// Events that go to the terminal: by the callback that is `chosen`, else by the one that the configuration names.
pub(crate) fn events(config: &Config, options: &Options, chosen: Option<&str>) -> Result<Arc<Events>> {
    let named = config.text(&setting!("stdout_callback", "ANSIBLE_STDOUT_CALLBACK", "default")).unwrap_or_default();
    let name = chosen.unwrap_or(&named).trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.");
    let screen = Screen::new(config, verbosity(config, options)?);
    let format = values::Format::new(config, screen.verbosity, matches!(name, "yaml" | "community.general.yaml"))?;
    let events = Arc::new(Events::default());
    match name {
        "default" | "yaml" | "community.general.yaml" => {
            events.subscribe(Box::new(console::Console::new(config, options, screen, format)))
        }
        "minimal" | "oneline" => {
            events.subscribe(Box::new(adhoc::Brief { screen, format, is_one_line: name == "oneline" }))
        }
        _ => return Err(Error::other(format!("Invalid callback for stdout specified: {name}"))),
    }
    Ok(events)
}
