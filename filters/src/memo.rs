//! Results of costly expressions, shared between hosts for as long as the variables that they read stay the same.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use understudy_compat::{Dict, List, Text, Value};

/// An expression that visited fewer items than this is cheaper to compute than to remember.
pub(crate) const WORTH_KEEPING: usize = 48;
/// Hosts of different groups may give one expression different inputs.
const MAX_ENTRIES: usize = 8;
const MAX_CONTAINERS: usize = 32;
const MIN_CONTAINER_WEIGHT: usize = 2048;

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
    /// Whether the variables were templated to their own types.
    pub is_native: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// Lets the many expressions that are never remembered skip the lock.
    in_use: AtomicBool,
    entries: RwLock<Arc<[Arc<Entry>]>>,
}

impl Memo {
    /// The newest result all of whose reads still hold.
    pub(crate) fn find(&self, is_native: bool, still_holds: impl Fn(&Read) -> bool) -> Option<Arc<Entry>> {
        if !self.in_use.load(Ordering::Relaxed) {
            return None;
        }
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner).clone();
        entries.iter().find(|entry| entry.is_native == is_native && entry.reads.iter().all(&still_holds)).cloned()
    }

    pub(crate) fn keep(&self, entry: Entry) {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        *entries = std::iter::once(Arc::new(entry)).chain(entries.iter().cloned()).take(MAX_ENTRIES).collect();
        self.in_use.store(true, Ordering::Relaxed);
    }
}

type WeakContainer = Weak<dyn Any + Send + Sync>;

/// The memos of the long lists and dicts that were last templated, so that each item of a loop does not do that again.
#[derive(Default)]
pub(crate) struct ContainerMemos(Mutex<Vec<(WeakContainer, Arc<Memo>)>>);

impl ContainerMemos {
    /// `None` for a value that is too small to be worth one.
    pub(crate) fn of(&self, value: &Value) -> Option<Arc<Memo>> {
        // A weak reference keeps the address from being used again.
        let container: WeakContainer = match value {
            _ if value.weight() < MIN_CONTAINER_WEIGHT => return None,
            Value::List(items) => Arc::<List>::downgrade(items),
            Value::Dict(entries) => Arc::<Dict>::downgrade(entries),
            _ => return None,
        };
        let mut memos = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        memos.retain(|(known, _)| known.strong_count() > 0);
        let known = memos.iter().position(|(known, _)| known.ptr_eq(&container));
        let memo = known.map_or_else(Arc::default, |index| memos.remove(index).1);
        memos.truncate(MAX_CONTAINERS - 1);
        memos.insert(0, (container, memo.clone()));
        Some(memo)
    }
}

/// Whether no template could tell two values apart. Containers have to be the very same.
pub(crate) fn is_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::None, Value::None) | (Value::Bool(_), Value::Bool(_)) | (Value::Int(_), Value::Int(_)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Str(a), Value::Str(b)) => {
            a == b && a.is_unsafe() == b.is_unsafe() && a.flavor() == b.flavor() && a.envelope() == b.envelope()
        }
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => Arc::ptr_eq(a, b),
        (Value::Dict(a), Value::Dict(b)) => Arc::ptr_eq(a, b),
        (Value::Object(a), Value::Object(b)) => Arc::ptr_eq(a, b),
        _ => false,
    }
}
