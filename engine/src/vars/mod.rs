//! Variables: layers looked up lazily, strongest first, and never merged into one mapping.

mod calls;
mod fact_cache;
mod facts;
mod host;
mod hostvars;
mod keywords;
mod plugin_access;
mod plugins;
mod precedence;
mod reserved;
mod scope;
mod sealed;
mod selection;
mod store;
mod tape;
mod target;
mod template_file;
mod unknown;

pub(crate) use calls::{ExternalRead, FILE_TEST, Read, TemplateCalls};
pub(crate) use fact_cache::FactCache;
pub(crate) use facts::Facts;
pub(crate) use host::{CACHED_FACTS, HostRecord};
pub(crate) use hostvars::{HostVars, without_lazy_views};
pub(crate) use keywords::{TaskKeywords, with_module_defaults};
pub(crate) use precedence::{Definition, INCLUDED, SET};
pub(crate) use reserved::warn_if_reserved;
pub(crate) use scope::Variables;
pub(crate) use sealed::{effects_so_far, without_effects};
pub(crate) use store::VarStore;
pub(crate) use tape::Tape;
pub(crate) use target::{controller_target, delegate_of, target_of};
pub(crate) use template_file::template_variables;
pub(crate) use unknown::{UNKNOWN_UNTIL_RUN, unknown};
