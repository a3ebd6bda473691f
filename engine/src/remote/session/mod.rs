//! One link to a host, with the agents and Python workers that run on it. One call uses it at a time.

mod receipts;
mod relogin;

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use understudy_compat::{Dict, dict, shell};
use understudy_modules::{Reply, Request};
use understudy_python::Worker;
use understudy_transport::Refusal;
use understudy_transport::launch::{launch, read_until};
use understudy_transport::link::Link;
use understudy_transport::pipe::Pipe;
use understudy_transport::relay::ConnectionPlugin;
use understudy_transport::target::Become;
use understudy_transport::{CallError, LOST_IN_CALL, Target};

pub(super) use self::relogin::ChangeCount;
use self::relogin::Checkpoint;
use super::agent;

/// By default OpenSSH allows ten channels on a connection, and one that was just closed may still count.
const MAX_SERVERS: usize = 8;
/// The milliseconds given to sshd to notice that a channel has closed.
const CLOSING_PAUSES: [u64; 4] = [10, 100, 1000, 5000];

/// Who a server runs as, and where.
#[derive(Clone, PartialEq)]
pub(super) struct Identity {
    escalation: Option<Become>,
    folder: Option<PathBuf>,
}

impl Identity {
    pub fn of(target: &Target) -> Identity {
        Identity { escalation: target.escalation.clone(), folder: target.folder.clone() }
    }
}

enum Server {
    Agent(Pipe),
    /// With the script that started it.
    Worker(String, Worker),
}

impl Server {
    fn pipe(&mut self) -> &mut Pipe {
        match self {
            Server::Agent(pipe) => pipe,
            Server::Worker(_, worker) => worker.pipe(),
        }
    }

    /// A request that was sent cannot be sent again, so a server that may have died while idle is asked first.
    fn is_alive(&mut self, needs_probe: bool) -> bool {
        let pipe = self.pipe();
        (!needs_probe && pipe.is_quiet()) || understudy_modules::call(pipe, &Request::default()).is_ok()
    }
}

/// Why a server did not do its work.
pub(super) enum ServerError {
    /// The host was reached, but cannot run it.
    CannotRun(String),
    /// It gave no answer in the time that the work allowed.
    Overdue,
    Call(CallError),
}

impl From<CallError> for ServerError {
    fn from(error: CallError) -> ServerError {
        ServerError::Call(error)
    }
}

pub(super) struct Session {
    // Dropped first, so that the servers do not wait for the host to answer their goodbyes.
    link: Link,
    /// The one that was used last is at the end.
    servers: Vec<(Identity, Server)>,
    /// Why the agent cannot run, for each user who tried.
    without_agent: Vec<(Identity, String)>,
    /// A refusal that [`Session::warm_up`] met, kept for the first call. Asking twice could lock an account.
    refusal: Option<(Identity, CallError)>,
    /// The calls that have changed this host, and for each `become` user, when its login was last known to be current.
    changes: ChangeCount,
    checkpoints: Vec<(Identity, Checkpoint)>,
    /// Each user for whom the host may hold results, with the name of one of them.
    receipts: Vec<(Identity, String)>,
    pub is_broken: bool,
}

impl Session {
    pub(super) fn new(link: Link, changes: ChangeCount) -> Session {
        Session {
            link,
            servers: Vec::new(),
            without_agent: Vec::new(),
            refusal: None,
            changes,
            checkpoints: Vec::new(),
            receipts: Vec::new(),
            is_broken: false,
        }
    }

    /// Whether the host is still there, which is asked only when in doubt or when something has stirred.
    pub(super) fn is_alive(&mut self, needs_probe: bool) -> bool {
        let had_servers = !self.servers.is_empty();
        // One answer is enough to know that the link is up.
        let mut needs_probe = needs_probe;
        self.servers.retain_mut(|(_, server)| {
            let is_alive = server.is_alive(needs_probe);
            needs_probe &= !is_alive;
            is_alive
        });
        !had_servers || !self.servers.is_empty()
    }

    /// Starts the target's agent ahead of its first call. Fails only if the host cannot be reached.
    pub(super) fn warm_up(&mut self, target: &Target) -> Result<(), CallError> {
        // The host of a plugin may have no shell, and take only `raw`.
        if self.plugin().is_some() {
            return Ok(());
        }
        match self.with_agent(target, |_| Ok(())) {
            Err(ServerError::Call(error)) if error.is_unreachable() => return Err(error),
            Err(ServerError::Call(error)) => self.refusal = Some((Identity::of(target), error)),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn was_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// Ends the servers that `become` started for the users that `is_meant` picks.
    pub(super) fn shutdown(&mut self, is_meant: &dyn Fn(&str) -> bool) {
        let is_theirs = |identity: &Identity| identity.escalation.as_ref().is_some_and(|own| is_meant(&own.user));
        for (_, mut server) in self.servers.extract_if(.., |(identity, _)| is_theirs(identity)) {
            server.pipe().shutdown();
        }
    }

    fn launch(&mut self, target: &Target, script: &str) -> Result<Pipe, CallError> {
        if let Some((_, error)) = self.refusal.take_if(|(own, _)| *own == Identity::of(target)) {
            return Err(error);
        }
        let enter = |folder: &PathBuf| format!("cd {} 2>/dev/null\n", shell::quote(&folder.to_string_lossy()));
        let script = target.folder.as_ref().map(enter).unwrap_or_default() + script;
        let launched = self.launch_in_room(target.escalation.as_ref(), &script);
        self.is_broken |= launched.as_ref().is_err_and(CallError::is_unreachable);
        launched
    }

    /// Ends the servers that were used longest ago, until the host has room for one more.
    fn launch_in_room(&mut self, escalation: Option<&Become>, script: &str) -> Result<Pipe, CallError> {
        if self.servers.len() >= MAX_SERVERS {
            self.servers.remove(0);
        }
        let mut pauses = CLOSING_PAUSES.into_iter();
        loop {
            let refusal = match launch(&self.link, escalation, script) {
                Err(CallError::Refused(Refusal::Channel, reason)) => reason,
                launched => return launched,
            };
            if self.servers.is_empty() {
                thread::sleep(Duration::from_millis(pauses.next().ok_or(CallError::Unreachable(refusal))?));
            } else {
                self.servers.remove(0).1.pipe().shutdown();
            }
        }
    }

    fn take(&mut self, target: &Target, fits: impl Fn(&Server) -> bool) -> Option<Server> {
        let identity = Identity::of(target);
        let at = self.servers.iter().position(|(own, server)| *own == identity && fits(server))?;
        Some(self.servers.remove(at).1)
    }

    fn keep(&mut self, target: &Target, mut server: Server) {
        server.pipe().set_timeout(None);
        self.servers.push((Identity::of(target), server));
    }

    pub(super) fn plugin(&self) -> Option<&dyn ConnectionPlugin> {
        if let Link::Plugin(connection) = &self.link { Some(&**connection) } else { None }
    }

    fn lost(&mut self, error: io::Error) -> CallError {
        self.is_broken = true;
        let has_closed = error.kind() == ErrorKind::UnexpectedEof;
        let cause = if has_closed { "the other end has gone".into() } else { error.to_string() };
        CallError::Unreachable(format!("{LOST_IN_CALL}: {cause}"))
    }

    /// Runs `work` on the pipe to the agent of the target's user, which is started if need be.
    pub(super) fn with_agent<T>(
        &mut self,
        target: &Target,
        work: impl FnOnce(&mut Pipe) -> io::Result<T>,
    ) -> Result<T, ServerError> {
        let mut pipe = match self.take(target, |server| matches!(server, Server::Agent(_))) {
            Some(Server::Agent(pipe)) => pipe,
            _ => self.start_agent(target)?,
        };
        pipe.set_timeout(None);
        let outcome = work(&mut pipe).map_err(|error| match error.kind() {
            ErrorKind::TimedOut => ServerError::Overdue,
            _ => ServerError::Call(self.lost(error)),
        })?;
        self.keep(target, Server::Agent(pipe));
        Ok(outcome)
    }

    fn start_agent(&mut self, target: &Target) -> Result<Pipe, ServerError> {
        let identity = Identity::of(target);
        if let Some((_, reason)) = self.without_agent.iter().find(|(own, _)| *own == identity) {
            return Err(ServerError::CannotRun(reason.clone()));
        }
        let mut reuse = true;
        loop {
            let mut pipe =
                self.launch(target, &agent::script(reuse, target.escalation.is_some()).map_err(CallError::Failed)?)?;
            match agent::start(&mut pipe) {
                Ok(()) => {
                    self.note_login(target);
                    return Ok(pipe);
                }
                // The host's copy may be damaged, or the agent was killed as it started.
                Err(reason) if reuse && reason.starts_with(agent::DID_NOT_START) => reuse = false,
                Err(reason) => {
                    drop(pipe);
                    self.without_agent.push((identity, reason.clone()));
                    return Err(self.cannot_run(reason));
                }
            }
        }
    }

    /// A server also fails to start when its host is lost, which one more shell brings to light.
    fn cannot_run(&mut self, reason: String) -> ServerError {
        let launched = match self.plugin().and_then(ConnectionPlugin::loss) {
            Some(loss) => Err(CallError::Unreachable(loss.to_owned())),
            None => self.launch_in_room(None, "exit"),
        };
        self.is_broken |= launched.is_err();
        launched.map_or_else(ServerError::Call, |_| ServerError::CannotRun(reason))
    }

    /// Runs `work` on the Python worker that `script` starts. `work` gives `None` if that worker has retired.
    pub(super) fn with_worker<T>(
        &mut self,
        target: &Target,
        script: &str,
        mut work: impl FnMut(&mut Worker) -> io::Result<Option<T>>,
    ) -> Result<T, ServerError> {
        self.check_worker_login(target)?;
        for _ in 0..3 {
            let mut worker = match self.take(target, |server| matches!(server, Server::Worker(own, _) if own == script))
            {
                Some(Server::Worker(_, worker)) => worker,
                _ => Worker::start(self.launch(target, script)?).map_err(|printed| self.cannot_run(printed))?,
            };
            worker.pipe().set_timeout(None);
            if let Some(outcome) = work(&mut worker).map_err(|error| ServerError::Call(self.lost(error)))? {
                self.keep(target, Server::Worker(script.to_owned(), worker));
                return Ok(outcome);
            }
        }
        Err(ServerError::CannotRun("the Python worker keeps retiring".into()))
    }

    /// Runs a command with nothing but the host's shell. Its errors are mixed into its output.
    pub(super) fn run_in_shell(
        &mut self,
        target: &Target,
        executable: &str,
        command: &str,
    ) -> Result<Reply, CallError> {
        const ENDED: &str = "\nunderstudy:status ";
        let (executable, command) = (shell::quote(executable), shell::quote(command));
        let script = format!("{executable} -c {command} </dev/null; printf '\\nunderstudy:status %s\\n' $?");
        let mut pipe = self.launch(target, &script)?;
        pipe.set_timeout(None);
        let ended =
            read_until(&mut pipe, &[ENDED]).and_then(|(_, output)| Ok((output, read_until(&mut pipe, &["\n"])?.1)));
        let (output, status) = ended.map_err(|unexpected| self.lost(io::Error::other(unexpected.text)))?;
        let result: Dict = dict! { "rc" => status.parse::<i64>().unwrap_or(-1), "stdout" => output, "stderr" => "" };
        Ok(Reply::Done(result))
    }
}
