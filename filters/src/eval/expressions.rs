//! Expressions.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};

use super::held::Held;
use super::objects::Callable;
use super::{Conversion, Render, lazy};
use crate::builtin::Callee;
use crate::error::{Result, fail};
use crate::memo::Memo;
use crate::python::{self, Comparison, Operator, methods};
use crate::syntax::{Argument, Expr};
use crate::trace;

type Evaluator<R> = fn(&mut R, &Expr) -> Result<Value>;

impl Render<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Result<Value> {
        trace::check_stack()?;
        match expr {
            Expr::Constant(value) if self.conversion == Conversion::Truth && self.is_embedded(value) => {
                self.local_reads += 1;
                self.templar.template(value)
            }
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Name(name) => self.name(name),
            Expr::List(items) => self.sequence(items, Value::from, Self::eval),
            Expr::Tuple(items) => self.sequence(items, Value::tuple, Self::eval),
            Expr::Dict(entries) => self.dict(entries, Self::eval),
            Expr::Attribute(..) | Expr::Item(_) => self.path(expr).inspect(|end| trace::taint_if(end.holds_unsafe())),
            Expr::Slice(operands) => self.slice(operands),
            Expr::Not(operand) => self.test(operand).map(|truth| Value::Bool(!truth)),
            Expr::Negate(operand) => self.eval(operand).and_then(|operand| python::negate(&operand)),
            Expr::And(operands) => self.short_circuit(operands, false),
            Expr::Or(operands) => self.short_circuit(operands, true),
            Expr::Binary(Operator::Concatenate, operands) if self.escapes() => self.pair(operands, join_markup),
            Expr::Binary(Operator::Difference, _) if self.templar.has(Rule::StricterPython) => {
                fail!("unsupported operand type(s) for -: keys() is a list here, so use the difference filter")
            }
            Expr::Binary(operator, operands) => self.pair(operands, |left, right| operator.apply(left, right)),
            Expr::Compare(first, links) => self.comparisons(first, links),
            Expr::Choice(parts) => self.test(&parts[0]).and_then(|truth| self.eval(&parts[if truth { 1 } else { 2 }])),
            Expr::Apply(input, callee, arguments) => self.apply(input, callee, arguments),
            Expr::Call(function, arguments) => self.eval(function).and_then(|function| self.call(&function, arguments)),
            Expr::Method(owner, name, arguments) => self.method(owner, name, arguments),
            Expr::Capture(body) => self.capture(|this, out| this.nested(|this| this.statements(body, out))),
            Expr::Macro(definition) => {
                self.pinned = self.frames.len();
                Ok(Callable::Macro(definition.clone(), self.current).into())
            }
            Expr::Shared(inner, memo) => self.shared(inner, memo),
        }
    }

    /// Follows `a.b[c]`. Unsafe text that lies beside the way through `hostvars` does not taint the template.
    fn path(&mut self, expr: &Expr) -> Result<Value> {
        trace::check_stack()?;
        if self.reads_lazily() {
            return self.reach(expr).and_then(|end| self.templated(end));
        }
        let (owner, key) = match expr {
            Expr::Attribute(owner, name) => (self.path(owner)?, name.into()),
            Expr::Item(operands) => (self.path(&operands[0])?, self.eval(&operands[1])?),
            _ => return self.eval(expr),
        };
        self.step(owner, &key, matches!(expr, Expr::Attribute(..)))
    }

    /// One step of a path.
    pub(super) fn step(&self, owner: Value, key: &Value, is_dotted: bool) -> Result<Value> {
        match (&owner, key) {
            // After a dot, a dict's method wins over its key of the same name.
            (Value::Dict(_), Value::Str(name)) if is_dotted && methods::exists(&owner, name) => {
                trace::taint_if(owner.holds_unsafe());
                return Ok(Callable::Method(Held(owner), name.clone()).into());
            }
            (_, Value::Str(name))
                if name.starts_with("__")
                    && self.templar.has(Rule::StricterPython)
                    && !matches!(owner, Value::Undefined(_)) =>
            {
                return Ok(python::child(&owner, key)?.unwrap_or_else(|| python::missing(&owner, key)));
            }
            _ => {}
        }
        if let Some(found) = python::child(&owner, key)? {
            return Ok(found);
        }
        trace::taint_if(owner.holds_unsafe());
        Ok(match python::item(&owner, key)? {
            Value::Undefined(_)
                if self.templar.has(Rule::UndefinedIsMarked) && !matches!(owner, Value::Undefined(_)) =>
            {
                python::missing(&owner, key)
            }
            found => found,
        })
    }

    /// Whether a string in a condition is itself a template.
    fn is_embedded(&self, constant: &Value) -> bool {
        self.templar.has(Rule::ConditionsAreExpressions)
            && matches!(constant, Value::Str(text) if text.is_template())
            && self.templar.scope().allows_embedded_templates()
    }

    pub(super) fn test(&mut self, expr: &Expr) -> Result<bool> {
        python::truth(&self.eval(expr)?)
    }

    fn pair(&mut self, [left, right]: &[Expr; 2], join: impl Fn(&Value, &Value) -> Result<Value>) -> Result<Value> {
        join(&self.eval(left)?, &self.eval(right)?)
    }

    fn slice(&mut self, [sequence, start, stop, step]: &[Expr; 4]) -> Result<Value> {
        python::slice(&self.eval(sequence)?, [self.eval(start)?, self.eval(stop)?, self.eval(step)?])
    }

    fn sequence(&mut self, items: &[Expr], make: fn(Vec<Value>) -> Value, eval: Evaluator<Self>) -> Result<Value> {
        python::storable(make(items.iter().map(|item| eval(self, item)).collect::<Result<_>>()?))
    }

    fn dict(&mut self, entries: &[(Expr, Expr)], eval: Evaluator<Self>) -> Result<Value> {
        let each = entries.iter().map(|(key, value)| Ok((python::key(&self.eval(key)?)?, eval(self, value)?)));
        python::storable(each.collect::<Result<Dict>>()?.into())
    }

    fn short_circuit(&mut self, [left, right]: &[Expr; 2], decisive: bool) -> Result<Value> {
        let left = self.eval(left)?;
        if python::truth(&left)? == decisive { Ok(left) } else { self.eval(right) }
    }

    fn comparisons(&mut self, first: &Expr, links: &[(Comparison, Expr)]) -> Result<Value> {
        let mut left = self.eval(first)?;
        for (comparison, right) in links {
            let right = match (comparison, links.len()) {
                (Comparison::In | Comparison::NotIn, 1) => self.eval_outline(right, lazy::is_dict)?,
                _ => self.eval(right)?,
            };
            if !comparison.holds(&left, &right)? {
                return Ok(false.into());
            }
            left = right;
        }
        Ok(true.into())
    }

    fn apply(&mut self, input: &Expr, callee: &Callee, arguments: &[Argument]) -> Result<Value> {
        let input = if callee.sees_outline() && self.reads_lazily() {
            self.eval_outline(input, lazy::is_container)?
        } else if callee.sees_vaults(self.templar) {
            self.eval_or_sealed(input)?
        } else {
            self.eval(input)?
        };
        let arguments = self.arguments(arguments)?;
        let result = callee.invoke(self.templar, &input, &arguments.positional, &arguments.named)?;
        // `list` shares its input's items, which is a copy only until one of the two is changed.
        if self.mutates && callee.copies() {
            python::map_children(&result, |item| Ok(item.clone()))
        } else {
            Ok(result)
        }
    }

    /// As [`Render::eval`], but a vaulted string that cannot be decrypted stands for itself.
    fn eval_or_sealed(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::List(items) => self.sequence(items, Value::from, Self::eval_or_sealed),
            Expr::Dict(entries) => self.dict(entries, Self::eval_or_sealed),
            _ => self.eval(expr).or_else(|error| {
                self.raw(expr).ok().flatten().filter(|raw| python::vaulted::envelope(raw).is_some()).ok_or(error)
            }),
        }
    }

    /// The part of a variable that an expression names, before any templating.
    fn raw(&mut self, expr: &Expr) -> Result<Option<Value>> {
        let (owner, key) = match expr {
            Expr::Name(name) if self.locate(name).is_none() => return Ok(self.templar.read_raw(name)),
            Expr::Attribute(owner, name) => (self.raw(owner)?, name.into()),
            Expr::Item(operands) => (self.raw(&operands[0])?, self.eval(&operands[1])?),
            _ => return Ok(None),
        };
        Ok(owner.and_then(|owner| python::stored(&owner, &key).cloned()))
    }

    fn shared(&mut self, expr: &Expr, memo: &Memo) -> Result<Value> {
        if self.mutates || self.frames[self.current].hides_variables {
            return self.eval(expr);
        }
        let (templar, local_reads) = (self.templar, self.local_reads);
        self.has_read_unsafe |= trace::is_tainted();
        let (value, tainted) = match templar.recall(memo, |name| self.locate(name).is_some()) {
            Some(known) => known,
            None => templar.remember(memo, || Ok((self.eval(expr)?, self.local_reads == local_reads)))?,
        };
        trace::taint_if(tainted);
        Ok(value)
    }
}

/// `~` where output is escaped: beside markup, the other side is escaped now.
fn join_markup(left: &Value, right: &Value) -> Result<Value> {
    Operator::Add.apply(&python::text(left)?.into(), &python::text(right)?.into())
}
