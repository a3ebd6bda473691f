//! Why a template failed.

use std::fmt;

use understudy_compat::{ObjectError, codec, pattern};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// The kinds of failure that callers treat differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An undefined value was used.
    Undefined,
    /// The template does not parse, or names an unknown filter or test.
    Syntax,
    /// A lookup failed.
    Lookup,
    /// A lookup does not exist or is called wrongly, which `errors='ignore'` does not cover.
    Usage,
    /// A division by zero, which fails one item of a loop and not all of them.
    Arithmetic,
    /// Anything else.
    Other,
}

/// Why a template failed, worded much as Ansible words it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
    line: Option<u32>,
    names_template: bool,
}

impl Error {
    /// An error that is not yet tied to a line.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into().into(), line: None, names_template: false }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether an undefined value was used.
    pub fn is_undefined(&self) -> bool {
        self.kind == ErrorKind::Undefined
    }

    /// The line within the template, from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    pub(crate) fn other(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Other, message.to_string())
    }

    pub(crate) fn undefined(message: &str) -> Error {
        let inline_if = "an inline if-expression evaluated to false and no else section was defined";
        Error::new(ErrorKind::Undefined, if message.is_empty() { inline_if } else { message })
    }

    pub(crate) fn syntax(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Syntax, message.to_string())
    }

    pub(crate) fn at_line(self, line: u32) -> Error {
        Error { line: self.line.or(Some(line)), ..self }
    }

    /// Quotes the innermost inline template that a syntax error came from.
    pub(crate) fn in_template(self, source: &str) -> Error {
        if self.kind != ErrorKind::Syntax || self.names_template {
            return self;
        }
        let message = format!("template error while templating string: {self}. String: {source}").into();
        Error { message, names_template: true, ..self }
    }

    pub(crate) fn suffixed(self, suffix: &str) -> Error {
        Error { message: format!("{self}{suffix}").into(), ..self }
    }

    pub(crate) fn prefixed(self, prefix: &str) -> Error {
        Error { message: format!("{prefix}{self}").into(), ..self }
    }
}

impl From<ObjectError> for Error {
    fn from(error: ObjectError) -> Error {
        Error::other(error)
    }
}

impl From<codec::Error> for Error {
    fn from(error: codec::Error) -> Error {
        Error::other(error)
    }
}

impl From<pattern::Error> for Error {
    fn from(error: pattern::Error) -> Error {
        Error::other(format_args!("bad regular expression: {error}"))
    }
}

/// Returns an error of the kind `Other`.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::Error::other(format_args!($($message)*)))
    };
}
pub(crate) use fail;
