//! The command line: flags, sub-commands and exit codes.

mod adhoc;
mod cli;
mod flags;
mod inventory;
mod memory;
mod playbook;
mod rollout;
mod shims;
mod test;
mod vault;

use std::process::ExitCode;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// Enough for includes and templates that nest to their limits. Only what is used is ever touched.
const STACK_SIZE: usize = 256 << 20;
/// What Ansible gives for a fault of its own.
const UNEXPECTED_ERROR: u8 = 250;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> ExitCode {
    memory::limit_arenas();
    start_tracing();
    let command = cli::parse();
    let work = move || {
        command.run().unwrap_or_else(|error| {
            understudy_engine::print_error(&error);
            error.exit_code()
        })
    };
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work);
    ExitCode::from(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(UNEXPECTED_ERROR))
}

/// `UNDERSTUDY_LOG` takes a level, or `target=level` pairs with commas between them.
fn start_tracing() {
    let Ok(wanted) = std::env::var("UNDERSTUDY_LOG") else { return };
    match wanted.parse::<Targets>() {
        Ok(targets) => {
            tracing_subscriber::registry().with(fmt::layer().with_writer(std::io::stderr)).with(targets).init()
        }
        Err(error) => eprintln!("[WARNING]: UNDERSTUDY_LOG is ignored: {error}"),
    }
}
