//! Jinja as Ansible has it, with its filters and tests.
//!
//! Source is parsed once to a tree (`syntax`), which `eval` walks over values with
//! Python's semantics (`python`). [`Templar`] adds Ansible's rules: lazy variables, unsafe text, and types from text.

mod builtin;
mod call;
mod error;
mod eval;
mod memo;
mod python;
mod scope;
mod syntax;
mod templar;
mod templates;
mod trace;

pub use builtin::{combine, combine_appending, filter_names, hash_password, new_salt, test_names};
pub use error::{Error, ErrorKind};
pub use python::random::Random;
#[doc(hidden)]
pub use python::time::Duration as TimeDelta;
pub use scope::Scope;
pub use syntax::{Plugin, PluginKind};
pub use templar::Templar;
pub use templates::{FileOptions, Settings, Templates};
pub use trace::STACK_SIZE;

/// Compiles source as a template and as an expression, for the target in `fuzz/`.
#[cfg(fuzzing)]
pub fn fuzz_lowering(source: &str) {
    _ = syntax::compile(source, &syntax::Syntax::new(true));
    _ = syntax::compile_expression(source, &syntax::Syntax::new(false));
}
