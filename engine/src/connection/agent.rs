//! Puts the embedded agent on a host, and starts it.

use std::env::consts::ARCH;
use std::io::Write;

use understudy_modules::wire;

use super::launch::read_until;
use super::pipe::Pipe;

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));
const WANTS_UPLOAD: &str = "understudy:upload ";

/// The script whose other end is [`start`].
pub(super) fn script() -> String {
    let lines = include_str!("start_agent.sh").lines().map(str::trim).filter(|line| !line.starts_with('#'));
    format!("name=agent-{} size={}\n{}", env!("AGENT_HASH"), AGENT.len(), lines.collect::<Vec<_>>().join("\n"))
}

/// Waits until the agent answers. The error says why it cannot run on this host.
pub(super) fn start(pipe: &mut Pipe) -> Result<(), String> {
    let magic = String::from_utf8_lossy(wire::MAGIC);
    let mut next = |markers: &[&str]| match read_until(pipe, markers) {
        Ok((marker, before)) => Ok((marker == WANTS_UPLOAD, before)),
        Err(chatter) if chatter.text.is_empty() => Err("it did not start".to_owned()),
        Err(chatter) => Err(chatter.text),
    };
    if let (true, _) = next(&[WANTS_UPLOAD, &magic])? {
        let (_, platform) = next(&["\n"])?;
        if platform != format!("Linux {ARCH}") {
            return Err(format!("it is built for Linux {ARCH}, and the host has {platform}"));
        }
        // If the upload breaks off, the host's own words say more than our error.
        let _ = pipe.write_all(AGENT);
        read_until(pipe, &[&magic])
            .map_err(|chatter| format!("it did not start after its upload. {}", chatter.text))?;
    }
    wire::read_version(pipe).map_err(|error| error.to_string())
}
