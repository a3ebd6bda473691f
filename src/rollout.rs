//! The flags that bound, record, resume, mock and report a run.

use std::path::PathBuf;

use clap::Args;
use understudy_compat::shell::quote;
use understudy_engine::{Options, Recording};

#[derive(Args)]
#[command(next_help_heading = "Bounding and resuming")]
pub struct Rollout {
    /// Stop once more than N hosts have failed or become unreachable, over all batches and plays
    #[arg(long, value_name = "N")]
    max_failures: Option<usize>,
    /// Record the run in this file, so that it can be resumed or replayed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["resume", "replay"])]
    journal: Option<PathBuf>,
    /// Carry on from this journal, without doing again what succeeded
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    resume: Option<PathBuf>,
    /// Run against this journal with no effects, and fail at the first call that differs
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Reach no host and change nothing: this file's rules answer every task
    #[arg(long, value_name = "FILE", conflicts_with_all = ["journal", "resume", "replay"], help_heading = "Testing and reporting")]
    mock: Option<PathBuf>,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", help_heading = "Testing and reporting")]
    junit: Option<PathBuf>,
    /// Write every event, as JSON lines
    #[arg(long, value_name = "FILE", help_heading = "Testing and reporting")]
    events: Option<PathBuf>,
}

impl Rollout {
    pub fn apply(self, options: &mut Options) {
        options.max_failures = self.max_failures;
        (options.mock, options.junit, options.events) = (self.mock, self.junit, self.events);
        options.resume_command = (self.journal.is_some() || self.resume.is_some()).then(resume_command);
        options.recording = self
            .journal
            .map(Recording::Journal)
            .or(self.resume.map(Recording::Resume))
            .or(self.replay.map(Recording::Replay));
    }
}

/// This command line with `--resume` for `--journal`, and without what looks like a password.
fn resume_command() -> String {
    let word = |word: std::ffi::OsString| {
        let word = word.to_string_lossy();
        let is_secret = word.contains(['=', ':'])
            && !word.starts_with("--vault")
            && ["pass", "secret", "token"].iter().any(|part| word.to_lowercase().contains(part));
        match word.split_once('=').unwrap_or((&word, "")) {
            (flag, file) if flag.len() > 3 && "--journal".starts_with(flag) => {
                format!("--resume{}", if file.is_empty() { String::new() } else { format!("={}", quote(file)) })
            }
            _ if is_secret => "'(as before)'".into(),
            _ => quote(&word),
        }
    };
    std::env::args_os().map(word).collect::<Vec<_>>().join(" ")
}
