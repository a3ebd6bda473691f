//! Running a gate's command on the controller.

use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use understudy_base::error::Error;
use understudy_base::notice::{printable, some_of};
use understudy_compat::Text;

use super::{POLL_INTERVAL, Steering};
use crate::scheduler::Hold;
use crate::scheduler::rules::Gate;

/// How much of the end of a failed gate's output is shown.
const OUTPUT_SHOWN: i64 = 2000;

pub(super) fn refusal(gate: &Gate, hosts: &[Text], problem: &str) -> Hold {
    Hold::Refused(format!("The gate `{}` failed before {}: {problem}", gate.command.trim(), some_of(hosts)))
}

impl Steering<'_> {
    pub(super) fn pass(&self, gate: &Gate, play: &str, hosts: &[Text]) -> Result<(), Hold> {
        let mut retries = gate.retries;
        while let Some(problem) = self.try_once(gate, play, hosts)? {
            if retries == 0 {
                return Err(refusal(gate, hosts, &problem));
            }
            self.say(format!("The gate failed ({retries} retries left): {problem}"));
            retries -= 1;
            self.sleep_until(Instant::now() + gate.delay)?;
        }
        self.say(format!("The gate passed before {}.", some_of(hosts)));
        Ok(())
    }

    /// Why the command failed, if it did.
    fn try_once(&self, gate: &Gate, play: &str, hosts: &[Text]) -> Result<Option<String>, Hold> {
        let broken =
            |error: io::Error| Hold::Error(Error::other(format!("cannot run the gate `{}`: {error}", gate.command)));
        // A file, so that a child which the command leaves behind holds nothing up.
        let mut output = tempfile::tempfile().map_err(broken)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &gate.command]).current_dir(&gate.folder).stdin(Stdio::null()).process_group(0);
        command.env("UNDERSTUDY_BATCH", hosts.join(",")).env("UNDERSTUDY_PLAY", play);
        command.stdout(output.try_clone().map_err(broken)?).stderr(output.try_clone().map_err(broken)?);
        let mut child = command.spawn().map_err(broken)?;
        let waited = self.wait_for(&mut child, gate.timeout);
        if !matches!(waited, Ok(true)) {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        let status = child.wait().map_err(broken)?;
        let problem = match waited? {
            true if status.success() => return Ok(None),
            true => status.to_string(),
            false => format!("it took longer than {}", humantime::format_duration(gate.timeout.unwrap_or_default())),
        };
        let mut tail = Vec::new();
        output.seek(SeekFrom::End(-OUTPUT_SHOWN)).or_else(|_| output.seek(SeekFrom::Start(0))).map_err(broken)?;
        output.take(OUTPUT_SHOWN.unsigned_abs()).read_to_end(&mut tail).map_err(broken)?;
        let lines: String =
            String::from_utf8_lossy(&tail).lines().map(|line| format!("\n  {}", printable(line))).collect();
        Ok(Some(problem + &lines))
    }

    /// Returns whether it ended in time.
    fn wait_for(&self, child: &mut Child, timeout: Option<Duration>) -> Result<bool, Hold> {
        let began = Instant::now();
        while child.try_wait().is_ok_and(|status| status.is_none()) {
            self.check_stop()?;
            if timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
                return Ok(false);
            }
            std::thread::sleep((began.elapsed() / 4).clamp(Duration::from_millis(1), POLL_INTERVAL));
        }
        Ok(true)
    }
}
