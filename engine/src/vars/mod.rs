//! Variables: layers looked up lazily, strongest first, and never merged into one mapping.

pub(crate) mod extra;
mod fact_cache;
mod facts;
mod folders;
mod host;
mod hostvars;
mod layer;
mod play;
mod plugin_access;
mod plugins;
mod precedence;
mod reserved;
mod scope;

pub(crate) use fact_cache::FactCache;
pub(crate) use facts::Facts;
pub(crate) use folders::VariableFolders;
pub(crate) use host::{CACHED_FACTS, HostRecord};
pub(crate) use hostvars::{HostVars, without_lazy_views};
pub(crate) use layer::{Layer, Layers, check_variable_name};
pub(crate) use play::{PlayHosts, PlayScope};
pub(crate) use precedence::{Definition, INCLUDED, SET};
pub(crate) use reserved::warn_if_reserved;
pub(crate) use scope::Variables;
