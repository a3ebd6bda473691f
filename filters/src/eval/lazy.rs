//! Reading one entry of a variable without templating the others.

use understudy_compat::rules::Rule;
use understudy_compat::{Text, Value};

use super::Render;
use crate::error::Result;
use crate::python::{self, methods};
use crate::syntax::Expr;
use crate::trace;

/// How far the way along `a.b[c]` has come.
pub(super) enum Reached {
    /// A part of a variable as it was written, and the way there.
    Written(Text, Value),
    Value(Value),
}

impl Render<'_> {
    pub(super) fn reads_lazily(&self) -> bool {
        self.templar.has(Rule::LazyContainers) && !self.mutates && !self.frames[self.current].hides_variables
    }

    /// Follows a path through the lists and dicts of a variable, as far as they are written out.
    pub(super) fn reach(&mut self, expr: &Expr) -> Result<Reached> {
        trace::check_stack()?;
        let (owner, key) = match expr {
            Expr::Name(name) if self.locate(name).is_none() && self.held.iter().all(|(held, _)| held != name) => {
                return match self.templar.read_raw(name) {
                    Some(raw @ (Value::Dict(_) | Value::List(_))) if raw.needs_templating() => {
                        Ok(Reached::Written(name.clone(), raw))
                    }
                    Some(raw) if !raw.needs_templating() => {
                        trace::taint_if(raw.holds_unsafe());
                        Ok(Reached::Value(raw))
                    }
                    _ => self.eval(expr).map(Reached::Value),
                };
            }
            Expr::Attribute(owner, name) => (self.reach(owner)?, name.into()),
            Expr::Item(operands) => (self.reach(&operands[0])?, self.eval(&operands[1])?),
            _ => return self.eval(expr).map(Reached::Value),
        };
        let is_dotted = matches!(expr, Expr::Attribute(..));
        if let Reached::Written(way, raw) = &owner
            && !(is_dotted && key.as_str().is_some_and(|name| methods::exists(raw, name)))
        {
            if let Some(entry) = python::stored(raw, &key) {
                return Ok(Reached::Written(format!("{way}[{}]", key.repr()).into(), entry.clone()));
            } else if matches!(raw, Value::Dict(_) | Value::List(_)) {
                return self.step(raw.clone(), &key, is_dotted).map(Reached::Value);
            }
        }
        let owner = self.templated(owner)?;
        self.step(owner, &key, is_dotted).map(Reached::Value)
    }

    pub(super) fn templated(&mut self, reached: Reached) -> Result<Value> {
        let (way, raw) = match reached {
            Reached::Value(value) => return Ok(value),
            Reached::Written(_, raw) if !raw.needs_templating() => return Ok(raw),
            Reached::Written(way, raw) => (way, raw),
        };
        if let Some((_, value)) = self.held.iter().find(|(known, _)| *known == way) {
            self.local_reads += 1;
            return Ok(value.clone());
        }
        let (value, effects) = trace::observe(|| self.templar.resolve_named(&way, raw));
        let value = python::open_placeholder(value?)?;
        if effects.impure {
            self.held.push((way, value.clone()));
        }
        Ok(value)
    }

    /// As [`Render::eval`], for a use that looks only at a container's keys or size. `keeps` says which need no more.
    pub(super) fn eval_outline(&mut self, expr: &Expr, keeps: fn(&Value) -> bool) -> Result<Value> {
        if !self.reads_lazily() {
            return self.eval(expr);
        }
        let value = match self.reach(expr)? {
            Reached::Written(_, raw) if keeps(&raw) => raw,
            other => self.templated(other)?,
        };
        trace::taint_if(value.holds_unsafe());
        Ok(value)
    }
}

pub(super) fn is_dict(value: &Value) -> bool {
    matches!(value, Value::Dict(_))
}

pub(super) fn is_container(value: &Value) -> bool {
    matches!(value, Value::Dict(_) | Value::List(_))
}
