//! YAML 1.1 as Ansible's loader reads it and its dumper writes it.

mod dump;
mod libyaml;
mod load;
mod scalar;

use std::sync::Arc;

pub use dump::{Flow, Style, dump};
pub use load::{parse, parse_all};

use crate::{Dict, Value};

/// A value with the place where it starts.
#[derive(Clone, Debug)]
pub struct Node {
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// What it holds.
    pub kind: Kind,
}

/// What a [`Node`] holds. Aliases and merge keys are resolved, and each key appears once.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Anything but a collection.
    Scalar(Value),
    /// A list.
    Sequence(Arc<[Node]>),
    /// Keys with their values.
    Mapping(Arc<[(Node, Node)]>),
}

impl Node {
    /// The data, without positions.
    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::Sequence(items) => items.iter().map(Node::to_value).collect(),
            Kind::Mapping(pairs) => pairs.iter().map(|(k, v)| (k.to_value(), v.to_value())).collect::<Dict>().into(),
        }
    }
}

/// What the caller decides while a document loads.
#[derive(Default)]
pub struct Tags<'a> {
    /// Makes the value of a `!vault` scalar from its envelope. Without it the tag is an error.
    pub vault: Option<&'a dyn Fn(&str) -> Value>,
    /// Hears of each key that a mapping repeats.
    pub on_duplicate_key: Option<&'a dyn Fn(&Node)>,
    /// Hears of each scalar that has no quotes.
    pub on_plain_scalar: Option<&'a dyn Fn(&Node)>,
}

/// Why a document does not load.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message} (line {line}, column {column})")]
pub struct Error {
    /// What was wrong.
    pub message: String,
    /// Whether it is refused for its size or depth, and may well be YAML.
    pub is_past_limit: bool,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}
