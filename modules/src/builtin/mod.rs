//! The native modules.

/// Names of the modules that only the engine calls. They ignore check mode.
pub mod internal {
    /// Runs the argument `command` through `executable` (`/bin/sh`), with the upload, if any, as its input.
    /// Returns `rc`, `stdout` and `stderr`, and does not fail for a non-zero `rc`.
    pub const EXEC: &str = "understudy.exec";
    /// Makes a private temporary folder, and puts the upload, if any, in it under the argument `name`.
    /// Returns `folder` and `path`. An agent removes the folder when it leaves.
    pub const STAGE: &str = "understudy.stage";
    /// Removes the `folder` that [`STAGE`] made.
    pub const UNSTAGE: &str = "understudy.unstage";
    /// Writes the upload to `path`.
    pub const PUT: &str = "understudy.put";
    /// Sends the file `path` to the request's download, unless its SHA-1 is `unless_checksum`.
    /// Returns `checksum` and `sent`; a failure has `problem`: `missing`, `directory` or `unreadable`.
    pub const GET: &str = "understudy.get";
}

/// The short names of the native modules.
pub fn names() -> &'static [&'static str] {
    &[]
}
