//! `lock`: a lease on each host, which keeps a second rollout out for as long as this one renews it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustix::process::{Pid, test_kill_process};
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::printable;
use understudy_compat::{Dict, Text, Value, dict};
use understudy_modules::{Request, internal};
use understudy_project::playbook::{Play, PlayScope, Playbook, Sections, Step};
use understudy_transport::{CallError, Target};

use crate::journal::{ago, identity};
use crate::remote::{CallIds, HostCall};
use crate::runtime::Runtime;
use crate::scheduler::{Workers, expected_hosts};
use crate::vars::{TaskKeywords, VarStore, Variables, target_of};

const LIFETIME: Duration = Duration::from_secs(60);
const RENEWAL_INTERVAL: Duration = Duration::from_secs(15);
const HOSTS_AT_ONCE: usize = 32;

pub(super) struct Leases<'a> {
    store: &'a VarStore,
    runtime: &'a Runtime,
    name: String,
    /// Tells this run from every other.
    token: String,
    /// Also those that could not be reached, which get their lease once they can.
    hosts: Mutex<IndexMap<Text, Target>>,
    workers: Workers,
}

/// The same for two processes that can see each other.
fn process_space() -> Option<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{} {}", boot.trim(), std::fs::read_link("/proc/self/ns/pid").ok()?.display()))
}

/// Whether the holder ran on this controller and has ended, so that there is no need to wait for its lease to expire.
fn has_ended(holder: &Value) -> bool {
    let is_here = process_space().is_some_and(|own| holder.get("space").and_then(Value::as_str) == Some(&own));
    let pid = holder
        .get("pid")
        .and_then(Value::as_i64)
        .and_then(|pid| Pid::from_raw(i32::try_from(pid).ok().filter(|pid| *pid > 0)?));
    is_here && pid.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

impl<'a> Leases<'a> {
    pub fn new(store: &'a VarStore, runtime: &'a Runtime, name: &str) -> Leases<'a> {
        let token = format!("{:032x}", fastrand::u128(..));
        Leases {
            store,
            runtime,
            name: name.into(),
            token,
            hosts: Mutex::default(),
            workers: Workers::new(HOSTS_AT_ONCE),
        }
    }

    pub fn hold_during<T>(&self, playbooks: &[Playbook], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (end, ended) = mpsc::channel::<()>();
        let renew = move || {
            while ended.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = self.for_each(self.all(), |host, target| self.acquire(host, target, false)) {
                    self.runtime.control.halt(error);
                }
            }
        };
        let outcome = std::thread::scope(|scope| {
            let _end = end;
            std::thread::Builder::new().spawn_scoped(scope, renew).map_err(Error::other)?;
            for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
                self.store.enter_play(&play.scope.folder);
                // A play may be reached in a way that only earlier plays work out. It is asked again when it starts.
                let hosts = expected_hosts(self.store, play).into_iter().flatten();
                self.lease(
                    hosts
                        .filter_map(|host| Some((host.clone(), self.target(play, &play.scope, &host).ok()?)))
                        .collect(),
                )?;
            }
            work()
        });
        // One that cannot be given back expires.
        self.workers.map(&self.all(), usize::MAX, |(host, target)| {
            self.call(host, target, dict! { "release" => true }).is_ok()
        });
        outcome
    }

    /// Leases those of a play's hosts that have no lease yet.
    pub fn take(&self, play: &Play, scope: &PlayScope, hosts: &[Text]) -> Result<()> {
        let new = hosts.iter().filter(|host| !self.hosts.lock().contains_key(*host));
        self.lease(new.map(|host| Ok((host.clone(), self.target(play, scope, host)?))).collect::<Result<_>>()?)
    }

    fn lease(&self, mut hosts: Vec<(Text, Target)>) -> Result<()> {
        // The controller is in many playbooks, and is not what they roll out to.
        hosts.retain(|(host, _)| {
            !self.hosts.lock().contains_key(host) && !self.store.inventory().is_implicit_local(host)
        });
        self.hosts.lock().extend(hosts.iter().cloned());
        self.for_each(hosts, |host, target| self.acquire(host, target, true))
    }

    /// How the play logs in to the host, without `become`.
    fn target(&self, play: &Play, scope: &PlayScope, host: &Text) -> Result<Target> {
        let first = Step::tasks(&play.gather_facts, Sections::Body)
            .pop()
            .ok_or_else(|| Error::other("the play has no login"))?;
        let variables = Variables::new(self.store).of_host(&self.store.host(host))?.in_play(scope)?.for_task(&first);
        let mut target = target_of(TaskKeywords::new(&variables, &variables.templar(), &first), host, None)?;
        target.escalation = None;
        Ok(target)
    }

    fn all(&self) -> Vec<(Text, Target)> {
        self.hosts.lock().clone().into_iter().collect()
    }

    fn for_each(&self, hosts: Vec<(Text, Target)>, work: impl Fn(&Text, &Target) -> Result<()> + Sync) -> Result<()> {
        self.workers.map(&hosts, usize::MAX, |(host, target)| work(host, target)).into_iter().collect()
    }

    /// Takes or renews the lease. A host that is down, or is rebooting, is left to its tasks.
    fn acquire(&self, host: &Text, target: &Target, is_first: bool) -> Result<()> {
        let holder = dict! { "by" => identity(), "pid" => std::process::id(), "space" => process_space() };
        let mut args = dict! { "holder" => holder, "seconds" => LIFETIME.as_secs() };
        loop {
            let answer = match self.call(host, target, args.clone()) {
                Err(error) if error.is_unreachable() || !is_first => return Ok(()),
                Err(error) => dict! { "failed" => true, "msg" => error.to_string() },
                Ok(answer) => answer,
            };
            let lock = &self.name;
            match answer.get("held") {
                _ if answer.is_true("failed") && is_first => {
                    let problem = printable(answer.get_str("msg").unwrap_or_default());
                    return Err(Error::other(format!("cannot take the lock '{lock}' on {host}: {problem}")));
                }
                None => return Ok(()),
                Some(held) if held.get("holder").is_some_and(has_ended) && !args.contains("replaces") => {
                    args.insert("replaces", held.get("token"));
                }
                Some(held) => {
                    let about = |key| {
                        printable(
                            &held.get("holder").and_then(|it| it.get(key)).map(Value::to_string).unwrap_or_default(),
                        )
                    };
                    let since = ago(held.get("since").and_then(Value::as_i64).unwrap_or_default());
                    let problem = format!(
                        "the lock '{lock}' on {host} is held by {} (process {}) since {since}",
                        about("by"),
                        about("pid")
                    );
                    let hint = format!(
                        "wait for that rollout; if it is dead, its lease expires within {} s",
                        LIFETIME.as_secs()
                    );
                    return Err(Error::new(Kind::Refused, problem).hint(hint));
                }
            }
        }
    }

    fn call(&self, host: &Text, target: &Target, mut args: Dict) -> Result<Dict, CallError> {
        // Local hosts are one machine under many names.
        let name =
            if target.is_local() { format!("{}-{}", self.name, host.replace('/', "_")) } else { self.name.clone() };
        args.update(&dict! { "name" => name, "token" => &self.token });
        let request =
            Request { module: internal::LEASE.into(), args, timeout: Some(RENEWAL_INTERVAL), ..Request::default() };
        let id = CallIds::new().next();
        self.runtime.hosts.call(&HostCall {
            id,
            host,
            target,
            module: None,
            request,
            receipt: None,
            on_output: None,
            look_ahead: None,
        })
    }
}
