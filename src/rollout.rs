//! The flags that bound, steer, record, resume, mock and report a run.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use understudy_compat::shell::quote;
use understudy_engine::{InDoubt, Options, Recording};

#[derive(Args)]
#[command(next_help_heading = "Steering and resuming")]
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
    /// With --resume, run the tasks whose names match this glob again
    #[arg(long, value_name = "GLOB", requires = "resume")]
    redo: Vec<String>,
    /// With --resume, what to do with a call that was in flight and whose result is gone
    #[arg(long, value_name = "WHAT", requires = "resume")]
    in_doubt: Option<Doubt>,
    /// Lay this file's batches, gates, approvals and lock over the plays
    #[arg(long, value_name = "FILE")]
    rollout: Option<PathBuf>,
    /// Stop before any batch that differs from this output of `plan --json`
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Show the output of command, shell and script as it comes
    #[arg(long, help_heading = "Testing and reporting")]
    live: bool,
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

#[derive(Clone, Copy, ValueEnum)]
enum Doubt {
    /// Run it again, with a warning (the default)
    Rerun,
    /// Take it as done
    Skip,
    /// End the run
    Stop,
}

impl Rollout {
    pub fn apply(self, options: &mut Options) {
        options.max_failures = self.max_failures;
        (options.redo, options.rollout, options.plan, options.live) = (self.redo, self.rollout, self.plan, self.live);
        options.in_doubt = match self.in_doubt {
            None | Some(Doubt::Rerun) => InDoubt::Rerun,
            Some(Doubt::Skip) => InDoubt::Skip,
            Some(Doubt::Stop) => InDoubt::Stop,
        };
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
