//! What the evaluation on this thread has done so far.
//!
//! It is kept by thread because reading `hostvars` evaluates other hosts' templates through templars of their own.

use std::cell::Cell;

use crate::error::{Result, fail};

/// The stack that a thread needs to evaluate templates.
pub const STACK_SIZE: usize = 8 << 20;
/// The rest is for the caller, the parser and walks over values.
const STACK_BUDGET: usize = STACK_SIZE / 2;

#[derive(Clone, Copy, Default)]
pub(crate) struct Effects {
    /// Unsafe text was read.
    pub tainted: bool,
    /// The result may differ next time, though no variable does.
    pub impure: bool,
    /// Roughly how many items were visited.
    pub work: usize,
}

thread_local! {
    static EFFECTS: Cell<Effects> = const { Cell::new(Effects { tainted: false, impure: false, work: 0 }) };
    static STACK_BASE: Cell<usize> = const { Cell::new(0) };
}

fn add(more: Effects) {
    let Effects { tainted, impure, work } = EFFECTS.get();
    let work = work.saturating_add(more.work);
    EFFECTS.set(Effects { tainted: tainted || more.tainted, impure: impure || more.impure, work });
}

pub(crate) fn taint_if(tainted: bool) {
    add(Effects { tainted, ..Effects::default() });
}

pub(crate) fn is_tainted() -> bool {
    EFFECTS.get().tainted
}

pub(crate) fn mark_impure() {
    add(Effects { impure: true, ..Effects::default() });
}

pub(crate) fn add_work(work: usize) {
    add(Effects { work, ..Effects::default() });
}

/// Runs `body` and tells what it alone did. Its taint is not passed on: the caller decides that.
pub(crate) fn observe<T>(body: impl FnOnce() -> T) -> (T, Effects) {
    let outer = EFFECTS.take();
    let base = STACK_BASE.get();
    if base == 0 {
        STACK_BASE.set(stack_position());
    }
    let result = body();
    STACK_BASE.set(base);
    let inner = EFFECTS.replace(outer);
    add(Effects { tainted: false, ..inner });
    (result, inner)
}

fn stack_position() -> usize {
    let marker = 0_u8;
    (&raw const marker).addr()
}

/// Turns runaway recursion into an error.
pub(crate) fn check_stack() -> Result<()> {
    let base = STACK_BASE.get();
    if base != 0 && base.abs_diff(stack_position()) > STACK_BUDGET {
        fail!("recursive loop detected in template: maximum recursion depth exceeded");
    }
    Ok(())
}
