//! Calls of macros, methods and global functions.

use std::sync::atomic::Ordering;

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value};

use super::objects::{self, Callable, Loop};
use super::{Render, lazy};
use crate::call::Call;
use crate::error::{Result, fail};
use crate::python::{self, methods};
use crate::syntax::{Argument, Expr, Macro};
use crate::trace;

#[derive(Default)]
pub(super) struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Text, Value)>,
}

impl<'a> Render<'a> {
    pub(super) fn arguments(&mut self, arguments: &[Argument]) -> Result<Arguments> {
        let mut all = Arguments::default();
        for argument in arguments {
            match argument {
                Argument::Positional(value) => all.positional.push(self.eval(value)?),
                Argument::Named(name, value) => all.named.push((name.clone(), self.eval(value)?)),
                Argument::Spread(values) => all.positional.extend_from_slice(&python::items(&self.eval(values)?)?),
                Argument::SpreadNamed(values) => {
                    for (name, value) in python::entries(&self.eval(values)?)?.iter() {
                        let Value::Str(name) = name else { fail!("keywords must be strings") };
                        all.named.push((name.clone(), value.clone()));
                    }
                }
            }
        }
        Ok(all)
    }

    pub(super) fn call_of<'c>(&self, name: &'c str, input: &'c Value, arguments: &'c Arguments) -> Call<'c>
    where
        'a: 'c,
    {
        Call { templar: self.templar, name, input, args: &arguments.positional, named: &arguments.named }
    }

    pub(super) fn call(&mut self, function: &Value, written: &[Argument]) -> Result<Value> {
        let mut arguments = self.arguments(written)?;
        if let Some(state) = function.downcast::<Loop>() {
            let items = self.call_of("loop", function, &arguments).only("iterable")?;
            let (definition, frame, depth) = state.recursion()?;
            return self
                .capture(|this, out| this.scoped(Some(frame), |this| this.for_loop(definition, items, depth, out)));
        }
        match function.downcast::<Callable>() {
            Some(Callable::Global(name, run)) => {
                if self.has_read_unsafe || trace::is_tainted() {
                    seal_computed(&mut arguments, written);
                }
                if self.templar.has(Rule::ResultsAreData) && matches!(*name, "lookup" | "query" | "q") {
                    seal_built_templates(&mut arguments, written, self.templar.scope().allows_embedded_templates());
                }
                let result = run(&self.call_of(name, function, &arguments));
                if self.templar.has(Rule::UndefinedPassesThrough) { python::undefined_as_value(result) } else { result }
            }
            Some(Callable::Macro(definition, frame)) => {
                let printed = self.scoped(Some(*frame), |this| {
                    this.bind_parameters(definition, arguments)?;
                    this.capture(|this, out| this.statements(&definition.body, out))
                })?;
                self.as_printed(printed)
            }
            Some(Callable::Block(name, level)) => self.capture(|this, out| this.block(name, *level, out)),
            Some(Callable::Method(owner, name)) => self.run_method(owner.0.clone(), None, name, &arguments),
            Some(Callable::Joiner(separator, used)) => {
                Ok(if used.swap(true, Ordering::Relaxed) { separator.0.clone() } else { "".into() })
            }
            None if matches!(function, Value::Undefined(_)) && self.templar.has(Rule::UndefinedPassesThrough) => {
                Ok(function.clone())
            }
            None => fail!("'{}' object is not callable", python::defined(function)?.type_name()),
        }
    }

    pub(super) fn method(&mut self, place: &Expr, name: &Text, arguments: &[Argument]) -> Result<Value> {
        let owner = if name.as_str() == "keys" { self.eval_outline(place, lazy::is_dict)? } else { self.eval(place)? };
        if name.starts_with("__") && self.templar.has(Rule::StricterPython) {
            return Ok(python::missing(&owner, &name.into()));
        }
        if methods::exists(&owner, name) || objects::has_method(&owner, name) {
            let (owner, arguments) = self.holding(owner, |this| this.arguments(arguments))?;
            self.run_method(owner, Some(place), name, &arguments)
        } else {
            self.call(&python::item(&owner, &name.into())?, arguments)
        }
    }

    fn run_method(&mut self, owner: Value, place: Option<&Expr>, name: &str, arguments: &Arguments) -> Result<Value> {
        if objects::has_method(&owner, name) {
            objects::call_method(&self.call_of(name, &owner, arguments))
        } else if methods::is_mutating(name) {
            self.mutate(owner, place, name, arguments)
        } else {
            methods::call(&self.call_of(name, &owner, arguments))
        }
    }

    fn bind_parameters(&mut self, definition: &Macro, arguments: Arguments) -> Result<()> {
        let mut positional = arguments.positional.into_iter();
        let mut named: Dict = arguments.named.into_iter().collect();
        let mut defaults = Vec::new();
        for (name, default) in &definition.parameters {
            let given = positional.next().or_else(|| named.remove(name));
            defaults.extend(default.as_ref().filter(|_| given.is_none()).map(|default| (name, default)));
            self.set(
                name,
                given.unwrap_or_else(|| Value::Undefined(format!("parameter '{name}' was not provided").into())),
            );
        }
        // A default may read a parameter that comes after it.
        for (name, default) in defaults {
            let value = self.eval(default)?;
            self.set(name, value);
        }
        if definition.takes.caller && definition.parameters.iter().all(|(name, _)| name.as_str() != "caller") {
            self.set(&"caller".into(), named.remove("caller").unwrap_or(Value::Undefined("No caller defined".into())));
        }
        let name = &definition.name;
        if definition.takes.varargs {
            self.set(&"varargs".into(), Value::tuple(positional));
        } else if positional.len() > 0 {
            fail!("macro '{name}' takes not more than {} argument(s)", definition.parameters.len());
        }
        if definition.takes.kwargs {
            self.set(&"kwargs".into(), named.into());
        } else if let Some(unknown) = named.keys().next() {
            fail!("macro '{name}' takes no keyword argument {}", unknown.repr());
        }
        Ok(())
    }
}

/// A lookup templates its terms and some options again, and a computed one may hold a host's text that has lost its mark.
fn seal_computed(arguments: &mut Arguments, written: &[Argument]) {
    let constants = written.iter().map_while(|argument| match argument {
        Argument::Positional(expr) => Some(matches!(expr, Expr::Constant(_))),
        _ => None,
    });
    for (value, is_constant) in arguments.positional.iter_mut().zip(constants.chain(std::iter::repeat(false))) {
        if !is_constant {
            *value = value.to_unsafe();
        }
    }
    for (name, value) in &mut arguments.named {
        if !written.iter().any(|it| matches!(it, Argument::Named(known, Expr::Constant(_)) if known == name)) {
            *value = value.to_unsafe();
        }
    }
}

/// Only a term that is written out may be a template. Text that was put together is data.
fn seal_built_templates(arguments: &mut Arguments, written: &[Argument], allows_embedded: bool) {
    for (at, term) in arguments.positional.iter_mut().enumerate().filter(|(_, term)| term.needs_templating()) {
        let is_written =
            matches!(written.get(at), Some(Argument::Positional(Expr::Constant(_) | Expr::List(_) | Expr::Dict(_))));
        if !(is_written && allows_embedded) {
            *term = term.to_unsafe();
        }
    }
}
