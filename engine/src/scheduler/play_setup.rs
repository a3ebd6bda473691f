//! What is decided when a play starts: its hosts, batches and thresholds. No host's variables count here.

use super::rules::{Approve, PlayRule, RolloutRules};
use indexmap::IndexMap;
use std::sync::Arc;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::settings::Gathering;
use understudy_compat::rules::Rule;
use understudy_compat::{Text, Value};
use understudy_filters::Templar;
use understudy_project::files::Spanned;
use understudy_project::playbook::{Play, PlayScope, Step};
use understudy_project::project::Project;

use super::prompts::answers;
use super::rollout::{BatchSize, Limits, Rollout, Shape};
use super::strategy::Strategy;
use crate::event::{BatchNumber, Events, PlayInfo};
use crate::load::tags;
use crate::vars::{ExternalRead, HostRecord, VarStore, Variables};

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
    pub rule: Option<Arc<PlayRule>>,
    /// Each failure domain and how many of `hosts` it has, in their order.
    pub domains: Vec<(String, usize)>,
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
        if value.is_none() || self.variables.project.is_omit(&value) {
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

/// A play without a name takes its `hosts` as they were written, and then templates that.
fn name_of(play: &Play, templar: &Templar) -> Option<Value> {
    let written = |keyword| play.source.get(keyword).map(|given| given.value()).filter(Value::is_truthy);
    let name = written("name").or_else(|| Some(patterns(&written("hosts")?)?.join(",").into()))?;
    Some(templar.name(&name)).filter(Value::is_truthy)
}

fn patterns(value: &Value) -> Option<Vec<String>> {
    match value.as_list() {
        Some(parts) => Some(parts.iter().map(patterns).collect::<Option<Vec<_>>>()?.concat()),
        None => value.as_dict().is_none().then(|| vec![value.to_string()]),
    }
}

impl<'a> PlaySetup<'a> {
    /// `vars_prompt` is asked only if there are `events` to announce it.
    pub fn new(store: &VarStore, play: &'a Play, events: Option<&Events>) -> Result<PlaySetup<'a>> {
        let mut setup = PlaySetup::without_hosts(store, play, events)?;
        if !setup.patterns.is_empty() {
            setup.hosts = store
                .select_hosts(&setup.patterns)
                .map_err(|error| error.at(&play.source.location()))?
                .into_iter()
                .collect();
        }
        setup.all_hosts = setup.hosts.iter().collect();
        setup.hosts = ordered(store, setup.hosts, setup.order.as_deref())?;
        Ok(setup)
    }

    pub fn without_hosts(store: &VarStore, play: &'a Play, events: Option<&Events>) -> Result<PlaySetup<'a>> {
        let mut scope = play.scope.clone();
        scope.variables.push(Arc::new(answers(store, play, events)?.into()));
        let early = scope.clone();
        let variables = Variables::new(store).in_play(&early)?;
        let fields = Fields { source: &play.source, variables: &variables, templar: variables.templar() };
        let patterns = fields.get("hosts", "a pattern or a list of them", patterns)?.unwrap_or_default();
        if let Some(name) = play.source.get("name").filter(|_| store.project.follows(Rule::PlayKeywordsAreStrict)) {
            let refusal = |error| name.error(format!("Error processing keyword 'name': {error}"));
            fields.templar.template(&name.value()).map_err(refusal)?;
        }
        scope.name_value = name_of(play, &fields.templar)
            .filter(|name| !store.project.is_omit(name))
            .unwrap_or_else(|| patterns.join(",").into());
        scope.name = scope.name_value.to_string();
        fields.get("gather_subset", "a list", |_| Some(()))?;
        fields.get("gather_timeout", "a number", |_| Some(()))?;
        let serial =
            fields.get("serial", "a number, a percentage or a list of them", |value| each(value, BatchSize::parse))?;
        let percentage = |value: &Value| value.to_string().replace('%', "").trim().parse().ok();
        let strategy = fields.get("strategy", "a name", |value| Some(value.to_string()))?;
        let strategy = Strategy::named(strategy.as_ref().unwrap_or(&store.project.settings.strategy));
        let select = |steps| tags::select(steps, &variables);
        let [before, main, after] = &play.sections;
        Ok(PlaySetup {
            play,
            all_hosts: Value::None,
            hosts: Vec::new(),
            order: fields.get("order", "a name", |value| Some(value.to_string()))?,
            serial: serial.unwrap_or_default(),
            rule: None,
            domains: Vec::new(),
            max_fail_percentage: fields.get("max_fail_percentage", "a percentage", percentage)?,
            strategy: strategy.map_err(|error| error.at(&play.source.location()))?,
            gather_facts: fields.get("gather_facts", "true or false", Value::to_switch)?,
            force_handlers: fields
                .get("force_handlers", "true or false", Value::to_switch)?
                .unwrap_or(store.project.settings.force_handlers),
            gathering: select(&play.gather_facts)?,
            sections: [select(before)?, select(main)?, select(after)?],
            patterns,
            scope,
        })
    }

    /// Lays the first rule that matches over the play. Domains keep the order in which their first hosts come.
    pub fn apply_rules(&mut self, store: &VarStore, rules: &RolloutRules) -> Result<()> {
        let Some(rule) = rules.for_play(&self.scope.name) else { return Ok(()) };
        self.rule = Some(rule.clone());
        rule.serial.iter().for_each(|serial| self.serial = serial.clone());
        let Some(variable) = &rule.failure_domain else { return Ok(()) };
        let mut domains = IndexMap::<_, Vec<_>>::new();
        for host in std::mem::take(&mut self.hosts) {
            let value =
                Variables::new(store).of_host(&store.host(&host))?.in_play(&self.scope)?.templar().variable(variable);
            let refuse = |problem: String| {
                Error::new(Kind::Options, format!("the host {host} has no failure domain: {problem}"))
                    .at(&rule.location)
            };
            let domain = value
                .map_err(|error| refuse(error.to_string()))?
                .filter(|value| !value.is_none() && value.as_str() != Some(""));
            let domain = domain.ok_or_else(|| {
                refuse(format!("its variable '{variable}' is not set")).hint("set it in the inventory")
            })?;
            domains.entry(domain.to_string()).or_default().push(host);
        }
        self.domains = domains.iter().map(|(name, hosts)| (name.clone(), hosts.len())).collect();
        self.hosts = domains.into_values().flatten().collect();
        Ok(())
    }

    pub fn window_size(&self) -> Option<usize> {
        self.rule.as_ref()?.window?.of(self.hosts.len())
    }

    /// Whether one batch's hosts go through the tasks together, with no other host beside them.
    pub(super) fn is_lockstep(&self) -> bool {
        self.strategy == Strategy::Linear && self.window_size().is_none()
    }

    pub fn rollout(&self, project: &Project, budget: Option<usize>) -> Rollout {
        let mut domains: Vec<_> = self.domains.iter().map(|(_, size)| *size).collect();
        if domains.is_empty() {
            domains.push(self.hosts.len());
        }
        let has_canary = self.rule.as_ref().is_some_and(|rule| rule.approve == Some(Approve::First));
        Rollout::new(
            Shape { domains: &domains, serial: &self.serial, window: self.window_size(), has_canary },
            Limits { budget, ..self.limits(project) },
        )
    }

    pub(super) fn needs_facts(&self, project: &Project, host: &HostRecord) -> bool {
        match project.settings.gathering {
            Gathering::Implicit => self.gather_facts != Some(false),
            Gathering::Explicit => self.gather_facts == Some(true),
            Gathering::Smart => self.gather_facts != Some(false) && !host.facts().were_gathered(),
        }
    }

    pub fn limits(&self, project: &Project) -> Limits {
        let is_fatal = self.play.source.get("any_errors_fatal").map(|given| given.value().is_truthy());
        let has_thresholds = self.strategy == Strategy::Linear || self.window_size().is_some();
        Limits {
            max_fail_percentage: self.max_fail_percentage.filter(|_| has_thresholds),
            any_errors_fatal: has_thresholds && is_fatal.unwrap_or(project.settings.any_errors_fatal),
            budget: None,
        }
    }

    pub(super) fn info<'b>(&'b self, hosts: &'b [Text], batch: BatchNumber, aborts_at: usize) -> PlayInfo<'b> {
        PlayInfo {
            name: &self.scope.name,
            source: &self.play.source,
            patterns: &self.patterns,
            variables: &self.scope.variables,
            hosts,
            all_hosts: &self.all_hosts,
            batch,
            aborts_at,
            is_lockstep: self.is_lockstep(),
        }
    }
}

fn ordered(store: &VarStore, mut hosts: Vec<Text>, order: Option<&str>) -> Result<Vec<Text>> {
    match order.unwrap_or("inventory") {
        "inventory" => {}
        "reverse_inventory" => hosts.reverse(),
        "sorted" => hosts.sort(),
        "reverse_sorted" => hosts.sort_by(|a, b| b.cmp(a)),
        "shuffle" => {
            let reading =
                ExternalRead { host: "", task: None, source: "shuffle", terms: &[], variables: None, is_lookup: false };
            if let Ok(seed) = store.calls.read(&reading, &mut || Ok(fastrand::u32(..).into())) {
                fastrand::Rng::with_seed(seed.as_i64().unwrap_or_default().unsigned_abs()).shuffle(&mut hosts);
            }
        }
        other => {
            return Err(Error::new(Kind::Options, format!("Invalid 'order' specified for inventory hosts: {other}"))
                .hint("it is one of inventory, reverse_inventory, sorted, reverse_sorted and shuffle"));
        }
    }
    Ok(hosts)
}
