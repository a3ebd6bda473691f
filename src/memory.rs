//! Living within `ulimit -v`, and ending with a message when memory runs out.

use std::alloc::{GlobalAlloc, Layout, System};

const MESSAGE: &str = "ERROR! out of memory: look for a value or a file that is far too large, or raise the limit\n";

/// The system's allocator, but where Rust would abort with a signal, it exits as Ansible does on a `MemoryError`.
pub struct Allocator;

fn exit_if_null(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        let _ = rustix::io::write(rustix::stdio::stderr(), MESSAGE.as_bytes());
        // SAFETY: it neither allocates nor takes a lock. rustix has no `_exit`.
        unsafe { libc::_exit(crate::UNEXPECTED_ERROR.into()) }
    }
    block
}

// SAFETY: each call goes to `System` unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        exit_if_null(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        exit_if_null(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// glibc reserves 64 MiB for each of eight arenas a core. Where address space is limited, they get an eighth of it.
pub fn limit_arenas() {
    #[cfg(target_env = "gnu")]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        // SAFETY: no other thread has started. `mallopt` belongs to glibc's allocator, so rustix lacks it.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, (limit / 8 / (64 << 20)).clamp(1, 1024) as libc::c_int) };
    }
}
