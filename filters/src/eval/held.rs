//! A template can chain its objects without end, as in `ns.last = namespace(before=ns.last)`. Freeing such a chain by
//! recursion would exhaust the stack, so each link waits its turn.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;

thread_local! {
    /// What is yet to be freed, while something is being freed.
    static WAITING: RefCell<Option<Vec<Box<dyn Any>>>> = const { RefCell::new(None) };
}

/// Values that an object holds.
#[derive(Debug)]
pub(super) struct Held<T: Default + 'static>(pub T);

impl<T: Default> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Default> Drop for Held<T> {
    fn drop(&mut self) {
        let link = Box::new(std::mem::take(&mut self.0));
        let _ = WAITING.try_with(|waiting| {
            let is_first = waiting.borrow().is_none();
            waiting.borrow_mut().get_or_insert_default().push(link);
            if is_first {
                let next = || waiting.borrow_mut().as_mut()?.pop();
                std::iter::from_fn(next).for_each(drop);
                waiting.take();
            }
        });
    }
}
