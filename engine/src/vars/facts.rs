//! What a host said about itself.

use understudy_compat::{Dict, Value, dict};

use super::unknown::{is_unknown, unknown};

/// Marks a host whose facts were gathered, for smart gathering.
const GATHERED: &str = "_ansible_facts_gathered";

/// The same facts in the two shapes in which templates see them.
#[derive(Clone)]
pub(crate) struct Facts {
    all: Dict,
    /// Those that also stand as variables of their own.
    injected: Dict,
    /// The variable `ansible_facts`.
    namespaced: Value,
    /// Whether gathering gave an unknown result, so that any fact that is missing may exist.
    are_unknown: bool,
}

impl Default for Facts {
    fn default() -> Facts {
        Facts { all: Dict::new(), injected: Dict::new(), namespaced: Dict::new().into(), are_unknown: false }
    }
}

impl Facts {
    /// Takes in new facts, as text that is never templated.
    pub fn update(&mut self, new: &Dict, inject: bool) {
        self.are_unknown |= new.get(GATHERED).is_some_and(is_unknown);
        for (name, value) in new.to_unsafe() {
            let value = if name.as_str() == Some(GATHERED) && is_unknown(&value) { true.into() } else { value };
            let text = name.to_string();
            if !is_connection_variable(&text) && (inject || text == "ansible_local") {
                self.injected.insert(name.clone(), value.clone());
            }
            if let Some(namespaced) = self.namespaced.as_dict_mut() {
                let short = text.strip_prefix("ansible_").filter(|_| text != "ansible_local");
                namespaced
                    .insert(short.map_or_else(|| name.clone(), |short| Value::from(short).to_unsafe()), value.clone());
            }
            self.all.insert(name, value);
        }
    }

    pub fn all(&self) -> &Dict {
        &self.all
    }

    pub fn injected(&self) -> &Dict {
        &self.injected
    }

    pub fn namespaced(&self) -> &Value {
        &self.namespaced
    }

    pub fn were_gathered(&self) -> bool {
        self.all.is_true(GATHERED)
    }

    pub fn are_unknown(&self) -> bool {
        self.are_unknown
    }

    /// The result of a gathering that has not really run.
    pub fn unknown() -> Dict {
        dict! { GATHERED => unknown() }
    }

    pub fn mark_gathered(facts: &mut Dict) {
        facts.insert(GATHERED, true);
    }
}

/// A host must not choose how it is reached, as whom, or what runs on the controller.
pub(super) fn is_connection_variable(name: &str) -> bool {
    const EXACT: &str = "connection host port user password pass private_key_file pipelining timeout shell_type \
        shell_executable executable module_compression remote_tmp async_dir network_os connection_user rsync_path \
        playbook_python facts su sudo scp_extra_args sftp_extra_args host_key_checking common_remote_group";
    const FAMILIES: [&str; 12] = [
        "become",
        "ssh_",
        "su_",
        "sudo_",
        "local_",
        "paramiko_",
        "winrm_",
        "psrp_",
        "docker_",
        "podman_",
        "chroot_",
        "understudy_",
    ];
    // Addresses and the paths of keys are often made from the inventory's own variables.
    const UNPREFIXED: &str =
        "add_host add_group inventory_hostname inventory_hostname_short inventory_dir inventory_file group_names";
    let Some(name) = name.strip_prefix("ansible_") else { return UNPREFIXED.split(' ').any(|exact| exact == name) };
    let is_plain_fact = name.starts_with("ssh_host_key_") || name.ends_with("_bridge") || name.ends_with("_gwbridge");
    EXACT.split(' ').any(|exact| exact == name)
        || name.ends_with("_interpreter")
        || (FAMILIES.iter().any(|family| name.starts_with(family)) && !is_plain_fact)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_host_cannot_set_connection_variables_or_plant_templates() {
        let mut facts = Facts::default();
        let hostile = ["ansible_host", "ansible_python_interpreter", "ansible_ssh_common_args", "ansible_become_exe"];
        facts.update(&hostile.into_iter().map(|name| (name, "x")).collect(), true);
        facts.update(&dict! { "ansible_fqdn" => "{{ 1 }}", "ansible_ssh_host_key_rsa_public" => "k" }, true);
        assert_eq!(facts.injected().len(), 2);
        assert!(!facts.namespaced().needs_templating());
        assert_eq!(facts.namespaced().get("fqdn"), Some(&"{{ 1 }}".into()));
    }
}
