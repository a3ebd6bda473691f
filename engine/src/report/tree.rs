//! `ansible --tree`: each host's result in a file of its own.

use std::fs;
use std::path::PathBuf;

use understudy_base::config::Config;
use understudy_base::error::{Error, Result};

use super::Screen;
use super::values::Format;
use crate::event::{Event, EventSink, Status};

pub(crate) struct Tree {
    folder: PathBuf,
    format: Format,
    screen: Screen,
}

impl Tree {
    pub fn new(config: &Config, folder: PathBuf) -> Result<Tree> {
        fs::create_dir_all(&folder)
            .map_err(|error| Error::other(format!("Unable to create the folder {}: {error}", folder.display())))?;
        Ok(Tree { folder, format: Format::new(config, 0, false)?, screen: Screen::new(config, 0) })
    }
}

impl EventSink for Tree {
    fn handle(&mut self, event: &Event) {
        let Event::Result(report) = event else { return };
        // A host's name must not lead out of the folder.
        let file = self.folder.join(report.host.replace('/', "%2F"));
        if report.status != Status::Skipped
            && let Err(error) = fs::write(&file, self.format.dump(report, false))
        {
            self.screen.warn(&format!("Unable to write to {}: {error}", file.display()));
        }
    }
}
