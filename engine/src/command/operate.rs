//! `status`, `stop` and `approve`, which know a run only by its journal.

use std::io::{self, Write};
use std::path::Path;

use understudy_base::error::Result;
use understudy_base::notice::{printable, some_of};

use crate::journal::signals;
use crate::journal::status::Status;

/// Prints where each host of the journal's run stands.
///
/// # Errors
/// If the file is not a journal that can be read.
pub fn show_status(journal: &Path, as_json: bool) -> Result<()> {
    let status = Status::read(journal)?;
    say(&if as_json { status.to_json() } else { status.to_text() });
    Ok(())
}

/// Asks the journal's run to finish the batches under way, and to start no other. Returns at once.
///
/// # Errors
/// If no run is going on with this journal.
pub fn stop_rollout(journal: &Path) -> Result<()> {
    signals::stop(journal).map(|()| say("The run will finish the batches under way, and start no other."))
}

/// Gives the approval that the journal's run waits for.
///
/// # Errors
/// If it waits for none.
pub fn approve_rollout(journal: &Path) -> Result<()> {
    signals::approve(journal).map(|hosts| say(&format!("Approved the batch of {}.", some_of(&hosts))))
}

fn say(text: &str) {
    let _ = text.lines().try_for_each(|line| writeln!(io::stdout(), "{}", printable(line)));
}
