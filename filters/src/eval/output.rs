//! What a template prints, and the type that Ansible reads into it.

use std::fmt::Write;

use understudy_compat::rules::{Rule, Rules};
use understudy_compat::{Flavor, Text, Value, literal, omit};

use crate::error::{Result, fail};
use crate::templar::with_marks;
use crate::{Templar, python, trace};

/// How output becomes a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// It is always text.
    Text,
    /// Text that reads as a list, a dict or a bool becomes one.
    Collections,
    /// A lone value keeps its type, and text that reads as any literal becomes one.
    Native,
    /// A lone expression's value.
    Untouched,
    /// A lone expression's truth. Unless it is a boolean, a list of its truth and the name of its type.
    Truth,
    /// As `Untouched`, with what is undefined still in it.
    Unsettled,
    /// Text, with a mark for each value that is undefined.
    Marked,
}

impl Conversion {
    pub(crate) const COUNT: usize = 7;
}

pub(super) struct Output {
    conversion: Conversion,
    /// Under `jinja2_native`, even a template file prints `None`.
    prints_none: bool,
    /// All the output, while that is one value.
    lone: Option<Value>,
    text: Option<String>,
    rules: Rules,
    /// How many undefined values have been marked.
    marks: usize,
    /// What stands for the output if nothing else is printed.
    unprinted: Option<Value>,
}

impl Output {
    pub(super) fn new(conversion: Conversion, templar: &Templar) -> Output {
        let (prints_none, rules) = (templar.templates().settings().native, templar.templates().rules());
        Output { conversion, prints_none, lone: None, text: None, rules, marks: 0, unprinted: None }
    }

    pub(super) fn push(&mut self, value: Value) -> Result<()> {
        use Conversion::{Collections, Marked};
        let is_printed = matches!(self.conversion, Conversion::Text | Collections | Marked);
        let value = match (self.conversion, value) {
            (_, Value::None) if is_printed && self.rules.has(Rule::NoneIsKept) => return Ok(()),
            (_, value) if is_printed && omit::is(&value) => {
                self.unprinted = Some(value);
                return Ok(());
            }
            (Collections, Value::Undefined(problem))
                if problem.is_empty() && self.is_empty() && self.rules.has(Rule::StorableResults) =>
            {
                self.unprinted = Some(Value::Undefined(problem));
                return Ok(());
            }
            (Marked, value) => with_marks(&value, &mut self.marks)?,
            (Conversion::Unsettled, value) => value,
            // The entries of a variable that is one template stand or fail each by itself too.
            (Collections, value @ (Value::List(_) | Value::Dict(_)))
                if self.is_empty() && self.rules.has(Rule::LazyContainers) =>
            {
                python::storable(value)?
            }
            (Conversion::Truth, flag @ Value::Bool(_)) => flag,
            (Conversion::Truth, value) => vec![Value::Bool(python::truth(&value)?), value.type_name().into()].into(),
            (Conversion::Text | Conversion::Collections, Value::None) if !self.prints_none => Text::default().into(),
            (Conversion::Untouched, value) => python::settle(python::bytes::to_text(value)?)?,
            (_, value) if value.downcast::<python::Bytes>().is_some() => python::bytes::to_text(value)?,
            (_, value) => python::settle(value)?,
        };
        trace::taint_if(value.holds_unsafe());
        let value = if is_printed && self.rules.has(Rule::TuplesPrintAsLists) { without_tuples(value)? } else { value };
        if self.is_empty() && !matches!(self.unprinted, Some(Value::Undefined(_))) {
            self.lone = Some(value);
            return Ok(());
        }
        let text = self.text.get_or_insert_default();
        for piece in self.lone.take().iter().chain([&value]) {
            _ = write!(text, "{}", omit::prune(python::plain(piece)?));
        }
        python::check_size(text.len(), python::MAX_TEXT)
    }

    pub(super) fn has_text(&self) -> bool {
        self.text.is_some() || matches!(self.lone, Some(Value::Str(_)))
    }

    fn is_empty(&self) -> bool {
        self.lone.is_none() && self.text.is_none()
    }

    /// Ends the output of a macro or a block, which is not stored.
    pub(super) fn finish_part(self) -> Result<Value> {
        if self.is_empty() && matches!(self.unprinted, Some(Value::Undefined(_))) {
            Ok("".into())
        } else {
            self.finish()
        }
    }

    pub(super) fn finish(self) -> Result<Value> {
        use Conversion::{Collections, Native, Truth, Unsettled, Untouched};
        let rules = self.rules;
        if self.is_empty() && self.conversion == Collections {
            match self.unprinted {
                Some(Value::Undefined(_)) => {
                    fail!("Type 'Undefined' is unsupported for variable storage: give the inline if an else")
                }
                Some(omitted) => return Ok(omitted),
                None if rules.has(Rule::NoneIsKept) => return Ok(Value::None),
                None => {}
            }
        }
        let lone = match (self.lone, self.conversion) {
            (Some(value), Collections) if rules.has(Rule::VaultsAreText) => Some(value),
            (Some(value @ Value::Str(_)), Native) | (Some(value), Collections | Conversion::Text) => {
                Some(python::vaulted::without_envelopes(value)?)
            }
            (other, _) => other,
        };
        let text: Text = match (lone, self.conversion) {
            (Some(value), Untouched | Truth | Unsettled) => return Ok(value),
            (Some(Value::Str(text)), Collections | Native) if text.is_verbatim() => return Ok(text.into()),
            (Some(Value::Str(text)), _) if matches!(text.flavor(), Flavor::Plain | Flavor::Written) => text,
            (Some(Value::Str(text)), _) => text.with_flavor(Flavor::Plain),
            (Some(value), Collections) if rules.has(Rule::NativeTypes) => return python::bytes::to_text(value),
            (Some(value), Native) => return python::bytes::to_text(value),
            (Some(value @ (Value::Bool(_) | Value::List(_))), Collections) => return python::bytes::to_text(value),
            (Some(value), Collections) if python::is_mapping(&value) => return python::bytes::to_text(value),
            (Some(value), _) => omit::prune(python::plain(&value)?).to_string().into(),
            (None, Native) if self.text.is_none() => return Ok(Value::None),
            (None, _) => self.text.unwrap_or_default().into(),
        };
        let converted = match self.conversion {
            _ if rules.has(Rule::TextStaysText) => None,
            Collections if text.starts_with(['[', '{']) || matches!(&*text, "True" | "False") => {
                literal::parse_with_json_words(&text)
            }
            Native if !text.starts_with([' ', '\t']) => literal::parse(&text).filter(|value| value.as_str().is_none()),
            _ => None,
        };
        Ok(converted.unwrap_or(Value::Str(text)))
    }
}

fn without_tuples(value: Value) -> Result<Value> {
    match &value {
        Value::Tuple(items) => items.iter().cloned().map(without_tuples).collect(),
        // A container that holds a tuple counts as needing templating.
        Value::List(_) | Value::Dict(_) if value.needs_templating() => {
            python::map_children(&value, |child| without_tuples(child.clone()))
        }
        _ => Ok(value),
    }
}
