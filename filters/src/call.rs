//! The arguments of a filter, a test, a method or a global function, bound as Python binds them.

use std::sync::Arc;

use understudy_compat::{List, Text, Value, binary};

use crate::error::{Error, Result, fail};
use crate::{Templar, python};

pub(crate) type Function = fn(&Call) -> Result<Value>;
pub(crate) type Predicate = fn(&Call) -> Result<bool>;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub templar: &'a Templar<'a>,
    pub name: &'a str,
    /// What is filtered or tested, or the owner of a method.
    pub input: &'a Value,
    pub args: &'a [Value],
    pub named: &'a [(Text, Value)],
}

/// One parameter, with the value given for it.
#[derive(Clone, Copy)]
pub(crate) struct Arg<'a> {
    function: &'a str,
    name: &'static str,
    pub value: Option<&'a Value>,
}

impl<'a> Call<'a> {
    /// Matches the arguments to parameters. Any other argument is an error.
    pub(crate) fn bind<const N: usize>(&self, names: [&'static str; N]) -> Result<[Arg<'a>; N]> {
        let function = self.name;
        if self.args.len() > N {
            fail!("{function}() takes at most {N} argument(s), but {} were given", self.args.len());
        }
        let mut bound: [Arg; N] =
            std::array::from_fn(|index| Arg { function, name: names[index], value: self.args.get(index) });
        for (name, value) in self.named {
            let Some(arg) = bound.iter_mut().find(|arg| arg.name == name.as_str()) else {
                fail!("{function}() got an unexpected keyword argument '{name}'");
            };
            if arg.value.replace(value).is_some() {
                fail!("{function}() got multiple values for argument '{name}'");
            }
        }
        Ok(bound)
    }

    /// As [`Call::bind`], for a function that takes any number of positional arguments as well.
    pub(crate) fn bind_named<const N: usize>(&self, names: [&'static str; N]) -> Result<[Arg<'a>; N]> {
        Call { args: &[], ..*self }.bind(names)
    }

    /// The one argument that must be given.
    pub(crate) fn only(&self, name: &'static str) -> Result<&'a Value> {
        self.bind([name])?[0].required()
    }

    /// Checks that there are no arguments.
    pub(crate) fn bare(&self) -> Result<&Self> {
        self.bind([]).map(|[]| self)
    }

    pub(crate) fn subject(&self) -> Arg<'a> {
        Arg { function: self.name, name: "input", value: Some(self.input) }
    }

    /// The input, turned into text.
    pub(crate) fn text(&self) -> Result<Text> {
        python::text(self.input)
    }

    /// As [`Call::text`], but bytes are carried as they are, and not printed.
    pub(crate) fn data(&self) -> Result<Text> {
        self.input.downcast::<python::Bytes>().map_or_else(|| self.text(), |bytes| Ok(binary::to_text(&bytes.0).into()))
    }

    /// The input, which must be text.
    pub(crate) fn str(&self) -> Result<&'a str> {
        self.subject().str()
    }

    /// The input, which must be text or bytes.
    pub(crate) fn str_or_bytes(&self) -> Result<Text> {
        if self.input.downcast::<python::Bytes>().is_some() { self.data() } else { self.str().map(Text::from) }
    }

    pub(crate) fn number(&self) -> Result<f64> {
        self.subject().number()
    }

    /// What iterating over the input gives.
    pub(crate) fn items(&self) -> Result<Arc<List>> {
        python::items(self.input)
    }
}

impl<'a> Arg<'a> {
    /// The value, unless it was left out or is `None`.
    pub(crate) fn given(self) -> Option<&'a Value> {
        self.value.filter(|value| !value.is_none())
    }

    pub(crate) fn required(self) -> Result<&'a Value> {
        self.value
            .ok_or_else(|| Error::other(format_args!("{}() is missing the argument '{}'", self.function, self.name)))
    }

    pub(crate) fn or(self, default: impl Into<Value>) -> Value {
        self.value.cloned().unwrap_or_else(|| default.into())
    }

    fn typed<T>(self, expected: &str, convert: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
        let value = python::defined(self.required()?)?;
        let Some(converted) = convert(value) else {
            fail!("{}() needs {expected} as its {}, not {}", self.function, self.name, value.type_name());
        };
        Ok(converted)
    }

    pub(crate) fn str(self) -> Result<&'a str> {
        self.typed("a string", Value::as_str)
    }

    pub(crate) fn list(self) -> Result<&'a [Value]> {
        self.typed("a list", Value::as_list)
    }

    pub(crate) fn optional_str(self) -> Result<Option<&'a str>> {
        self.given().map(|_| self.str()).transpose()
    }

    pub(crate) fn str_or(self, default: &'a str) -> Result<&'a str> {
        Ok(self.optional_str()?.unwrap_or(default))
    }

    pub(crate) fn int(self) -> Result<i64> {
        self.typed("an integer of at most 64 bits", |value| python::integer(value)?.try_into().ok())
    }

    pub(crate) fn large_int(self) -> Result<i128> {
        self.typed("an integer", python::integer)
    }

    pub(crate) fn int_or(self, default: i64) -> Result<i64> {
        self.given().map_or(Ok(default), |_| self.int())
    }

    /// A length or a number of repeats, for which a negative number is as good as 0.
    pub(crate) fn size_or(self, default: i64) -> Result<usize> {
        let size = self.int_or(default)?.max(0) as usize;
        python::check_size(size, python::MAX_ITEMS).map(|()| size)
    }

    pub(crate) fn size(self) -> Result<usize> {
        self.size_or(self.int()?)
    }

    pub(crate) fn number(self) -> Result<f64> {
        self.typed("a number", python::float)
    }

    pub(crate) fn flag(self) -> bool {
        self.flag_or(false)
    }

    pub(crate) fn flag_or(self, default: bool) -> bool {
        self.value.map_or(default, Value::is_truthy)
    }
}
