//! Statements: output, branches and assignments.

use understudy_compat::Value;
use understudy_compat::rules::Rule;

use super::objects::Namespace;
use super::{Conversion, Output, Render};
use crate::error::{Result, fail};
use crate::syntax::{Action, Statement, Target};
use crate::{python, trace};

/// How a run of statements ended.
#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl Render<'_> {
    pub(super) fn statements(&mut self, body: &[Statement], out: &mut Output) -> Result<Flow> {
        trace::check_stack()?;
        for statement in body {
            let flow = self.statement(&statement.action, out).map_err(|error| error.at_line(statement.line))?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, action: &Action, out: &mut Output) -> Result<Flow> {
        let done = match action {
            Action::Text(text) => out.push(text.into()),
            Action::AutoEscape(enabled, body) => {
                let enabled = self.test(enabled)?;
                if enabled {
                    self.templar
                        .scope()
                        .warn("As in Ansible, autoescape does not escape what is printed: use | escape");
                }
                return self.nested(|this| {
                    this.frames[this.current].escapes = enabled;
                    this.statements(body, out)
                });
            }
            Action::Emit(expr) if self.conversion == Conversion::Marked => {
                python::undefined_as_value(self.eval(expr)).and_then(|value| out.push(value))
            }
            Action::Emit(expr) => self.eval(expr).and_then(|value| out.push(value)),
            Action::Do(expr) => self.eval(expr).map(drop),
            Action::If { branches, otherwise } => {
                for (test, body) in branches {
                    if self.test(test)? {
                        return self.statements(body, out);
                    }
                }
                return self.statements(otherwise, out);
            }
            Action::For(it) => self.eval(&it.items).and_then(|items| self.for_loop(it, &items, 0, out)),
            Action::With(assignments, body) => {
                let values = assignments.iter().map(|(_, value)| self.eval(value)).collect::<Result<Vec<_>>>()?;
                return self.nested(|this| {
                    assignments.iter().zip(values).try_for_each(|((target, _), value)| this.assign(target, value))?;
                    this.statements(body, out)
                });
            }
            Action::Set(target, value) => self.eval(value).and_then(|value| self.assign(target, value)),
            Action::Block(block) if block.scoped => {
                let top = std::mem::replace(&mut self.top, self.current);
                self.block(&block.name, 0, out).map(|()| self.top = top)
            }
            Action::Block(block) => self.block(&block.name, 0, out),
            Action::Extends(_) if self.parent_template.is_some() => fail!("extended multiple times"),
            Action::Extends(name) => self.require(name).map(|parent| self.parent_template = Some(parent)),
            Action::Include { name, ignore_missing, with_context } => {
                self.include(name, *ignore_missing, *with_context, out)
            }
            Action::Import { name, bindings, with_context } => self.import(name, bindings, *with_context),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
        };
        done.map(|()| Flow::Next)
    }

    /// What `body` prints, read as the template's own output is.
    pub(super) fn capture<T>(&mut self, body: impl FnOnce(&mut Self, &mut Output) -> Result<T>) -> Result<Value> {
        let is_expression =
            matches!(self.conversion, Conversion::Untouched | Conversion::Truth | Conversion::Unsettled);
        let conversion = match self.conversion {
            _ if self.templar.has(Rule::NativeTypes) && self.templar.has(Rule::TextStaysText) => {
                Conversion::Collections
            }
            _ if is_expression => Conversion::Text,
            own => own,
        };
        let mut out = Output::new(conversion, self.templar);
        self.local_reads += 1;
        body(self, &mut out)?;
        self.as_printed(out.finish_part()?)
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Name(name) => self.set(name, value),
            Target::Attribute(owner, name) => match self.eval(owner)?.downcast::<Namespace>() {
                Some(namespace) => _ = namespace.entries().insert(name, python::storable(value)?),
                None => fail!("cannot assign attribute on non-namespace object"),
            },
            Target::Unpack(targets) => {
                let (values, expected) = (python::items(&value)?, targets.len());
                if values.len() != expected {
                    let amount = if values.len() > expected { "too many" } else { "not enough" };
                    fail!("{amount} values to unpack (expected {expected}, got {})", values.len());
                }
                targets.iter().zip(values.iter()).try_for_each(|(target, value)| self.assign(target, value.clone()))?;
            }
        }
        Ok(())
    }
}
