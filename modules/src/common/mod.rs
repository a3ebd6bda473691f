//! Code that several modules share and that needs a task, like Ansible's `module_utils`.

pub(crate) mod attributes;
pub(crate) mod byte_pattern;
pub(crate) mod config_file;
pub(crate) mod edit;
pub(crate) mod http;
pub(crate) mod staged;
