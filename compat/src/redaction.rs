//! Secrets that are replaced wherever output would show them.
//!
//! The process has one list, since they turn up in every layer and no later output may show one.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use crate::{Value, json};

/// What output shows in place of a secret.
pub const PLACEHOLDER: &str = "$REDACTED$";

static SECRETS: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());
/// Every line of output asks, and most runs have none.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

/// Adds a secret, as it is and as JSON writes it. Blank text is ignored.
pub fn register(secret: &str) {
    let secret = secret.trim_matches([' ', '\t', '\r', '\n']);
    if secret.is_empty() || contains(secret) {
        return;
    }
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    secrets.insert(secret.to_owned());
    for ascii in [true, false] {
        let quoted = json::dump(&secret.into(), &json::Style { ascii, ..json::Style::default() });
        secrets.insert(quoted[1..quoted.len() - 1].to_owned());
    }
    HAS_ANY.store(true, Ordering::Release);
}

/// Adds every text and number in a value, but not its keys.
pub fn register_all(value: &Value) {
    match value {
        Value::Str(_) | Value::Int(_) | Value::Float(_) => register(&value.to_string()),
        Value::Dict(entries) => entries.values().for_each(register_all),
        _ => value.as_list().unwrap_or_default().iter().for_each(register_all),
    }
}

/// Every secret, for another process that prints by itself.
pub fn all() -> Vec<String> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
}

/// Whether no secret is known.
pub fn is_empty() -> bool {
    !HAS_ANY.load(Ordering::Acquire)
}

/// Whether the whole of `text` is a secret.
pub fn contains(text: &str) -> bool {
    !is_empty() && SECRETS.read().unwrap_or_else(PoisonError::into_inner).contains(text)
}

/// The text with `placeholder` for each secret. Secrets that overlap or touch get one between them.
pub fn mask(text: &str, placeholder: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    // Text may pass here twice, and a short secret may be part of the placeholder.
    let parts: Vec<_> = text.split(PLACEHOLDER).map(|part| mask_with(&secrets, part, placeholder)).collect();
    parts.join(PLACEHOLDER)
}

fn mask_with(secrets: &BTreeSet<String>, text: &str, placeholder: &str) -> String {
    let mut spans = Vec::new();
    for secret in secrets {
        let (mut from, step) = (0, secret.chars().next().map_or(1, char::len_utf8));
        while let Some(at) = text[from..].find(secret.as_str()) {
            spans.push((from + at, from + at + secret.len()));
            from += at + step;
        }
    }
    spans.sort_unstable();
    let (mut masked, mut covered) = (String::new(), None);
    for (start, end) in spans {
        if covered.is_none_or(|covered| start > covered) {
            masked.extend([&text[covered.unwrap_or(0)..start], placeholder]);
        }
        covered = covered.max(Some(end));
    }
    masked + &text[covered.unwrap_or(0)..]
}

#[test]
fn secrets_that_overlap_or_touch_leave_nothing_showing() {
    let secrets = ["abc", "cde", "éé"].map(String::from).into();
    assert_eq!(mask_with(&secrets, "abcde, abcabc, ééé and ab", "#"), "#, #, # and ab");
}
