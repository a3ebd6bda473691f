//! Recording what the controller reads from outside the playbook, so that a later run sees the same.

use sha1::{Digest, Sha1};
use understudy_base::error::Error;
use understudy_compat::{Value, dict};
use understudy_filters::ErrorKind;

use super::entry::{Entry, Reading};
use super::history::ReadRecord;
use super::trail::Step;
use super::{Journal, Use, site};
use crate::lookup::Source;
use crate::vars::{ExternalRead, Read};

/// What tells one reading of a source from the others.
struct Wanted<'a> {
    host: &'a str,
    title: String,
    source: String,
    items: String,
    is_for_batch: bool,
    kind: Source,
}

impl Journal {
    pub(super) fn answer_reading(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        let wanted = self.wanted_reading(reading);
        let is_rollback = self.play.lock().is_rollback && self.used_to != Use::Replay;
        let recorded = if is_rollback || self.used_to == Use::Record { None } else { self.take_reading(&wanted) };
        match recorded {
            Some(record) if wanted.kind != Source::Generator && self.is_redone(&[&wanted.title]) => {
                self.undo(Vec::from_iter(record.id))
            }
            // A replay is there to notice a changed template.
            Some(record) if self.used_to == Use::Replay && reading.source == "template" => {
                return live().or(Ok(record.value));
            }
            Some(record) => {
                if wanted.kind == Source::Content
                    && self.is_resuming()
                    && live().is_ok_and(|now| is_different(&now, &record.value))
                {
                    self.run.notifier.warn(format!(
                        "The {} lookup of the task '{}' now gives something else than the journal has. The recorded \
                         value is used; --redo 'TASK NAME' reads it again.",
                        reading.source, wanted.title
                    ));
                }
                record.id.into_iter().for_each(|id| self.add_to_trail(&wanted, id));
                return Ok(record.value);
            }
            None if self.used_to == Use::Replay && wanted.kind.has_effects() => {
                let problem = format!(
                    "the journal has no answer of the lookup '{}' for the task '{}'",
                    reading.source, wanted.title
                );
                return Err(understudy_filters::Error::new(
                    ErrorKind::Other,
                    self.run.control.halt(Error::other(problem)).to_string(),
                ));
            }
            None => {}
        }
        let value = live()?;
        if !is_rollback {
            // Any lookup may fetch a password, and nothing says so until the value is used.
            self.record_reading(wanted, &value, reading.is_lookup && reading.source != "first_found");
        }
        Ok(value)
    }

    fn wanted_reading<'a>(&self, reading: &ExternalRead<'a>) -> Wanted<'a> {
        let terms = || hex::encode(Sha1::digest(Value::from(reading.terms.to_vec()).repr()));
        Wanted {
            host: reading.host,
            title: reading.task.map(site::title).unwrap_or_default(),
            source: match reading.terms {
                [] => reading.source.to_owned(),
                _ => format!("{} {:.12}", reading.source, terms()),
            },
            items: reading.variables.map(site::items).unwrap_or_default(),
            is_for_batch: reading.task.is_some_and(|task| self.trail(reading.host).task_for_batch == Some(task.id)),
            kind: Source::of(reading),
        }
    }

    fn take_reading(&self, wanted: &Wanted) -> Option<ReadRecord> {
        let mut matcher = self.matcher.lock();
        let by_host = matcher.history.readings.get(&wanted.source)?;
        let has_same_items = |it: &ReadRecord| it.items.as_ref().is_none_or(|items| *items == wanted.items);
        let is_own = |it: &ReadRecord| it.title == wanted.title && has_same_items(it);
        let was_renamed = |it: &ReadRecord| !it.title.is_empty() && !matcher.has_title(&it.title) && has_same_items(it);
        let of_host = |fits: &dyn Fn(&ReadRecord) -> bool| {
            Some((wanted.host.to_owned(), by_host.get(wanted.host)?.iter().position(fits)?))
        };
        let of_peer = || {
            let is_shared = |it: &ReadRecord| {
                it.is_for_batch && it.batch.iter().any(|host| host == wanted.host) && (is_own(it) || was_renamed(it))
            };
            let mut peers = by_host.iter().filter(|_| wanted.is_for_batch);
            peers.find_map(|(host, records)| Some((host.clone(), records.iter().position(is_shared)?)))
        };
        let (host, index) =
            of_host(&is_own).or_else(of_peer).or_else(|| of_host(&was_renamed).filter(|_| !wanted.title.is_empty()))?;
        Some(matcher.history.readings.get_mut(&wanted.source)?.get_mut(&host)?.remove(index))
    }

    fn record_reading(&self, wanted: Wanted, value: &Value, is_secret: bool) {
        let id = self.new_id();
        self.add_to_trail(&wanted, id);
        let mut stored = dict! { "items" => wanted.items, "for_batch" => wanted.is_for_batch };
        stored.retain(|_, value| value.is_truthy());
        stored.insert("value", value);
        if let Ok(value) = self.payload(stored.into(), is_secret) {
            let (host, task, source) = (wanted.host.to_owned(), wanted.title, wanted.source);
            self.note_down(&Entry::Read(Reading { id: Some(id), host, task, source, value }));
        }
    }

    /// A reading is made again if its task failed or was undone. A generated value never is: other hosts may have it.
    fn add_to_trail(&self, wanted: &Wanted, id: u64) {
        if wanted.kind != Source::Generator && !wanted.title.is_empty() {
            // A guard such as `is not exists` must not see what the block's first pass made.
            let survives_undo = wanted.kind == Source::Surroundings;
            self.trail(wanted.host).add(Step {
                id,
                has_effects: false,
                is_for_batch: wanted.is_for_batch,
                survives_undo,
            });
        }
    }
}

fn is_different(now: &Value, recorded: &Value) -> bool {
    super::call::as_stored(now) != *recorded
}
