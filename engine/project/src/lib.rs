//! What is on disk, as data: files, vaults, the plugin catalog, and the models of inventories and playbooks.
//!
//! This crate is part of `understudy-engine`, which re-exports what is public. The rest may change in any release.

pub mod files;
pub mod inventory;
pub mod playbook;
pub mod plugins;
pub mod project;
