//! The services that running a task needs, and the seam at which its effects can be recorded or replaced.

use std::sync::Arc;
use std::time::Duration;

use understudy_base::control::RunControl;
use understudy_python::Bridge;

use crate::event::Events;
use crate::remote::Hosts;

mod attempt;
mod effects;
mod milestone;

pub(crate) use self::attempt::{ActionError, Admission, Attempt, Mode, Phase, TaskKey};
pub(crate) use self::effects::{Attempted, Effects, Live, Perform, RECORDED, TaskEnd};
pub(crate) use self::milestone::Milestone;

pub(crate) struct Runtime {
    pub hosts: Box<dyn Hosts>,
    pub effects: Arc<dyn Effects>,
    pub bridge: Arc<Bridge>,
    pub events: Arc<Events>,
    pub control: Arc<RunControl>,
}

impl Runtime {
    /// Lets time pass within a task.
    pub fn wait(&self, key: TaskKey, duration: Duration) {
        self.events.flush();
        self.effects.wait(key, duration);
    }
}
