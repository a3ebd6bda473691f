//! What templates read from outside, kept so that they can be evaluated again without reading it again.
//!
//! It is kept by thread because `hostvars` evaluates other hosts' templates over variables of their own.

use std::cell::RefCell;

use understudy_compat::Value;
use understudy_filters::{Error, ErrorKind};

use super::{ExternalRead, Read};

#[derive(Default)]
pub(crate) struct Tape {
    entries: Vec<(String, Vec<Value>, Read)>,
    /// While it is played: whether a source may be asked again for what is not on it.
    is_harmless: Option<fn(&ExternalRead) -> bool>,
}

thread_local! {
    static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

impl Tape {
    pub fn record<T>(work: impl FnOnce() -> T) -> (T, Tape) {
        Tape::default().during(work)
    }

    pub fn play<T>(self, is_harmless: fn(&ExternalRead) -> bool, work: impl FnOnce() -> T) -> T {
        Tape { is_harmless: Some(is_harmless), ..self }.during(work).0
    }

    fn during<T>(self, work: impl FnOnce() -> T) -> (T, Tape) {
        TAPE.set(Some(self));
        (work(), TAPE.take().unwrap_or_default())
    }

    /// `None` leaves it to the source itself.
    fn find(&self, source: &str, terms: &[Value], is_lookup: bool, is_harmless: bool) -> Option<Read> {
        // A template file has to be rendered under the rules now in force.
        let mut of_source = self.entries.iter().filter(|(known, ..)| known == source && source != "template");
        let same = of_source.clone().find(|(_, known, _)| known == terms);
        match same.or_else(|| of_source.next().filter(|_| !is_harmless)) {
            Some((.., read)) => Some(read.clone()),
            None if is_harmless || !is_lookup => None,
            None => {
                Some(Err(Error::new(ErrorKind::Usage, format!("calls the {source} lookup, which the run did not"))))
            }
        }
    }
}

/// Makes a reading `through_effects`, unless a tape is being played. Then it is that or `live` that answers.
pub(super) fn read(
    reading: &ExternalRead,
    live: &mut dyn FnMut() -> Read,
    through_effects: impl FnOnce(&mut dyn FnMut() -> Read) -> Read,
) -> Read {
    let ExternalRead { source, terms, is_lookup, .. } = *reading;
    let played = TAPE.with_borrow(|tape| {
        let tape = tape.as_ref()?;
        Some(tape.find(source, terms, is_lookup, tape.is_harmless?(reading)))
    });
    if let Some(found) = played {
        return found.unwrap_or_else(live);
    }
    let read = through_effects(live);
    TAPE.with_borrow_mut(|tape| {
        tape.iter_mut().for_each(|tape| tape.entries.push((source.to_owned(), terms.to_vec(), read.clone())));
    });
    read
}
