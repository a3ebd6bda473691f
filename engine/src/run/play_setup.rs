//! What is settled when a play starts: its hosts, batches and thresholds. No host's variables count here.

use understudy_compat::{Dict, Text, Value};
use understudy_filters::Templar;

use super::rollout::{BatchSize, Limits};
use super::strategy::Strategy;
use crate::effects::Reading;
use crate::error::{Error, Result};
use crate::event::{Event, PlayInfo};
use crate::files::Spanned;
use crate::playbook::{Play, Step, tags};
use crate::prompt;
use crate::settings::Gathering;
use crate::vars::{HostRecord, PlayScope, Variables};
use crate::world::World;

pub(crate) struct PlaySetup<'a> {
    pub play: &'a Play,
    pub scope: PlayScope,
    pub patterns: Vec<String>,
    /// In the play's `order`.
    pub hosts: Vec<Text>,
    /// In the inventory's order.
    pub all_hosts: Value,
    order: Option<String>,
    pub serial: Vec<BatchSize>,
    pub max_fail_percentage: Option<f64>,
    pub(super) strategy: Strategy,
    pub gather_facts: Option<bool>,
    pub force_handlers: bool,
    /// The play's steps that the run's tags select.
    pub gathering: Vec<Step>,
    pub sections: [Vec<Step>; 3],
}

/// A play's keywords, templated.
struct Fields<'a> {
    source: &'a Spanned,
    variables: &'a Variables<'a>,
    templar: Templar<'a>,
}

impl Fields<'_> {
    fn get<T>(&self, name: &str, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let Some(given) = self.source.get(name) else { return Ok(None) };
        let value = self.templar.template(&given.value()).map_err(|error| {
            let problem = given.error(format!("The field '{name}' has an invalid value. The error was: {error}"));
            match error.is_undefined() {
                true => {
                    problem.hint("a play's keywords see its vars and --extra-vars, but no inventory variables or facts")
                }
                false => problem,
            }
        })?;
        if value.is_none() || self.variables.world.is_omit(&value) {
            return Ok(None);
        }
        let invalid = || {
            given.error(format!("the field '{name}' has an invalid value ({}): it must be {expected}", value.repr()))
        };
        convert(&value).map(Some).ok_or_else(invalid)
    }
}

fn each<T>(value: &Value, convert: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.one_or_many().iter().map(convert).collect()
}

fn patterns(value: &Value) -> Option<Vec<String>> {
    match value.as_list() {
        Some(parts) => Some(parts.iter().map(patterns).collect::<Option<Vec<_>>>()?.concat()),
        None => value.as_dict().is_none().then(|| vec![value.to_string()]),
    }
}

impl<'a> PlaySetup<'a> {
    /// With `may_ask` off, each of `vars_prompt` takes its default.
    pub fn new(world: &World, play: &'a Play, may_ask: bool) -> Result<PlaySetup<'a>> {
        let mut setup = PlaySetup::without_hosts(world, play, may_ask)?;
        if !setup.patterns.is_empty() {
            setup.hosts = world
                .select_hosts(&setup.patterns)
                .map_err(|error| error.at(&play.source.place()))?
                .into_iter()
                .collect();
        }
        setup.all_hosts = setup.hosts.iter().collect();
        setup.hosts = ordered(world, setup.hosts, setup.order.as_deref())?;
        Ok(setup)
    }

    pub fn without_hosts(world: &World, play: &'a Play, may_ask: bool) -> Result<PlaySetup<'a>> {
        let mut scope = play.scope.clone();
        scope.variables.push(std::sync::Arc::new(answers(world, play, may_ask)?.into()));
        let early = scope.clone();
        let variables = Variables::new(world).in_play(&early)?;
        let fields = Fields { source: &play.source, variables: &variables, templar: variables.templar() };
        let patterns = fields.get("hosts", "a pattern or a list of them", patterns)?.unwrap_or_default();
        let name = play.source.get("name").map(|name| name.value()).filter(Value::is_truthy);
        scope.name = match name {
            Some(name) => fields.templar.template_lenient(&name).unwrap_or(name).to_string(),
            None => patterns.join(","),
        };
        let serial =
            fields.get("serial", "a number, a percentage or a list of them", |value| each(value, BatchSize::parse))?;
        let percentage = |value: &Value| value.to_string().replace('%', "").trim().parse().ok();
        let strategy = fields.get("strategy", "a name", |value| Some(value.to_string()))?;
        let strategy = Strategy::named(strategy.as_ref().unwrap_or(&world.settings.strategy));
        let select = |steps| tags::select(steps, &variables);
        let [before, main, after] = &play.sections;
        Ok(PlaySetup {
            play,
            all_hosts: Value::None,
            hosts: Vec::new(),
            order: fields.get("order", "a name", |value| Some(value.to_string()))?,
            serial: serial.unwrap_or_default(),
            max_fail_percentage: fields.get("max_fail_percentage", "a percentage", percentage)?,
            strategy: strategy.map_err(|error| error.at(&play.source.place()))?,
            gather_facts: fields.get("gather_facts", "true or false", Value::to_switch)?,
            force_handlers: fields
                .get("force_handlers", "true or false", Value::to_switch)?
                .unwrap_or(world.settings.force_handlers),
            gathering: select(&play.gather_facts)?,
            sections: [select(before)?, select(main)?, select(after)?],
            patterns,
            scope,
        })
    }

    pub(super) fn needs_facts(&self, world: &World, host: &HostRecord) -> bool {
        match world.settings.gathering {
            Gathering::Implicit => self.gather_facts != Some(false),
            Gathering::Explicit => self.gather_facts == Some(true),
            Gathering::Smart => self.gather_facts != Some(false) && !host.facts().were_gathered(),
        }
    }

    pub fn limits(&self, world: &World) -> Limits {
        let is_fatal = self.play.source.get("any_errors_fatal").map(|given| given.value().is_truthy());
        let is_lockstep = self.strategy == Strategy::Linear;
        Limits {
            max_fail_percentage: self.max_fail_percentage.filter(|_| is_lockstep),
            any_errors_fatal: is_lockstep && is_fatal.unwrap_or(world.settings.any_errors_fatal),
            budget: world.options.max_failures,
        }
    }

    pub(super) fn info<'b>(&'b self, world: &World, hosts: &'b [Text], batch: (usize, usize)) -> PlayInfo<'b> {
        PlayInfo {
            name: &self.scope.name,
            source: &self.play.source,
            patterns: &self.patterns,
            hosts,
            batch,
            aborts_at: self.limits(world).aborts_at(hosts.len()),
            is_lockstep: self.strategy == Strategy::Linear,
        }
    }
}

fn ordered(world: &World, mut hosts: Vec<Text>, order: Option<&str>) -> Result<Vec<Text>> {
    match order.unwrap_or("inventory") {
        "inventory" => {}
        "reverse_inventory" => hosts.reverse(),
        "sorted" => hosts.sort(),
        "reverse_sorted" => hosts.sort_by(|a, b| b.cmp(a)),
        "shuffle" => {
            let reading = Reading { world, host: "", task: None, source: "shuffle", terms: &[], lookup: None };
            if let Ok(seed) = world.effects.read(&reading, &mut || Ok(fastrand::u32(..).into())) {
                fastrand::Rng::with_seed(seed.as_i64().unwrap_or_default().unsigned_abs()).shuffle(&mut hosts);
            }
        }
        other => {
            return Err(Error::new(
                crate::error::Kind::Options,
                format!("Invalid 'order' specified for inventory hosts: {other}"),
            )
            .hint("it is one of inventory, reverse_inventory, sorted, reverse_sorted and shuffle"));
        }
    }
    Ok(hosts)
}

/// The values of `vars_prompt`, but for those that `-e` gives.
fn answers(world: &World, play: &Play, may_ask: bool) -> Result<Dict> {
    let mut answers = Dict::new();
    let Some(given) = play.source.get("vars_prompt").filter(|given| !given.is_null()) else { return Ok(answers) };
    let variables = Variables::new(world).in_play(&play.scope)?;
    let prompts =
        variables.templar().template(&given.value()).map_err(|error| Error::from(error).at(&given.place()))?;
    for entry in each(&prompts, |entry| entry.as_dict().cloned()).unwrap_or_default() {
        let name = entry.get("name").cloned().unwrap_or_default().to_string();
        if world.extra_vars().iter().any(|layer| layer.values().contains(&name)) {
            continue;
        }
        if may_ask {
            world.events.emit(Event::Prompt(&entry));
        }
        let mut answer = if may_ask { ask(world, &name, &entry)? } else { None }
            .or(entry.get("default").cloned())
            .unwrap_or_default();
        if may_ask {
            answer = answer.to_string().into();
        }
        if may_ask && entry.is_true("encrypt") {
            let mut hashing = Variables::new(world);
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
fn ask(world: &World, name: &str, entry: &Dict) -> Result<Option<Value>> {
    if !prompt::is_interactive() {
        world.events.warn("Not prompting as we are not in interactive mode");
        return Ok(None);
    }
    world.events.flush();
    let switch = |key, default| entry.get(key).and_then(Value::to_switch).unwrap_or(default);
    let default = entry.get("default").filter(|default| !default.is_none());
    let text = entry.get("prompt").map_or_else(|| name.to_owned(), Value::to_string);
    let question = format!("{text}{}: ", default.map(|default| format!(" [{default}]")).unwrap_or_default());
    if switch("private", true) {
        world.touch_secret();
    }
    let ask = if switch("private", true) { prompt::ask_secret } else { prompt::ask };
    loop {
        let answer = ask(&question)?;
        if !switch("confirm", false) || ask(&format!("confirm {question}"))? == answer {
            return Ok((!answer.is_empty() || default.is_none()).then(|| answer.into()));
        }
        world.events.notify(crate::host::Notice::Output("***** VALUES ENTERED DO NOT MATCH ****".into()));
        world.events.flush();
    }
}
