//! Keeps `become` logins current: a task must see what a fresh `sudo` would.
//!
//! An agent that `become` started watches the files that `sudo` reads, and declines once they change. This file
//! covers what that misses: Python workers, hosts without an agent, and users who cannot see into `/etc/sudoers.d`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use understudy_compat::Dict;
use understudy_modules::agent::STALE_LOGIN;
use understudy_modules::{Reply, Request, internal};
use understudy_transport::{CallError, Pipe, Target};

use super::{Identity, Server, ServerError, Session};

/// Tasks that are delegated to one host may change its settings while another logs in.
const MAX_LOGINS: usize = 20;

/// The number of calls that may have changed one host, through any login.
#[derive(Clone, Default)]
pub(in crate::remote) struct ChangeCount(Arc<AtomicU64>);

impl ChangeCount {
    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// When a user's login was last known to be current.
pub(super) struct Checkpoint {
    /// The host's [`ChangeCount`] then.
    changes: u64,
    /// What root's agent said of the login settings then, if one was running.
    stamp: Option<String>,
}

impl Session {
    /// Sends a request to the target's agent. If its login is stale, a new agent takes the request.
    pub(in crate::remote) fn ask_agent(
        &mut self,
        target: &Target,
        mut call: impl FnMut(&mut Pipe) -> io::Result<Reply>,
    ) -> Result<Reply, ServerError> {
        for _ in 0..MAX_LOGINS {
            match self.with_agent(target, &mut call)? {
                Reply::Declined(reason) if reason == STALE_LOGIN => self.log_out(&Identity::of(target)),
                reply => return Ok(reply),
            }
        }
        Err(CallError::Failed("The host's sudo or account settings changed after each new login.".into()).into())
    }

    /// A worker watches nothing, so the same user's agent is asked. Without one, each change means a new login.
    pub(super) fn check_worker_login(&mut self, target: &Target) -> Result<(), ServerError> {
        if target.escalation.is_none() {
            return Ok(());
        }
        match self.ask_agent(target, |pipe| understudy_modules::call(pipe, &Request::default())) {
            Err(ServerError::CannotRun(_)) => {
                let (identity, changes) = (Identity::of(target), self.changes.get());
                if self.checkpoint(&identity).is_none_or(|checkpoint| checkpoint.changes != changes) {
                    self.note_login(target);
                }
                Ok(())
            }
            asked => asked.map(drop),
        }
    }

    /// Before a call by a user other than root: ends its login, if another user's task may have changed its rule.
    pub(in crate::remote) fn check_login(&mut self, target: &Target) {
        let (identity, changes) = (Identity::of(target), self.changes.get());
        let is_behind = self.checkpoint(&identity).is_some_and(|checkpoint| checkpoint.changes != changes);
        if !is_behind || is_root(&identity, target) {
            return;
        }
        let stamp = self.root_stamp(target);
        match self.checkpoint(&identity) {
            Some(checkpoint) if stamp.is_some() && checkpoint.stamp == stamp => checkpoint.changes = changes,
            _ => self.log_out(&identity),
        }
    }

    /// After a call: counts it, unless it changed nothing.
    pub(in crate::remote) fn note_outcome(&mut self, target: &Target, outcome: &Result<Dict, CallError>) {
        if outcome.as_ref().is_ok_and(|result| !result.is_true("changed") && !result.is_true("failed")) {
            return;
        }
        self.changes.0.fetch_add(1, Ordering::Relaxed);
        let identity = Identity::of(target);
        // An agent sees whatever its own user can change.
        let is_watched = !self.without_agent.iter().any(|(own, _)| *own == identity);
        if let Some(checkpoint) = self.checkpoint(&identity).filter(|_| is_watched) {
            checkpoint.changes += 1;
        }
    }

    /// Notes a new `become` login, and ends the user's older ones, which it does not vouch for.
    pub(super) fn note_login(&mut self, target: &Target) {
        let identity = Identity::of(target);
        if identity.escalation.is_some() {
            self.log_out(&identity);
            let stamp = if is_root(&identity, target) { None } else { self.root_stamp(target) };
            self.checkpoints.push((identity, Checkpoint { changes: self.changes.get(), stamp }));
        }
    }

    fn checkpoint(&mut self, identity: &Identity) -> Option<&mut Checkpoint> {
        self.checkpoints.iter_mut().find(|(own, _)| own == identity).map(|(_, checkpoint)| checkpoint)
    }

    fn log_out(&mut self, identity: &Identity) {
        self.checkpoints.retain(|(own, _)| own != identity);
        self.servers.retain(|(own, _)| own != identity);
    }

    fn root_stamp(&mut self, target: &Target) -> Option<String> {
        let is_root_agent =
            |(own, server): &&mut (Identity, Server)| matches!(server, Server::Agent(_)) && is_root(own, target);
        let (_, agent) = self.servers.iter_mut().find(is_root_agent)?;
        let request = Request { module: internal::LOGIN_STAMP.into(), ..Request::default() };
        match understudy_modules::call(agent.pipe(), &request).ok()? {
            Reply::Done(result) => result.get_str("stamp").map(str::to_owned),
            Reply::Declined(_) => None,
        }
    }
}

fn is_root(identity: &Identity, target: &Target) -> bool {
    identity
        .escalation
        .as_ref()
        .map(|escalation| &escalation.user)
        .or(target.login.user.as_ref())
        .is_some_and(|user| user == "root")
}
