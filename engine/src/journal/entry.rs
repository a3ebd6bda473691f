//! The lines of a journal. `docs/resuming.md` describes the format, which users' files depend on.

use serde::{Deserialize, Serialize};
use understudy_compat::Value;

pub(super) const FORMAT: &str = "understudy-journal";
/// Version 2 only adds entries and keys, so those of version 1 are read as they are.
pub(super) const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: String,
    pub version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "entry", deny_unknown_fields)]
pub(super) enum Entry {
    /// The first entry of a run, and the one after each `resumed`.
    Run(RunInfo),
    /// Hosts that the playbook is expected to reach.
    Hosts {
        hosts: Vec<String>,
    },
    Play {
        name: String,
    },
    Batch {
        hosts: Vec<String>,
    },
    /// The hosts that came through their batch, and those of them that no later play has.
    BatchEnd {
        completed: Vec<String>,
        finished: Vec<String>,
        time: i64,
    },
    Start(Start),
    Done {
        id: u64,
        outcome: Payload,
        /// Whether the connection broke after the call was sent.
        #[serde(default, skip_serializing_if = "is_default")]
        cut_off: bool,
        /// The earlier attempt that made the change which this one reports.
        #[serde(default, skip_serializing_if = "is_default")]
        changed_by: Option<u64>,
    },
    Read(Reading),
    /// A task or an item failed, with these attempts and readings.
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
    /// A `rescue`, an `always` or a rollback has undone these attempts and readings.
    Undone {
        attempts: Vec<u64>,
    },
    /// The play's rollback starts on these hosts.
    Aborted {
        hosts: Vec<String>,
    },
    /// These hosts have come through the rollback.
    RolledBack {
        hosts: Vec<String>,
    },
    /// The run is held before a batch, or with `None`, goes on.
    Waiting {
        on: Option<Wait>,
    },
    Approved {
        hosts: Vec<String>,
        by: String,
    },
    Resumed,
    End {
        exit_code: u8,
    },
}

/// An attempt is about to be made.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Start {
    pub id: u64,
    pub host: String,
    pub play: u64,
    pub task: String,
    pub at: String,
    pub call: Payload,
    /// The record that this attempt takes the place of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaces: Option<u64>,
    /// The number under which the host keeps the results of its calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub receipt: Option<u64>,
}

/// What a lookup, the clock, a random source or a test of a file gave.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reading {
    #[serde(default)]
    pub id: Option<u64>,
    pub host: String,
    pub task: String,
    pub source: String,
    pub value: Payload,
}

/// Who ran what, and when. Nothing here is secret.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunInfo {
    /// The same for a run and all that resume it.
    pub id: String,
    /// In seconds since 1970.
    pub time: i64,
    /// `user@machine`
    pub by: String,
    pub command: String,
    pub playbooks: Vec<String>,
    pub inventory: Vec<String>,
    pub limit: Option<String>,
    /// `--tags`, `--skip-tags` and `--start-at-task`.
    #[serde(default)]
    pub selection: Option<String>,
    /// The file of `--rollout`.
    #[serde(default)]
    pub rollout: Option<String>,
    pub check: bool,
    /// The version of ansible-core whose rules it follows.
    pub ansible: String,
}

/// What holds a rollout between two batches.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind", deny_unknown_fields)]
pub(crate) enum Wait {
    Gate { hosts: Vec<String> },
    Bake { until: i64 },
    Approval { hosts: Vec<String> },
}

/// Data that may hold secrets.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Payload {
    Plain(Value),
    Sealed(String),
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
