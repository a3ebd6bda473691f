//! The live implementation of the host-call seam.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use understudy_base::interrupt;
use understudy_base::notice::Notifier;
use understudy_compat::Dict;
use understudy_python::{Bridge, PluginConnection};
use understudy_transport::link::Link;
use understudy_transport::ssh::SharedSettings;
use understudy_transport::target::{Login, Transport};
use understudy_transport::{CallError, Target, ssh};

use super::pool::Pool;
use super::serve::CallRouter;
use super::session::{ChangeCount, Session};
use super::{HostCall, Hosts, descriptors};

/// By default sshd drops some logins once ten are under way, and a jump host sees them all.
const MAX_OPENERS: usize = 8;
/// How long sshd is given to end a login's processes, which it does not report.
const LOGOUT_TIME: Duration = Duration::from_millis(500);

pub(crate) struct LiveHosts(Arc<Shared>);

struct Shared {
    bridge: Arc<Bridge>,
    notifier: Notifier,
    /// All local hosts share one pool.
    local: Arc<Pool>,
    remote: Mutex<HashMap<Arc<Login>, Arc<Pool>>>,
    /// By the host's address.
    changes: Mutex<HashMap<String, ChangeCount>>,
    ahead: Mutex<Ahead>,
    ssh_settings: SharedSettings,
}

/// Connections to open ahead of need.
#[derive(Default)]
struct Ahead {
    waiting: VecDeque<Target>,
    openers: usize,
}

impl LiveHosts {
    pub(crate) fn new(bridge: Arc<Bridge>, notifier: Notifier) -> LiveHosts {
        let local = Arc::new(Pool::new(false));
        LiveHosts(Arc::new(Shared {
            bridge,
            notifier,
            local,
            remote: Mutex::default(),
            changes: Mutex::default(),
            ahead: Mutex::default(),
            ssh_settings: SharedSettings::default(),
        }))
    }
}

impl Shared {
    fn pool(&self, target: &Target) -> Arc<Pool> {
        if target.is_local() {
            return self.local.clone();
        }
        let mut remote = self.remote.lock();
        let is_full = !remote.contains_key(&target.login) && !descriptors::have_room_for(remote.len() + 1);
        let closed = is_full.then(|| remote.extract_if(|_, pool| Arc::strong_count(pool) == 1).next());
        let pool = remote.entry(target.login.clone()).or_insert_with(|| Arc::new(Pool::new(true))).clone();
        drop((remote, closed));
        pool
    }

    fn open(&self, call: &HostCall) -> Result<Session, CallError> {
        let target = call.target;
        let retries = if let Transport::Ssh(ssh) = &target.login.transport { ssh.retries } else { 0 };
        let needs_agent = call.module.is_none_or(|module| module.native_name().is_some());
        let mut attempt = 0;
        loop {
            match self.open_once(target, needs_agent || retries > 0) {
                Err(CallError::Unreachable(reason)) if attempt < retries => {
                    interrupt::sleep(Duration::from_secs(((1 << attempt.min(5)) - 1).min(30)));
                    interrupt::check().map_err(|_| CallError::Unreachable(reason))?;
                    attempt += 1;
                }
                outcome => return outcome,
            }
        }
    }

    /// Some links connect only when a command starts, so only starting the agent shows that the host is there.
    fn open_once(&self, target: &Target, starts_agent: bool) -> Result<Session, CallError> {
        let open_plugin = |name: &str, options| Ok(Arc::new(PluginConnection::open(&self.bridge, name, options)?) as _);
        let link = Link::open(&target.login, &self.ssh_settings, open_plugin, &self.notifier)?;
        let address = if target.is_local() { "" } else { target.address() };
        let mut session = Session::new(link, self.changes.lock().entry(address.to_owned()).or_default().clone());
        if starts_agent && !target.is_local() {
            session.warm_up(target)?;
        }
        Ok(session)
    }

    /// `userdel` and `usermod` refuse an account that has processes, so ours leave before a task that may run them.
    fn release_accounts(&self, call: &HostCall) {
        let (args, login) = (&call.request.args, &call.target.login);
        let named = match call.request.module.as_str() {
            "user" => args.get_str("name").or(args.get_str("user")),
            "command" | "shell" | "raw" => (args.get_str("_raw_params").or(args.get_str("cmd")))
                .filter(|line| ["userdel", "usermod", "deluser"].iter().any(|tool| line.contains(tool))),
            _ => None,
        };
        let Some(named) = named else { return };
        let is_meant = |user: &str| user != "root" && named.split([' ', '\n', ';', '"', '\'']).any(|word| word == user);
        self.pool(call.target).for_each_idle(&|session| session.shutdown(&is_meant));
        let is_their_login = |other: &Login| {
            (&other.address, other.port) == (&login.address, login.port)
                && other.user != login.user
                && other.user.as_deref().is_some_and(is_meant)
        };
        let closed: Vec<_> = self.remote.lock().extract_if(|other, _| is_their_login(other)).collect();
        if !closed.is_empty() {
            drop(closed);
            thread::sleep(LOGOUT_TIME);
        }
    }

    fn open_ahead(&self) {
        loop {
            let mut ahead = self.ahead.lock();
            let Some(target) = ahead.waiting.pop_front() else { return ahead.openers -= 1 };
            drop(ahead);
            let hosts = self.remote.lock().len();
            if descriptors::have_room_for(hosts + 1) {
                self.pool(&target).open_ahead(&|| self.open_once(&target, true));
            }
        }
    }
}

impl Hosts for LiveHosts {
    fn call(&self, call: &HostCall) -> Result<Dict, CallError> {
        let Shared { bridge, notifier, .. } = &*self.0;
        let serve = |session: &mut Session| {
            session.check_login(call.target);
            let outcome = CallRouter { session, call, bridge, notifier, receipt: None }.run();
            session.note_outcome(call.target, &outcome);
            outcome
        };
        self.0.release_accounts(call);
        tracing::debug!(id = %call.id, host = call.host, module = call.request.module, "call");
        let outcome = self.0.pool(call.target).with_session(&|| self.0.open(call), serve);
        tracing::debug!(id = %call.id, is_answered = outcome.is_ok(), "call ended");
        if call.target.is_local() {
            // The task may have edited `~/.ssh/config`.
            self.0.ssh_settings.forget();
        }
        outcome
    }

    fn prepare(&self, target: &Target) {
        // A wrong password would be tried again by the task, which could lock the account.
        let logs_in_by_key = matches!(&target.login.transport, Transport::Ssh(ssh) if ssh.password.is_none());
        if !logs_in_by_key || target.escalation.as_ref().is_some_and(|escalation| escalation.password.is_some()) {
            return;
        }
        let mut ahead = self.0.ahead.lock();
        ahead.waiting.push_back(target.clone());
        let shared = self.0.clone();
        if ahead.openers < MAX_OPENERS && thread::Builder::new().spawn(move || shared.open_ahead()).is_ok() {
            ahead.openers += 1;
        }
    }

    fn reset(&self, target: &Target) {
        // A session that is in use closes when its call ends.
        let pool = self.0.remote.lock().remove(&target.login);
        drop(pool);
        if let Transport::Ssh(options) = &target.login.transport {
            ssh::retire_master(&target.login, options, &self.0.ssh_settings);
        }
    }

    fn remove_receipts(&self, keep: &[String]) {
        let pools: Vec<_> = self.0.remote.lock().values().chain([&self.0.local]).cloned().collect();
        // Every host is asked before any is waited for, so that the round trips overlap.
        pools.iter().for_each(|pool| pool.for_each_idle(&|session| session.ask_to_remove_receipts(keep)));
        pools.iter().for_each(|pool| pool.for_each_idle(&Session::await_removal));
    }

    fn close(&self) {
        self.0.ahead.lock().waiting.clear();
        let pools = std::mem::take(&mut *self.0.remote.lock());
        drop(pools);
    }
}
