//! Evaluating templates without effects: lookups, Python plugins, the clock and randomness are refused.
//!
//! The seal is kept by thread because `hostvars` evaluates other hosts' templates over variables of their own.

use std::cell::Cell;

use understudy_filters::{Error, ErrorKind};

#[derive(Clone, Copy, PartialEq)]
enum Seal {
    Absent,
    Whole,
    Touched,
}

thread_local! {
    static SEAL: Cell<Seal> = const { Cell::new(Seal::Absent) };
    static ALLOWED: Cell<u64> = const { Cell::new(0) };
}

/// How often this thread's templates have done what the seal refuses.
pub(crate) fn effects_so_far() -> u64 {
    ALLOWED.get()
}

/// `None` if `work` needed anything that is refused, even where a template went on without it.
pub(crate) fn without_effects<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = SEAL.replace(Seal::Whole);
    let outcome = work();
    (SEAL.replace(outer) == Seal::Whole).then_some(outcome)
}

pub(super) fn check_effects_allowed() -> Result<(), Error> {
    if SEAL.get() == Seal::Absent {
        ALLOWED.set(ALLOWED.get() + 1);
        return Ok(());
    }
    SEAL.set(Seal::Touched);
    Err(Error::new(ErrorKind::Usage, "cannot be evaluated ahead of its turn"))
}
