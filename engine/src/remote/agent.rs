//! Puts the right agent on a host, and starts it.

use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use sha1::{Digest, Sha1};
use understudy_compat::shell;
use understudy_modules::agent::WATCH_LOGIN;
use understudy_modules::wire;
use understudy_transport::launch::read_until;
use understudy_transport::pipe::Pipe;

pub(super) const DID_NOT_START: &str = "it did not start";
const WANTS_UPLOAD: &str = "understudy:upload ";

/// The agent for Linux on one architecture.
#[derive(Clone, Copy)]
struct Agent {
    /// As `uname -m` prints it.
    machine: &'static str,
    hash: &'static str,
    content: &'static [u8],
    /// The same, for hosts that have these programs to unpack it. The first costs a host the least.
    packed: &'static [(&'static str, &'static [u8])],
}

/// One for each target that `build.rs` found installed.
const EMBEDDED: &[Agent] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));

/// The files `agent-MACHINE` in the folder that `UNDERSTUDY_AGENTS` names, and after them the embedded agents.
static AGENTS: LazyLock<Result<Vec<Agent>, String>> = LazyLock::new(|| {
    let Some(folder) = env::var_os("UNDERSTUDY_AGENTS").filter(|name| !name.is_empty()) else {
        return Ok(EMBEDDED.into());
    };
    let supplied = read_agents(folder.as_ref())
        .map_err(|error| format!("cannot read UNDERSTUDY_AGENTS, {}: {error}", folder.display()))?;
    Ok([&supplied, EMBEDDED].concat())
});

fn read_agents(folder: &Path) -> io::Result<Vec<Agent>> {
    let mut agents = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(machine) = entry.file_name().to_string_lossy().strip_prefix("agent-") {
            let content = fs::read(entry.path())?.leak();
            let hash = hex::encode(Sha1::digest(&content)).leak();
            agents.push(Agent { machine: machine.to_owned().leak(), hash, content, packed: &[] });
        }
    }
    Ok(agents)
}

/// The script whose other end is [`start`]. Without `reuse`, it replaces the host's copy.
pub(super) fn script(reuse: bool, after_become: bool) -> Result<String, String> {
    let choose = |agent: &Agent| format!("name=agent-{} size={}", agent.hash, agent.content.len());
    let choice = match &AGENTS.as_ref()?[..] {
        // The wrong agent does not start, so one alone is tried without the cost of asking.
        [only] => choose(only),
        agents => {
            let arms = agents.iter().map(|agent| format!("{}) {};; ", shell::quote(agent.machine), choose(agent)));
            format!("case $(uname -m) in {}*) name=agent-none size=0;; esac", String::from_iter(arms))
        }
    };
    let lines = include_str!("start_agent.sh").lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let flags = if after_become { WATCH_LOGIN } else { "" };
    Ok(format!("reuse={reuse} flags={flags}; {choice}\n{}", lines.collect::<Vec<_>>().join("\n")))
}

/// The agent for what `uname -sm` prints, after the program that unpacks it, if it is packed.
fn agent_for(platform: &str, unpackers: &str) -> Result<(&'static str, &'static [u8]), String> {
    let agents = AGENTS.as_ref()?;
    if agents.is_empty() {
        return Err("this build of understudy has no agents. UNDERSTUDY_AGENTS can supply them.".into());
    }
    let Some(agent) = agents.iter().find(|agent| platform.strip_prefix("Linux ") == Some(agent.machine)) else {
        let machines = Vec::from_iter(agents.iter().map(|agent| agent.machine)).join(", ");
        return Err(format!(
            "it is built for Linux ({machines}), and the host has {platform}. UNDERSTUDY_AGENTS can supply others."
        ));
    };
    Ok(agent.packed.iter().copied().find(|(program, _)| unpackers.contains(program)).unwrap_or(("", agent.content)))
}

/// Waits until the agent answers. The error says why it cannot run on this host.
pub(super) fn start(pipe: &mut Pipe) -> Result<(), String> {
    let magic = String::from_utf8_lossy(wire::MAGIC);
    let mut next = |markers: &[&str]| match read_until(pipe, markers) {
        Ok((marker, before)) => Ok((marker == WANTS_UPLOAD, before)),
        Err(unexpected) if unexpected.text.is_empty() => Err(DID_NOT_START.to_owned()),
        Err(unexpected) => Err(unexpected.text),
    };
    if let (true, _) = next(&[WANTS_UPLOAD, &magic])? {
        let ((_, unpackers), (_, platform)) = (next(&[":"])?, next(&["\n"])?);
        let (unpacker, agent) = agent_for(&platform, &unpackers)?;
        // If the upload breaks off, the host's own words say more than our error.
        let _ = pipe.write_all(format!("{} {unpacker}\n", agent.len()).as_bytes()).and_then(|()| pipe.write_all(agent));
        read_until(pipe, &[&magic])
            .map_err(|unexpected| format!("{DID_NOT_START} after its upload. {}", unexpected.text))?;
    }
    wire::read_version(pipe).map_err(|error| error.to_string())
}
