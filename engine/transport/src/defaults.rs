//! What holds for a connection when no variable or keyword says otherwise.

use crate::target::DEFAULT_SHELL;
use understudy_base::config::{Config, ConfigError};
use understudy_base::options::ConnectionOptions;
use understudy_base::setting;
use understudy_base::setting::Setting;
use understudy_base::setting::{newer, su, sudo};
use understudy_compat::Dict;
use understudy_compat::rules::{Rule, Rules};

use crate::container;
use crate::target::{DEFAULT_TIMEOUT, Secret, Ssh};

/// The command line laid over the configuration.
pub struct Defaults {
    pub connection: String,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub ssh: Ssh,
    /// The options of the container connections, by the names of their variables.
    pub containers: Dict,
    pub escalate: bool,
    pub become_method: String,
    pub sudo: BecomeDefaults,
    pub su: BecomeDefaults,
    /// For any other method.
    pub other: BecomeDefaults,
    pub shell: String,
    pub avoids_syslog: bool,
    pub becomes_same_user: bool,
    pub python: String,
    pub remote_tmp: String,
    /// `None` under the rules of a release that does not have them.
    pub newer: Option<NewerOptions>,
}

/// The options that came with ansible-core 2.19.
pub struct NewerOptions {
    pub has_private_key: bool,
    pub password_mechanism: String,
    pub sudo_folder: Option<String>,
}

/// What the configuration says for one method of `become`.
pub struct BecomeDefaults {
    pub user: String,
    pub program: Option<String>,
    pub flags: Option<String>,
    pub password: Option<Secret>,
}

impl Defaults {
    pub fn connection(&self) -> &str {
        &self.connection
    }

    /// The same, with the options that exist only under `rules`.
    pub fn following(self, rules: Rules, config: &Config) -> Defaults {
        let newer = rules.has(Rule::ConnectionOptions).then(|| NewerOptions {
            has_private_key: config.text(&newer::PRIVATE_KEY).is_some(),
            password_mechanism: config.text(&newer::PASSWORD_MECHANISM).unwrap_or_default(),
            sudo_folder: config.text(&newer::SUDO_CHDIR),
        });
        Defaults { newer, ..self }
    }

    pub fn new(config: &Config, options: &ConnectionOptions) -> Result<Defaults, ConfigError> {
        let text = |option: &Option<String>, setting| option.clone().or_else(|| config.text(setting));
        let private_key = options.private_key.clone().or_else(|| config.path(&setting::DEFAULT_PRIVATE_KEY_FILE));
        let ssh = Ssh {
            program: config
                .text(&setting::ssh::SSH_EXECUTABLE)
                .unwrap_or_else(|| setting::ssh::SSH_EXECUTABLE.default.to_owned()),
            // Ansible's default only sets up a control master, which one lasting connection does not need.
            args: config
                .text(&setting::ssh::SSH_ARGS)
                .filter(|_| config.is_set(&setting::ssh::SSH_ARGS))
                .unwrap_or_default(),
            common_args: text(&options.ssh_common_args, &setting::ssh::SSH_COMMON_ARGS).unwrap_or_default(),
            extra_args: text(&options.ssh_extra_args, &setting::ssh::SSH_EXTRA_ARGS).unwrap_or_default(),
            private_key: private_key.map(|file| file.to_string_lossy().into_owned()),
            passphrase: None,
            password: options.password.clone().and_then(Secret::new),
            checks_host_key: config.switch(&setting::ssh::HOST_KEY_CHECKING),
            timeout: options.timeout.or(in_range(config, &setting::ssh::TIMEOUT)?).unwrap_or(DEFAULT_TIMEOUT),
            retries: in_range(config, &setting::ssh::RECONNECTION_RETRIES)?.unwrap_or(0),
        };
        let given = |setting| config.text(setting).filter(|_| config.is_set(setting));
        let escalation = |[user, program, flags, password]: [&'static Setting; 4]| BecomeDefaults {
            user: text(&options.become_user, user).unwrap_or_default(),
            program: given(program),
            flags: given(flags),
            password: text(&options.become_password, password).and_then(Secret::new),
        };
        Ok(Defaults {
            connection: text(&options.connection, &setting::DEFAULT_TRANSPORT).unwrap_or_default(),
            user: text(&options.user, &setting::DEFAULT_REMOTE_USER),
            port: in_range(config, &setting::DEFAULT_REMOTE_PORT)?,
            ssh,
            containers: container::configured(config),
            escalate: options.escalate || config.switch(&setting::DEFAULT_BECOME),
            become_method: text(&options.become_method, &setting::DEFAULT_BECOME_METHOD).unwrap_or_default(),
            sudo: escalation([&sudo::BECOME_USER, &sudo::BECOME_EXE, &sudo::BECOME_FLAGS, &sudo::BECOME_PASS]),
            su: escalation([&su::BECOME_USER, &su::BECOME_EXE, &su::BECOME_FLAGS, &su::BECOME_PASS]),
            other: escalation([
                &setting::DEFAULT_BECOME_USER,
                &setting::DEFAULT_BECOME_EXE,
                &setting::DEFAULT_BECOME_FLAGS,
                &sudo::BECOME_PASS,
            ]),
            shell: config.text(&setting::DEFAULT_EXECUTABLE).unwrap_or_else(|| DEFAULT_SHELL.into()),
            avoids_syslog: config.switch(&setting::DEFAULT_NO_TARGET_SYSLOG),
            becomes_same_user: config.switch(&setting::BECOME_ALLOW_SAME_USER),
            python: config.text(&setting::INTERPRETER_PYTHON).unwrap_or_default(),
            remote_tmp: config.text(&setting::sh::REMOTE_TMP).unwrap_or_default(),
            newer: None,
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
