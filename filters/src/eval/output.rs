//! What a template prints, and the type that Ansible reads into it.

use std::fmt::Write;

use understudy_compat::{Flavor, Text, Value, literal};

use crate::error::Result;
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
}

impl Conversion {
    pub(crate) const COUNT: usize = 5;
}

pub(super) struct Output {
    conversion: Conversion,
    /// Under `jinja2_native`, even a template file prints `None`.
    prints_none: bool,
    /// All the output, while that is one value.
    lone: Option<Value>,
    text: Option<String>,
}

impl Output {
    pub(super) fn new(conversion: Conversion, templar: &Templar) -> Output {
        Output { conversion, prints_none: templar.templates().settings().native, lone: None, text: None }
    }

    pub(super) fn push(&mut self, value: Value) -> Result<()> {
        let value = match (self.conversion, value) {
            (Conversion::Truth, flag @ Value::Bool(_)) => flag,
            (Conversion::Truth, value) => vec![Value::Bool(python::truth(&value)?), value.type_name().into()].into(),
            (Conversion::Text | Conversion::Collections, Value::None) if !self.prints_none => Text::default().into(),
            (Conversion::Untouched, value) => python::settle(python::bytes::to_text(value)?)?,
            (_, value) if value.downcast::<python::Bytes>().is_some() => python::bytes::to_text(value)?,
            (_, value) => python::settle(value)?,
        };
        trace::taint_if(value.holds_unsafe());
        if self.lone.is_none() && self.text.is_none() {
            self.lone = Some(value);
            return Ok(());
        }
        let text = self.text.get_or_insert_default();
        for piece in self.lone.take().iter().chain([&value]) {
            _ = write!(text, "{}", python::plain(piece)?);
        }
        python::check_size(text.len(), python::MAX_TEXT)
    }

    pub(super) fn finish(self) -> Result<Value> {
        use Conversion::{Collections, Native, Truth, Untouched};
        let lone = match (self.lone, self.conversion) {
            (Some(value @ Value::Str(_)), Native) | (Some(value), Collections | Conversion::Text) => {
                Some(python::vaulted::without_envelopes(value)?)
            }
            (other, _) => other,
        };
        let text: Text = match (lone, self.conversion) {
            (Some(value), Untouched | Truth) => return Ok(value),
            (Some(Value::Str(text)), Collections | Native) if text.is_verbatim() => return Ok(text.into()),
            (Some(Value::Str(text)), _) if matches!(text.flavor(), Flavor::Plain | Flavor::Written) => text,
            (Some(Value::Str(text)), _) => text.with_flavor(Flavor::Plain),
            (Some(value), Native) => return python::bytes::to_text(value),
            (Some(value @ (Value::Bool(_) | Value::List(_))), Collections) => return python::bytes::to_text(value),
            (Some(value), Collections) if python::is_mapping(&value) => return python::bytes::to_text(value),
            (Some(value), _) => python::plain(&value)?.to_string().into(),
            (None, Native) if self.text.is_none() => return Ok(Value::None),
            (None, _) => self.text.unwrap_or_default().into(),
        };
        let converted = match self.conversion {
            Collections if text.starts_with(['[', '{']) || matches!(&*text, "True" | "False") => {
                literal::parse_with_json_words(&text)
            }
            Native if !text.starts_with([' ', '\t']) => literal::parse(&text).filter(|value| value.as_str().is_none()),
            _ => None,
        };
        Ok(converted.unwrap_or(Value::Str(text)))
    }
}
