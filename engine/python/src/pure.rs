//! Results of Python filters that depend on their arguments alone, so that each is worked out once.
//!
//! Nothing tells whether a plugin reads the clock or a file, so only those that are listed here count.

use std::collections::HashMap;
use std::path::Path;

use parking_lot::Mutex;
use understudy_compat::{Dict, Value};

use crate::codec::Codec;

/// The arithmetic on addresses of `ansible.utils`. Each call there parses the filter's own documentation.
const FOLDER: &str = "ansible_collections/ansible/utils/plugins/filter";
const FILTERS: &str = "cidr_merge hwaddr ip4_hex ipaddr ipcut ipmath ipsubnet ipv4 ipv6 ipv6form ipwrap macaddr \
    network_in_network network_in_usable next_nth_usable nthhost previous_nth_usable reduce_on_network slaac";

/// The bytes of keys and results that are kept at most.
const CAPACITY: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct PureResults(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    results: HashMap<Vec<u8>, Value>,
    size: usize,
}

impl PureResults {
    /// What tells this call from every other, if its result may be kept. `sources` are files with a name in each.
    pub(crate) fn key(sources: &Value, args: &[Value], kwargs: &Dict) -> Option<Vec<u8>> {
        let is_listed = |source: &Value| match source.as_list() {
            Some([Value::Str(file), Value::Str(name)]) => {
                Path::new(file.as_str()).parent().is_some_and(|folder| folder.ends_with(FOLDER))
                    && FILTERS.split(' ').any(|listed| listed == name.as_str())
            }
            _ => false,
        };
        let sources = sources.as_list().filter(|sources| sources.iter().all(is_listed))?;
        let source = sources.first()?;
        let mut codec = Codec::default();
        let key = codec.message("", &vec![source.clone(), args.to_vec().into(), kwargs.clone().into()].into()).ok()?;
        (!codec.has_lazy_mappings()).then_some(key)
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Value> {
        self.0.lock().results.get(key).cloned()
    }

    pub(crate) fn keep(&self, key: Vec<u8>, result: &Value) {
        let Ok(size) = Codec::default().message("", result).map(|written| written.len() + key.len()) else { return };
        let mut kept = self.0.lock();
        if kept.size + size <= CAPACITY {
            kept.size += size;
            kept.results.insert(key, result.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(file: &str, name: &str, input: Value) -> Option<Vec<u8>> {
        PureResults::key(&vec![vec![file, name]].into(), &[input], &Dict::new())
    }

    #[test]
    fn only_the_listed_filters_are_kept_and_look_alike_arguments_are_told_apart() {
        let file = format!("/any/{FOLDER}/ipaddr.py");
        assert_eq!(key("/any/filter_plugins/ipaddr.py", "ipaddr", 1.into()), None);
        assert_eq!(key(&file, "validate", 1.into()), None);
        let inputs: [Value; 5] = [1.into(), true.into(), 1.0.into(), "1".into(), Value::from("1").to_unsafe()];
        let keys: std::collections::HashSet<_> = inputs.map(|input| key(&file, "ipaddr", input).unwrap()).into();
        assert_eq!(keys.len(), 5);
    }
}
