//! The items of a list or a tuple.

use std::ops::Deref;

use crate::Value;
use crate::marks::Marks;

/// The items of a list or a tuple. It reads as a slice.
#[derive(Clone, Debug, Default)]
pub struct List {
    items: Vec<Value>,
    marks: Marks,
}

impl List {
    /// The items, to be changed.
    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        self.marks.forget();
        &mut self.items
    }

    pub(crate) fn marks(&self) -> u8 {
        self.marks.get_or_compute(|| self.items.iter().fold(0, |marks, item| marks | item.marks()))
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
        List { items, marks: Marks::default() }
    }
}
