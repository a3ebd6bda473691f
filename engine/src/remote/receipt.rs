//! Calls whose results wait on the host, so that a resumed run can take them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use sha1::{Digest, Sha1};
use understudy_compat::Value;
use understudy_modules::Request;

/// The name under which hosts keep the results of one attempt, and what became of its calls.
pub(crate) struct Receipt<'a> {
    /// `RUN-HOST-ATTEMPT`
    pub name: String,
    recovery: Recovery<'a>,
    has_recovery_ended: Cell<bool>,
    fate: Cell<Fate>,
    /// How often each request has been made.
    counts: RefCell<HashMap<String, u32>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Recovery<'a> {
    None,
    /// An earlier run's call for this host may still be running.
    WaitForEarlier,
    /// The attempt was in flight. If a result is gone, this says whether to make the call again.
    Collect(&'a dyn Fn() -> bool),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Unsent,
    Answered,
    /// Every result so far was waiting on the host.
    Recovered,
    /// The connection broke after a call was sent.
    CutOff,
    /// A result was gone, and the call was not made again.
    Withheld,
}

impl<'a> Receipt<'a> {
    pub fn new(name: String, recovery: Recovery<'a>) -> Receipt<'a> {
        Receipt {
            name,
            recovery,
            has_recovery_ended: Cell::new(false),
            fate: Cell::new(Fate::Unsent),
            counts: RefCell::default(),
        }
    }

    pub fn fate(&self) -> Fate {
        self.fate.get()
    }

    pub(super) fn set_fate(&self, fate: Fate) {
        self.fate.set(fate);
    }

    pub(super) fn recovery(&self) -> Recovery<'a> {
        if self.has_recovery_ended.get() { Recovery::None } else { self.recovery }
    }

    /// The earlier run got no further than this call, so later ones have nothing to ask for.
    pub(super) fn end_recovery(&self) {
        self.has_recovery_ended.set(true);
    }

    /// An action may make several calls. Each is known by its request, since a plugin's may differ from run to run.
    pub(super) fn name_of(&self, request: &Request) -> String {
        let digest =
            hex::encode(&Sha1::digest(format!("{} {}", request.module, Value::from(request.args.clone()).repr()))[..6]);
        let count = *self.counts.borrow_mut().entry(digest.clone()).and_modify(|count| *count += 1).or_default();
        format!("{}-{digest}-{count}", self.name)
    }
}
