//! How many threads the address space has room for.

use rustix::process::{Resource, getrlimit};
pub use understudy_filters::STACK_SIZE;

/// Up to `wanted`. Under `ulimit -v`, their stacks take at most a quarter of what is allowed.
pub fn affordable(wanted: usize) -> usize {
    let room = getrlimit(Resource::As).current.map_or(usize::MAX, |bytes| bytes as usize / 4 / STACK_SIZE);
    wanted.min(room.max(1))
}
