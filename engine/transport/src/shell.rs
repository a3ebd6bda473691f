//! Splitting the words that users give in variables and settings.

use understudy_compat::shell;

use crate::error::CallError;

pub fn split_words(text: &str, what: &str) -> Result<Vec<String>, CallError> {
    shell::split(text).map_err(|error| CallError::Failed(format!("cannot split {what} into words: {error}")))
}
