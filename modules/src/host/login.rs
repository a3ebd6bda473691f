//! Notices changes to what `sudo` and `su` read when they log a user in, so that an agent that they started
//! does not outlive its rule, its groups or its limits.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{accounts, files};

/// Rules and groups may also come from a directory service, whose changes no file shows.
const MAX_AGE: Duration = Duration::from_secs(60);
const MAX_INCLUDE_DEPTH: usize = 8;

const SUDOERS: [&str; 3] = ["/etc/sudoers", "/etc/sudoers-rs", "/usr/local/etc/sudoers"];
/// Files and folders under `/etc`.
const SETTINGS: &str = "sudo.conf sudoers.d nsswitch.conf login.defs environment default/locale locale.conf profile profile.d \
    security/limits.conf security/limits.d security/pam_env.conf security/access.conf security/group.conf \
    pam.d/sudo pam.d/sudo-i pam.d/su pam.d/su-l pam.d/system-auth pam.d/common-auth pam.d/common-account \
    pam.d/common-session pam.d/common-session-noninteractive";
/// Files in the home folder, which `sudo -i` and `su -` read.
const PROFILES: [&str; 4] = [".profile", ".bash_profile", ".bash_login", ".bashrc"];
const ACCOUNTS: [&str; 3] = ["/etc/passwd", "/etc/group", "/etc/shadow"];

/// The state of the login's files when this process started.
pub(crate) struct LoginWatch {
    started: Instant,
    settings: Vec<PathBuf>,
    settings_stamp: u64,
    /// The user who ran `sudo`, and the one that it made us. Empty if the first is not known.
    users: Vec<accounts::User>,
    accounts_stamp: u64,
    account_lines: Vec<String>,
}

impl LoginWatch {
    pub fn start() -> LoginWatch {
        let (own, mut settings) = (accounts::current_user(), system_settings());
        settings.extend(own.iter().flat_map(|user| PROFILES.map(|name| Path::new(&user.home).join(name))));
        let caller = std::env::var("SUDO_USER").ok().and_then(|name| accounts::user_named(&name));
        let users = caller.zip(own).map(<[_; 2]>::from).map(Vec::from).unwrap_or_default();
        LoginWatch {
            started: Instant::now(),
            settings_stamp: stamp(&settings),
            settings,
            accounts_stamp: stamp(&ACCOUNTS),
            account_lines: account_lines(&users),
            users,
        }
    }

    /// Whether a new login could turn out differently.
    pub fn is_stale(&mut self) -> bool {
        let accounts_stamp = stamp(&ACCOUNTS);
        // A change to other accounts does not count, so that a loop over users keeps its login.
        if accounts_stamp != self.accounts_stamp && account_lines(&self.users) != self.account_lines {
            return true;
        }
        self.accounts_stamp = accounts_stamp;
        self.started.elapsed() > MAX_AGE || stamp(&self.settings) != self.settings_stamp
    }
}

/// A number that changes with the system's login settings. Only root can see all of them.
pub(crate) fn settings_stamp() -> u64 {
    stamp(&system_settings())
}

fn system_settings() -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        SETTINGS.split_whitespace().flat_map(|name| with_entries(&Path::new("/etc").join(name))).collect();
    for file in SUDOERS {
        add_sudoers(file.as_ref(), MAX_INCLUDE_DEPTH, &mut paths);
    }
    paths.sort();
    paths.dedup();
    paths
}

/// A path, and its entries if it is a folder.
fn with_entries(path: &Path) -> Vec<PathBuf> {
    std::iter::once(path.to_owned()).chain(files::names_in(path).iter().map(|name| path.join(name))).collect()
}

fn add_sudoers(path: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    for file in with_entries(path) {
        let text = files::read_text(&file).filter(|_| depth > 0).unwrap_or_default();
        for (word, included) in text.lines().filter_map(|line| line.trim().split_once([' ', '\t'])) {
            if matches!(word, "@include" | "@includedir" | "#include" | "#includedir") {
                add_sudoers(&files::folder_of(&file).join(included.trim().trim_matches('"')), depth - 1, paths);
            }
        }
        paths.push(file);
    }
}

fn stamp(paths: &[impl AsRef<Path>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let found = fs::metadata(path).ok();
        found.map(|found| (found.ino(), found.size(), found.ctime(), found.ctime_nsec())).hash(&mut hasher);
    }
    hasher.finish()
}

/// The lines of the account files that concern `users`, or all lines if there are none.
fn account_lines(users: &[accounts::User]) -> Vec<String> {
    let concerns = |line: &&str| {
        let is_about = |user: &accounts::User| {
            line.split([':', ',']).any(|field| field == user.name)
                || line.split(':').nth(2) == Some(&user.gid.to_string())
        };
        users.is_empty() || users.iter().any(is_about)
    };
    let lines = |path| match files::read_text(path) {
        Some(text) => text.lines().filter(concerns).collect::<Vec<_>>().join("\n"),
        None => stamp(&[path]).to_string(),
    };
    ACCOUNTS.map(lines).into()
}
