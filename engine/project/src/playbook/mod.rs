//! The model of a playbook: plays, roles, blocks and tasks, with every import in place.

pub mod arguments;
pub mod context;
pub mod include;
pub mod keywords;
mod play;
mod play_scope;
pub mod role;
pub mod role_files;

pub mod task;

use std::sync::Arc;

pub use arguments::FREE_FORM;
pub use context::{Condition, Context};
pub use include::{Inclusion, RoleRequest};
pub use keywords::Inherited;
pub use play::{Play, Playbook};
pub use play_scope::{PlayHosts, PlayScope};
pub use role::{Role, RoleUse};
pub use role_files::RoleLibrary;
pub use task::{Loop, Meta, Task, Work, title_matches};

/// One entry of a list of tasks.
#[derive(Clone)]
pub enum Step {
    Task(Arc<Task>),
    Block(Arc<Block>),
    /// A role's own tasks. Those of its dependencies come before it.
    Role(Arc<Role>, Arc<[Step]>),
}

#[derive(Default)]
pub struct Block {
    pub body: Vec<Step>,
    pub rescue: Vec<Step>,
    pub always: Vec<Step>,
}

/// The parts of each block that a walk enters.
#[derive(Clone, Copy)]
pub enum Sections {
    Body,
    BodyAndAlways,
    All,
}

/// The handlers of one file or play. A later group hides an earlier one's handler of the same name.
pub type HandlerGroup = Arc<[Arc<Task>]>;

impl Step {
    /// Steps that stand or fall together, as those of an imported file do.
    pub fn group(body: Vec<Step>) -> Step {
        Step::Block(Arc::new(Block { body, ..Block::default() }))
    }

    pub fn tasks(steps: &[Step], sections: Sections) -> Vec<Arc<Task>> {
        let tasks_of = |step: &Step| match step {
            Step::Task(task) => vec![task.clone()],
            Step::Role(_, steps) => Step::tasks(steps, sections),
            Step::Block(block) => {
                let parts: &[_] = match sections {
                    Sections::Body => &[&block.body],
                    Sections::BodyAndAlways => &[&block.body, &block.always],
                    Sections::All => &[&block.body, &block.rescue, &block.always],
                };
                parts.iter().flat_map(|steps| Step::tasks(steps, sections)).collect()
            }
        };
        steps.iter().flat_map(tasks_of).collect()
    }
}
