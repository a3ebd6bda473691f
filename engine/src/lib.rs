//! Inventories, playbooks, variables, connections and the run.

mod config;

pub use config::{Config, ConfigError};
