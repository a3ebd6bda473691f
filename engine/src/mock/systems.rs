//! The systems that a test can name under `os`.

use std::sync::{LazyLock, OnceLock};

use understudy_base::error::Result;
use understudy_compat::{Dict, Value, yaml};
use understudy_modules::simulated::Machine;

use super::state;

pub(crate) struct System {
    pub name: String,
    pub facts: Value,
    /// For a second run: the same, with another time.
    pub later_facts: Value,
    state: Value,
    machine: OnceLock<Machine>,
}

pub(crate) fn all() -> &'static [System] {
    static SYSTEMS: LazyLock<Vec<System>> = LazyLock::new(|| {
        let table =
            yaml::parse(include_str!("systems.yml"), &<_>::default()).map(|node| node.to_value()).unwrap_or_default();
        let read = |(name, entry): (String, Value)| {
            let facts =
                state::named(entry.get("facts")).into_iter().map(|(name, value)| (format!("ansible_{name}"), value));
            let (facts, state) = (facts.collect::<Dict>(), entry.get("state").cloned().unwrap_or_default());
            let mut later = facts.clone();
            later.insert("ansible_date_time", table.get("later_date_time"));
            System { name, facts: facts.into(), later_facts: later.into(), state, machine: OnceLock::new() }
        };
        state::named(table.get("systems")).into_iter().map(read).collect()
    });
    &SYSTEMS
}

impl System {
    /// A host on which the system has just been installed.
    pub(super) fn machine(&self) -> Result<Machine> {
        if let Some(known) = self.machine.get() {
            return Ok(known.clone());
        }
        let mut machine = Machine::default();
        state::apply(&mut machine, &self.state, None)?;
        Ok(self.machine.get_or_init(|| machine).clone())
    }
}

#[test]
fn each_system_has_its_own_facts_and_the_shared_ones() {
    assert!(all().len() >= 5);
    for system in all() {
        let fact = |name| system.facts.get(name).unwrap().to_string();
        let id = format!("{}-{}", fact("ansible_distribution").to_lowercase(), fact("ansible_distribution_version"));
        assert!(id.starts_with(&system.name) && fact("ansible_system") == "Linux", "{id}");
        assert!(system.machine().unwrap().read("/etc/os-release").is_some());
    }
}
