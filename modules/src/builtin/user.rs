//! `user`

use std::collections::BTreeSet;
use std::path::Path;

use understudy_compat::{Dict, Value, dict};

use super::group::run_account_tool;
use crate::host::accounts::{self, Group, User};
use crate::host::system::Distribution;
use crate::host::{files, fs};
use crate::spec::{Kind, int, off, on, param, path, switch, text, texts};
use crate::task::{Module, OrFail, Outcome, Result, Stop, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "user",
    run,
    &[
        text("state").default("present").choices(&["absent", "present"]),
        text("name").required().aliases(&["user"]),
        int("uid"),
        off("non_unique"),
        text("group"),
        texts("groups"),
        off("append"),
        text("comment"),
        path("home"),
        path("shell"),
        text("password").secret(),
        text("update_password").default("always").choices(&["always", "on_create"]),
        on("create_home").aliases(&["createhome"]),
        off("move_home"),
        text("skeleton"),
        off("system"),
        off("force"),
        off("remove"),
        switch("password_lock"),
        param("expires", Kind::Float),
        int("password_expire_max"),
        int("password_expire_min"),
        int("password_expire_warn"),
        int("password_expire_account_disable").declined(),
        switch("generate_ssh_key"),
        int("ssh_key_bits").default("0"),
        text("ssh_key_type").default("rsa"),
        path("ssh_key_file"),
        text("ssh_key_comment"),
        text("ssh_key_passphrase").secret(),
        switch("local"),
        switch("hidden").declined(),
        text("login_class").declined(),
        text("seuser").declined(),
        text("profile").declined(),
        text("authorization").declined(),
        text("role").declined(),
        text("umask").declined(),
        int("uid_min").declined(),
        int("uid_max").declined(),
    ],
);

/// Each argument for a password's age, with `chage`'s option and the field of the shadow entry.
const AGES: [(&str, &str, usize); 3] =
    [("password_expire_min", "-m", 3), ("password_expire_max", "-M", 4), ("password_expire_warn", "-W", 5)];
const EXPIRY_FIELD: usize = 7;

fn run(task: &Task) -> Outcome {
    let (args, name) = (&task.args, task.args.text("name"));
    if let Some(lacking) = ["generate_ssh_key", "local"].into_iter().find(|switch| args.flag(switch)) {
        decline!("it does not implement the argument {lacking}");
    }
    check_password(task)?;
    check_shadow(task)?;
    if args.flag("append") && !args.has("groups") {
        task.warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups.This will change to an error in Ansible 2.14.");
    }
    let mut result = dict! { "name" => name, "state" => args.text("state"), "changed" => false };
    result.update(&match (args.text("state"), accounts::user_named(name)) {
        ("absent", None) => return Ok(result),
        ("absent", Some(_)) | (_, None) if task.check_mode => return Ok(dict! { "changed" => true }),
        ("absent", Some(_)) => remove(task)?,
        (_, None) => create(task)?,
        (_, Some(user)) => modify(task, &user)?,
    });
    if let Some(user) = accounts::user_named(name) {
        result.update(&dict! { "uid" => user.uid, "group" => user.gid, "comment" => user.comment, "home" => user.home, "shell" => user.shell });
        if set_ages(task)? {
            result.insert("changed", true);
        }
        if args.has("groups") {
            result.insert("groups", args.texts("groups").join(","));
        }
        if args.has("password") {
            result.insert("password", "NOT_LOGGING_PASSWORD");
        }
    }
    Ok(result)
}

fn check_password(task: &Task) -> Result<()> {
    let Some(hash) = task.args.non_empty("password") else { return Ok(()) };
    if hash.contains([':', '\n']) {
        fail!("The password must be a hash, which holds no colon and no line break.");
    }
    let digest_length =
        [("$1$", 22), ("$5$", 43), ("$6$", 86)].into_iter().find(|(scheme, _)| hash.starts_with(scheme));
    let digest = hash.rsplit('$').next().unwrap_or_default();
    let is_whole = digest_length.is_none_or(|(_, length)| digest.len() == length)
        && digest.chars().all(|mark| mark.is_ascii_alphanumeric() || "./=".contains(mark));
    if !(hash.starts_with('$') && is_whole || hash.chars().all(|mark| matches!(mark, '*' | '!'))) {
        task.warn("The input password appears not to have been hashed. The 'password' argument must be encrypted for this module to work properly.");
    }
    Ok(())
}

/// Declines locks, expiry and ages where the shadow database or its tools are out of reach.
fn check_shadow(task: &Task) -> Result<()> {
    let (args, name) = (&task.args, task.args.text("name"));
    if !AGES.iter().map(|(name, ..)| name).chain(&["password_lock", "expires"]).any(|name| args.has(name)) {
        return Ok(());
    }
    let is_hidden = accounts::user_named(name).is_some() && accounts::shadow(name).len() <= EXPIRY_FIELD;
    if is_hidden || task.tool("chage").is_err() || Distribution::detect().is_none_or(|it| it.family == "Alpine") {
        decline!("locks, expiry and ages need the shadow tools, and an entry that it can read");
    }
    expiry(task).map(drop)
}

/// A number in a user's shadow entry, where -1 stands for none.
fn shadow_number(name: &str, field: usize) -> i64 {
    accounts::shadow(name).get(field).and_then(|number| number.parse().ok()).unwrap_or(-1)
}

/// `expires` as the shadow entry has it, and as the tools take it.
fn expiry(task: &Task) -> Result<Option<(i64, String)>> {
    let Some(Value::Float(seconds)) = task.args.get("expires") else { return Ok(None) };
    match chrono::DateTime::from_timestamp(seconds.floor() as i64, 0).filter(|_| *seconds < 2.5e11) {
        Some(_) if *seconds < 0.0 => Ok(Some((-1, String::new()))),
        Some(time) => Ok(Some((time.timestamp() / 86400, time.format("%Y-%m-%d").to_string()))),
        None => decline!("expires is not a date"),
    }
}

/// Returns whether any differed.
fn set_ages(task: &Task) -> Result<bool> {
    let (name, mut options) = (task.args.text("name"), Options::default());
    for (argument, option, field) in AGES {
        options.value(option, task.args.int(argument).filter(|days| *days != shadow_number(name, field)));
    }
    if !options.0.is_empty() && !task.check_mode {
        run_account_tool(task, "chage", &options.0)?;
    }
    Ok(!options.0.is_empty())
}

/// Sets the password through a pipe, since anyone can read `useradd`'s command line.
fn set_password(task: &Task, hash: &str) -> Result<()> {
    let lock = if task.args.flag("password_lock") { "!" } else { "" };
    task.tool("chpasswd")?.arg("-e").input(format!("{}:{lock}{hash}\n", task.args.text("name"))).check().map(drop)
}

fn existing_group(key: &str) -> Result<Group> {
    accounts::group(key).ok_or_else(|| Stop::failed(format!("Group {key} does not exist")))
}

fn wanted_groups(task: &Task) -> Result<BTreeSet<String>> {
    let keys = task.args.texts("groups").into_iter().flat_map(|keys| keys.split(',')).map(str::trim);
    keys.filter(|key| !key.is_empty()).map(|key| Ok(existing_group(key)?.name)).collect()
}

/// Options for the shadow tools.
#[derive(Default)]
struct Options(Vec<String>);

impl Options {
    fn value(&mut self, option: &str, value: Option<impl ToString>) -> &mut Self {
        self.0.extend(value.into_iter().flat_map(|value| [option.to_owned(), value.to_string()]));
        self
    }

    fn switch(&mut self, option: &str, is_on: bool) -> &mut Self {
        self.0.extend(is_on.then(|| option.to_owned()));
        self
    }
}

fn remove(task: &Task) -> Outcome {
    let (force, remove) = (task.args.flag("force"), task.args.flag("remove"));
    let mut result = run_account_tool(task, "userdel", &Options::default().switch("-f", force).switch("-r", remove).0)?;
    result.update(&dict! { "changed" => true, "force" => force, "remove" => remove });
    Ok(result)
}

fn create(task: &Task) -> Outcome {
    let (args, mut options) = (&task.args, Options::default());
    let (groups, makes_home) = (Vec::from_iter(wanted_groups(task)?), args.flag("create_home"));
    options
        .value("-u", args.int("uid"))
        .switch("-o", args.has("uid") && args.flag("non_unique"))
        .value("-g", args.optional("group").map(existing_group).transpose()?.map(|group| group.gid))
        // `useradd` refuses to make a group that exists already.
        .switch("-N", !args.has("group") && accounts::group_named(args.text("name")).is_some())
        .value("-G", (!groups.is_empty()).then(|| groups.join(",")))
        .value("-c", args.optional("comment"))
        .value("-d", args.optional("home"))
        .value("-s", args.optional("shell"))
        .value("-e", expiry(task)?.map(|(_, date)| date))
        .switch(if makes_home { "-m" } else { "-M" }, true)
        .value("-k", args.optional("skeleton").filter(|_| makes_home))
        .switch("-r", args.flag("system"));
    if let Some(parent) = args.optional("home").filter(|_| makes_home).map(|home| files::folder_of(Path::new(home))) {
        fs::create_dir_all(parent).or_fail("Could not make the parent of the home", parent)?;
    }
    let mut result = run_account_tool(task, "useradd", &options.0)?;
    args.optional("password").map(|hash| set_password(task, hash)).transpose()?;
    result.update(&dict! { "changed" => true, "system" => args.flag("system"), "create_home" => makes_home });
    Ok(result)
}

fn modify(task: &Task, user: &User) -> Outcome {
    let (args, mut options) = (&task.args, Options::default());
    let differing = |name, current: &str| args.optional(name).filter(|wanted| *wanted != current);
    let (uid, home) = (args.int("uid").filter(|uid| *uid != i64::from(user.uid)), differing("home", &user.home));
    let moves_home = home.is_some() && args.flag("move_home");
    if args.flag("create_home") && !files::exists(home.filter(|_| !moves_home).unwrap_or(&user.home)) {
        decline!("it does not make a home for a user who exists already");
    }
    let gid = args.optional("group").map(existing_group).transpose()?.map(|group| group.gid);
    options
        .value("-u", uid)
        .switch("-o", uid.is_some() && args.flag("non_unique"))
        .value("-g", gid.filter(|gid| *gid != user.gid))
        .value("-c", differing("comment", &user.comment))
        .value("-d", home)
        .switch("-m", moves_home)
        .value("-s", differing("shell", &user.shell));
    if args.has("groups") {
        let current = accounts::all_groups().into_iter().filter(|group| group.members.contains(&user.name));
        let (current, wanted): (BTreeSet<_>, _) = (current.map(|group| group.name).collect(), wanted_groups(task)?);
        if !wanted.is_subset(&current) || !args.flag("append") && wanted != current {
            options.switch("-a", args.flag("append")).value("-G", Some(Vec::from_iter(wanted).join(",")));
        }
    }
    let is_stale = |hash: &&str| {
        accounts::shadow(&user.name)
            .get(1)
            .is_none_or(|old| old.trim_start_matches('!') != hash.trim_start_matches('!'))
    };
    let password = args.optional("password").filter(|_| args.text("update_password") == "always").filter(is_stale);
    let new_expiry = expiry(task)?.filter(|(day, _)| *day != shadow_number(&user.name, EXPIRY_FIELD));
    options.value("-e", new_expiry.map(|(_, date)| date));
    // A new password brings its own lock.
    if let Some(locks) = args.switch("password_lock").filter(|_| password.is_none()) {
        let is_locked = accounts::shadow(&user.name).get(1).is_some_and(|hash| hash.starts_with('!'));
        options.switch(if locks { "-L" } else { "-U" }, locks != is_locked);
    }

    let mut result = Dict::new();
    if !task.check_mode {
        if !options.0.is_empty() {
            result = run_account_tool(task, "usermod", &options.0)?;
        }
        password.map(|hash| set_password(task, hash)).transpose()?;
    }
    let changed = !options.0.is_empty() || password.is_some();
    result.update(
        &dict! { "changed" => changed, "append" => args.flag("append"), "move_home" => args.flag("move_home") },
    );
    Ok(result)
}
