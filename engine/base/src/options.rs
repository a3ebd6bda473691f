//! What the command line says about a run.

use std::path::PathBuf;

/// Where a vault password comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum VaultSource {
    /// `[LABEL@]SOURCE`, where the source is a file, a script or the word `prompt`.
    Id(String),
    /// A file or a script.
    PasswordFile(PathBuf),
    /// The terminal.
    Prompt,
}

/// For the engine's own crates.
#[doc(hidden)]
impl VaultSource {
    /// With no file, the password is typed.
    pub fn label_and_file(&self) -> (Option<&str>, Option<PathBuf>) {
        match self {
            VaultSource::Prompt => (None, None),
            VaultSource::PasswordFile(file) => (None, Some(file.clone())),
            VaultSource::Id(id) => {
                let (label, source) = id.split_once('@').map_or((None, &**id), |(label, source)| (Some(label), source));
                (label, (source != "prompt").then(|| crate::config::absolute(source, None)))
            }
        }
    }
}

/// The options of a run. Each overrides the configuration; start from [`Options::default`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Inventory files, folders, scripts and host lists.
    pub inventory: Vec<String>,
    /// The release of ansible-core to stand in for: `2.18` to `2.22`, or `auto`.
    pub ansible: Option<String>,
    /// A pattern that every play's hosts must also match.
    pub limit: Option<String>,
    /// Each as given to `-e`: `key=value` words, YAML, JSON or `@file`.
    pub extra_vars: Vec<String>,
    /// Run only tasks with one of these tags.
    pub tags: Vec<String>,
    /// Skip tasks with one of these tags.
    pub skip_tags: Vec<String>,
    /// Change nothing, and report what would change.
    pub check: bool,
    /// Show how files change.
    pub diff: bool,
    /// How many hosts are worked on at once.
    pub forks: Option<usize>,
    /// The number of `-v`.
    pub verbosity: u8,
    /// Run notified handlers on hosts that failed, too.
    pub force_handlers: bool,
    /// Forget cached facts first.
    pub flush_cache: bool,
    /// Skip every task before the first with this name.
    pub start_at_task: Option<String>,
    /// Ask before each task.
    pub step: bool,
    /// More folders of modules.
    pub module_paths: Vec<PathBuf>,
    /// The folder that stands for the playbook's, for commands that have none.
    pub playbook_dir: Option<PathBuf>,
    /// Vault passwords, in the order in which they are tried.
    pub vault: Vec<VaultSource>,
    /// How hosts are reached.
    pub connection: ConnectionOptions,
    /// Where the passwords for that come from.
    pub passwords: Passwords,
    /// Stop once more than this many hosts have failed or become unreachable, over all batches and plays.
    pub max_failures: Option<usize>,
    /// What the run does with a journal.
    pub recording: Option<Recording>,
    /// The command that resumes this run, to be shown if it fails.
    pub resume_command: Option<String>,
    /// Globs over the names of the tasks that a resumed run makes again.
    pub redo: Vec<String>,
    /// What a resumed run does with a call that was in flight, and whose result is gone.
    pub in_doubt: InDoubt,
    /// The file of rules that steer the rollout.
    pub rollout: Option<PathBuf>,
    /// The output of `plan --json`, which the run has to keep to.
    pub plan: Option<PathBuf>,
    /// Let a plan reach the hosts, as `check` does.
    pub plan_connects: bool,
    /// Show the output of commands as it comes.
    pub live: bool,
    /// Answer every action from this mock file, and reach no host.
    pub mock: Option<PathBuf>,
    /// Write a JUnit report here.
    pub junit: Option<PathBuf>,
    /// Write every event here, as JSON lines.
    pub events: Option<PathBuf>,
    /// The playbooks, as the command line names them.
    #[doc(hidden)]
    pub arguments: Vec<String>,
    /// Whether secrets are redacted whichever release is followed.
    #[doc(hidden)]
    pub redacts: bool,
    /// Extra variables that win over `extra_vars`.
    #[doc(hidden)]
    pub variables: understudy_compat::Dict,
}

/// What a run does with a journal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Recording {
    /// Record the run in it.
    Journal(PathBuf),
    /// Carry on from it, and go on recording there.
    Resume(PathBuf),
    /// Take every result from it, and fail at the first call that it does not have.
    Replay(PathBuf),
}

/// What to do with a call that may or may not have taken effect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum InDoubt {
    /// Make it again, with a warning.
    #[default]
    Rerun,
    /// Take it as done.
    Skip,
    /// End the run.
    Stop,
}

/// Where the passwords for logging in and for `become` come from.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Passwords {
    /// Ask for the one to log in with.
    pub ask_login: bool,
    /// Read it from this file or script.
    pub login_file: Option<PathBuf>,
    /// Ask for the one to `become` with.
    pub ask_become: bool,
    /// Read it from this file or script.
    pub become_file: Option<PathBuf>,
}

/// For the engine's own crates.
#[doc(hidden)]
impl Options {
    /// Whether the run has no effects, on the hosts or on the controller.
    pub fn is_simulated(&self) -> bool {
        self.mock.is_some() || matches!(self.recording, Some(Recording::Replay(_)))
    }
}

/// What the command line says about connections.
#[derive(Clone, Default)]
pub struct ConnectionOptions {
    /// `--connection`.
    pub connection: Option<String>,
    /// `--user`.
    pub user: Option<String>,
    /// `--private-key`.
    pub private_key: Option<PathBuf>,
    /// `--timeout`, in seconds.
    pub timeout: Option<u64>,
    /// `--ssh-common-args`.
    pub ssh_common_args: Option<String>,
    /// `--ssh-extra-args`.
    pub ssh_extra_args: Option<String>,
    /// The password for logging in.
    pub password: Option<String>,
    /// The password for `become`.
    pub become_password: Option<String>,
    /// `--become`.
    pub escalate: bool,
    /// `--become-user`.
    pub become_user: Option<String>,
    /// `--become-method`.
    pub become_method: Option<String>,
}
