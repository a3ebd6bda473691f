//! Works a [`Target`] out from variables, keywords and defaults.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use understudy_base::setting::{self, Setting, Support, newer};
use understudy_compat::{Dict, Value};

use crate::container::{Container, Engine};
use crate::defaults::{Defaults, NewerOptions};
use crate::target::{Become, Login, Secret, Ssh, Target, Transport};

const PASSWORD: [&str; 3] = ["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"];

/// A task's connection keywords, templated.
#[derive(Clone, Debug, Default)]
pub struct Keywords {
    pub connection: Option<String>,
    pub remote_user: Option<String>,
    pub port: Option<u16>,
    /// `become`.
    pub escalate: Option<bool>,
    pub become_user: Option<String>,
    pub become_method: Option<String>,
    pub become_flags: Option<String>,
    pub become_exe: Option<String>,
}

/// Gives a host's variable, templated.
type Lookup<'a> = &'a dyn Fn(&str) -> Result<Option<Value>, String>;

/// Each method takes the names of one setting, the one that wins first.
struct Variables<'a>(Lookup<'a>);

impl Variables<'_> {
    fn value<'n>(&self, names: &[&'n str]) -> Result<Option<(&'n str, Value)>, String> {
        for name in names {
            if let Some(value) = self.0(name)?.filter(|value| !value.is_none()) {
                return Ok(Some((name, value)));
            }
        }
        Ok(None)
    }

    fn text(&self, names: &[&str]) -> Result<Option<String>, String> {
        let Some((name, value)) = self.value(names)? else { return Ok(None) };
        let value = match value {
            Value::Object(object) => object.to_plain().map_err(|error| error.0)?,
            value => value,
        };
        match value {
            Value::Str(text) => Ok(Some(text.to_string())),
            Value::Int(number) => Ok(Some(number.to_string())),
            Value::Float(number) => Ok(Some(format!("{number:?}"))),
            other => Err(format!("{name} must be a string, not a {}", other.type_name())),
        }
    }

    fn filled(&self, names: &[&str]) -> Result<Option<String>, String> {
        Ok(self.text(names)?.filter(|text| !text.is_empty()))
    }

    fn secret(&self, names: &[&str]) -> Result<Option<Secret>, String> {
        Ok(self.text(names)?.and_then(Secret::new))
    }

    fn number<T: FromStr>(&self, names: &[&str]) -> Result<Option<T>, String> {
        let parse = |text: String| {
            text.trim().parse().map_err(|_| format!("{} is '{text}', which is not a valid number", names.join(" or ")))
        };
        self.filled(names)?.map(parse).transpose()
    }

    fn list(&self, name: &str) -> Result<Vec<String>, String> {
        Ok(match self.value(&[name])? {
            Some((_, Value::Str(text))) => text.split(',').map(|item| item.trim().to_owned()).collect(),
            given => given.iter().flat_map(|(_, items)| items.one_or_many()).map(Value::to_string).collect(),
        })
    }

    /// Fails if a variable gives a value to an option that is not implemented.
    fn refuse_unimplemented(&self, options: &[Setting]) -> Result<(), String> {
        for option in options {
            let Support::RefusedUnless(harmless) = option.support else { continue };
            if self.filled(option.variables)?.is_some_and(|value| !harmless.contains(&&*value.to_lowercase())) {
                return Err(format!(
                    "{} would change how the host is reached, and is not implemented",
                    option.variables.join(" or ")
                ));
            }
        }
        Ok(())
    }

    fn switch(&self, names: &[&str]) -> Result<Option<bool>, String> {
        Ok(self.value(names)?.map(|(_, value)| value.to_switch().unwrap_or(false)))
    }
}

impl Target {
    /// As in Ansible, variables win over keywords, and keywords over the command line and the configuration.
    pub fn resolve(host: &str, keywords: &Keywords, variable: Lookup, defaults: &Defaults) -> Result<Target, String> {
        let variables = Variables(variable);
        let connection = variables.filled(&["ansible_connection"])?.or_else(|| keywords.connection.clone());
        let transport = transport(connection.as_ref().unwrap_or(&defaults.connection), &variables, defaults)?;
        let [own_host, own_user] = match &transport {
            Transport::Container(container) => container.engine.host_and_user(),
            _ => [&[][..]; 2],
        };
        let user = variables.filled(&[own_user, &["ansible_ssh_user", "ansible_user"]].concat())?;
        let login = Login {
            address: variables
                .filled(&[own_host, &["ansible_ssh_host", "ansible_host"]].concat())?
                .unwrap_or_else(|| host.to_owned()),
            user: user.or_else(|| keywords.remote_user.clone()).or_else(|| defaults.user.clone()),
            port: variables.number(&["ansible_ssh_port", "ansible_port"])?.or(keywords.port).or(defaults.port),
            transport,
        };
        let is_needed = |escalation: &Become| defaults.becomes_same_user || !login.is_user(&escalation.user);
        Ok(Target {
            escalation: escalation(keywords, &variables, defaults, &login)?.filter(is_needed),
            login: Arc::new(login),
            python: variables.filled(&["ansible_python_interpreter"])?.unwrap_or_else(|| defaults.python.clone()),
            script_interpreter: None,
            python_candidates: variables.list("ansible_interpreter_python_fallback")?,
            shell: variables.filled(&["ansible_shell_executable"])?.unwrap_or_else(|| defaults.shell.clone()),
            avoids_syslog: variables.switch(&["ansible_no_target_syslog"])?.unwrap_or(defaults.avoids_syslog),
            remote_tmp: variables.filled(&["ansible_remote_tmp"])?.unwrap_or_else(|| defaults.remote_tmp.clone()),
            reports_python: false,
            folder: None,
        })
    }

    /// Finds the connection plugin, if one is needed, and reads the variables that its documentation names.
    /// `find` gives a plugin's full name and its file.
    pub fn with_plugin(
        self,
        find: impl FnOnce(&str) -> Option<(String, PathBuf)>,
        variable: Lookup,
    ) -> Result<Target, String> {
        let Transport::Plugin { name, password, .. } = &self.login.transport else { return Ok(self) };
        let Some((full_name, file)) = find(name) else { return Ok(self) };
        let source = fs::read_to_string(file).map_err(|error| format!("cannot read {name}: {error}"))?;
        let mut values = Dict::new();
        for name in source.lines().filter_map(|line| line.trim().strip_prefix("- name: ")) {
            values.update(&variable(name)?.into_iter().map(|value| (name, value)).collect());
        }
        let variables = Some(Secret(serde_json::to_string(&values).map_err(|error| error.to_string())?));
        let transport = Transport::Plugin { name: full_name, variables, password: password.clone() };
        Ok(Target { login: self.login.through(transport), ..self })
    }
}

impl Login {
    fn is_user(&self, name: &str) -> bool {
        match self.transport {
            Transport::Local if rustix::process::getuid().is_root() => name == "root",
            Transport::Local => name != "root" && env::var("USER").is_ok_and(|user| user == name),
            _ => self.user.as_deref() == Some(name),
        }
    }
}

fn without_collection(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn transport(name: &str, variables: &Variables, defaults: &Defaults) -> Result<Transport, String> {
    let read = |setting: &Setting| {
        let configured = || defaults.containers.get(setting.variables.first()?).cloned();
        Ok(variables.value(setting.variables)?.map(|(_, value)| value).or_else(configured))
    };
    let container = |engine| Container::new(engine, &read).map(Transport::Container);
    match without_collection(name) {
        "local" => Ok(Transport::Local),
        "ssh" | "smart" | "paramiko" | "paramiko_ssh" => {
            let mut ssh = ssh(variables, defaults.ssh.clone())?;
            defaults.newer.iter().try_for_each(|options| apply_newer(&mut ssh, variables, options))?;
            Ok(Transport::Ssh(ssh))
        }
        "docker" => container(Engine::Docker),
        "podman" => container(Engine::Podman),
        "chroot" => Ok(Transport::Chroot),
        _ => {
            let password = variables.secret(&PASSWORD)?.or_else(|| defaults.ssh.password.clone());
            Ok(Transport::Plugin { name: name.to_owned(), variables: None, password })
        }
    }
}

fn ssh(variables: &Variables, usual: Ssh) -> Result<Ssh, String> {
    variables.refuse_unimplemented(setting::ssh::ALL)?;
    let private_key = variables.filled(&["ansible_ssh_private_key_file", "ansible_private_key_file"])?;
    let password = variables.secret(&PASSWORD)?;
    let checks_host_key = variables.switch(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"])?;
    Ok(Ssh {
        program: variables.filled(&["ansible_ssh_executable"])?.unwrap_or(usual.program),
        args: variables.text(&["ansible_ssh_args"])?.unwrap_or(usual.args),
        common_args: variables.text(&["ansible_ssh_common_args"])?.unwrap_or(usual.common_args),
        extra_args: variables.text(&["ansible_ssh_extra_args"])?.unwrap_or(usual.extra_args),
        private_key: private_key.or(usual.private_key),
        passphrase: variables.secret(&["ansible_ssh_private_key_passphrase", "ansible_private_key_passphrase"])?,
        password: password.or(usual.password),
        checks_host_key: checks_host_key.unwrap_or(usual.checks_host_key),
        timeout: variables.number(&["ansible_ssh_timeout", "ansible_timeout"])?.unwrap_or(usual.timeout),
        retries: variables.number(&["ansible_ssh_retries"])?.unwrap_or(usual.retries),
    })
}

fn apply_newer(ssh: &mut Ssh, variables: &Variables, configured: &NewerOptions) -> Result<(), String> {
    if configured.has_private_key || variables.filled(newer::PRIVATE_KEY.variables)?.is_some() {
        return Err("a key in ansible_private_key or ANSIBLE_PRIVATE_KEY needs the setting ssh_agent, which is not \
                    implemented: add the key to your own agent, or name its file in ansible_private_key_file"
            .into());
    }
    match variables
        .filled(newer::PASSWORD_MECHANISM.variables)?
        .as_ref()
        .unwrap_or(&configured.password_mechanism)
        .as_str()
    {
        "ssh_askpass" | "sshpass" => {}
        "disable" => ssh.password = None,
        other => return Err(format!("password_mechanism is '{other}', but must be ssh_askpass, sshpass or disable")),
    }
    Ok(())
}

fn escalation(
    keywords: &Keywords,
    variables: &Variables,
    defaults: &Defaults,
    login: &Login,
) -> Result<Option<Become>, String> {
    if !variables.switch(&["ansible_become"])?.or(keywords.escalate).unwrap_or(defaults.escalate) {
        return Ok(None);
    }
    let method = variables.filled(&["ansible_become_method"])?.or_else(|| keywords.become_method.clone());
    let method = without_collection(method.as_ref().unwrap_or(&defaults.become_method)).to_owned();
    let usual = match method.as_str() {
        "sudo" => &defaults.sudo,
        "su" => &defaults.su,
        _ => &defaults.other,
    };
    let given = |what: &str, keyword: &Option<String>| -> Result<_, String> {
        let variable = variables.filled(&[&format!("ansible_{method}_{what}"), &format!("ansible_become_{what}")])?;
        Ok(variable.or_else(|| keyword.clone().filter(|text| !text.is_empty())))
    };
    let password =
        variables.secret(&[&format!("ansible_{method}_pass"), "ansible_become_pass", "ansible_become_password"])?;
    let folder = match &defaults.newer {
        Some(configured) if method == "sudo" => {
            variables.filled(newer::SUDO_CHDIR.variables)?.or_else(|| configured.sudo_folder.clone())
        }
        _ => None,
    };
    let seconds = match (&defaults.newer, &login.transport) {
        (Some(_), Transport::Local) => variables.number::<i64>(newer::BECOME_SUCCESS_TIMEOUT.variables)?,
        _ => None,
    };
    Ok(Some(Become {
        folder,
        timeout: seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds.unsigned_abs())),
        user: given("user", &keywords.become_user)?.unwrap_or_else(|| usual.user.clone()),
        program: given("exe", &keywords.become_exe)?.or_else(|| usual.program.clone()),
        flags: given("flags", &keywords.become_flags)?.or_else(|| usual.flags.clone()),
        password: password.or_else(|| usual.password.clone()),
        method,
    }))
}

#[cfg(test)]
mod tests {
    use understudy_base::config::Config;
    use understudy_base::options::ConnectionOptions;
    use understudy_compat::dict;
    use understudy_compat::rules::Rules;

    use super::*;

    fn resolve(variables: Dict, keywords: Keywords) -> Result<Target, String> {
        let options = ConnectionOptions { user: Some("flag".into()), ..Default::default() };
        let defaults = Defaults::new(&Config::default(), &options).unwrap();
        Target::resolve("web", &keywords, &|name| Ok(variables.get(name).cloned()), &defaults)
    }

    #[test]
    fn variables_beat_keywords_which_beat_the_command_line() {
        let user = |variables, keywords| resolve(variables, keywords).unwrap().login.user.clone().unwrap();
        let keywords = Keywords { remote_user: Some("keyword".into()), ..Default::default() };
        assert_eq!(user(dict! {}, Keywords::default()), "flag");
        assert_eq!(user(dict! {}, keywords.clone()), "keyword");
        assert_eq!(user(dict! { "ansible_user" => "variable" }, keywords), "variable");
    }

    #[test]
    fn debug_output_hides_passwords() {
        let variables =
            dict! { "ansible_password" => "hush", "ansible_become" => "yes", "ansible_sudo_pass" => "hush" };
        let target = resolve(variables, Keywords::default()).unwrap();
        assert!(target.escalation.as_ref().unwrap().password.is_some());
        assert!(!format!("{target:?}").contains("hush"));
    }

    #[test]
    fn the_newer_options_count_only_under_the_newer_rules() {
        let under = |rules, variables: Dict| {
            let config = Config::default();
            let defaults = Defaults::new(&config, &ConnectionOptions::default()).unwrap().following(rules, &config);
            Target::resolve("web", &Keywords::default(), &|name| Ok(variables.get(name).cloned()), &defaults)
        };
        let (old, new) = (Rules::default(), Rules::NEWEST);
        let key = dict! { "ansible_ssh_private_key" => "hush" };
        assert!(under(old, key.clone()).is_ok());
        assert!(under(new, key).is_err_and(|error| error.contains("ssh_agent") && !error.contains("hush")));
        let by = |mechanism| dict! { "ansible_password" => "x", "ansible_ssh_password_mechanism" => mechanism };
        let passwords = |rules, mechanism| under(rules, by(mechanism)).map(|target| target.passwords().count());
        assert_eq!(
            [passwords(old, "disable"), passwords(new, "disable"), passwords(new, "sshpass")],
            [1, 0, 1].map(Ok)
        );
        assert!(passwords(new, "other").is_err());
        let elsewhere = dict! { "ansible_become" => true, "ansible_sudo_chdir" => "/srv" };
        let folder = |rules| under(rules, elsewhere.clone()).unwrap().escalation.unwrap().folder;
        assert_eq!([folder(old), folder(new)], [None, Some("/srv".into())]);
    }

    #[test]
    fn a_bad_port_is_named() {
        assert!(resolve(dict! { "ansible_port" => 70000 }, Keywords::default()).unwrap_err().contains("ansible_port"));
    }
}
