//! What a container holds at any depth, worked out once so that templating can skip whole trees.

use std::sync::atomic::{AtomicU32, Ordering};

/// A template, a tuple, or an object that templating has to resolve.
pub(crate) const PENDING: u32 = 1;
pub(crate) const UNSAFE_TEXT: u32 = 2;
pub(crate) const SAFE_TEXT: u32 = 4;
pub(crate) const UNDEFINED: u32 = 8;
pub(crate) const OBJECT: u32 = 16;
pub(crate) const PLACEHOLDER: u32 = 32;
pub(crate) const LAZY_MAPPING: u32 = 64;
/// The bits from this one up count levels of nesting. A container has at least one, so zero means not yet known.
pub(crate) const LEVEL: u32 = 256;

#[derive(Debug, Default)]
pub(crate) struct Marks(AtomicU32);

impl Marks {
    pub(crate) fn get_or_compute(&self, children: impl Iterator<Item = u32>) -> u32 {
        let cached = self.0.load(Ordering::Relaxed);
        if cached != 0 {
            return cached;
        }
        let (flags, deepest) = children.fold((0, 0), |(flags, deepest), child| (flags | child, child.max(deepest)));
        let marks = flags % LEVEL + (deepest / LEVEL + 1) * LEVEL;
        self.0.store(marks, Ordering::Relaxed);
        marks
    }

    pub(crate) fn forget(&mut self) {
        *self.0.get_mut() = 0;
    }
}

impl Clone for Marks {
    fn clone(&self) -> Marks {
        Marks(AtomicU32::new(self.0.load(Ordering::Relaxed)))
    }
}
