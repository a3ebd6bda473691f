//! What Python does with values: the value type, printing, literals, JSON, YAML 1.1, regexes, codecs and vault.

pub mod binary;
pub mod codec;
pub mod convert;
mod dict;
pub mod ini;
pub mod json;
mod list;
pub mod literal;
mod marks;
mod object;
pub mod omit;
pub mod pattern;
pub mod redaction;
mod repr;
pub mod rules;
pub mod scratch;
mod serial;
pub mod shell;
pub mod split;
mod text;
#[cfg(feature = "yaml")]
mod timestamp;
mod value;
#[cfg(feature = "vault")]
pub mod vault;
#[cfg(feature = "yaml")]
pub mod yaml;

pub use dict::Dict;
pub use list::List;
pub use object::{Object, ObjectError};
pub use text::{Flavor, Text};
#[cfg(feature = "yaml")]
pub use timestamp::Timestamp;
pub use value::Value;

/// How deeply the parsers of this crate let containers nest.
pub const MAX_DEPTH: usize = 256;
/// The longest text that a template or a substitution may build, in bytes.
pub const MAX_TEXT: usize = 256 << 20;
/// What word processors put in place of `"` and `'`.
pub const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];
