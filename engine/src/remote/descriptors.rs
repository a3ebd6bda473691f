//! How many connections fit under the limit on open files.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For files, local commands and the Python bridge.
const RESERVED: u64 = 128;
/// Through the system's `ssh`, an agent and a Python worker take one each.
const FOR_EACH_HOST: u64 = 2;

/// Raises the limit only once it is in the way, because local commands inherit it.
pub(super) fn have_room_for(hosts: usize) -> bool {
    let needed = RESERVED + FOR_EACH_HOST * hosts as u64;
    let limit = getrlimit(Resource::Nofile);
    limit.current.is_none_or(|current| current >= needed)
        || setrlimit(Resource::Nofile, Rlimit { current: Some(needed), ..limit }).is_ok()
}
