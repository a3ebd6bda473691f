//! Results that came with an earlier call of the same loop, so that a converged loop costs few round trips.
//!
//! Only calls that changed nothing are answered early. So an answer that is never asked for, because the run stops or an
//! item turns out otherwise, has had no effect.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use understudy_compat::{Dict, Value};
use understudy_modules::{Request, ahead};
use understudy_project::plugins::Resolved;
use understudy_transport::Target;
use understudy_transport::target::Login;

use super::session::Identity;
use crate::vars::effects_so_far;

/// How many items are looked at first, and at most. The reach grows while the host answers them all.
const FIRST_REACH: usize = 8;
const MAX_REACH: usize = 256;

/// A call that a later item is expected to make.
#[derive(PartialEq)]
pub(crate) struct ExpectedCall {
    agent: AgentKey,
    request: String,
}

#[derive(PartialEq)]
struct AgentKey {
    login: Arc<Login>,
    identity: Identity,
}

impl AgentKey {
    fn of(target: &Target) -> AgentKey {
        AgentKey { login: target.login.clone(), identity: Identity::of(target) }
    }
}

impl ExpectedCall {
    /// `None` for a call that has to be made by itself.
    pub fn of(target: &Target, module: Option<&Resolved>, request: &Request) -> Option<ExpectedCall> {
        module?.native_name()?;
        Some(ExpectedCall { agent: AgentKey::of(target), request: ahead::encode(request)? })
    }
}

/// The early answers of one loop on one host.
pub(crate) struct EarlyAnswers {
    queue: RefCell<VecDeque<(ExpectedCall, Dict)>>,
    reach: Cell<usize>,
    /// The count of templates' effects when the answers came. A later one, such as a `pipe` lookup, may outdate them.
    effects: Cell<u64>,
}

impl EarlyAnswers {
    pub fn new() -> EarlyAnswers {
        EarlyAnswers { queue: RefCell::default(), reach: Cell::new(FIRST_REACH), effects: Cell::new(0) }
    }

    pub fn has_current(&self) -> bool {
        !self.queue.borrow().is_empty() && self.effects.get() == effects_so_far()
    }

    /// The result of `call`, if it is the very call that is expected next.
    pub fn take(&self, call: &ExpectedCall) -> Option<Dict> {
        self.queue.borrow_mut().pop_front_if(|(expected, _)| expected == call).map(|(_, result)| result)
    }

    /// Drops the answers, which a call that is about to be made may outdate.
    pub fn discard(&self) {
        if !self.queue.take().is_empty() {
            self.reach.set(0);
        }
    }
}

/// What lets a call take those of later items along.
#[derive(Clone, Copy)]
pub(crate) struct LookAhead<'a> {
    pub answers: &'a EarlyAnswers,
    /// The calls of the next so many items, as far as they can be foreseen.
    pub foresee: &'a dyn Fn(usize) -> Vec<ExpectedCall>,
}

impl LookAhead<'_> {
    /// Adds to `request` the calls that follow it to the same agent, and returns them.
    pub(super) fn attach(&self, target: &Target, request: &mut Request) -> Vec<ExpectedCall> {
        let (mut calls, agent) = ((self.foresee)(self.answers.reach.get()), AgentKey::of(target));
        calls.truncate(calls.iter().take_while(|call| call.agent == agent).count());
        request.args.insert(ahead::KEY, calls.iter().map(|call| Value::from(&call.request)).collect::<Value>());
        calls
    }

    /// Takes the answers to `calls` out of the result of the request that they followed.
    pub(super) fn collect(&self, calls: Vec<ExpectedCall>, result: &mut Dict) {
        let EarlyAnswers { queue, reach, effects } = self.answers;
        effects.set(effects_so_far());
        let Some(results) = result.remove(ahead::KEY) else { return reach.set(0) };
        let (asked, results) = (calls.len(), results.one_or_many().iter().map_while(Value::as_dict).cloned());
        queue.replace(calls.into_iter().zip(results).collect());
        let answered = queue.borrow().len();
        reach.set(if answered == asked { asked * 4 } else { answered }.clamp(1, MAX_REACH));
    }
}
