//! Filters that keep secrets out of a run's output.

use understudy_compat::{Value, redaction};

use super::Filters;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::trace;

pub(super) const FILTERS: Filters = &[("register_secret", register), ("mask_secrets", mask)];

fn register(call: &Call) -> Result<Value> {
    let action = call.bind(["validation_action"])?[0].str_or("error")?;
    let problem = match call.input.as_str() {
        Some(text) if text.trim().is_empty() => Some("Secret must not be empty"),
        Some(_) => None,
        None => Some("Secret must be a string"),
    };
    match (action, problem) {
        ("error" | "warn" | "ignore", None) => redaction::register(call.str()?),
        ("error", Some(problem)) => fail!("{problem}"),
        ("warn", Some(problem)) => call.templar.scope().warn(problem),
        ("ignore", _) => {}
        _ => fail!("validation_action is error, warn or ignore, not {action}"),
    }
    Ok(call.input.clone())
}

fn mask(call: &Call) -> Result<Value> {
    trace::mark_impure();
    Ok(redaction::mask(call.str()?, call.bind(["mask_placeholder"])?[0].str_or(redaction::PLACEHOLDER)?).into())
}
