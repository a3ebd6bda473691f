//! `for` loops.
//!
//! A body may change the list that is walked, or what the loop's `if` reads, so items are taken as late as Jinja takes them.

use std::sync::Arc;

use understudy_compat::{List, Value};

use super::objects::Loop;
use super::statements::Flow;
use super::{Output, Render};
use crate::error::Result;
use crate::python;
use crate::syntax::{ForLoop, Lookahead};

/// How far a loop has come through its iterable.
struct Cursor {
    /// Where the iterable's items are among the operands.
    slot: usize,
    next: usize,
}

impl Render<'_> {
    pub(super) fn for_loop(&mut self, it: &Arc<ForLoop>, items: &Value, depth: usize, out: &mut Output) -> Result<()> {
        let items = Value::List(python::items(items)?);
        let cursor = Cursor { slot: self.operands.len(), next: 0 };
        let (_, has_finished_one) = self.holding(items, |this| this.iterate(it, cursor, depth, out))?;
        if !has_finished_one {
            self.nested(|this| this.statements(&it.otherwise, out))?;
        }
        Ok(())
    }

    /// Returns whether the body ever ran to its end.
    fn iterate(&mut self, it: &Arc<ForLoop>, mut cursor: Cursor, depth: usize, out: &mut Output) -> Result<bool> {
        let is_fixed = it.filter.is_none() && !self.mutates;
        let known = match &self.operands[cursor.slot] {
            Value::List(items) if is_fixed => items.clone(),
            _ => Arc::<List>::default(),
        };
        let state = Arc::new(Loop::new(known, depth, it.clone(), self.current));
        let (name, mut has_finished_one) = ("loop".into(), false);
        for index in 0.. {
            let wanted = match it.lookahead {
                _ if is_fixed => 0,
                Lookahead::None => index + 1,
                Lookahead::One => index + 2,
                Lookahead::All => python::MAX_ITEMS,
            };
            while state.length() < wanted
                && let Some(item) = self.next_item(it, &mut cursor)?
            {
                state.push(item);
            }
            let Some(mut item) = state.move_to(index) else { break };
            if self.mutates && it.filter.is_none() {
                // The item may have been changed since it was looked ahead at.
                item = python::stored(&self.operands[cursor.slot], &index.into()).cloned().unwrap_or(item);
            }
            let flow = self.nested(|this| {
                this.set(&name, Value::Object(state.clone()));
                this.assign(&it.target, item)?;
                this.statements(&it.body, out)
            })?;
            has_finished_one |= flow == Flow::Next;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(has_finished_one)
    }

    /// The next item that passes the loop's `if`.
    fn next_item(&mut self, it: &ForLoop, cursor: &mut Cursor) -> Result<Option<Value>> {
        while let Some(item) = python::stored(&self.operands[cursor.slot], &cursor.next.into()).cloned() {
            cursor.next += 1;
            let passes =
                |filter| self.nested(|this| this.assign(&it.target, item.clone()).and_then(|()| this.test(filter)));
            if it.filter.as_ref().map_or(Ok(true), passes)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}
