//! The filters, tests and lookups that a template names.

/// What a name in a template calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PluginKind {
    /// `x | name`, or `map('name')`.
    Filter,
    /// `x is name`, or `select('name')` and its kin.
    Test,
    /// `lookup('name')`, `query('name')` or `q('name')`.
    Lookup,
}

/// A filter, a test or a lookup that a template names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Plugin {
    /// What it is.
    pub kind: PluginKind,
    /// Its name as written.
    pub name: String,
    /// Whether this crate has it, which is never so for a lookup.
    pub is_native: bool,
}
