//! Puts the embedded agent on a host, and starts it.

use std::env::consts::ARCH;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use sha1::{Digest, Sha1};
use understudy_compat::shell;
use understudy_modules::wire;
use understudy_transport::launch::read_until;
use understudy_transport::pipe::Pipe;

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));
/// The same, for hosts that have these programs to unpack it. The first costs a host the least.
const PACKED: [(&str, &[u8]); 2] = [
    ("lz4", include_bytes!(concat!(env!("OUT_DIR"), "/agent.lz4"))),
    ("gzip", include_bytes!(concat!(env!("OUT_DIR"), "/agent.gz"))),
];
pub(super) const DID_NOT_START: &str = "it did not start";
const WANTS_UPLOAD: &str = "understudy:upload ";

/// An agent for another architecture.
struct Foreign {
    /// As `uname -m` prints it.
    machine: String,
    hash: String,
    content: Vec<u8>,
}

/// The files `agent-MACHINE` in the folder that `UNDERSTUDY_AGENTS` names.
static FOREIGN: LazyLock<Result<Vec<Foreign>, String>> = LazyLock::new(|| {
    let Some(folder) = env::var_os("UNDERSTUDY_AGENTS").filter(|name| !name.is_empty()) else { return Ok(Vec::new()) };
    read_agents(folder.as_ref())
        .map_err(|error| format!("cannot read UNDERSTUDY_AGENTS, {}: {error}", folder.display()))
});

fn read_agents(folder: &Path) -> io::Result<Vec<Foreign>> {
    let mut agents = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(machine) = entry.file_name().to_string_lossy().strip_prefix("agent-") {
            let content = fs::read(entry.path())?;
            agents.push(Foreign { machine: machine.to_owned(), hash: hex::encode(Sha1::digest(&content)), content });
        }
    }
    Ok(agents)
}

/// The script whose other end is [`start`]. Without `reuse`, it replaces the host's copy.
pub(super) fn script(reuse: bool) -> Result<String, String> {
    let mut script = format!("name=agent-{} size={}\n", env!("AGENT_HASH"), AGENT.len());
    for Foreign { machine, hash, content } in FOREIGN.as_ref()? {
        let (machine, size) = (shell::quote(machine), content.len());
        script += &format!("[ \"${{machine:=$(uname -m)}}\" = {machine} ] && name=agent-{hash} size={size}\n");
    }
    let lines = include_str!("start_agent.sh").lines().map(str::trim).filter(|line| !line.starts_with('#'));
    Ok(format!("machine= reuse={reuse} {script}{}", lines.collect::<Vec<_>>().join("\n")))
}

/// The agent for what `uname -sm` prints, after the program that unpacks it, if it is packed.
fn agent_for(platform: &str, unpackers: &str) -> Option<(&'static str, &'static [u8])> {
    let machine = platform.strip_prefix("Linux ")?;
    let supplied = FOREIGN.iter().flatten().find(|agent| agent.machine == machine);
    let packed = PACKED.into_iter().find(|(program, _)| unpackers.contains(program));
    supplied.map(|agent| ("", &agent.content[..])).or((machine == ARCH).then_some(packed.unwrap_or(("", AGENT))))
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
        let (unpacker, agent) = agent_for(&platform, &unpackers).ok_or_else(|| {
            format!("it is built for Linux {ARCH}, and the host has {platform}. UNDERSTUDY_AGENTS can supply others.")
        })?;
        // If the upload breaks off, the host's own words say more than our error.
        let _ = pipe.write_all(format!("{} {unpacker}\n", agent.len()).as_bytes()).and_then(|()| pipe.write_all(agent));
        read_until(pipe, &[&magic])
            .map_err(|unexpected| format!("{DID_NOT_START} after its upload. {}", unexpected.text))?;
    }
    wire::read_version(pipe).map_err(|error| error.to_string())
}
