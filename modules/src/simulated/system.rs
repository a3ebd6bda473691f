//! Stand-ins for `sysctl`, `crontab`, `mount` and `umount`, which keep their state in the simulated host's files.

use std::io::Write;
use std::path::Path;

use super::accounts::Outcome;
use crate::host::{files, fs};

const MOUNTS: &str = "/proc/self/mountinfo";

fn store(path: &str, text: &str) -> Outcome {
    let stored = fs::create_dir_all(files::folder_of(Path::new(path)))
        .and_then(|()| fs::write(path, |file| file.write_all(text.as_bytes())));
    stored.map(|()| String::new()).map_err(|error| (1, error.to_string()))
}

/// The kernel has every setting, and none has a value at first.
pub(super) fn sysctl(words: &[&str]) -> Outcome {
    let file_of = |name: &str| format!("/proc/sys/{}", name.trim().replace('.', "/"));
    let settings = match *words {
        [.., "-n", name] => return Ok(files::read_text(file_of(name)).unwrap_or_default()),
        [.., "-w", setting] => setting.to_owned(),
        [.., "-p", file] => files::read_text(file).unwrap_or_default(),
        _ => String::new(),
    };
    let settings =
        settings.lines().filter(|line| !line.starts_with(['#', ';'])).filter_map(|line| line.split_once('='));
    settings.map(|(name, value)| store(&file_of(name), &format!("{}\n", value.trim()))).collect()
}

pub(super) fn crontab(words: &[&str]) -> Outcome {
    let login = fs::simulated(|simulation| simulation.environment.get("USER").cloned()).flatten().unwrap_or_default();
    let user = if let ["-u", user, ..] = words { *user } else { &login };
    let spool = format!("/var/spool/cron/crontabs/{user}");
    match words.last() {
        Some(&"-l") | None => files::read_text(spool).ok_or((1, format!("no crontab for {user}\n"))),
        Some(file) => store(&spool, &files::read_text(file).unwrap_or_default()),
    }
}

/// Mounting hides no files and brings none.
pub(super) fn mount(tool: &str, words: &[&str]) -> Outcome {
    let (source, point) = match *words {
        [.., "-t", _, source, point] | [.., "-t", _, "-o", _, source, point] => (source, point),
        [.., point] if point.starts_with('/') => ("none", point),
        _ => return Ok(String::new()),
    };
    let old = files::read_text(MOUNTS).unwrap_or_default();
    let others: String = old.split_inclusive('\n').filter(|line| line.split(' ').nth(4) != Some(point)).collect();
    let own = if tool == "mount" { format!("2 1 0:1 / {point} rw - none {source} rw\n") } else { String::new() };
    store(MOUNTS, &(others + &own))
}
