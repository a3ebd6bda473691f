//! Inventories, playbooks, variables, connections and the run.
//!
//! Each command of the program is one function here, which takes the [`Config`] in force and its [`Options`].

mod action;
mod bridge;
mod command;
#[cfg(test)]
mod compatibility;
mod config;
mod connection;
mod effects;
mod error;
mod event;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod host;
mod interrupt;
mod inventory;
mod journal;
mod lookup;
mod mock;
mod options;
mod plan;
mod playbook;
mod plugins;
mod prompt;
mod report;
mod run;
mod settings;
mod testing;
mod threads;
mod vars;
mod world;

pub use command::{
    AdHoc, InventoryQuery, InventoryView, Listing, TestOptions, VaultCommand, VaultOptions, explain_variable,
    list_playbooks, run_module, run_playbooks, run_tests, run_vault, show_inventory, show_plan,
};
pub use config::{Config, ConfigError};
pub use connection::ConnectionOptions;
pub use error::Error;
pub use options::{Options, Passwords, Recording, VaultSource};
pub use report::print_error;
pub use world::ANSIBLE_VERSION;
