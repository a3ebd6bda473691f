//! Runs programs in a task's environment and within its time.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use understudy_compat::{Dict, dict, shell};

use super::running::Running;
use super::{Result, Stop, Task, fail};
use crate::host::{describe_error, fs};

pub(crate) struct Output {
    /// The exit status, or minus the signal that killed it.
    pub rc: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn to_dict(&self) -> Dict {
        dict! { "rc" => self.rc, "stdout" => &self.stdout, "stderr" => &self.stderr }
    }
}

pub(crate) struct Program<'a, 't> {
    task: &'a Task<'t>,
    words: Vec<OsString>,
    variables: Vec<(&'a str, &'a str)>,
    folder: Option<&'a Path>,
    input: Vec<u8>,
    time_limit: Option<Duration>,
}

impl<'t> Task<'t> {
    /// A program and its arguments.
    pub fn program(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Program<'_, 't> {
        Program {
            task: self,
            words: Vec::new(),
            variables: Vec::new(),
            folder: None,
            input: Vec::new(),
            time_limit: None,
        }
        .args(words)
    }

    /// A system tool that must be installed.
    pub fn tool(&self, name: &str) -> Result<Program<'_, 't>> {
        match self.environment.find_tool(name) {
            Some(path) => Ok(self.program([path])),
            None => {
                let path = self.environment.get("PATH").unwrap_or_default();
                fail!("Failed to find required executable \"{name}\" in paths: {path}")
            }
        }
    }
}

impl<'a> Program<'a, '_> {
    pub fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn variable(mut self, name: &'a str, value: &'a str) -> Self {
        self.variables.push((name, value));
        self
    }

    /// Asks for messages in English, so that they can be parsed.
    pub fn untranslated(self) -> Self {
        self.variable("LC_ALL", "C").variable("LANGUAGE", "C")
    }

    pub fn in_folder(self, folder: Option<&'a Path>) -> Self {
        Program { folder, ..self }
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Program { input: input.into(), ..self }
    }

    /// Kills it after this time, which then counts as its own failure and not as the task's timeout.
    pub fn time_limit(self, limit: Duration) -> Self {
        Program { time_limit: Some(limit), ..self }
    }

    pub fn words(&self) -> Vec<String> {
        self.words.iter().map(|word| word.display().to_string()).collect()
    }

    /// The command line, as a shell would take it.
    pub fn line(&self) -> String {
        self.words().iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ")
    }

    /// Runs it, and fails the task unless it succeeds.
    pub fn check(&self) -> Result<Output> {
        let output = self.run()?;
        match output.rc {
            0 => Ok(output),
            _ => Err(Stop::failed(output.stderr.trim_end()).with("cmd", self.line()).with_defaults(output.to_dict())),
        }
    }

    /// Runs it to its end. Only a failure to start it, or the task's timeout, is an error.
    pub fn run(&self) -> Result<Output> {
        if let Some(programs) = fs::simulated(|simulation| simulation.programs) {
            let (rc, stdout, stderr) = programs.map(|run| run(&self.words(), &self.input)).unwrap_or_default();
            return Ok(Output { rc, stdout, stderr });
        }
        let own_deadline = self.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let deadline = own_deadline.into_iter().chain(self.task.deadline).min();
        let ended = self
            .spawn(deadline.is_some() || self.task.transfer.borrow().is_durable())
            .and_then(|child| Running::new(child, &self.input)?.wait(deadline, self.task));
        let ended = ended.map_err(|error| {
            let name = self.words.first().map(|word| word.display().to_string()).unwrap_or_default();
            let details = dict! { "rc" => error.raw_os_error().unwrap_or(257), "stdout" => "", "stderr" => "", "cmd" => self.line() };
            Stop::failed(format!("{}: b'{name}'", describe_error(&error))).with_defaults(details)
        })?;
        self.task.check_deadline()?;
        let (status, outputs) = ended.ok_or(Stop::TimedOut)?;
        let [stdout, stderr] = outputs.map(|output| output.into_text(self.task));
        Ok(Output { rc: status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1), stdout, stderr })
    }

    fn spawn(&self, has_own_group: bool) -> io::Result<Child> {
        let (name, arguments) = self.words.split_first().ok_or(rustix::io::Errno::NOENT)?;
        let in_path =
            name.to_str().filter(|name| !name.contains('/')).and_then(|name| self.task.environment.find_in_path(name));
        // Under qemu-user, a failed start looks like exit status 127, so a missing program is found out here.
        if in_path.is_none() && name.to_str().is_some_and(|name| self.task.environment.lacks_program(name)) {
            return Err(rustix::io::Errno::NOENT.into());
        }
        let mut command = Command::new(in_path.unwrap_or_else(|| PathBuf::from(name)));
        command.arg0(name).args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.stdin(if self.input.is_empty() { Stdio::null() } else { Stdio::piped() });
        command
            .envs(self.task.environment.overrides.iter().map(|(name, value)| (name, value)))
            .envs(self.variables.iter().copied());
        if let Some(folder) = self.folder {
            command.current_dir(folder);
        }
        // A group of its own lets its children be killed too, but hides it from the terminal's Ctrl-C.
        if has_own_group {
            command.process_group(0);
        }
        command.spawn()
    }
}
