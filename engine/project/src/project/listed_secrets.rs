//! Files that list secrets to redact, which a program that starts the run may hand it.

use std::path::Path;
use std::process::{Command, Stdio};

use understudy_base::config::Config;
use understudy_base::error::{Error, Result};
use understudy_base::setting;
use understudy_compat::{Value, redaction, yaml};

use crate::files::search::is_executable;

pub(super) fn register(config: &Config) -> Result<()> {
    for name in config.list(&setting::newer::SECRETS_INPUT_FILES) {
        let listed = content(Path::new(&name)).and_then(|text| secrets(&text));
        let listed = listed.map_err(|problem| Error::other(format!("The file of secrets {name} {problem}")))?;
        listed.iter().for_each(|secret| redaction::register(secret));
    }
    Ok(())
}

/// A program is run for its output.
fn content(path: &Path) -> Result<String, String> {
    if !is_executable(path) {
        return std::fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"));
    }
    let output = std::path::absolute(path)
        .and_then(|program| Command::new(program).stderr(Stdio::inherit()).output())
        .map_err(|error| format!("cannot be run: {error}"))?;
    match output.status.success() {
        true => String::from_utf8(output.stdout).map_err(|_| "printed what is not UTF-8".into()),
        false => Err(format!("failed ({})", output.status)),
    }
}

/// No error quotes the text.
fn secrets(text: &str) -> Result<Vec<String>, String> {
    let document = yaml::parse(text, &yaml::Tags::default()).map_err(|_| "is neither YAML nor JSON")?.to_value();
    let entries =
        document.as_dict().ok_or_else(|| format!("must contain a mapping, not a {}", document.type_name()))?;
    match entries.get("version") {
        Some(Value::Int(1)) => {}
        Some(other @ (Value::Int(_) | Value::Bool(_))) => {
            return Err(format!("has an unsupported version {other}; the only one is 1"));
        }
        _ => return Err("needs `version: 1`".into()),
    }
    let listed = entries.get("secrets").and_then(Value::as_list).ok_or("needs a list under `secrets`")?;
    let text = |(index, secret): (usize, &Value)| {
        let unfit = || format!("is wrong: entry secrets[{index}] must be a string, not a {}", secret.type_name());
        secret.as_str().map(String::from).ok_or_else(unfit)
    };
    listed.iter().enumerate().map(text).collect()
}

#[test]
fn no_error_quotes_a_secret() {
    assert_eq!(secrets(r#"{"version": 1, "secrets": ["a"]}"#), Ok(vec!["a".into()]));
    for wrong in
        ["[4711]", "{version: '4711'}", "{version: 1, secrets: [4711]}", "{version: 1, secrets: 4711}", "'4711"]
    {
        assert!(secrets(wrong).is_err_and(|problem| !problem.contains("4711")), "{wrong}");
    }
}
