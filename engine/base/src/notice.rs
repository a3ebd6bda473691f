//! Warnings and other messages for the user, from layers that know nothing of how they are shown.

use std::sync::Arc;

const HOSTS_SHOWN: usize = 6;

/// A message for the user that is not a task's result.
#[derive(Clone, Debug)]
pub enum Notice {
    /// Shown once, on standard error.
    Warning(String),
    /// Shown at this many `-v` or more.
    Verbose(u8, String),
    /// A plugin's own output, shown as it is.
    Output(String),
    /// Our own word on how the run ended, on standard error.
    Advice(String),
}

/// Where notices go. Clones share the destination.
#[derive(Clone)]
pub struct Notifier(Arc<dyn Fn(Notice) + Send + Sync>);

impl Notifier {
    pub fn new(show: impl Fn(Notice) + Send + Sync + 'static) -> Notifier {
        Notifier(Arc::new(show))
    }

    pub fn notify(&self, notice: Notice) {
        self.0(notice);
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.notify(Notice::Warning(message.into()));
    }
}

/// Drops every notice.
impl Default for Notifier {
    fn default() -> Notifier {
        Notifier::new(drop)
    }
}

/// The first few names, and how many more there are.
pub fn some_of<S: std::borrow::Borrow<str>>(hosts: &[S]) -> String {
    match hosts.split_at_checked(HOSTS_SHOWN) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => hosts.join(", "),
    }
}

/// Text from outside, with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    let is_hidden =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_hidden, "\u{fffd}")
}
