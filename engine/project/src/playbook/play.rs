//! A loaded playbook and its plays.

use understudy_compat::Value;

use super::{HandlerGroup, PlayScope, Step};
use crate::files::Spanned;

pub struct Playbook {
    pub plays: Vec<Play>,
}

pub struct Play {
    /// The play as it was written, for the keywords that are templated when it starts.
    pub source: Spanned,
    pub scope: PlayScope,
    pub tags: Vec<Value>,
    pub gather_facts: Vec<Step>,
    /// `pre_tasks`, then `roles` and `tasks`, then `post_tasks`. Handlers run after each.
    pub sections: [Vec<Step>; 3],
    pub handlers: Vec<HandlerGroup>,
}
