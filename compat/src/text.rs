//! Strings that remember whether they may be templated.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

/// A shared string. An *unsafe* one came from a host, a lookup or `!unsafe`, and is never templated.
#[derive(Clone, Default)]
pub struct Text {
    /// The characters, and then the envelope of the vault that they came from. Sharing one field keeps values small.
    chars: Arc<str>,
    envelope_length: u32,
    is_unsafe: bool,
    flavor: Flavor,
}

/// Which of Ansible's kinds of string a text is. They differ only in how templates treat them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flavor {
    /// Python's `str`.
    #[default]
    Plain,
    /// As written in a playbook or a file of variables.
    Written,
    /// It stays text when it is all of a template's output, as what `to_json` and `string` give does.
    Verbatim,
    /// HTML, which is not escaped again.
    Markup,
}

impl Text {
    /// The characters.
    pub fn as_str(&self) -> &str {
        &self.chars[..self.chars.len() - self.envelope_length as usize]
    }

    /// The same text, remembering the envelope that it was decrypted from. Text that is made from it does not.
    pub fn with_envelope(&self, envelope: &str) -> Text {
        match envelope.len().try_into() {
            Ok(envelope_length) => Text { chars: [self.as_str(), envelope].concat().into(), envelope_length, ..*self },
            Err(_) => self.clone(),
        }
    }

    /// The envelope that it was decrypted from.
    pub fn envelope(&self) -> Option<&str> {
        (self.envelope_length > 0).then(|| &self.chars[self.len()..])
    }

    /// Whether this text must never be templated.
    pub fn is_unsafe(&self) -> bool {
        self.is_unsafe
    }

    /// The same characters, marked as never to be templated.
    pub fn to_unsafe(&self) -> Text {
        Text { is_unsafe: true, ..self.clone() }
    }

    /// A name that a host may have chosen. It is unsafe only if it could be or make a template, so as to taint little.
    pub fn inert(name: &str) -> Text {
        Text { is_unsafe: name.contains(['{', '}']), ..name.into() }
    }

    /// Its kind of string.
    pub fn flavor(&self) -> Flavor {
        self.flavor
    }

    /// The same characters, as another kind of string.
    pub fn with_flavor(self, flavor: Flavor) -> Text {
        Text { flavor, ..self }
    }

    /// Whether it is [verbatim](Flavor::Verbatim).
    pub fn is_verbatim(&self) -> bool {
        self.flavor == Flavor::Verbatim
    }

    /// The same characters, marked as [verbatim](Flavor::Verbatim).
    pub fn to_verbatim(&self) -> Text {
        self.clone().with_flavor(Flavor::Verbatim)
    }

    /// Whether templating could change this text.
    pub fn is_template(&self) -> bool {
        !self.is_unsafe && self.match_indices('{').any(|(at, _)| self[at + 1..].starts_with(['{', '%', '#']))
    }
}

impl Deref for Text {
    type Target = str;
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Text {
    fn from(chars: &str) -> Text {
        Text { chars: chars.into(), envelope_length: 0, is_unsafe: false, flavor: Flavor::Plain }
    }
}

impl From<String> for Text {
    fn from(chars: String) -> Text {
        Text { chars: chars.into(), envelope_length: 0, is_unsafe: false, flavor: Flavor::Plain }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Text) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Text) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
