//! `append`, `update` and their kin, on values that are shared and never change.
//!
//! A container's address stands for Python's identity. If the template holds the only reference, the container is
//! changed in place. Otherwise a changed copy takes its place wherever the template can see it.

use std::sync::Arc;

use understudy_compat::Value;

use super::Render;
use super::calls::Arguments;
use super::objects::Namespace;
use crate::error::Result;
use crate::memo::is_identical;
use crate::python::{map_children, methods};
use crate::syntax::Expr;

/// A copy that shares no container with anything, as each variable in Ansible is.
pub(super) fn deep_copy(value: &Value) -> Result<Value> {
    map_children(value, deep_copy)
}

impl Render<'_> {
    /// Runs `body`, and gives `value` back with whatever changes that made to it.
    pub(super) fn holding<T>(&mut self, value: Value, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Value, T)> {
        self.operands.push(value);
        let result = body(self);
        let value = self.operands.pop().unwrap_or_default();
        Ok((value, result?))
    }

    pub(super) fn mutate(
        &mut self,
        owner: Value,
        place: Option<&Expr>,
        name: &str,
        arguments: &Arguments,
    ) -> Result<Value> {
        let no_input = Value::None;
        let call = self.call_of(name, &no_input, arguments);
        let has_one_holder = match &owner {
            Value::List(items) => Arc::strong_count(items) == 2,
            Value::Dict(entries) => Arc::strong_count(entries) == 2,
            _ => false,
        };
        if let Some(Expr::Name(variable)) = place
            && let Some((frame, index)) = self.locate(variable).filter(|_| has_one_holder)
            && is_identical(&self.frames[frame].locals[index].1, &owner)
        {
            drop(owner);
            return methods::mutate(&mut self.frames[frame].locals[index].1, &call);
        }
        let mut changed = owner.clone();
        let result = methods::mutate(&mut changed, &call)?;
        let named = self.frames.iter_mut().flat_map(|frame| &mut frame.locals).chain(&mut self.held);
        for value in named.map(|(_, value)| value).chain(&mut self.operands) {
            if let Some(namespace) = value.downcast::<Namespace>() {
                let mut entries = namespace.entries();
                let replaced =
                    entries.iter().filter_map(|(key, held)| Some((key, substitute(held, &owner, &changed)?))).collect();
                entries.update(&replaced);
            } else if let Some(replaced) = substitute(value, &owner, &changed) {
                *value = replaced;
            }
        }
        Ok(result)
    }
}

/// `None` if `old` is nowhere within `value`.
fn substitute(value: &Value, old: &Value, new: &Value) -> Option<Value> {
    match value {
        _ if is_identical(value, old) => Some(new.clone()),
        Value::List(items) | Value::Tuple(items) => {
            let mut copy: Option<Vec<Value>> = None;
            for (index, item) in items.iter().enumerate() {
                if let Some(replaced) = substitute(item, old, new) {
                    copy.get_or_insert_with(|| items.to_vec())[index] = replaced;
                }
            }
            copy.map(if matches!(value, Value::List(_)) { Value::from } else { Value::tuple })
        }
        Value::Dict(entries) => {
            let mut copy = None;
            for (key, item) in entries.iter() {
                if let Some(replaced) = substitute(item, old, new) {
                    copy.get_or_insert_with(|| (**entries).clone()).insert(key, replaced);
                }
            }
            copy.map(Value::from)
        }
        _ => None,
    }
}
