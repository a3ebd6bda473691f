//! Which hosts the plays that have not started will have, as far as the inventory tells now.

use std::collections::HashSet;

use indexmap::IndexSet;
use understudy_compat::{Text, Value};
use understudy_project::playbook::Play;

use crate::vars::VarStore;

pub(super) struct LaterPlays<'a> {
    store: &'a VarStore,
    plays: &'a [Play],
    /// Whether other playbooks follow, whose plays are not known yet.
    has_more: bool,
    /// The running play's hosts that no later one has, with the inventory's revision at that time.
    leaving: Option<(u64, HashSet<Text>)>,
}

/// `None` if its `hosts` is a template.
pub(crate) fn expected_hosts(store: &VarStore, play: &Play) -> Option<IndexSet<Text>> {
    let written = play.source.get("hosts")?.value();
    let patterns: Vec<_> =
        Some(&written).filter(|it| !it.needs_templating())?.one_or_many().iter().map(Value::to_string).collect();
    store.peek_at_hosts(&patterns).ok()
}

impl<'a> LaterPlays<'a> {
    pub fn new(store: &'a VarStore, plays: &'a [Play], has_more: bool) -> LaterPlays<'a> {
        LaterPlays { store, plays, has_more, leaving: None }
    }

    pub fn is_empty(&self) -> bool {
        self.plays.is_empty() && !self.has_more
    }

    /// Those of `hosts` that no later play has. `all` are the running play's.
    pub fn not_in_any(&mut self, hosts: &[Text], all: &[Text]) -> Vec<Text> {
        let revision = self.store.inventory_revision();
        self.leaving.take_if(|(known, _)| *known != revision);
        let (_, leaving) = self.leaving.get_or_insert_with(|| {
            let mut leaving: HashSet<_> = all.iter().filter(|_| !self.has_more).cloned().collect();
            for play in self.plays {
                if !leaving.is_empty() {
                    let expected = expected_hosts(self.store, play);
                    leaving.retain(|host| expected.as_ref().is_some_and(|expected| !expected.contains(host)));
                }
            }
            (revision, leaving)
        });
        hosts.iter().filter(|host| leaving.contains(*host)).cloned().collect()
    }
}
