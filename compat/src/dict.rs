//! Python's `dict`: any value as a key, in insertion order.

use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexMap, map};

use crate::Value;
use crate::marks::{Marks, PENDING};

/// Up to this many keys, comparing each costs less than hashing the name.
const QUICKER_TO_SCAN: usize = 8;

/// A mapping in insertion order. Methods that take `&str` look for a string key.
#[derive(Clone, Debug, Default)]
pub struct Dict {
    entries: IndexMap<Value, Value, foldhash::fast::RandomState>,
    marks: Marks,
}

/// Builds a [`Dict`]: `dict! { "changed" => true, "rc" => 0 }`.
#[macro_export]
macro_rules! dict {
    ($($key:expr => $value:expr),* $(,)?) => {
        <$crate::Dict as ::std::iter::FromIterator<($crate::Value, $crate::Value)>>::from_iter([
            $(($crate::Value::from($key), $crate::Value::from($value))),*
        ])
    };
}

/// Finds a string key without building a `Value`.
struct Name<'a>(&'a str);

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl Equivalent<Value> for Name<'_> {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self.0)
    }
}

impl Dict {
    /// An empty mapping.
    pub fn new() -> Dict {
        Dict::default()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The value under a string key.
    pub fn get(&self, name: &str) -> Option<&Value> {
        if self.len() <= QUICKER_TO_SCAN {
            return self.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value);
        }
        self.entries.get(&Name(name))
    }

    /// The value under a key of any type.
    pub fn get_key(&self, key: &Value) -> Option<&Value> {
        self.entries.get(key)
    }

    /// The value under a string key, to be changed.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.marks.forget();
        self.entries.get_mut(&Name(name))
    }

    /// The string under a string key.
    pub fn get_str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// Whether a string key is present and its value is true to Python.
    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(Value::is_truthy)
    }

    /// Whether a string key is present.
    pub fn contains(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Sets a key, which keeps its place if it is present. Returns the value it had.
    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        self.marks.forget();
        self.entries.insert(key.into(), value.into())
    }

    /// Sets a string key unless it is present.
    pub fn set_default(&mut self, name: &str, value: impl Into<Value>) {
        if !self.contains(name) {
            self.insert(name, value);
        }
    }

    /// Takes out a string key. The other keys keep their order.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.marks.forget();
        self.entries.shift_remove(&Name(name))
    }

    /// Takes out a key of any type. The other keys keep their order.
    pub fn remove_key(&mut self, key: &Value) -> Option<Value> {
        self.marks.forget();
        self.entries.shift_remove(key)
    }

    /// Keeps the entries for which `keep` holds.
    pub fn retain(&mut self, mut keep: impl FnMut(&Value, &Value) -> bool) {
        self.marks.forget();
        self.entries.retain(|key, value| keep(key, value));
    }

    /// Copies in every entry of `other`, as Python's `dict.update` does.
    pub fn update(&mut self, other: &Dict) {
        self.marks.forget();
        self.entries.extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
    }

    /// The entries, in order.
    pub fn iter(&self) -> map::Iter<'_, Value, Value> {
        self.entries.iter()
    }

    /// The keys, in order.
    pub fn keys(&self) -> map::Keys<'_, Value, Value> {
        self.entries.keys()
    }

    /// The values, in order.
    pub fn values(&self) -> map::Values<'_, Value, Value> {
        self.entries.values()
    }

    /// The entries by key: numbers, then text, then the rest as they came.
    pub fn sorted(&self) -> Vec<(&Value, &Value)> {
        fn rank(key: &Value) -> (u8, f64, &str) {
            match key {
                Value::Bool(flag) => (0, f64::from(*flag), ""),
                Value::Int(number) => (0, *number as f64, ""),
                Value::Float(number) => (0, *number, ""),
                Value::Str(text) => (1, 0.0, text),
                _ => (2, 0.0, ""),
            }
        }
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_by(|(a, _), (b, _)| {
            let (a, b) = (rank(a), rank(b));
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(b.2))
        });
        entries
    }

    pub(crate) fn marks(&self) -> u64 {
        // Keys are never templated.
        self.marks.get_or_compute(self.iter().flat_map(|(key, value)| [key.marks() & !PENDING, value.marks()]))
    }
}

impl PartialEq for Dict {
    fn eq(&self, other: &Dict) -> bool {
        self.entries == other.entries
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Dict {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Dict {
        let entries = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Dict { entries, marks: Marks::default() }
    }
}

impl IntoIterator for Dict {
    type Item = (Value, Value);
    type IntoIter = map::IntoIter<Value, Value>;
    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'a> IntoIterator for &'a Dict {
    type Item = (&'a Value, &'a Value);
    type IntoIter = map::Iter<'a, Value, Value>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
