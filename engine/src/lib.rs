//! Inventories, playbooks, variables, connections and the run.
