//! What `ssh -G` makes of the user's configuration for one host.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use understudy_base::config::absolute;

use crate::target::{Login, Ssh};

/// Options that libssh2 cannot honour, unless they are off.
const BEYOND_LIBSSH2: [&str; 17] = [
    "proxyjump",
    "proxycommand",
    "forwardagent",
    "forwardx11",
    "localforward",
    "remoteforward",
    "dynamicforward",
    "bindaddress",
    "bindinterface",
    "pkcs11provider",
    "certificatefile",
    "revokedhostkeys",
    "knownhostscommand",
    "setenv",
    "permitlocalcommand",
    "canonicalizehostname",
    "hostbasedauthentication",
];

/// Option names in lower case, each with one value. A name may repeat.
#[derive(Clone)]
pub(super) struct Settings {
    pairs: Vec<(String, String)>,
    /// The configuration files that ssh read.
    pub files: Vec<PathBuf>,
}

impl Settings {
    /// `None` if ssh is not installed. An error is a reason to leave the whole login to the program.
    pub(super) fn ask(program: &str, arguments: &[String], address: &str) -> Result<Option<Settings>, String> {
        if !Path::new(program).ends_with("ssh") {
            return Err("ssh_executable names it".into());
        }
        match Command::new(program)
            .args(["-G", "-v"])
            .args(arguments)
            .args(["--", address])
            .stdin(Stdio::null())
            .output()
        {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Ok(output) if output.status.success() => Ok(Some(Settings::parse(
                &String::from_utf8_lossy(&output.stdout),
                &String::from_utf8_lossy(&output.stderr),
            ))),
            _ => Err("`ssh -G` failed".into()),
        }
    }

    fn parse(text: &str, log: &str) -> Settings {
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        let files = log.lines().filter_map(|line| line.strip_prefix("debug1: Reading configuration data "));
        Settings {
            pairs: pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
            files: files.map(PathBuf::from).collect(),
        }
    }

    /// The same settings for another host.
    pub(super) fn for_host(&self, address: &str) -> Settings {
        let mut settings = self.clone();
        settings.pairs.retain(|(name, _)| name != "hostname" && name != "host");
        settings.pairs.extend(["host", "hostname"].map(|name| (name.into(), address.into())));
        settings
    }

    /// OpenSSH's defaults, for a machine without it.
    pub(super) fn assume(login: &Login, options: &Ssh) -> Settings {
        let user = login.user.clone().or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "root".into());
        let usual_keys = ["rsa", "ecdsa", "ed25519"].map(|kind| format!("~/.ssh/id_{kind}")).to_vec();
        let keys = options.private_key.clone().map_or(usual_keys, |key| vec![key]);
        let pairs = [
            ("hostname", login.address.clone()),
            ("user", user),
            ("port", login.port.unwrap_or(22).to_string()),
            ("connecttimeout", options.timeout.to_string()),
            ("stricthostkeychecking", options.checks_host_key.to_string()),
            ("userknownhostsfile", "~/.ssh/known_hosts".into()),
            ("globalknownhostsfile", "/etc/ssh/ssh_known_hosts".into()),
        ];
        let pairs =
            pairs.into_iter().chain(keys.iter().map(|key| ("identityfile", absolute(key, None).display().to_string())));
        Settings { pairs: pairs.map(|(name, value)| (name.to_owned(), value)).collect(), files: Vec::new() }
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.pairs.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub(super) fn is_off(&self, name: &str) -> bool {
        matches!(self.get(name), Some("no" | "false" | "none"))
    }

    pub(super) fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// Whether ssh would try a method of authentication.
    pub(super) fn allows(&self, method: &str) -> bool {
        let is_on = match method {
            "publickey" => !self.is_off("pubkeyauthentication"),
            "gssapi-with-mic" => self.get("gssapiauthentication") == Some("yes"),
            _ if self.get("batchmode") == Some("yes") => false,
            "password" => !self.is_off("passwordauthentication"),
            _ => !self.is_off("kbdinteractiveauthentication"),
        };
        is_on && self.get("preferredauthentications").is_none_or(|all| all.split(',').any(|own| own == method))
    }

    pub(super) fn known_hosts_files(&self) -> impl Iterator<Item = PathBuf> {
        let lists = self.all("userknownhostsfile").chain(self.all("globalknownhostsfile"));
        lists.flat_map(str::split_whitespace).map(|file| absolute(file, None))
    }

    /// The first option that only the system's ssh can honour.
    pub(super) fn beyond_libssh2(&self) -> Option<&'static str> {
        let has_master = self.get("controlpath").is_some_and(|socket| Path::new(socket).exists());
        let is_on = |name: &&str| self.get(name).is_some() && !self.is_off(name);
        BEYOND_LIBSSH2.into_iter().find(is_on).or(has_master.then_some("controlpath"))
    }
}
