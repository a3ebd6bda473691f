//! Results of costly expressions, shared between hosts for as long as the variables that they read stay the same.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use understudy_compat::{Text, Value};

/// An expression that visited fewer items than this is cheaper to compute than to remember.
pub(crate) const WORTH_KEEPING: usize = 48;
/// Hosts of different groups may give one expression different inputs.
const MAX_ENTRIES: usize = 8;

/// A variable, with the raw value that the scope gave for it.
#[derive(Clone, Debug)]
pub(crate) struct Read {
    pub name: Text,
    pub raw: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub reads: Vec<Read>,
    pub result: Value,
    pub tainted: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// Lets the many expressions that are never remembered skip the lock.
    in_use: AtomicBool,
    entries: RwLock<Arc<[Arc<Entry>]>>,
}

impl Memo {
    /// The newest result all of whose reads still hold.
    pub(crate) fn find(&self, still_holds: impl Fn(&Read) -> bool) -> Option<Arc<Entry>> {
        if !self.in_use.load(Ordering::Relaxed) {
            return None;
        }
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner).clone();
        entries.iter().find(|entry| entry.reads.iter().all(&still_holds)).cloned()
    }

    pub(crate) fn keep(&self, entry: Entry) {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        *entries = std::iter::once(Arc::new(entry)).chain(entries.iter().cloned()).take(MAX_ENTRIES).collect();
        self.in_use.store(true, Ordering::Relaxed);
    }
}

/// Whether no template could tell two values apart. Containers have to be the very same.
pub(crate) fn is_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::None, Value::None) | (Value::Bool(_), Value::Bool(_)) | (Value::Int(_), Value::Int(_)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Str(a), Value::Str(b)) => a == b && a.is_unsafe() == b.is_unsafe() && a.flavor() == b.flavor(),
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => Arc::ptr_eq(a, b),
        (Value::Dict(a), Value::Dict(b)) => Arc::ptr_eq(a, b),
        (Value::Object(a), Value::Object(b)) => Arc::ptr_eq(a, b),
        _ => false,
    }
}
