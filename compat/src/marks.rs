//! What a container holds at any depth, worked out once so that templating can skip whole trees.

use std::sync::atomic::{AtomicU8, Ordering};

/// A template, or an object that templating has to resolve.
pub(crate) const PENDING: u8 = 1;
pub(crate) const UNSAFE_TEXT: u8 = 2;
pub(crate) const SAFE_TEXT: u8 = 4;
pub(crate) const UNDEFINED: u8 = 8;
pub(crate) const LAZY_MAPPING: u8 = 16;
const KNOWN: u8 = 128;

#[derive(Debug, Default)]
pub(crate) struct Marks(AtomicU8);

impl Marks {
    pub(crate) fn get_or_compute(&self, compute: impl FnOnce() -> u8) -> u8 {
        let cached = self.0.load(Ordering::Relaxed);
        if cached & KNOWN != 0 {
            return cached & !KNOWN;
        }
        let marks = compute();
        self.0.store(marks | KNOWN, Ordering::Relaxed);
        marks
    }

    pub(crate) fn forget(&mut self) {
        *self.0.get_mut() = 0;
    }
}

impl Clone for Marks {
    fn clone(&self) -> Marks {
        Marks(AtomicU8::new(self.0.load(Ordering::Relaxed)))
    }
}
