//! Stand-ins for the shadow tools, which edit the simulated host's `/etc/passwd`, `/etc/shadow` and `/etc/group`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use crate::host::{files, fs};

/// What a program prints, or its exit status and its complaint.
pub(super) type Outcome = Result<String, Failure>;
type Failure = (i32, String);
type Options<'a> = HashMap<char, &'a str>;

const ID: usize = 2;
/// A user's primary group, or a group's members.
const GROUP: usize = 3;
const HOME: usize = 5;
const PASSWD_FIELDS: [(char, usize); 5] = [('u', ID), ('g', GROUP), ('c', 4), ('d', HOME), ('s', 6)];

struct Table {
    path: String,
    rows: Vec<Vec<String>>,
}

fn failed(error: io::Error) -> Failure {
    (1, error.to_string())
}

impl Table {
    fn read(name: &str) -> Table {
        let path = format!("/etc/{name}");
        let width = if name == "group" { 4 } else { 7 };
        let text = files::read_text(&path).unwrap_or_default();
        let rows = text.lines().map(|line| line.split(':').map(str::to_owned).collect::<Vec<_>>());
        Table { rows: rows.filter(|row| row.len() >= width).collect(), path }
    }

    fn save(&self) -> Outcome {
        let written =
            fs::write(&self.path, |file| self.rows.iter().try_for_each(|row| writeln!(file, "{}", row.join(":"))));
        written.map(|()| String::new()).map_err(failed)
    }

    fn has(&self, field: usize, value: &str) -> bool {
        self.rows.iter().any(|row| row[field] == value)
    }

    fn row(&mut self, name: &str) -> Result<&mut Vec<String>, Failure> {
        self.rows.iter_mut().find(|row| row[0] == name).ok_or_else(|| (6, format!("'{name}' does not exist")))
    }

    fn add(&mut self, fields: &[&str]) {
        self.rows.push(fields.iter().map(|field| (*field).to_owned()).collect());
    }

    fn remove(&mut self, name: &str) {
        self.rows.retain(|row| row[0] != name);
    }

    /// The number that an option asks for, or else the next: down from 999 for the system, and up from 1000.
    fn choose_id(&self, options: &Options, option: char) -> Outcome {
        let ids = || self.rows.iter().filter_map(|row| row[ID].parse::<u32>().ok());
        let next = match options.get(&option) {
            Some(id) if self.has(ID, id) && !options.contains_key(&'o') => {
                return Err((4, format!("{}ID {id} is not unique", option.to_ascii_uppercase())));
            }
            Some(id) => return Ok((*id).to_owned()),
            None if options.contains_key(&'r') => (1..1000).rev().find(|id| ids().all(|taken| taken != *id)),
            None => ids().filter(|id| (1000..60000).contains(id)).max().map(|id| id + 1),
        };
        Ok(next.unwrap_or(1000).to_string())
    }

    /// Makes `user` a member of the `wanted` groups, and of no other unless it `keeps` those.
    fn set_memberships(&mut self, user: &str, wanted: &str, keeps: bool) {
        for row in &mut self.rows {
            let mut members: Vec<_> = row[GROUP].split_terminator(',').collect();
            match wanted.split(',').any(|group| group == row[0]) {
                true if !members.contains(&user) => members.push(user),
                false if !keeps => members.retain(|member| *member != user),
                _ => {}
            }
            row[GROUP] = members.join(",");
        }
    }
}

pub(super) fn getent(database: &str, key: &str) -> Outcome {
    let text = files::read_text(format!("/etc/{database}")).unwrap_or_default();
    let field = if key.parse::<u32>().is_ok() { ID } else { 0 };
    let line = text.lines().find(|line| line.split(':').nth(field) == Some(key));
    line.map(|line| format!("{line}\n")).ok_or((2, String::new()))
}

pub(super) fn chpasswd(input: &str) -> Outcome {
    let (mut shadow, (name, hash)) = (Table::read("shadow"), input.trim_end().split_once(':').unwrap_or_default());
    shadow.row(name)?[1] = hash.into();
    shadow.save()
}

pub(super) fn tool(tool: &str, words: &[&str], name: &str) -> Outcome {
    let (mut options, mut words) = (Options::new(), words.iter());
    while let Some(word) = words.next() {
        let mut rest = word.trim_start_matches('-').chars();
        let letter = rest.next().unwrap_or_default();
        let takes_next = rest.as_str().is_empty() && "ugGcdsk".contains(letter);
        options.insert(letter, if takes_next { words.next().copied().unwrap_or_default() } else { rest.as_str() });
    }
    let is_unfit = name.is_empty() || name.contains([':', ',', ' ', '\n']) || name.starts_with('-');
    let outcome = match tool {
        "useradd" | "groupadd" if is_unfit => Err((3, format!("invalid name '{name}'"))),
        "useradd" | "usermod" if options.values().any(|value| value.contains([':', '\n'])) => {
            Err((3, "invalid field".into()))
        }
        "useradd" => useradd(&options, name),
        "usermod" => usermod(&options, name),
        "userdel" => userdel(&options, name),
        "groupadd" | "groupmod" | "groupdel" => change_group(tool, &options, name),
        _ => Ok(String::new()),
    };
    outcome.map_err(|(rc, problem)| (rc, format!("{tool}: {problem}\n")))
}

fn change_group(tool: &str, options: &Options, name: &str) -> Outcome {
    let (mut groups, mut users) = (Table::read("group"), Table::read("passwd"));
    let gid = groups.choose_id(options, 'g')?;
    if tool == "groupadd" {
        groups.add(&[name, "x", &gid, ""]);
        return groups.save();
    }
    let old = std::mem::replace(&mut groups.row(name)?[ID], gid.clone());
    for user in users.rows.iter_mut().filter(|user| user[GROUP] == old) {
        match tool {
            "groupmod" => user[GROUP].clone_from(&gid),
            _ if options.contains_key(&'f') => {}
            _ => return Err((8, format!("cannot remove the primary group of user '{}'", user[0]))),
        }
    }
    if tool == "groupdel" {
        groups.remove(name);
    }
    users.save().and(groups.save())
}

fn useradd(options: &Options, name: &str) -> Outcome {
    let [mut users, mut groups, mut shadow] = ["passwd", "group", "shadow"].map(Table::read);
    let (uid, usual_home) = (users.choose_id(options, 'u')?, format!("/home/{name}"));
    let given = |option, default| options.get(&option).copied().unwrap_or(default);
    let mut gid = given('g', "100").to_owned();
    if !options.contains_key(&'g') && !options.contains_key(&'N') {
        gid = if groups.has(ID, &uid) { groups.choose_id(options, 'g')? } else { uid.clone() };
        groups.add(&[name, "x", &gid, ""]);
    }
    let home = given('d', &usual_home);
    users.add(&[name, "x", &uid, &gid, given('c', ""), home, given('s', "/bin/sh")]);
    shadow.add(&[name, "!", "20000", "0", "99999", "7", "", "", ""]);
    groups.set_memberships(name, given('G', ""), true);
    if options.contains_key(&'m') && !fs::exists(home) {
        make_home(home.as_ref(), given('k', "/etc/skel").as_ref(), uid.parse().ok(), gid.parse().ok())
            .map_err(failed)?;
    }
    users.save().and(groups.save()).and(shadow.save())
}

fn make_home(home: &Path, skeleton: &Path, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
    let entries: Vec<_> = fs::walk(skeleton, false).skip(1).flatten().collect();
    fs::create_dir_all(home)?;
    for entry in entries {
        let (copy, found) =
            (home.join(entry.path.strip_prefix(skeleton).unwrap_or(&entry.path)), fs::symlink_metadata(&entry.path)?);
        if entry.is_link {
            fs::symlink(&fs::read_link(&entry.path)?, &copy)?;
        } else if found.is_dir() {
            fs::create_dir(&copy, found.mode & 0o777)?;
        } else {
            fs::write(&copy, |file| file.copy_from(&entry.path)).and_then(|()| fs::chmod(&copy, found.mode))?;
        }
        fs::lchown(&copy, uid, gid)?;
    }
    fs::lchown(home, uid, gid).and_then(|()| fs::chmod(home, home_mode()))
}

fn home_mode() -> u32 {
    let settings = files::read_text("/etc/login.defs").unwrap_or_default();
    let digits = settings.lines().find_map(|line| line.strip_prefix("HOME_MODE"));
    digits.and_then(|digits| u32::from_str_radix(digits.trim(), 8).ok()).unwrap_or(0o755)
}

fn usermod(options: &Options, name: &str) -> Outcome {
    let [mut users, mut groups] = ["passwd", "group"].map(Table::read);
    users.choose_id(options, 'u')?;
    let user = users.row(name)?;
    let old = user.clone();
    for (option, field) in PASSWD_FIELDS {
        options.get(&option).into_iter().for_each(|value| user[field] = (*value).into());
    }
    if options.contains_key(&'m') && fs::exists(&old[HOME]) {
        fs::rename(old[HOME].as_ref(), user[HOME].as_ref()).map_err(failed)?;
    }
    if old[ID..=GROUP] != user[ID..=GROUP] {
        for entry in fs::walk(user[HOME].as_ref(), false).flatten() {
            let found = fs::symlink_metadata(&entry.path).map_err(failed)?;
            let renumbered = |id: u32, field: usize| user[field].parse().ok().filter(|_| id.to_string() == old[field]);
            fs::lchown(&entry.path, renumbered(found.uid, ID), renumbered(found.gid, GROUP)).map_err(failed)?;
        }
    }
    options.get(&'G').into_iter().for_each(|wanted| groups.set_memberships(name, wanted, options.contains_key(&'a')));
    users.save().and(groups.save())
}

fn userdel(options: &Options, name: &str) -> Outcome {
    let [mut users, mut groups, mut shadow] = ["passwd", "group", "shadow"].map(Table::read);
    let user = users.row(name)?.clone();
    users.remove(name);
    shadow.remove(name);
    groups.set_memberships(name, "", false);
    groups.rows.retain(|group| {
        group[0] != name || group[ID] != user[GROUP] || !group[GROUP].is_empty() || users.has(GROUP, &group[ID])
    });
    if options.contains_key(&'r') && fs::exists(&user[HOME]) {
        fs::remove_dir_all(&user[HOME]).map_err(failed)?;
    }
    users.save().and(groups.save()).and(shadow.save())
}
