//! Pretend hosts: rules answer each action and each lookup with effects, and everything else runs for real.

pub(crate) mod arguments;
mod defaults;
mod hosts;
pub(crate) mod rules;
pub(crate) mod state;
pub(crate) mod systems;
mod unseen;

use crate::lookup::Source;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use understudy_project::playbook::title_matches;

use indexmap::IndexSet;
use parking_lot::Mutex;
use understudy_base::error::{Error, Location, Result};
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, Text, Value, dict};
use understudy_filters::ErrorKind;
use understudy_project::inventory::pattern;
use understudy_project::plugins::Property;

use self::defaults::{pretend_password, unmatched};
use self::hosts::{CONTROLLER, MockHosts, Served, machine_of, user_of};
use self::rules::{Fallback, Rule, Rules};
use self::state::HostState;
use self::unseen::UnseenFiles;
use crate::action;
use crate::runtime::{ActionError, Attempt, Attempted, Effects, Perform, Phase, TaskKey};
use crate::vars::{CACHED_FACTS, ExternalRead, Facts, Read, VarStore, Variables};

const MICROSECONDS_PER_HOUR: i64 = 3_600_000_000;

pub(crate) struct Mock {
    pub hosts: Arc<MockHosts>,
    pub unseen_files: UnseenFiles,
    rules: Rules,
    state: Mutex<State>,
    is_second_run: AtomicBool,
}

/// An attempt of an action, as a test sees it.
#[derive(Clone, Default)]
pub(crate) struct Call {
    /// The builtin's short name, or else the module's full name.
    pub module: String,
    pub args: Dict,
    pub user: String,
    pub no_log: bool,
    /// Why its module refuses its arguments.
    pub refusal: Option<String>,
}

#[derive(Default)]
struct State {
    /// How often each rule has answered for each host.
    uses: HashMap<(usize, String), usize>,
    /// Each host's latest call, until it is taken.
    calls: HashMap<String, Call>,
    /// The calls that were made, by host, which a second run finds done.
    done: HashSet<(String, String)>,
    jobs: HashMap<String, Dict>,
    /// The hosts of each pattern, with the inventory's revision at that time.
    selections: HashMap<String, (u64, Arc<IndexSet<Text>>)>,
}

/// Whether two spellings are of one module: `copy` and `ansible.builtin.copy`.
pub(crate) fn is_same_module(one: &str, other: &str) -> bool {
    let is_short_for = |short: &str, full: &str| {
        full.strip_suffix(short).is_some_and(|start| start.is_empty() || start.ends_with('.'))
    };
    is_short_for(one, other) || is_short_for(other, one)
}

/// Whether a glob chooses a task. One with a template in it goes by the name as it is `written`.
pub(crate) fn is_titled(glob: &str, title: &str, written: &str) -> bool {
    title_matches(glob, title) || glob.contains("{{") && title_matches(glob, written)
}

/// The hosts of a pattern, whatever `--limit` says.
pub(crate) fn hosts_of(store: &VarStore, hosts: &str) -> Result<IndexSet<Text>> {
    Ok(pattern::select(&store.inventory(), &pattern::terms(hosts))?.hosts)
}

impl Mock {
    pub fn new(rules: Rules) -> Mock {
        Mock {
            rules,
            hosts: Arc::default(),
            unseen_files: <_>::default(),
            state: Mutex::default(),
            is_second_run: AtomicBool::new(false),
        }
    }

    /// From now on a call that was made before changes nothing, and any other, or any plain command, does.
    pub fn start_second_run(&self) {
        self.is_second_run.store(true, Ordering::Relaxed);
        self.state.lock().selections.clear();
    }

    pub fn take_call(&self, host: &str) -> Option<Call> {
        self.state.lock().calls.remove(host)
    }

    pub fn is_simulating(&self) -> bool {
        self.rules.fallback == Some(Fallback::Simulate)
    }

    fn is_lenient(&self) -> bool {
        matches!(self.rules.fallback, Some(Fallback::Succeed | Fallback::Simulate))
    }

    /// Returns the user that the call runs as.
    fn record(&self, attempt: &Attempt, args: &Dict) -> String {
        let (module, user) = (attempt.module_name().into(), user_of(attempt));
        let call = Call { module, args: args.clone(), user: user.clone(), no_log: attempt.mode.no_log, refusal: None };
        self.state.lock().calls.insert(attempt.host().into(), call);
        user
    }

    fn give_state(&self, host: &str, given: &HostState, variables: &Variables) -> Result<()> {
        let apply = |state| self.hosts.with_machine(host, |it| state::apply(it, &state, given.location.file.parent()));
        variables
            .templar()
            .template(&given.value)
            .map_err(Error::from)
            .and_then(apply)
            .map_err(|it| it.at(&given.location))
    }

    fn set_up_machines(&self, store: &VarStore) -> Result<()> {
        let folder = dict! { "files" => dict! { &*store.playbook_folder() => dict! { "directory" => true } } };
        self.hosts.with_machine(CONTROLLER, |machine| state::apply(machine, &folder.into(), None))?;
        for (hosts, system) in &self.rules.systems {
            for host in hosts_of(store, hosts)? {
                self.hosts.with_machine(&host, |machine| system.machine().map(|fresh| *machine = fresh))?;
            }
        }
        for (pattern, state) in &self.rules.states {
            let hosts = Some(hosts_of(store, pattern)?).filter(|hosts| !hosts.is_empty());
            let unmatched = || Error::syntax(&state.location, format!("the pattern '{pattern}' matches no host"));
            for host in hosts.ok_or_else(unmatched)? {
                self.give_state(&host, state, &Variables::new(store).of_host(&store.host(&host))?)?;
            }
        }
        Ok(())
    }

    pub fn unused_rules(&self) -> Vec<&Location> {
        let used: HashSet<_> = self.state.lock().uses.keys().map(|(rule, _)| *rule).collect();
        self.rules
            .rules
            .iter()
            .enumerate()
            .filter(|(index, _)| !used.contains(index))
            .map(|(_, rule)| &rule.location)
            .collect()
    }

    fn has_host(&self, store: &VarStore, hosts: &str, host: &str) -> Result<bool> {
        let revision = store.inventory_revision();
        let known = self
            .state
            .lock()
            .selections
            .get(hosts)
            .filter(|(known, _)| *known == revision)
            .map(|(_, hosts)| hosts.clone());
        let selected = known.map_or_else(|| hosts_of(store, hosts).map(Arc::new), Ok)?;
        self.state.lock().selections.insert(hosts.into(), (revision, selected.clone()));
        Ok(selected.contains(host))
    }

    /// The first rule that matches, and its next result, templated.
    fn answer(
        &self,
        variables: &Variables,
        host: &str,
        [title, written]: [&str; 2],
        is_about: impl Fn(&Rule) -> bool,
    ) -> Result<Option<(&Rule, Option<Value>)>> {
        let templar = variables.templar();
        let rules = self.rules.rules.iter().enumerate();
        for (index, rule) in rules
            .filter(|(_, rule)| is_about(rule) && rule.task.as_ref().is_none_or(|glob| is_titled(glob, title, written)))
        {
            let mut holds = rule
                .hosts
                .as_ref()
                .map_or(Ok(true), |hosts| self.has_host(variables.store, hosts, host))
                .map_err(|error| error.at(&rule.location))?;
            for condition in &rule.when {
                // A condition on an argument that this call lacks does not hold.
                holds = holds
                    && templar.condition(&condition.test).or_else(|error| {
                        if error.is_undefined() { Ok(false) } else { Err(Error::from(error).at(&condition.location)) }
                    })?;
            }
            if holds {
                let earlier =
                    *self.state.lock().uses.entry((index, host.into())).and_modify(|uses| *uses += 1).or_insert(0);
                let result = rule.results.get(earlier).or(rule.results.last()).map(|result| templar.template(result));
                return Ok(Some((rule, result.transpose().map_err(|error| Error::from(error).at(&rule.location))?)));
            }
        }
        Ok(None)
    }
}

impl Effects for Mock {
    fn begin(&self, store: &VarStore) -> Result<()> {
        let is_later = self.is_second_run.load(Ordering::Relaxed);
        let of_systems =
            self.rules.systems.iter().map(|(hosts, it)| (hosts, if is_later { &it.later_facts } else { &it.facts }));
        for (hosts, facts) in of_systems.chain(self.rules.facts.iter().map(|(hosts, facts)| (hosts, facts))) {
            for name in hosts_of(store, hosts)? {
                let host = store.host(&name);
                let facts = Variables::new(store).of_host(&host)?.templar().template(facts)?;
                facts.as_dict().into_iter().for_each(|facts| host.add_facts(store, facts));
            }
        }
        let left = self.rules.rules.iter().filter_map(|rule| rule.leaves.as_ref());
        match self.rules.states.iter().map(|(_, state)| state).chain(left).next() {
            _ if is_later => Ok(()),
            _ if self.is_simulating() => self.set_up_machines(store),
            Some(state) => {
                Err(Error::syntax(&state.location, "only a simulated host has a state").hint("add `default: simulate`"))
            }
            None => Ok(()),
        }
    }

    fn observe(&self, attempt: &Attempt) {
        self.record(attempt, attempt.args);
    }

    fn attempt(&self, attempt: &Attempt, perform: &mut Perform) -> Attempted {
        let (host, title) = (attempt.host(), attempt.key.info.title);
        if attempt.phase == Phase::Await {
            return Ok(self.state.lock().jobs.remove(host).unwrap_or_default());
        }
        let module = attempt.module_name();
        let mut args = attempt.args.clone();
        if module == "template" {
            args.insert("content", action::rendered_template(attempt)?);
        } else if let Some(command) =
            args.get(understudy_project::playbook::FREE_FORM).filter(|_| attempt.action.has(Property::CommandLine))
        {
            args.insert("cmd", command.clone());
        }
        let user = self.record(attempt, &args);
        let mut variables = attempt.variables.clone();
        variables.overlay.insert("args", args.to_unsafe());
        let is_gathering = module == "gather_facts";
        let is_about = |rule: &Rule| {
            rule.lookup.is_none()
                && rule.gate.is_none()
                && rule
                    .module
                    .as_ref()
                    .is_none_or(|name| is_same_module(name, module) || (is_gathering && is_same_module(name, "setup")))
        };
        let titles = [title, &attempt.task().title(&attempt.task().name)];
        let (rule, given) = self.answer(&variables, host, titles, is_about).map_err(ActionError::Fatal)?.unzip();
        if let Some(rule) = rule.filter(|rule| rule.is_unreachable) {
            return Err(ActionError::Unreachable(format!("made unreachable by the mock rule at {}", rule.location)));
        }
        let (given, leaves) = (given.flatten(), rule.and_then(|rule| rule.leaves.as_ref()));
        let is_command = attempt.action.has(Property::CommandLine);
        // What a command leaves behind is there for its `creates` to find.
        let takes_effect = self.is_simulating() && (given.is_none() || is_command && leaves.is_some());
        let call = (host.to_owned(), format!("{module} {}", Value::from(args.clone())));
        let is_new = self.state.lock().done.insert(call.clone());
        let mut result = self.usual_result(attempt, module, &args, is_new);
        let served = self.hosts.serve(attempt, &user, takes_effect, perform);
        let refusal = self.hosts.take_refusal(host);
        self.state.lock().calls.entry(host.into()).and_modify(|call| call.refusal = refusal);
        if takes_effect && leaves.is_none() && !attempt.mode.check {
            match served {
                Ok(Served::Unknown | Served::GuardedCommand) => self.unseen_files.add(attempt, &call),
                Ok(Served::Simulated(_)) => {
                    self.unseen_files.remove(attempt).iter().for_each(|call| _ = self.state.lock().done.remove(call))
                }
                _ => {}
            }
        }
        let (has_acted, given) = match served? {
            Served::Refused(failure) => return Ok(failure),
            _ if rule.is_none() && !self.is_lenient() && !matches!(module, "gather_facts" | "setup" | "pause") => {
                return Err(ActionError::Failed(unmatched("module", module, title, "{changed: false}")));
            }
            Served::Simulated(simulated) => {
                result = simulated;
                (result.is_true("changed"), None)
            }
            // With no word on what it leaves, it is taken to have done its work the first time.
            Served::GuardedCommand => {
                result.insert("changed", is_new || leaves.is_some());
                (true, given)
            }
            Served::Unknown => (is_new || is_command, given),
        };
        given.iter().filter_map(Value::as_dict).for_each(|given| result.update(given));
        if let Some(state) =
            leaves.filter(|_| has_acted && !attempt.mode.check && !result.is_true("failed") && !result.is_true("rc"))
        {
            self.give_state(machine_of(attempt), state, &variables).map_err(ActionError::Fatal)?;
        }
        action::add_lines(&mut result);
        if is_gathering {
            result.get_mut("ansible_facts").and_then(Value::as_dict_mut).into_iter().for_each(Facts::mark_gathered);
        } else if attempt.mode.background.is_some() {
            result.update(&dict! { "ansible_job_id" => "mock", "started" => 1, "finished" => 1 });
            self.state.lock().jobs.insert(host.into(), result.clone());
        }
        Ok(result)
    }

    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        let failure = |message: String| understudy_filters::Error::new(ErrorKind::Other, message);
        let Some(variables) = reading.variables.filter(|_| reading.is_lookup) else {
            return match reading.source {
                CACHED_FACTS => Ok(Value::None),
                // As late as the second run's facts say, so that a timestamp in a file counts as a change.
                "now" if self.is_second_run.load(Ordering::Relaxed) => {
                    live().map(|micros| (micros.as_i64().unwrap_or_default() + MICROSECONDS_PER_HOUR).into())
                }
                _ => live(),
            };
        };
        let title = reading.task.map(|task| task.title(&task.name)).unwrap_or_default();
        let mut variables = variables.clone();
        variables.overlay.insert("terms", Value::from(reading.terms.to_vec()).to_unsafe());
        let is_about = |rule: &Rule| rule.lookup.as_ref().is_some_and(|name| is_same_module(name, reading.source));
        match self
            .answer(&variables, reading.host, [&title; 2], is_about)
            .map_err(|error| failure(error.to_string()))?
        {
            Some((_, Some(list @ Value::List(_)))) => Ok(list),
            Some((_, single)) => Ok(vec![single.unwrap_or_else(|| "".into())].into()),
            None if !Source::of(reading).has_effects() || reading.source == "random_choice" => live(),
            None if self.is_simulating() && reading.source == "password" => {
                Ok(reading.terms.iter().map(pretend_password).collect())
            }
            None if self.is_lenient() => {
                Ok(matches!(reading.source, "pipe" | "password" | "url").then_some("").into_iter().collect())
            }
            None => Err(failure(unmatched("lookup", reading.source, &title, "text"))),
        }
    }

    /// A gate fails if a rule says so for any host of the batch.
    fn is_gate_open(&self, store: &VarStore, command: &str, hosts: &[Text]) -> Result<bool> {
        let is_about = |rule: &Rule| rule.gate.as_ref().is_some_and(|glob| glob == command || fnmatch(glob, command));
        for host in hosts {
            let answer = self.answer(&Variables::new(store).of_host(&store.host(host))?, host, [""; 2], is_about)?;
            let result = answer.and_then(|(_, result)| result).unwrap_or_default();
            if result.as_dict().is_some_and(|result| result.is_true("failed") || result.is_true("rc")) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn wait(&self, _key: TaskKey, _duration: Duration) {}

    fn finish(&self, store: &VarStore, _exit_code: u8) -> Result<()> {
        self.unused_rules()
            .iter()
            .for_each(|location| store.project.warn(format!("The mock rule at {location} never matched.")));
        Ok(())
    }
}
