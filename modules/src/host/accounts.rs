//! Users and groups. A static program cannot load the name service's libraries, so it asks `getent` for what
//! the files lack.

use std::process::{Command, Stdio};

use super::{files, fs};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct User {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    pub comment: String,
    pub home: String,
    pub shell: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Group {
    pub name: String,
    pub gid: u32,
    pub members: Vec<String>,
}

fn parse_user(line: &str) -> Option<User> {
    let [name, _, uid, gid, comment, home, shell] = line.split(':').collect::<Vec<_>>()[..] else { return None };
    let (uid, gid) = (uid.parse().ok()?, gid.parse().ok()?);
    Some(User { name: name.into(), uid, gid, comment: comment.into(), home: home.into(), shell: shell.into() })
}

fn parse_group(line: &str) -> Option<Group> {
    let [name, _, gid, members] = line.split(':').collect::<Vec<_>>()[..] else { return None };
    Some(Group {
        name: name.into(),
        gid: gid.parse().ok()?,
        members: members.split_terminator(',').map(Into::into).collect(),
    })
}

/// What `getent` prints for these arguments, which is nothing if it finds nothing.
pub(crate) fn getent(arguments: &[&str]) -> String {
    if let Some(programs) = fs::simulated(|simulation| simulation.programs) {
        let words: Vec<_> = ["getent", "--"].iter().chain(arguments).map(|word| (*word).to_owned()).collect();
        return programs.map(|run| run(&words, &[]).1).unwrap_or_default();
    }
    let output = Command::new("getent").arg("--").args(arguments).stdin(Stdio::null()).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// The entry for a name or a number, from macOS's directory service, in the form of a line of the file.
fn from_directory(database: &str, field: usize, key: &str) -> Option<String> {
    let (category, id, fields) = match database {
        "passwd" => ("user", "uid", &["name", "password", "uid", "gid", "gecos", "dir", "shell"][..]),
        _ => (database, "gid", &["name", "password", "gid", "users"][..]),
    };
    let query = ["-q", category, "-a", if field == 0 { "name" } else { id }, key];
    let record = String::from_utf8(Command::new("dscacheutil").args(query).output().ok()?.stdout).ok()?;
    let value = |name: &&str| record.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    value(&"name")?;
    Some(fields.iter().map(|name| value(name).unwrap_or_default().trim()).collect::<Vec<_>>().join(":"))
}

/// The line of `database` whose field number `field` is `key`.
fn entry(database: &str, field: usize, key: &str) -> Option<String> {
    let pick = |text: String| text.lines().find(|line| line.split(':').nth(field) == Some(key)).map(str::to_owned);
    // A directory service may answer under another spelling of the name, but a number is never a name.
    let ask = || {
        Some(getent(&[database, key]).lines().next()?.to_owned()).filter(|_| field != 0 || key.parse::<u32>().is_err())
    };
    files::read_text(format!("/etc/{database}")).and_then(pick).or_else(|| {
        if cfg!(target_os = "macos") && !fs::is_simulated() { from_directory(database, field, key) } else { ask() }
    })
}

pub(crate) fn user_named(name: &str) -> Option<User> {
    parse_user(&entry("passwd", 0, name)?)
}

pub(crate) fn user_with_id(uid: u32) -> Option<User> {
    parse_user(&entry("passwd", 2, &uid.to_string())?)
}

/// The name of a user, or the number as text if it has none.
pub fn user_name(uid: u32) -> String {
    user_with_id(uid).map_or_else(|| uid.to_string(), |user| user.name)
}

pub(crate) fn current_user() -> Option<User> {
    user_with_id(rustix::process::getuid().as_raw())
}

pub(crate) fn group_named(name: &str) -> Option<Group> {
    parse_group(&entry("group", 0, name)?)
}

pub(crate) fn group_with_id(gid: u32) -> Option<Group> {
    parse_group(&entry("group", 2, &gid.to_string())?)
}

/// The group with this number or name.
pub(crate) fn group(key: &str) -> Option<Group> {
    key.parse().ok().and_then(group_with_id).or_else(|| group_named(key))
}

pub(crate) fn all_groups() -> Vec<Group> {
    getent(&["group"]).lines().filter_map(parse_group).collect()
}

/// The fields of a user's entry in the shadow database.
pub(crate) fn shadow(name: &str) -> Vec<String> {
    entry("shadow", 0, name).map(|line| line.split(':').map(Into::into).collect()).unwrap_or_default()
}
