//! What each command of the program does, from its options to its exit code.

mod adhoc;
mod inventory;
mod listing;
mod missing;
mod operate;
mod passwords;
mod plan;
mod playbook;
mod port;
pub(crate) mod session;
mod test;
mod vault;

pub use adhoc::{AdHoc, run_module};
pub use inventory::{InventoryQuery, InventoryView, show_inventory};
pub use listing::{Listing, list_playbooks};
pub use operate::{approve_rollout, show_status, stop_rollout};
pub use plan::{explain_variable, show_plan};
pub use playbook::run_playbooks;
pub use port::show_port;
pub use test::{TestOptions, run_tests};
use understudy_base::error::{Error, Result};
use understudy_base::setting;
pub use vault::{VaultCommand, VaultOptions, run_vault};

use crate::vars::VarStore;

/// Refuses a `--limit` that leaves no host, and forgets cached facts if asked to.
fn check_hosts(store: &VarStore, pattern: &str) -> Result<()> {
    let is_empty = store.inventory().hosts.is_empty();
    let warns = store.project.config.switch(&setting::LOCALHOST_WARNING);
    if is_empty && warns && !matches!(pattern, "localhost" | "127.0.0.1" | "::1") {
        store.project.warn("provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'");
    }
    if !is_empty && store.project.options.limit.is_some() && store.select_hosts(&[pattern.to_owned()])?.is_empty() {
        return Err(Error::other(
            "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.",
        ));
    }
    if store.project.options.flush_cache {
        let hosts = store.select_hosts(&["all".into()])?;
        hosts.iter().chain([&"localhost".into()]).for_each(|host| store.host(host).clear_facts(store));
    }
    Ok(())
}
