//! The agent's working folder, which after `become` is still the login's home.

use rustix::fs::Access;

use super::{Environment, files};
use crate::Scratch;

/// If this user cannot read the working folder, moves to a temporary one, as Ansible's modules do: programs such as
/// `git`, `find` and `psql` fail or complain otherwise. The folder goes with the value, so each task gets a new one.
pub(crate) fn make_usable() -> Option<Scratch> {
    if std::env::current_dir().is_ok_and(|folder| files::can_access(folder, Access::READ_OK)) {
        return None;
    }
    let scratch = Scratch::new_in(&Environment { overrides: Vec::new() }.temp_folder()).ok()?;
    std::env::set_current_dir(scratch.path()).ok().map(|()| scratch)
}
