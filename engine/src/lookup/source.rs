//! The kinds of things that the controller reads from outside a playbook.

use crate::vars::{CACHED_FACTS, ExternalRead, FILE_TEST};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The content of a file on the controller.
    Content,
    /// Which files the controller has, its environment, or its cache of facts.
    Surroundings,
    /// The clock, or a random value.
    Generator,
    /// A command, a server or a plugin, which may do anything.
    External,
}

impl Source {
    pub fn of(reading: &ExternalRead) -> Source {
        match reading.source {
            CACHED_FACTS | FILE_TEST if !reading.is_lookup => Source::Surroundings,
            _ if !reading.is_lookup => Source::Generator,
            "file" | "ini" | "csvfile" | "template" | "unvault" => Source::Content,
            "fileglob" | "first_found" | "env" => Source::Surroundings,
            "password" | "random_choice" => Source::Generator,
            _ => Source::External,
        }
    }

    /// Whether reading it may change something, or gives another answer each time.
    pub fn has_effects(self) -> bool {
        matches!(self, Source::Generator | Source::External)
    }
}
