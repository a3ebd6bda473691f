//! The way in to private parsers, for the targets in `fuzz/`.

use std::path::Path;

use understudy_project::inventory::{Inventory, ini, pattern};

use crate::journal::status::Status;
use crate::journal::{Journal, Use};

fn inventory_of(text: &str) -> Inventory {
    let mut inventory = Inventory::default();
    _ = ini::parse(&mut inventory, text, &Path::new("hosts").into(), &<_>::default());
    inventory.reconcile();
    inventory
}

/// Reads text as an inventory and as `ansible.cfg`.
pub fn ini(text: &str) {
    let inventory = inventory_of(text);
    inventory.all_members();
    inventory.hosts.keys().take(3).for_each(|host| drop(inventory.groups_of(host)));
    _ = understudy_compat::ini::parse(text);
}

/// Matches a pattern against a small inventory.
pub fn host_pattern(text: &str) {
    thread_local!(static HOSTS: Inventory = inventory_of("::1\n[web]\nw[1:3]\né.x\n[empty]\n[prod:children]\nweb"));
    HOSTS.with(|inventory| drop(pattern::select(inventory, &pattern::terms(text))));
}

/// Opens a journal in each way that reads one.
pub fn journal(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("room for the input");
    _ = Status::read(file.path()).map(|status| status.to_text());
    for used_to in [Use::Replay, Use::Resume] {
        _ = Journal::open(file.path(), used_to, <_>::default(), <_>::default());
    }
}
