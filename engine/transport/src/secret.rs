//! Text that must stay out of logs.

use std::fmt;

/// A password or the like, which `Debug` does not show.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(pub String);

impl Secret {
    pub fn new(text: String) -> Option<Secret> {
        (!text.is_empty()).then_some(Secret(text))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}
