//! Inventories, playbooks, variables, connections and the run.
//!
//! Each command of the program is one function here, which takes the [`Config`] in force and its [`Options`].

mod action;
mod command;
#[cfg(test)]
mod compatibility;
mod event;
mod executor;
#[cfg(fuzzing)]
pub mod fuzzing;
mod journal;
mod load;
mod lookup;
mod mock;
mod plan;
mod port;
mod remote;
mod report;
mod runtime;
mod scheduler;
mod steering;
mod vars;

pub use command::{
    AdHoc, InventoryQuery, InventoryView, Listing, TestOptions, VaultCommand, VaultOptions, approve_rollout,
    explain_variable, list_playbooks, run_module, run_playbooks, run_tests, run_vault, show_inventory, show_plan,
    show_port, show_status, stop_rollout,
};
pub use report::print_error;
pub use understudy_base::config::{Config, ConfigError};
pub use understudy_base::error::Error;
pub use understudy_base::options::{ConnectionOptions, InDoubt, Options, Passwords, Recording, VaultSource};
pub use understudy_project::project::ANSIBLE_VERSION;
#[doc(hidden)]
pub use understudy_project::project::chosen_release;
