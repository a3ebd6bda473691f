//! The lines of a journal. `docs/rollouts.md` describes the format, which users' files depend on.

use serde::{Deserialize, Serialize};
use understudy_compat::Value;

pub(super) const FORMAT: &str = "understudy-journal";
pub(super) const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: String,
    pub version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "entry", deny_unknown_fields)]
pub(super) enum Entry {
    /// An attempt is about to be made.
    Start {
        id: u64,
        host: String,
        play: u64,
        task: String,
        at: String,
        call: Payload,
    },
    Done {
        id: u64,
        outcome: Payload,
    },
    Read {
        host: String,
        task: String,
        source: String,
        value: Payload,
    },
    /// A task or an item failed, with these attempts.
    Failed {
        host: String,
        play: u64,
        task: String,
        attempts: Vec<u64>,
        rescuable: bool,
    },
    Rescued {
        host: String,
    },
    Resumed,
    End {
        exit_code: u8,
    },
}

/// Data that may hold secrets.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Payload {
    Plain(Value),
    Sealed(String),
}
