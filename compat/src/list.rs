//! The items of a list or a tuple.

use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Value;
use crate::marks::Marks;

const INDEX_FROM_LENGTH: usize = 64;
const INDEX_FROM_QUERIES: usize = 16;

#[derive(Debug, Default)]
struct Index {
    queries: AtomicUsize,
    members: OnceLock<Box<foldhash::HashSet<Value>>>,
}

impl Clone for Index {
    fn clone(&self) -> Index {
        Index::default()
    }
}

/// The items of a list or a tuple. It reads as a slice.
#[derive(Clone, Debug, Default)]
pub struct List {
    items: Vec<Value>,
    marks: Marks,
    index: Index,
    /// The names of a named tuple's items.
    fields: &'static [&'static str],
}

impl List {
    /// The items of a named tuple.
    pub fn named(fields: &'static [&'static str], items: Vec<Value>) -> List {
        List { items, fields, ..List::default() }
    }

    /// The names of the items, if this is a named tuple.
    pub fn fields(&self) -> &'static [&'static str] {
        self.fields
    }

    /// The items, to be changed.
    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        self.marks.forget();
        self.index = Index::default();
        &mut self.items
    }

    /// Python's `item in list`. A long list that is asked often gets an index, since every host may ask a group.
    pub fn holds(&self, item: &Value) -> bool {
        if self.len() < INDEX_FROM_LENGTH || self.index.queries.fetch_add(1, Ordering::Relaxed) < INDEX_FROM_QUERIES {
            return self.items.contains(item);
        }
        self.index.members.get_or_init(|| Box::new(self.items.iter().cloned().collect())).contains(item)
    }

    pub(crate) fn marks(&self) -> u64 {
        self.marks.get_or_compute(self.items.iter().map(Value::marks))
    }
}

impl Deref for List {
    type Target = [Value];
    fn deref(&self) -> &[Value] {
        &self.items
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> List {
        List { items, ..List::default() }
    }
}
