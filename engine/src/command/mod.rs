//! What each command of the program does, from its options to its exit code.

mod adhoc;
mod inventory;
mod listing;
mod plan;
mod playbook;
mod test;
mod vault;

pub use adhoc::{AdHoc, run_module};
pub use inventory::{InventoryQuery, InventoryView, show_inventory};
pub use listing::{Listing, list_playbooks};
pub use plan::{explain_variable, show_plan};
pub use playbook::run_playbooks;
pub use test::{TestOptions, run_tests};
pub use vault::{VaultCommand, VaultOptions, run_vault};

use std::sync::Arc;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::event::Events;
use crate::options::Options;
use crate::settings::setting;
use crate::world::{Purpose, World};

/// Opens the world for `work`, and closes every connection and output after it, whatever it comes to.
fn in_world<T>(
    config: Config,
    options: Options,
    purpose: Purpose,
    events: Arc<Events>,
    folders: &[std::path::PathBuf],
    work: impl FnOnce(&World) -> Result<T>,
) -> Result<T> {
    let result = World::open(config, options, purpose, events.clone(), folders).and_then(|world| {
        let result = work(&world);
        events.flush();
        world.hosts.close();
        // The process is about to end, and freeing each value of a large inventory first would only take time.
        std::mem::forget(world);
        result
    });
    events.close();
    result
}

/// Refuses a `--limit` that leaves no host, and forgets cached facts if asked to.
fn check_hosts(world: &World, pattern: &str) -> Result<()> {
    let is_empty = world.inventory().hosts.is_empty();
    let warns = world.config.switch(&setting!("localhost_warning", "ANSIBLE_LOCALHOST_WARNING", "yes"));
    if is_empty && warns && !matches!(pattern, "localhost" | "127.0.0.1" | "::1") {
        world.events.warn("provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'");
    }
    if !is_empty && world.options.limit.is_some() && world.select_hosts(&[pattern.to_owned()])?.is_empty() {
        return Err(Error::other(
            "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.",
        ));
    }
    if world.options.flush_cache {
        let hosts = world.select_hosts(&["all".into()])?;
        hosts.iter().chain([&"localhost".into()]).for_each(|host| world.host(host).clear_facts(world));
    }
    Ok(())
}
