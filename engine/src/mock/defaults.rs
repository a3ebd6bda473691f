//! What a call or a lookup gives where no rule says.

use std::sync::atomic::Ordering;

use sha1::{Digest, Sha1};
use understudy_compat::{Dict, Value, dict, json};
use understudy_project::plugins::Property;

use super::Mock;
use crate::runtime::Attempt;

impl Mock {
    /// What an action gives unless a rule says otherwise.
    pub(super) fn usual_result(&self, attempt: &Attempt, module: &str, args: &Dict, is_new: bool) -> Dict {
        let is_command = attempt.action.has(Property::CommandLine);
        let always_changes = module == "reboot" || is_command && !args.contains("creates") && !args.contains("removes");
        let only_reads = matches!(
            module,
            "stat" | "slurp" | "setup" | "gather_facts" | "find" | "ping" | "pause" | "wait_for" | "uri"
        );
        let mut result = dict! { "changed" => self.is_second_run.load(Ordering::Relaxed) && !only_reads && (is_new || always_changes) };
        result.update(&match module {
            _ if is_command => dict! { "rc" => 0, "stdout" => "", "stderr" => "" },
            "stat" => dict! { "stat" => dict! { "exists" => false } },
            "pause" => dict! { "user_input" => "" },
            "async_status" => dict! { "finished" => 1 },
            "gather_facts" => dict! { "ansible_facts" => Dict::new() },
            _ => Dict::new(),
        });
        result
    }
}

/// The same for one file on every run, and a new one each time for `/dev/null`, which keeps none.
pub(super) fn pretend_password(term: &Value) -> Value {
    let term = term.to_string();
    let origin = match term.split_whitespace().next() {
        Some("/dev/null") if !term.contains("seed=") => fastrand::u64(..).to_string(),
        file => file.unwrap_or_default().to_owned(),
    };
    hex::encode(&Sha1::digest(origin)[..10]).into()
}

pub(super) fn unmatched(kind: &str, name: &str, title: &str, result: &str) -> String {
    let title = json::dump(&title.replace('[', "[[]").into(), &json::Style::default());
    format!(
        "No mock rule matches this {kind}. Add one such as:\n  - {{task: {title}, {kind}: {name}, result: {result}}}"
    )
}
