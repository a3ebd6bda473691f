//! The hosts of a mocked run. Each call is checked, and under `default: simulate` made on a host in memory.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use parking_lot::Mutex;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::simulated::{self, Machine};
use understudy_modules::{Reply, Request};
use understudy_project::plugins::Property;
use understudy_transport::CallError;

use super::arguments;
use crate::remote::{HostCall, Hosts};
use crate::runtime::{ActionError, Attempt, Perform};

/// The actions that read a file on the controller. They run for real, down to their calls.
const SENDERS: [&str; 5] = ["assemble", "copy", "script", "template", "unarchive"];
pub(super) const CONTROLLER: &str = "localhost";

#[derive(Default)]
pub(crate) struct MockHosts {
    machines: Mutex<HashMap<String, Machine>>,
    /// For each host whose action is running, where its calls take effect. With `None` they are only checked.
    routes: Mutex<HashMap<String, Option<Route>>>,
    /// The hosts whose running action has made a call that was not simulated.
    unserved: Mutex<HashSet<String>>,
    /// Whether a task may have written files on the controller.
    has_local_changes: Mutex<bool>,
    fetched_to: Mutex<Vec<String>>,
    /// Why a module refused the arguments of each host's running action.
    refusals: Mutex<HashMap<String, String>>,
}

#[derive(Clone)]
struct Route {
    machine: String,
    user: String,
}

/// What came of an attempt.
pub(super) enum Served {
    Refused(Dict),
    Simulated(Dict),
    /// A command that runs only because of what `creates` or `removes` found.
    GuardedCommand,
    /// Nothing is known but that the arguments are good.
    Unknown,
}

/// The host that an attempt takes effect on.
pub(super) fn machine_of<'a>(attempt: &Attempt<'a>) -> &'a str {
    match attempt.delegate.map_or(attempt.host(), |delegate| &delegate.name) {
        "127.0.0.1" | "::1" => CONTROLLER,
        name => name,
    }
}

/// The user that an attempt runs as. The login is root unless something names another.
pub(super) fn user_of(attempt: &Attempt) -> String {
    let named = attempt.target().ok().and_then(|it| it.escalation.map(|other| other.user).or(it.login.user.clone()));
    named.unwrap_or_else(|| "root".into())
}

impl MockHosts {
    pub fn with_machine<T>(&self, name: &str, work: impl FnOnce(&mut Machine) -> T) -> T {
        work(self.machines.lock().entry(name.into()).or_default())
    }

    pub(super) fn take_refusal(&self, host: &str) -> Option<String> {
        self.refusals.lock().remove(host)
    }

    fn refuse(&self, host: &str, why: String) -> Dict {
        self.refusals.lock().insert(host.into(), why.clone());
        failure(why)
    }

    /// Checks an attempt, and makes it on its simulated host if it `takes_effect`.
    pub(super) fn serve(
        &self,
        attempt: &Attempt,
        user: &str,
        takes_effect: bool,
        perform: &mut Perform,
    ) -> Result<Served, ActionError> {
        let route = takes_effect.then(|| Route { machine: machine_of(attempt).into(), user: user.into() });
        let served = match attempt.action.builtin.as_deref() {
            Some(name) if SENDERS.contains(&name) => self.send(attempt, route.clone(), perform)?,
            Some(name) => arguments::refusal(name, attempt.args)
                .map_or(Served::Unknown, |why| Served::Refused(self.refuse(attempt.host(), why))),
            None => match attempt.action.stand_in.and_then(|name| simulated::refusal(name, attempt.args)) {
                // An installed collection may have newer options, so only it could refuse them.
                Some(_) if attempt.action.module.is_some() => return Ok(Served::Unknown),
                Some(why) => Served::Refused(self.refuse(attempt.host(), why)),
                None => Served::Unknown,
            },
        };
        if attempt.module_name() == "fetch" {
            self.fetched_to.lock().extend(attempt.text("dest"));
        } else if machine_of(attempt) == CONTROLLER && !attempt.action.has(Property::ReadOnly) {
            *self.has_local_changes.lock() = true;
        }
        let (Served::Unknown, Some(route)) = (&served, route) else { return Ok(served) };
        let module = match attempt.module_name() {
            _ if attempt.action.has(Property::CommandLine) => return Ok(self.command(attempt, &route)),
            name if attempt.action.builtin.is_some() && !SENDERS.contains(&name) => name,
            _ if attempt.action.stand_in.is_some() => attempt.action.short_name(),
            name @ ("apk"
            | "pacman"
            | "zypper"
            | "community.general.apk"
            | "community.general.pacman"
            | "community.general.zypper") => name.trim_start_matches("community.general."),
            _ => return Ok(served),
        };
        if let Some(why) = lacking_tool(attempt, module) {
            return Ok(Served::Refused(failure(why)));
        }
        Ok(self.run(&route, &request(attempt, module, attempt.args.clone())).map_or(served, Served::Simulated))
    }

    fn run(&self, route: &Route, request: &Request) -> Option<Dict> {
        match self.with_machine(&route.machine, |machine| machine.run(request, &route.user)) {
            Reply::Done(result) => Some(result.to_unsafe()),
            Reply::Declined(_) => None,
        }
    }

    /// Lets `command` decide whether a command would run.
    fn command(&self, attempt: &Attempt, route: &Route) -> Served {
        let folder = attempt.text("chdir").unwrap_or_default();
        let guard = |name| {
            Some((name, Path::new(&folder).join(attempt.text(name).filter(|it| !it.is_empty())?).display().to_string()))
        };
        let mut args: Dict = ["creates", "removes"].into_iter().filter_map(guard).collect();
        let is_guarded = !args.is_empty();
        args.insert("cmd", "true");
        match self.run(route, &request(attempt, "command", args)) {
            Some(mut held_back) if !held_back.is_true("start") => {
                held_back.retain(|key, _| !matches!(key.as_str(), Some("cmd" | "invocation")));
                Served::Simulated(held_back)
            }
            _ if is_guarded => Served::GuardedCommand,
            _ => Served::Unknown,
        }
    }

    fn send(&self, attempt: &Attempt, route: Option<Route>, perform: &mut Perform) -> Result<Served, ActionError> {
        let (host, takes_effect) = (attempt.host(), route.is_some());
        if self.awaits_its_source(attempt) {
            return Ok(Served::Unknown);
        }
        self.routes.lock().insert(host.into(), route);
        let result = perform(None);
        self.routes.lock().remove(host);
        let is_whole = !self.unserved.lock().remove(host) && takes_effect;
        match result {
            Ok(result) if is_whole => Ok(Served::Simulated(result)),
            Ok(result) if result.is_true("failed") => Ok(Served::Refused(result)),
            Ok(_) => Ok(Served::Unknown),
            // What a connection needs, such as a fact in `environment`, may be missing only because hosts are mocked.
            Err(ActionError::Fatal(_) | ActionError::Skipped(_)) if !takes_effect => Ok(Served::Unknown),
            Err(error) => Err(error),
        }
    }

    /// Whether `src` is missing, but an earlier task that was mocked may have put it on the controller.
    fn awaits_its_source(&self, attempt: &Attempt) -> bool {
        let Some(source) = attempt.text("src").filter(|_| attempt.module_name() != "template") else { return false };
        let is_fetched = self
            .fetched_to
            .lock()
            .iter()
            .any(|dest| Path::new(&source).starts_with(dest) || Path::new(dest).starts_with(&source));
        (is_fetched || source.starts_with('/') && *self.has_local_changes.lock())
            && attempt.switch("remote_src").ok().flatten() != Some(true)
            && attempt.find_file("files", &source).is_err()
    }
}

/// Why the host cannot run a module, if its facts name another package or service manager than the module's.
fn lacking_tool(attempt: &Attempt, module: &str) -> Option<String> {
    let (fact, fitting): (_, &[&str]) = match module {
        "apt" | "apt_repository" | "deb822_repository" => ("pkg_mgr", &["apt"]),
        "dnf" | "dnf5" | "yum" => ("pkg_mgr", &["dnf", "dnf5", "yum"]),
        "apk" | "pacman" | "zypper" => ("pkg_mgr", std::slice::from_ref(&module)),
        "systemd" | "systemd_service" => ("service_mgr", &["systemd"]),
        _ => return None,
    };
    let facts = attempt.variables.get("ansible_facts").filter(|_| attempt.delegate.is_none())?;
    let own = facts.get(fact)?.to_string();
    (!fitting.contains(&own.as_str())).then(|| format!("{module} cannot run on this host, whose {fact} is {own}"))
}

fn failure(message: String) -> Dict {
    dict! { "failed" => true, "changed" => false, "msg" => Value::from(message).to_unsafe() }
}

fn request(attempt: &Attempt, module: &str, args: Dict) -> Request {
    let (check_mode, diff) = (attempt.mode.check, attempt.mode.diff);
    let environment = attempt.keywords().environment().unwrap_or_default();
    Request { module: module.into(), args, check_mode, diff, environment, ..Request::default() }
}

impl Hosts for std::sync::Arc<MockHosts> {
    fn call(&self, call: &HostCall) -> Result<Dict, CallError> {
        let is_builtin = call.module.is_some_and(|module| module.builtin.is_some());
        if let Some(why) = simulated::refusal(&call.request.module, &call.request.args).filter(|_| is_builtin) {
            return Ok(self.refuse(call.host, why));
        }
        let route = self.routes.lock().get(call.host).cloned().flatten().filter(|_| is_builtin);
        Ok(route.and_then(|route| self.run(&route, &call.request)).unwrap_or_else(|| {
            self.unserved.lock().insert(call.host.into());
            Dict::new()
        }))
    }
}
