//! What a container holds at any depth, worked out once so that templating can skip whole trees.
//!
//! The marks are one number: flags in the low byte, then the levels of nesting, and the weight in the high half.

use std::sync::atomic::{AtomicU64, Ordering};

/// A template, a tuple, or an object that templating has to resolve.
pub(crate) const PENDING: u64 = 1;
pub(crate) const UNSAFE_TEXT: u64 = 2;
pub(crate) const SAFE_TEXT: u64 = 4;
pub(crate) const UNDEFINED: u64 = 8;
pub(crate) const OBJECT: u64 = 16;
pub(crate) const PLACEHOLDER: u64 = 32;
pub(crate) const LAZY_MAPPING: u64 = 64;
pub(crate) const DECRYPTED: u64 = 128;
/// A container has at least one level, so marks of zero are not yet known.
pub(crate) const LEVEL: u64 = 1 << 8;
pub(crate) const WEIGHT: u64 = 1 << 32;
/// What an item weighs besides its text.
const ITEM_WEIGHT: u64 = 32;

/// A weight as marks. It stops growing at 4 GiB.
pub(crate) fn weighing(bytes: u64) -> u64 {
    bytes.min(u32::MAX.into()) * WEIGHT
}

#[derive(Debug, Default)]
pub(crate) struct Marks(AtomicU64);

impl Marks {
    pub(crate) fn get_or_compute(&self, children: impl Iterator<Item = u64>) -> u64 {
        let cached = self.0.load(Ordering::Relaxed);
        if cached != 0 {
            return cached;
        }
        let (flags, deepest, weight) = children.fold((0, 0, 0), |(flags, deepest, weight), child| {
            (flags | child, (child % WEIGHT).max(deepest), weight + ITEM_WEIGHT + child / WEIGHT)
        });
        let marks = flags % LEVEL + (deepest / LEVEL + 1) * LEVEL + weighing(weight);
        self.0.store(marks, Ordering::Relaxed);
        marks
    }

    pub(crate) fn forget(&mut self) {
        *self.0.get_mut() = 0;
    }
}

impl Clone for Marks {
    fn clone(&self) -> Marks {
        Marks(AtomicU64::new(self.0.load(Ordering::Relaxed)))
    }
}
