//! `wait_for`

use std::io::{ErrorKind, Read};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use understudy_compat::{Dict, Value, dict};

use crate::common::byte_pattern::BytePattern;
use crate::host::{error_text, files, resolve};
use crate::spec::{int, path, text, texts};
use crate::task::{Module, Outcome, Result, Stop, Task, fail};

/// In the order of the kernel's numbers for them, from 1.
const CONNECTION_STATES: [&str; 6] = ["ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"];
const MAX_GREETING: usize = 1 << 20;

pub(super) const MODULE: Module = Module::new(
    "wait_for",
    run,
    &[
        text("host").default("127.0.0.1"),
        int("timeout").default("300"),
        int("connect_timeout").default("5"),
        int("delay").default("0"),
        int("port"),
        texts("active_connection_states").default("ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT"),
        path("path"),
        text("search_regex"),
        text("state").default("started").choices(&["absent", "drained", "present", "started", "stopped"]),
        texts("exclude_hosts"),
        int("sleep").default("1"),
        text("msg"),
    ],
)
.without_check_mode()
.on_any_host();

struct Wait<'a, 't> {
    task: &'a Task<'t>,
    start: Instant,
    end: Instant,
}

fn run(task: &Task) -> Outcome {
    let (args, start) = (&task.args, Instant::now());
    let wait = Wait { task, start, end: start + args.seconds("timeout") };
    let (state, path, host) = (args.text("state"), args.non_empty("path"), args.text("host"));
    let port = check(task).map_err(|stop| stop.with("elapsed", 0))?;
    let pattern = args.optional("search_regex").map(BytePattern::multiline).transpose()?;
    let sought = args.non_empty("search_regex").map(|source| format!("search string {source} in "));
    let mut result = dict! {
        "state" => state, "port" => args.get("port"), "search_regex" => args.get("search_regex"), "path" => path,
        "match_groups" => Vec::<Value>::new(), "match_groupdict" => Dict::new(),
    };
    task.sleep(args.seconds("delay"))?;
    match (state, path, port) {
        (_, None, None) => task.sleep(args.seconds("timeout"))?,
        ("absent", Some(path), _) => wait.until(&format!("{path} to be absent."), || Ok(!files::exists(path)))?,
        (_, Some(path), _) => wait.until(&format!("{}{path}", sought.as_deref().unwrap_or("file ")), || {
            let groups = wait.check_file(path, pattern.as_ref())?;
            Ok(groups.inspect(|groups| result.update(groups)).is_some())
        })?,
        ("absent" | "stopped", _, Some(port)) => {
            wait.until(&format!("{host}:{port} to stop."), || Ok(wait.connect(port).is_none()))?
        }
        ("drained", _, Some(port)) => wait.until(&format!("{host}:{port} to drain"), || Ok(!wait.has_clients(port)))?,
        (_, _, Some(port)) => wait.until(&format!("{}{host}:{port}", sought.unwrap_or_default()), || {
            Ok(wait
                .connect(port)
                .is_some_and(|stream| pattern.as_ref().is_none_or(|pattern| wait.matches_greeting(stream, pattern))))
        })?,
    }
    result.insert("elapsed", start.elapsed().as_secs());
    Ok(result)
}

/// Refuses arguments that do not go together, and returns the port.
fn check(task: &Task) -> Result<Option<u16>> {
    let (args, state) = (&task.args, task.args.text("state"));
    let port = args.int("port").filter(|port| *port != 0);
    if args.non_empty("path").is_some() && port.is_some() {
        fail!("port and path parameter can not both be passed to wait_for");
    }
    if args.non_empty("path").is_some() && matches!(state, "stopped" | "drained")
        || state == "drained" && port.is_none()
    {
        fail!("state={state} should only be used for checking a port in the wait_for module");
    }
    if args.has("exclude_hosts") && state != "drained" {
        fail!("exclude_hosts should only be with state=drained");
    }
    if let Some(unknown) = args.texts("active_connection_states").iter().find(|name| !CONNECTION_STATES.contains(name))
    {
        fail!("unknown active_connection_state ({unknown}) defined");
    }
    port.map(|port| u16::try_from(port).map_err(|_| Stop::failed(format!("port must be 0-65535, not {port}"))))
        .transpose()
}

impl Wait<'_, '_> {
    fn failure(&self, usual: String) -> Stop {
        Stop::failed(self.task.args.non_empty("msg").unwrap_or(&usual)).with("elapsed", self.start.elapsed().as_secs())
    }

    fn until(&self, goal: &str, mut is_reached: impl FnMut() -> Result<bool>) -> Result<()> {
        while Instant::now() < self.end {
            if is_reached()? {
                return Ok(());
            }
            self.task.sleep(self.task.args.seconds("sleep").max(Duration::from_millis(10)))?;
        }
        Err(self.failure(format!("Timeout when waiting for {goal}")))
    }

    fn time_left(&self) -> Duration {
        self.task.within_deadline(self.end.saturating_duration_since(Instant::now()))
    }

    /// The groups of the match, if the file is there and matches.
    fn check_file(&self, path: &str, pattern: Option<&BytePattern>) -> Result<Option<Dict>> {
        match (std::fs::metadata(path), pattern) {
            (Err(error), _) if error.kind() == ErrorKind::NotFound => Ok(None),
            (Err(error), _) => Err(self.failure(format!("Failed to stat {path}, {}", error_text(&error)))),
            (Ok(_), None) => Ok(Some(Dict::new())),
            (Ok(_), Some(pattern)) => Ok(std::fs::read(path).ok().and_then(|content| pattern.groups(&content))),
        }
    }

    fn connect(&self, port: u16) -> Option<TcpStream> {
        let limit = self.task.args.seconds("connect_timeout").min(self.time_left()).max(Duration::from_secs(1));
        let mut addresses = resolve::addresses(self.task.args.text("host")).into_iter();
        addresses.find_map(|address| TcpStream::connect_timeout(&SocketAddr::new(address, port), limit).ok())
    }

    fn matches_greeting(&self, mut stream: TcpStream, pattern: &BytePattern) -> bool {
        let (mut heard, mut chunk) = (Vec::new(), [0; 16 << 10]);
        while heard.len() < MAX_GREETING {
            let Ok(length @ 1..) =
                stream.set_read_timeout(Some(self.time_left())).and_then(|()| stream.read(&mut chunk))
            else {
                break;
            };
            heard.extend(&chunk[..length]);
            if pattern.is_match(&heard) {
                return true;
            }
        }
        false
    }

    fn has_clients(&self, port: u16) -> bool {
        let args = &self.task.args;
        let own = resolve::addresses(args.text("host"));
        let excluded: Vec<_> = args.texts("exclude_hosts").into_iter().flat_map(resolve::addresses).collect();
        let is_active = |line: &str| {
            let [_, local, remote, state, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            let (local, remote) = (parse_endpoint(local)?, parse_endpoint(remote)?);
            let state = CONNECTION_STATES.get(usize::from_str_radix(state, 16).ok()?.checked_sub(1)?)?;
            let is_ours = local.port() == port && own.iter().any(|own| own.is_unspecified() || *own == local.ip());
            Some(is_ours && !excluded.contains(&remote.ip()) && args.texts("active_connection_states").contains(state))
        };
        let mut tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(files::read_text);
        tables.any(|table| table.lines().any(|line| is_active(line) == Some(true)))
    }
}

/// The kernel prints an address as 32-bit words in its own byte order.
fn parse_endpoint(text: &str) -> Option<SocketAddr> {
    let (address, port) = text.split_once(':')?;
    let words = hex::decode(address).ok()?;
    let bytes: Vec<u8> = words.as_chunks().0.iter().flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes()).collect();
    let address = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
    Some(SocketAddr::new(address.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}
