//! Inventories, playbooks, variables, connections and the run.

mod bridge;
mod config;
mod connection;
mod host;
mod plugins;

pub use config::{Config, ConfigError};
pub use connection::ConnectionOptions;
