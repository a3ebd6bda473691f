//! The flags that several commands share. Each is defined once, for parsing, help, the manual and completions.

use std::path::PathBuf;

use clap::{ArgAction, Args};
use understudy_engine::{Options, VaultSource};

#[derive(Args)]
#[command(next_help_heading = "Hosts and variables")]
pub struct Selection {
    /// An inventory file, folder or script, or a list such as "web1,web2"; may be repeated
    #[arg(short, long, aliases = ["inventory-file", "in", "i"], value_name = "INVENTORY")]
    inventory: Vec<String>,
    /// Use only the hosts that also match this pattern; @FILE reads them from a file
    #[arg(short, long, value_name = "PATTERN")]
    limit: Option<String>,
    /// Set variables, as key=value, YAML or JSON, or @FILE; may be repeated
    #[arg(short, long, value_name = "VARS", allow_hyphen_values = true)]
    extra_vars: Vec<String>,
    /// Forget the cached facts of every host first
    #[arg(long)]
    flush_cache: bool,
    /// Follow the rules of this ansible-core: 2.18 to 2.22, or auto for the installed one [default: 2.18]
    #[arg(long, value_name = "VERSION", help_heading = None::<&str>)]
    ansible: Option<String>,
    /// Say more; repeat for more still
    #[arg(short, long, action = ArgAction::Count, help_heading = None::<&str>)]
    verbose: u8,
    #[command(flatten)]
    vault: VaultPasswords,
}

#[derive(Args)]
#[command(next_help_heading = "Vault")]
pub struct VaultPasswords {
    /// A vault password, as [LABEL@]FILE, [LABEL@]SCRIPT or [LABEL@]prompt; may be repeated
    #[arg(long, value_name = "ID")]
    vault_id: Vec<String>,
    /// A file or script that gives a vault password; may be repeated
    #[arg(long, alias = "vault-pass-file", value_name = "FILE")]
    vault_password_file: Vec<PathBuf>,
    /// Ask for a vault password
    #[arg(short = 'J', long, alias = "ask-vault-pass", conflicts_with = "vault_password_file")]
    ask_vault_password: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Change nothing, and report what would change
    #[arg(short = 'C', long)]
    check: bool,
    /// Show how files change
    #[arg(short = 'D', long)]
    diff: bool,
    /// How many hosts to work on at once [default: 5]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    forks: Option<u32>,
    /// More folders of modules, with colons between them
    #[arg(short = 'M', long, value_name = "PATH", value_delimiter = ':')]
    module_path: Vec<PathBuf>,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    escalation: Escalation,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
struct Connection {
    /// How to reach hosts: ssh, local, docker, podman or chroot [default: ssh]
    #[arg(short, long, value_name = "KIND")]
    connection: Option<String>,
    /// Log in as this user
    #[arg(short, long, value_name = "USER")]
    user: Option<String>,
    /// Log in with this key
    #[arg(long, aliases = ["key-file", "p"], value_name = "FILE")]
    private_key: Option<PathBuf>,
    /// Give up connecting after this long
    #[arg(short = 'T', long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Ask for the password to log in with
    #[arg(short = 'k', long)]
    ask_pass: bool,
    /// A file or script that gives the password to log in with
    #[arg(long, alias = "conn-pass-file", value_name = "FILE", conflicts_with = "ask_pass")]
    connection_password_file: Option<PathBuf>,
    /// Options for ssh, such as "-o ProxyJump=bastion"
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    ssh_common_args: Option<String>,
    /// More options for ssh
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    ssh_extra_args: Option<String>,
    /// Has no effect: files travel over the ssh connection itself
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, hide_short_help = true)]
    sftp_extra_args: Option<String>,
    /// Has no effect: files travel over the ssh connection itself
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, hide_short_help = true)]
    scp_extra_args: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Becoming another user")]
struct Escalation {
    /// Run tasks as another user
    #[arg(short = 'b', long = "become")]
    escalate: bool,
    /// That user [default: root]
    #[arg(long, value_name = "USER")]
    become_user: Option<String>,
    /// sudo or su [default: sudo]
    #[arg(long, value_name = "METHOD")]
    become_method: Option<String>,
    /// Ask for the password to become with
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    /// A file or script that gives the password to become with
    #[arg(long, alias = "become-pass-file", value_name = "FILE", conflicts_with = "ask_become_pass")]
    become_password_file: Option<PathBuf>,
}

impl Selection {
    pub fn into_options(self) -> Options {
        let mut options = Options::default();
        options.inventory = self.inventory;
        options.ansible = self.ansible;
        options.limit = self.limit;
        options.extra_vars = self.extra_vars;
        options.flush_cache = self.flush_cache;
        options.verbosity = self.verbose;
        options.vault = self.vault.into_sources();
        options
    }
}

impl VaultPasswords {
    pub fn into_sources(self) -> Vec<VaultSource> {
        let ids = self.vault_id.into_iter().map(VaultSource::Id);
        let files = self.vault_password_file.into_iter().map(VaultSource::PasswordFile);
        ids.chain(files).chain(self.ask_vault_password.then_some(VaultSource::Prompt)).collect()
    }
}

impl Running {
    pub fn apply(self, options: &mut Options) {
        let Running { check, diff, forks, module_path, connection, escalation } = self;
        (options.check, options.diff) = (check, diff);
        options.forks = forks.map(|forks| forks as usize);
        options.module_paths = module_path;
        options.connection.connection = connection.connection;
        options.connection.user = connection.user;
        options.connection.private_key = connection.private_key;
        options.connection.timeout = connection.timeout;
        options.connection.ssh_common_args = connection.ssh_common_args;
        options.connection.ssh_extra_args = connection.ssh_extra_args;
        options.connection.escalate = escalation.escalate;
        options.connection.become_user = escalation.become_user;
        options.connection.become_method = escalation.become_method;
        options.passwords.ask_login = connection.ask_pass;
        options.passwords.login_file = connection.connection_password_file;
        options.passwords.ask_become = escalation.ask_become_pass;
        options.passwords.become_file = escalation.become_password_file;
    }
}
