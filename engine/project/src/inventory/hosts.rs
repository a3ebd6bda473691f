//! Adding the hosts that one entry of a source stands for, within the limits.

use understudy_base::error::{Error, Location, Result};
use understudy_compat::Value;

use super::Inventory;
use super::names::Ranges;

const HOST_LIMIT: usize = if cfg!(fuzzing) { 200 } else { 1_000_000 };
/// How many memberships and variables all ranges together may stand for.
const RANGE_ENTRY_LIMIT: usize = HOST_LIMIT * 3;
/// A long name counts as one more entry for each so many bytes.
const BYTES_PER_ENTRY: usize = 64;

/// A name that may have ranges, and what each of its hosts is given.
pub struct HostEntry<'a> {
    pub names: Ranges<'a>,
    /// For a host that is new.
    pub port: Option<u16>,
    pub variables: Vec<(Value, Value, Location)>,
    pub location: Option<Location>,
}

impl Inventory {
    pub fn add_hosts(&mut self, entry: &HostEntry, group: &str) -> Result<()> {
        self.check_room(entry).map_err(|error| entry.location.iter().fold(error, Error::at))?;
        let source = entry.location.as_ref().map(|location| &location.file);
        for host in entry.names.names() {
            let port = entry.port.filter(|_| !self.hosts.contains_key(&*host));
            self.add_host(&host, group, source);
            if let Some(port) = port {
                self.set_host_variable(&host, "ansible_port".into(), port.into(), entry.location.clone());
            }
            for (name, value, location) in &entry.variables {
                self.set_host_variable(&host, name.clone(), value.clone(), Some(location.clone()));
            }
        }
        Ok(())
    }

    fn check_room(&mut self, entry: &HostEntry) -> Result<()> {
        let count = entry.names.count();
        let first = entry.names.names().next().unwrap_or_default();
        let others = if self.hosts.contains_key(&*first) { 0 } else { self.hosts.len() };
        if count > 1 {
            let each = 1 + entry.variables.len() + first.len() / BYTES_PER_ENTRY;
            self.range_entries = self.range_entries.saturating_add(count.saturating_mul(each));
        }
        let problem = if count.saturating_add(others) > HOST_LIMIT {
            format!("with this host range, the inventory is past the limit of {HOST_LIMIT} hosts")
        } else if self.range_entries > RANGE_ENTRY_LIMIT {
            format!("the host ranges are past the limit of {RANGE_ENTRY_LIMIT} memberships and variables")
        } else {
            return Ok(());
        };
        Err(Error::other(problem).past_limit())
    }
}
