//! `vars_prompt`.

use understudy_base::error::{Error, Result};
use understudy_base::prompt;
use understudy_compat::{Dict, Value};
use understudy_project::playbook::Play;

use crate::event::{Event, Events};
use crate::vars::{VarStore, Variables};

/// The values of `vars_prompt`, but for those that `-e` gives. With no `events`, each takes its default.
pub(super) fn answers(store: &VarStore, play: &Play, events: Option<&Events>) -> Result<Dict> {
    let mut answers = Dict::new();
    let Some(given) = play.source.get("vars_prompt").filter(|given| !given.is_null()) else { return Ok(answers) };
    let variables = Variables::new(store).in_play(&play.scope)?;
    let prompts =
        variables.templar().template(&given.value()).map_err(|error| Error::from(error).at(&given.location()))?;
    for entry in prompts
        .one_or_many()
        .iter()
        .map(|entry| entry.as_dict().cloned())
        .collect::<Option<Vec<_>>>()
        .unwrap_or_default()
    {
        let name = entry.get("name").cloned().unwrap_or_default().to_string();
        if store.project.extra_vars.iter().any(|layer| layer.values().contains(&name)) {
            continue;
        }
        let default = entry.get("default").cloned().unwrap_or_default();
        let mut answer = match events {
            Some(events) => {
                events.emit(Event::Prompt(&entry));
                ask(store, events, &name, &entry)?.unwrap_or(default).to_string().into()
            }
            None => default,
        };
        if events.is_some() && entry.get("private").and_then(Value::to_switch).unwrap_or(true) {
            store.project.files.secrets.redact(&answer);
        }
        if events.is_some() && entry.is_true("encrypt") {
            let mut hashing = Variables::new(store);
            hashing.overlay = understudy_compat::dict! { "answer" => answer.to_unsafe(), "how" => entry.clone() };
            let hash = "answer | password_hash(how.encrypt, salt=how.get('salt'), salt_size=how.get('salt_size'))";
            answer = hashing.templar().expression(hash)?;
        }
        let is_unsafe = entry.get("unsafe").and_then(Value::to_switch) == Some(true);
        answers.insert(name, if is_unsafe { answer.to_unsafe() } else { answer });
    }
    Ok(answers)
}

/// `None` stands for the default.
fn ask(store: &VarStore, events: &Events, name: &str, entry: &Dict) -> Result<Option<Value>> {
    if !prompt::is_interactive() {
        store.project.warn("Not prompting as we are not in interactive mode");
        return Ok(None);
    }
    events.flush();
    let switch = |key, default| entry.get(key).and_then(Value::to_switch).unwrap_or(default);
    let default = entry.get("default").filter(|default| !default.is_none());
    let text = entry.get("prompt").map_or_else(|| name.to_owned(), Value::to_string);
    let question = format!("{text}{}: ", default.map(|default| format!(" [{default}]")).unwrap_or_default());
    if switch("private", true) {
        store.project.files.secrets.touch();
    }
    let ask = if switch("private", true) { prompt::ask_secret } else { prompt::ask };
    loop {
        let answer = ask(&question)?;
        if !switch("confirm", false) || ask(&format!("confirm {question}"))? == answer {
            return Ok((!answer.is_empty() || default.is_none()).then(|| answer.into()));
        }
        store.project.notify(understudy_base::notice::Notice::Output("***** VALUES ENTERED DO NOT MATCH ****".into()));
        events.flush();
    }
}
