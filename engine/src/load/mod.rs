//! From files to inventories and plays. Loading needs variables, since names of files and roles may be templates.

mod include;
pub(crate) mod inventory;
mod play;
mod play_spec;
mod role;
pub(crate) mod tags;
mod tasks;

pub(crate) use play::{playbook, playbook_of_document};
pub(crate) use tasks::Loader;
