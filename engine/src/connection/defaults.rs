//! What holds for a connection when no variable or keyword says otherwise.

use std::path::PathBuf;

use super::target::{Secret, Ssh};
use crate::config::{Config, ConfigError, Setting};

macro_rules! settings {
    ($($name:ident: [$($section:ident . $key:ident),*] [$($env:ident),*] = $default:literal;)*) => {$(
        const $name: Setting = Setting {
            ini: &[$((stringify!($section), stringify!($key))),*],
            env: &[$(stringify!($env)),*],
            default: $default,
        };
    )*};
}

settings! {
    TRANSPORT: [defaults.transport] [ANSIBLE_TRANSPORT] = "ssh";
    USER: [defaults.remote_user] [ANSIBLE_REMOTE_USER] = "";
    PORT: [defaults.remote_port] [ANSIBLE_REMOTE_PORT] = "";
    PRIVATE_KEY: [defaults.private_key_file] [ANSIBLE_PRIVATE_KEY_FILE] = "";
    TIMEOUT: [defaults.timeout, ssh_connection.timeout] [ANSIBLE_TIMEOUT, ANSIBLE_SSH_TIMEOUT] = "10";
    RETRIES: [connection.retries, ssh_connection.retries] [ANSIBLE_SSH_RETRIES] = "0";
    HOST_KEY_CHECKING: [defaults.host_key_checking, ssh_connection.host_key_checking]
        [ANSIBLE_HOST_KEY_CHECKING, ANSIBLE_SSH_HOST_KEY_CHECKING] = "true";
    SSH_PROGRAM: [ssh_connection.ssh_executable] [ANSIBLE_SSH_EXECUTABLE] = "ssh";
    SSH_ARGS: [ssh_connection.ssh_args] [ANSIBLE_SSH_ARGS] = "";
    SSH_COMMON_ARGS: [ssh_connection.ssh_common_args] [ANSIBLE_SSH_COMMON_ARGS] = "";
    SSH_EXTRA_ARGS: [ssh_connection.ssh_extra_args] [ANSIBLE_SSH_EXTRA_ARGS] = "";
    BECOME: [privilege_escalation.become] [ANSIBLE_BECOME] = "false";
    BECOME_METHOD: [privilege_escalation.become_method] [ANSIBLE_BECOME_METHOD] = "sudo";
    BECOME_USER: [privilege_escalation.become_user] [ANSIBLE_BECOME_USER] = "root";
    BECOME_PROGRAM: [privilege_escalation.become_exe] [ANSIBLE_BECOME_EXE] = "";
    BECOME_FLAGS: [privilege_escalation.become_flags] [ANSIBLE_BECOME_FLAGS] = "";
    BECOME_PASSWORD: [] [ANSIBLE_BECOME_PASS] = "";
    BECOME_SAME_USER: [privilege_escalation.become_allow_same_user] [ANSIBLE_BECOME_ALLOW_SAME_USER] = "false";
    PYTHON: [defaults.interpreter_python] [ANSIBLE_PYTHON_INTERPRETER] = "auto";
    REMOTE_TMP: [defaults.remote_tmp] [ANSIBLE_REMOTE_TEMP, ANSIBLE_REMOTE_TMP] = "~/.ansible/tmp";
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

/// The command line laid over the configuration.
pub(crate) struct Defaults {
    pub(super) connection: String,
    pub(super) user: Option<String>,
    pub(super) port: Option<u16>,
    pub(super) ssh: Ssh,
    pub(super) escalate: bool,
    pub(super) become_method: String,
    pub(super) become_user: String,
    pub(super) become_program: Option<String>,
    pub(super) become_flags: Option<String>,
    pub(super) become_password: Option<Secret>,
    pub(super) becomes_same_user: bool,
    pub(super) python: String,
    pub(super) remote_tmp: String,
}

impl Defaults {
    pub(crate) fn connection(&self) -> &str {
        &self.connection
    }

    pub(crate) fn new(config: &Config, options: &ConnectionOptions) -> Result<Defaults, ConfigError> {
        let text = |option: &Option<String>, setting| option.clone().or_else(|| config.text(setting));
        let private_key = options.private_key.clone().or_else(|| config.path(&PRIVATE_KEY));
        let ssh = Ssh {
            program: config.text(&SSH_PROGRAM).unwrap_or_else(|| SSH_PROGRAM.default.to_owned()),
            args: config.text(&SSH_ARGS).unwrap_or_default(),
            common_args: text(&options.ssh_common_args, &SSH_COMMON_ARGS).unwrap_or_default(),
            extra_args: text(&options.ssh_extra_args, &SSH_EXTRA_ARGS).unwrap_or_default(),
            private_key: private_key.map(|file| file.to_string_lossy().into_owned()),
            passphrase: None,
            password: options.password.clone().and_then(Secret::new),
            checks_host_key: config.switch(&HOST_KEY_CHECKING),
            timeout: options.timeout.or(in_range(config, &TIMEOUT)?).unwrap_or(10),
            retries: in_range(config, &RETRIES)?.unwrap_or(0),
        };
        Ok(Defaults {
            connection: text(&options.connection, &TRANSPORT).unwrap_or_default(),
            user: text(&options.user, &USER),
            port: in_range(config, &PORT)?,
            ssh,
            escalate: options.escalate || config.switch(&BECOME),
            become_method: text(&options.become_method, &BECOME_METHOD).unwrap_or_default(),
            become_user: text(&options.become_user, &BECOME_USER).unwrap_or_default(),
            become_program: config.text(&BECOME_PROGRAM),
            become_flags: config.text(&BECOME_FLAGS),
            become_password: text(&options.become_password, &BECOME_PASSWORD).and_then(Secret::new),
            becomes_same_user: config.switch(&BECOME_SAME_USER),
            python: config.text(&PYTHON).unwrap_or_default(),
            remote_tmp: config.text(&REMOTE_TMP).unwrap_or_default(),
        })
    }
}

fn in_range<T: TryFrom<i64>>(config: &Config, setting: &Setting) -> Result<Option<T>, ConfigError> {
    let narrow = |number: i64| {
        T::try_from(number).map_err(|_| ConfigError::Invalid {
            name: setting.ini.first().map(|(_, key)| key.to_string()).unwrap_or_default(),
            value: number.to_string(),
            expected: "a small number that is not negative".to_owned(),
        })
    };
    config.integer(setting)?.map(narrow).transpose()
}
