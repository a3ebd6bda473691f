//! The `docker` and `podman` connections, with the options that their plugins document.

use understudy_base::config::Config;
use understudy_base::setting::{Setting, docker, podman};
use understudy_compat::shell::quote;
use understudy_compat::{Dict, Value};

use crate::error::CallError;
use crate::secret::Secret;
use crate::shell::split_words;

/// Gives the value of a setting for one host.
type Reader<'a> = &'a dyn Fn(&Setting) -> Result<Option<Value>, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Docker,
    Podman,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Docker => "docker",
            Engine::Podman => "podman",
        }
    }

    /// The settings that name the container and the user. They win over the usual variables.
    pub(crate) fn host_and_user(self) -> [&'static [&'static str]; 2] {
        match self {
            Engine::Docker => [docker::REMOTE_ADDR.variables, docker::REMOTE_USER.variables],
            Engine::Podman => [podman::REMOTE_ADDR.variables, &[]],
        }
    }
}

/// The options that the configuration or the environment gives, each under the name of its variable.
pub(crate) fn configured(config: &Config) -> Dict {
    let settings = docker::ALL.iter().chain(podman::ALL);
    settings.filter_map(|setting| Some((*setting.variables.first()?, config.text(setting)?))).collect()
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Container {
    pub engine: Engine,
    program: String,
    extra_args: String,
    working_dir: Option<String>,
    is_privileged: bool,
    /// Shell commands that set the extra environment. They travel with the script, and so stay off command lines.
    pub(crate) exports: Secret,
    /// Seconds for a shell or `become` to start, if the user has set them.
    pub(crate) timeout: Option<u64>,
}

impl Container {
    pub(crate) fn new(engine: Engine, read: Reader) -> Result<Container, String> {
        let text = |setting| Ok::<_, String>(read(setting)?.map(|value| value.to_string()).filter(|it| !it.is_empty()));
        let seconds = |setting: &'static Setting| {
            let invalid = |text| format!("{} is '{text}', which is not a valid number", setting.variables[0]);
            text(setting)?.map(|text| text.parse::<u64>().map_err(|_| invalid(text))).transpose()
        };
        if engine == Engine::Docker {
            return Ok(Container {
                engine,
                program: engine.name().to_owned(),
                extra_args: text(&docker::DOCKER_EXTRA_ARGS)?.unwrap_or_default(),
                working_dir: text(&docker::WORKING_DIR)?,
                is_privileged: read(&docker::PRIVILEGED)?.and_then(|value| value.to_switch()).unwrap_or(false),
                exports: exports(engine, read(&docker::EXTRA_ENV)?)?,
                timeout: seconds(&docker::CONTAINER_TIMEOUT)?,
            });
        }
        if seconds(&podman::CONTAINER_TIMEOUT)?.is_some_and(|limit| limit > 0) {
            return Err("ansible_podman_timeout is not supported. Use the timeout keyword of the task instead.".into());
        }
        if text(&podman::PRIVILEGE_ESCALATION_METHOD)?.is_some_and(|method| !matches!(&*method, "auto" | "none")) {
            return Err("ansible_podman_privilege_escalation is not supported. Use become instead.".into());
        }
        Ok(Container {
            engine,
            program: text(&podman::PODMAN_EXECUTABLE)?.unwrap_or(engine.name().to_owned()),
            extra_args: text(&podman::PODMAN_EXTRA_ARGS)?.unwrap_or_default(),
            working_dir: text(&podman::WORKING_DIRECTORY)?,
            is_privileged: false,
            exports: exports(engine, read(&podman::EXTRA_ENV_VARS)?)?,
            timeout: None,
        })
    }

    /// See [`crate::Target::connection_options`].
    pub(crate) fn options(&self) -> Dict {
        let engine = self.engine.name();
        [("executable", &self.program), ("extra_args", &self.extra_args)]
            .into_iter()
            .map(|(name, value)| (format!("{engine}_{name}"), value))
            .collect()
    }

    /// The words that come before a command that is to run in the container.
    pub(crate) fn exec(&self, name: &str, user: Option<&str>) -> Result<Vec<String>, CallError> {
        let mut words = vec![self.program.clone()];
        words.extend(split_words(&self.extra_args, "the container's extra arguments")?);
        words.extend(["exec", "-i"].map(String::from));
        words.extend(user.map(|user| format!("--user={user}")));
        words.extend(self.working_dir.iter().map(|folder| format!("--workdir={folder}")));
        words.extend(self.is_privileged.then(|| "--privileged".into()));
        words.extend(["--", name].map(String::from));
        Ok(words)
    }
}

fn exports(engine: Engine, given: Option<Value>) -> Result<Secret, String> {
    let variable = format!("ansible_{}_extra_env", engine.name());
    let given = given.unwrap_or_else(|| Dict::new().into());
    let entries = given.as_dict().ok_or_else(|| format!("{variable} must be a dictionary"))?;
    let export = |(name, value): (&Value, &Value)| {
        let name = name.to_string();
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
            return Err(format!("{variable} has '{name}', which is not a name that a shell can pass on"));
        }
        match value {
            Value::Object(object) => Ok(object.to_plain().map_err(|error| error.0)?),
            Value::Str(_) => Ok(value.clone()),
            _ if engine == Engine::Podman => Ok(value.clone()),
            _ => Err(format!("{name} in {variable} must be a string. Put its value in quotes.")),
        }
        .map(|value| format!("export {name}={}\n", quote(&value.to_string())))
    };
    entries.iter().map(export).collect::<Result<_, _>>().map(Secret)
}
