//! The points in a run's control flow that decide which earlier work still counts.

use std::sync::Arc;

use understudy_compat::Text;
use understudy_project::playbook::{Step, Task};

#[derive(Clone, Copy)]
pub(crate) enum Milestone<'a> {
    /// Tasks of the play with this untemplated name, at the start of its playbook or from an include.
    Loaded {
        play: &'a str,
        tasks: &'a [Arc<Task>],
    },
    HostsExpected(&'a [Text]),
    PlayStart {
        name: &'a str,
    },
    BatchStart(&'a [Text]),
    /// The hosts that came through the batch, and those of them that no later play has.
    BatchEnd {
        completed: &'a [Text],
        finished: &'a [Text],
    },
    /// `on_abort` is about to take the play back on these hosts.
    Rollback(&'a [Text]),
    /// The hosts that have come through `on_abort`.
    RolledBack(&'a [Text]),
    /// `force_handlers` starts or stops running handlers on a host that has failed.
    ForcedHandlers {
        host: &'a str,
        are_running: bool,
    },
    /// The host runs this task for its whole batch.
    ForBatch {
        host: &'a str,
        task: u64,
    },
    Notified {
        host: &'a str,
        topic: &'a str,
    },
    HandlerDue {
        host: &'a str,
        topic: &'a str,
        handler: u64,
    },
    HandlerStart {
        host: &'a str,
        handler: u64,
    },
    /// Of a block with a `rescue` or an `always`.
    BlockStart {
        hosts: &'a [Text],
        body: &'a [Step],
    },
    /// The host enters a `rescue` or an `always`. With `is_final`, no `rescue` is left for its failure.
    Cleanup {
        host: &'a str,
        has_failed: bool,
        is_final: bool,
    },
    /// The host has come through a `rescue`.
    Rescued(&'a str),
    /// Too many hosts had failed before this host's `rescue`, and the batch has stopped within it.
    RescueCutShort(&'a str),
    BlockEnd {
        hosts: &'a [Text],
        has_lost_any: bool,
    },
}
