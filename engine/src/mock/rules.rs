//! The mock file. `docs/testing.md` describes the format, which users' files depend on.

use understudy_base::error::{Location, Result};
use understudy_compat::Value;
use understudy_project::files::Spanned;
use understudy_project::playbook::Condition;
use understudy_project::playbook::keywords::Keywords;

use super::state::HostState;
use super::systems::System;

const VERSION: i64 = 1;
pub(crate) const FILE: Keywords = Keywords::new("mock", &[&["version", "default", "facts", "state", "rules"]]);
pub(crate) const RULE: Keywords = Keywords::new(
    "mock rule",
    &[&["module", "lookup", "gate", "task", "hosts", "when", "result", "leaves", "unreachable"]],
);

/// What becomes of a call that no rule answers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fallback {
    Fail,
    Succeed,
    Simulate,
}

#[derive(Default)]
pub(crate) struct Rules {
    /// `None` if it was not said.
    pub fallback: Option<Fallback>,
    /// Host patterns, each with its system, whose facts and state are weaker than any other.
    pub systems: Vec<(String, &'static System)>,
    /// Host patterns, each with what its simulated hosts start with.
    pub states: Vec<(String, HostState)>,
    /// Host patterns, each with its facts. A later one wins.
    pub facts: Vec<(String, Value)>,
    pub rules: Vec<Rule>,
}

pub(crate) struct Rule {
    pub location: Location,
    pub module: Option<String>,
    pub lookup: Option<String>,
    /// A glob over the commands of a rollout's gates.
    pub gate: Option<String>,
    pub task: Option<String>,
    pub hosts: Option<String>,
    pub when: Vec<Condition>,
    /// One for each call on a host, of which the last repeats.
    pub results: Vec<Value>,
    pub leaves: Option<HostState>,
    pub is_unreachable: bool,
}

impl Rules {
    pub fn of_file(document: &Spanned) -> Result<Rules> {
        let rules = Rules::read(document)?;
        document.check_version(VERSION).map(|()| rules)
    }

    pub fn read(document: &Spanned) -> Result<Rules> {
        FILE.check(document, |_| false)?;
        let default = |given: Spanned| match given.as_str() {
            Some("ok") => Ok(Fallback::Succeed),
            Some("fail") => Ok(Fallback::Fail),
            Some("simulate") => Ok(Fallback::Simulate),
            _ => Err(given.error("`default` is ok, fail or simulate")),
        };
        let mut facts = Vec::new();
        if let Some(given) = document.get("facts") {
            let malformed = |at: &Spanned| {
                at.error("`facts` maps each host pattern to a mapping of facts")
                    .hint("facts: {all: {ansible_distribution: Debian}}")
            };
            for (pattern, values) in given.entries().ok_or_else(|| malformed(&given))? {
                values.entries().map(drop).ok_or_else(|| malformed(&values))?;
                facts.push((pattern.value().to_string(), values.value()));
            }
        }
        let mut states = Vec::new();
        if let Some(given) = document.get("state") {
            let malformed = || given.error("`state` maps each host pattern to what its hosts start with");
            for (pattern, state) in given.entries().ok_or_else(malformed)? {
                states.push((pattern.value().to_string(), HostState::read(&state)?));
            }
        }
        let listed =
            document.get("rules").map(|rules| rules.list_of("`rules`", "rules")).transpose()?.unwrap_or_default();
        Ok(Rules {
            systems: Vec::new(),
            states,
            fallback: document.get("default").map(default).transpose()?,
            facts,
            rules: listed.iter().map(Rule::read).collect::<Result<_>>()?,
        })
    }

    /// These, with `weaker` behind them.
    pub fn over(mut self, weaker: Rules) -> Rules {
        self.fallback = self.fallback.or(weaker.fallback);
        self.facts.splice(..0, weaker.facts);
        self.states.splice(..0, weaker.states);
        self.rules.extend(weaker.rules);
        self
    }
}

impl Rule {
    fn read(source: &Spanned) -> Result<Rule> {
        RULE.check(source, |_| false)?;
        let text = |key| source.get(key).map(|given| given.value().to_string());
        let result = source.get("result").map(|given| given.value());
        let results = match result {
            Some(result) if source.get("lookup").is_some() => vec![result],
            Some(Value::List(results)) => results.to_vec(),
            single => single.into_iter().collect(),
        };
        if source.get("gate").is_some()
            && ["module", "lookup", "task", "leaves", "unreachable"].into_iter().any(|key| source.get(key).is_some())
        {
            return Err(source.error("a rule for a gate takes only `hosts`, `when` and `result`"));
        } else if source.get("lookup").is_some()
            && ["module", "leaves", "unreachable"].into_iter().any(|key| source.get(key).is_some())
        {
            return Err(source.error("a rule for a lookup takes no `module`, `leaves` or `unreachable`"));
        } else if source.get("lookup").is_none()
            && !results.iter().all(|result| result.as_dict().is_some() || result.needs_templating())
        {
            return Err(source.error("`result` is a mapping, or a list of them"));
        }
        Ok(Rule {
            location: source.location(),
            module: text("module"),
            lookup: text("lookup"),
            gate: text("gate"),
            task: text("task"),
            hosts: text("hosts"),
            when: source.get("when").map(|given| Condition::list(&given, "rule")).unwrap_or_default(),
            results,
            leaves: source.get("leaves").as_ref().map(HostState::read).transpose()?,
            is_unreachable: source.get("unreachable").is_some_and(|given| given.value().is_truthy()),
        })
    }
}
