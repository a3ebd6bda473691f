//! An SSH connection through libssh2.

use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use ssh2::{Agent, BlockDirections, ErrorCode, ExtendedData, KeyboardInteractivePrompt, MethodType, Prompt};
use understudy_base::config::absolute;
use wildmatch::WildMatch;

use super::ConnectError;
use super::channel::{Channel, DISCONNECT_TIMEOUT, set_timeout};
use super::credentials::{self, Key};
use super::keepalive::Keepalive;
use super::known_hosts::KnownKeys;
use super::settings::Settings;
use crate::pipe::{Pipe, is_readable};
use crate::target::{STARTUP_TIMEOUT, Ssh};

const AUTHENTICATION_FAILED: ErrorCode = ErrorCode::Session(-18);
const TIMED_OUT: ErrorCode = ErrorCode::Session(-9);
const HOST_KEY_ALGORITHMS: &str =
    "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512,rsa-sha2-256";

type Attempt<'a> = Box<dyn Fn() -> Result<(), ssh2::Error> + 'a>;

impl From<ssh2::Error> for ConnectError {
    fn from(error: ssh2::Error) -> ConnectError {
        ConnectError::Unsure(error.message().to_owned())
    }
}

pub struct Session {
    ssh: ssh2::Session,
    socket: Arc<TcpStream>,
    keepalive: Keepalive,
    /// What `SendEnv` passes on.
    environment: Vec<(String, String)>,
    pub(crate) shell_timeout: Duration,
}

/// Lets libssh2 keep the socket open while we watch it, on one file descriptor.
struct SharedSocket(Arc<TcpStream>);

impl AsRawFd for SharedSocket {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

impl Session {
    pub(super) fn open(settings: &Settings, options: &Ssh) -> Result<Session, ConnectError> {
        if let Some(option) = settings.beyond_libssh2() {
            return Err(ConnectError::Unsure(format!("the option {option} is set")));
        }
        let (host, port) = (settings.get("hostname").unwrap_or_default(), settings.number("port").unwrap_or(22));
        let timeout = settings.number("connecttimeout").filter(|seconds| *seconds > 0);
        let timeout = timeout.map_or(STARTUP_TIMEOUT, Duration::from_secs);
        let (ssh, known) = (ssh2::Session::new()?, known_keys(settings, host, port));
        let agent = connect_agent(&ssh, settings);
        let keys = credentials::keys(settings, options, agent.as_ref()).map_err(ConnectError::Unsure)?;
        // sshd also penalizes a connection that ends before any attempt to log in.
        if known.is_empty() && !settings.is_off("stricthostkeychecking") {
            return Err(ConnectError::Unsure(
                "Host key verification failed: the host's key is not in known_hosts".into(),
            ));
        }
        if keys.is_empty() && options.password.is_none() {
            return Err(ConnectError::Unsure("there is no key to offer".into()));
        }
        let keepalive = Keepalive::new(settings, timeout);
        let socket = connect(host, port, timeout, settings)
            .and_then(|socket| keepalive.arm(&socket).map(|()| socket).map_err(|error| error.to_string()));
        let socket = Arc::new(socket.map_err(|reason| ConnectError::Final(super::failure(&reason)))?);
        let mut session =
            Session { ssh, socket, keepalive, environment: sent(settings), shell_timeout: options.shell_timeout() };
        session.handshake(settings, &known, timeout)?;
        session.check_host_key(settings, &known, options)?;
        session.log_in(settings, options, &keys, agent.as_ref())?;
        Ok(session)
    }

    fn handshake(&mut self, settings: &Settings, known: &KnownKeys, timeout: Duration) -> Result<(), ConnectError> {
        let list = |name| settings.get(name).map(|list| list.split(',').collect::<Vec<_>>());
        let mut host_keys = list("hostkeyalgorithms").unwrap_or_else(|| HOST_KEY_ALGORITHMS.split(',').collect());
        host_keys.retain(|algorithm| !algorithm.contains("-cert-"));
        host_keys.sort_by_key(|algorithm| !known.has_key_for(algorithm));
        // Of the allowed ciphers, these cost both ends the least.
        let mut ciphers = list("ciphers");
        ciphers.iter_mut().for_each(|ciphers| ciphers.sort_by_key(|cipher| !cipher.contains("-gcm@")));
        let preferences = [
            (MethodType::HostKey, Some(host_keys)),
            (MethodType::Kex, list("kexalgorithms")),
            (MethodType::CryptCs, ciphers.clone()),
            (MethodType::CryptSc, ciphers),
            (MethodType::MacCs, list("macs")),
            (MethodType::MacSc, list("macs")),
        ];
        for (method, names) in preferences {
            names.map(|names| self.ssh.method_pref(method, &names.join(","))).transpose()?;
        }
        self.ssh.set_tcp_stream(SharedSocket(self.socket.clone()));
        set_timeout(&self.ssh, Some(timeout));
        self.ssh.handshake().map_err(|error| match io::Error::from(error) {
            error if error.kind() == io::ErrorKind::TimedOut => {
                ConnectError::Final(super::failure("Connection timed out during banner exchange"))
            }
            error => ConnectError::Unsure(error.to_string()),
        })
    }

    fn check_host_key(&self, settings: &Settings, known: &KnownKeys, options: &Ssh) -> Result<(), ConnectError> {
        let key = self.ssh.host_key().map_or(&[][..], |(key, _)| key);
        // Even with checking off, ssh sends no password to a host whose key has changed.
        let is_harmless = !known.revokes(key) && (known.is_empty() || options.password.is_none());
        if known.trusts(key) || (settings.is_off("stricthostkeychecking") && is_harmless) {
            return Ok(());
        }
        let state = if known.is_empty() { "is not in known_hosts" } else { "differs from that in known_hosts" };
        Err(ConnectError::Unsure(format!("Host key verification failed: the host's key {state}")))
    }

    fn log_in(
        &self,
        settings: &Settings,
        options: &Ssh,
        keys: &[Key],
        agent: Option<&Agent>,
    ) -> Result<(), ConnectError> {
        let user = settings.get("user").unwrap_or_default();
        let mut is_refusal_certain = true;
        for attempt in keys.iter().flat_map(|key| self.attempts(user, key, options, agent)) {
            match attempt().map_err(|error| error.code()) {
                Ok(()) => return Ok(()),
                Err(AUTHENTICATION_FAILED) => {}
                Err(TIMED_OUT) => return Err(ConnectError::Final(super::failure("the login timed out"))),
                Err(_) => is_refusal_certain = false,
            }
        }
        let Some(password) = &options.password else {
            let takes_gssapi = || self.ssh.auth_methods(user).is_ok_and(|offered| offered.contains("gssapi"));
            // ssh would offer the same keys, and double the penalty.
            return Err(match is_refusal_certain && !(settings.allows("gssapi-with-mic") && takes_gssapi()) {
                true => ConnectError::Final(super::failure(&format!("{user}: Permission denied (publickey)."))),
                false => ConnectError::Unsure("no key was accepted".into()),
            });
        };
        let offered = self.ssh.auth_methods(user)?.to_owned();
        let usable = |method| offered.split(',').any(|own| own == method) && settings.allows(method);
        let outcome = if usable("password") {
            self.ssh.userauth_password(user, &password.0)
        } else if usable("keyboard-interactive") {
            self.ssh.userauth_keyboard_interactive(user, &mut Answer(&password.0))
        } else {
            return Err(ConnectError::Unsure("the host takes no password".into()));
        };
        // A second try by the system's ssh could lock the account.
        outcome.map_err(|error| match error.code() {
            AUTHENTICATION_FAILED => {
                ConnectError::Password(super::wrong_password("Permission denied, please try again."))
            }
            _ => {
                ConnectError::Password(super::failure(&format!("the login by password broke off: {}", error.message())))
            }
        })
    }

    /// The ways to offer a key: with its certificate, if it has one, and then alone.
    fn attempts<'a>(
        &'a self,
        user: &'a str,
        key: &'a Key,
        options: &'a Ssh,
        agent: Option<&'a Agent>,
    ) -> Vec<Attempt<'a>> {
        let passphrase = options.passphrase.as_ref().map(|secret| secret.0.as_str());
        match key {
            Key::InAgent(public) => {
                Vec::from_iter(agent.map(|agent| Box::new(move || agent.userauth(user, public)) as _))
            }
            Key::File { private, certificate } => (certificate.as_deref().map(Some).into_iter().chain([None]))
                .map(|public| Box::new(move || self.ssh.userauth_pubkey_file(user, public, private, passphrase)) as _)
                .collect(),
        }
    }

    /// Until its first command, sshd holds a reply back while its last packet awaits our acknowledgement, which Linux
    /// delays by 40 ms. Only a request made after we have sent ours overrides that delay.
    fn open_channel(&self) -> io::Result<ssh2::Channel> {
        self.ssh.set_blocking(false);
        let opened = loop {
            match self.ssh.channel_session().map_err(io::Error::from) {
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => break Some(Err(error)),
                Err(_) if matches!(self.ssh.block_directions(), BlockDirections::Inbound) => {}
                Err(_) => break None,
                opened => break Some(opened),
            }
            #[cfg(target_os = "linux")]
            let _ = rustix::net::sockopt::set_tcp_quickack(&self.socket, true);
            if !is_readable(&self.socket, self.shell_timeout) {
                break Some(Err(io::ErrorKind::TimedOut.into()));
            }
        };
        self.ssh.set_blocking(true);
        opened.unwrap_or_else(|| Ok(self.ssh.channel_session()?))
    }

    pub fn start(&self, command: &str, on_terminal: bool) -> io::Result<Pipe> {
        set_timeout(&self.ssh, Some(self.shell_timeout));
        let mut channel = self.open_channel()?;
        // Errors that nobody reads would stall the channel.
        channel.handle_extended_data(ExtendedData::Merge)?;
        for (name, value) in &self.environment {
            // As with ssh, the host is free to refuse.
            let _ = channel.setenv(name, value);
        }
        if on_terminal {
            channel.request_pty("dumb", None, None)?;
        }
        channel.exec(command)?;
        Ok(Pipe::new(Channel::new(channel, self.ssh.clone(), self.socket.clone(), self.keepalive)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        set_timeout(&self.ssh, Some(DISCONNECT_TIMEOUT));
        if self.ssh.authenticated() {
            let _ = self.ssh.disconnect(None, "done", None);
        }
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn connect_agent(ssh: &ssh2::Session, settings: &Settings) -> Option<Agent> {
    let mut agent = ssh.agent().ok().filter(|_| !settings.is_off("identityagent"))?;
    if let Some(socket) = settings.get("identityagent").filter(|socket| *socket != "SSH_AUTH_SOCK") {
        agent.set_identity_path(&absolute(socket, None)).ok()?;
    }
    agent.connect().and_then(|()| agent.list_identities()).ok().map(|()| agent)
}

fn connect(host: &str, port: u16, timeout: Duration, settings: &Settings) -> Result<TcpStream, String> {
    let addresses = (host, port).to_socket_addrs();
    let addresses = addresses.map_err(|error| format!("ssh: Could not resolve hostname {host}: {error}"))?;
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    let family = settings.get("addressfamily");
    for address in addresses.filter(|address| family != Some(if address.is_ipv4() { "inet6" } else { "inet" })) {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let tuned = outcome.and_then(|socket| socket.set_nodelay(true).map(|()| socket));
    tuned.map_err(|error| format!("ssh: connect to host {host} port {port}: {error}"))
}

fn known_keys(settings: &Settings, host: &str, port: u16) -> KnownKeys {
    let plain = if port == 22 { host.to_owned() } else { format!("[{host}]:{port}") };
    let mut known = KnownKeys::default();
    for content in settings.known_hosts_files().filter_map(|file| fs::read(file).ok()) {
        known.add_from(&String::from_utf8_lossy(&content), settings.get("hostkeyalias").unwrap_or(&plain));
    }
    known
}

fn sent(settings: &Settings) -> Vec<(String, String)> {
    let is_sent = |name: &str| settings.all("sendenv").any(|pattern| WildMatch::new(pattern).matches(name));
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    variables.filter(|(name, _)| is_sent(name)).collect()
}

struct Answer<'a>(&'a str);

impl KeyboardInteractivePrompt for Answer<'_> {
    fn prompt(&mut self, _user: &str, _instructions: &str, prompts: &[Prompt]) -> Vec<String> {
        prompts.iter().map(|prompt| if prompt.echo { String::new() } else { self.0.to_owned() }).collect()
    }
}
