//! Facts about the kernel, the clock, the user and Python.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use chrono::{Datelike, Local};
use rustix::process;
use understudy_compat::{Dict, Value, dict, json, shell};

use crate::host::{accounts, clock, files, resolve};
use crate::task::{Outcome, Task};

pub(super) fn platform(task: &Task) -> Outcome {
    let names = rustix::system::uname();
    let [system, node, release, version, machine] =
        [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()]
            .map(|name| name.to_string_lossy());
    let fqdn = resolve::fully_qualified(&node).unwrap_or_else(|| node.to_string());
    let mut facts = dict! {
        "system" => system,
        "kernel" => release,
        "kernel_version" => version,
        "machine" => &*machine,
        "architecture" => &*machine,
        "userspace_bits" => usize::BITS.to_string(),
        "nodename" => &*node,
        "hostname" => node.split('.').next(),
        "domain" => fqdn.split_once('.').map_or("", |(_, domain)| domain),
        "fqdn" => &fqdn,
    };
    if machine == "x86_64" {
        facts.insert("userspace_architecture", "x86_64");
    }
    if let Some(id) = files::read_value("/var/lib/dbus/machine-id").or_else(|| files::read_value("/etc/machine-id")) {
        facts.insert("machine_id", id);
    }
    if let Some([major, minor, micro, ..]) = interpreter(task).get("version_info").and_then(Value::as_list) {
        facts.insert("python_version", format!("{major}.{minor}.{micro}"));
    }
    Ok(facts)
}

pub(super) fn python(task: &Task) -> Outcome {
    Ok([("python", interpreter(task))].into_iter().filter(|(_, facts)| !facts.is_none()).collect())
}

/// The description of the host's Python, if it has one. Each interpreter is started only once.
fn interpreter(task: &Task) -> Value {
    static KNOWN: Mutex<BTreeMap<(PathBuf, u64), Value>> = Mutex::new(BTreeMap::new());
    const USUAL: [&str; 5] =
        ["/usr/bin/python3", "/usr/libexec/platform-python", "python3", "/usr/bin/python", "python"];
    let candidates = task.args.non_empty("_understudy_python").map_or(USUAL.to_vec(), |configured| vec![configured]);
    let Some(path) = candidates.into_iter().find_map(|name| task.environment.find_in_path(name)) else {
        return Value::None;
    };
    let key = (path.clone(), path.metadata().map_or(0, |found| found.ino()));
    let describe = || {
        let script =
            r#"import sys; print('["%s", %d, %d, %d, "%s", %d]' % ((sys.executable,) + tuple(sys.version_info)))"#;
        let printed = json::parse(&task.program([&path]).args(["-ESc", script]).run().ok()?.stdout).ok()?;
        let (executable, version) = printed.as_list()?.split_first()?;
        Some(dict! {
            "executable" => executable,
            "version" => ["major", "minor", "micro", "releaselevel", "serial"].into_iter().zip(version).collect::<Dict>(),
            "version_info" => version.to_vec(),
            "has_sslcontext" => true,
            "type" => "cpython",
        })
    };
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(|| describe().into()).clone()
}

pub(super) fn command_line(_: &Task) -> Outcome {
    let words = shell::split(&files::read_text("/proc/cmdline").unwrap_or_default()).unwrap_or_default();
    let (mut last, mut all) = (Dict::new(), Dict::new());
    for word in &words {
        let (name, value) =
            word.split_once('=').map_or((word.as_str(), true.into()), |(name, value)| (name, Value::from(value)));
        let joined = match all.get(name) {
            Some(Value::List(earlier)) => earlier.iter().chain([&value]).collect(),
            Some(earlier @ Value::Str(_)) => vec![earlier, &value].into(),
            _ => value.clone(),
        };
        all.insert(name, joined);
        last.insert(name, value);
    }
    Ok(dict! { "cmdline" => last, "proc_cmdline" => all })
}

pub(super) fn date_time(_: &Task) -> Outcome {
    let now = Local::now();
    let seasons = [1, 7].into_iter().filter_map(|month| now.with_day(1)?.with_month(month));
    let summer = seasons.max_by_key(|time| time.offset().local_minus_utc()).unwrap_or(now);
    let (now, utc) = (now.fixed_offset(), now.to_utc().fixed_offset());
    let formats = [
        ("year", &now, "%Y"),
        ("month", &now, "%m"),
        ("weekday", &now, "%A"),
        ("weekday_number", &now, "%w"),
        ("weeknumber", &now, "%W"),
        ("day", &now, "%d"),
        ("hour", &now, "%H"),
        ("minute", &now, "%M"),
        ("second", &now, "%S"),
        ("epoch", &now, "%s"),
        ("epoch_int", &now, "%s"),
        ("date", &now, "%Y-%m-%d"),
        ("time", &now, "%H:%M:%S"),
        ("iso8601_micro", &utc, "%Y-%m-%dT%H:%M:%S.%6fZ"),
        ("iso8601", &utc, "%Y-%m-%dT%H:%M:%SZ"),
        ("iso8601_basic", &now, "%Y%m%dT%H%M%S%6f"),
        ("iso8601_basic_short", &now, "%Y%m%dT%H%M%S"),
    ];
    let mut facts: Dict =
        formats.into_iter().map(|(key, time, format)| (key, time.format(format).to_string())).collect();
    facts.update(&dict! {
        "tz" => clock::zone_name(now.timestamp()),
        "tz_dst" => clock::zone_name(summer.timestamp()),
        "tz_offset" => now.format("%z").to_string(),
    });
    Ok(dict! { "date_time" => facts })
}

pub(super) fn environment(task: &Task) -> Outcome {
    Ok(dict! { "env" => task.environment.all().collect::<Dict>() })
}

pub(super) fn user(task: &Task) -> Outcome {
    let login = ["LOGNAME", "USER", "LNAME", "USERNAME"].into_iter().find_map(|name| task.environment.get(name));
    let mut facts = dict! {
        "real_user_id" => process::getuid().as_raw(),
        "effective_user_id" => process::geteuid().as_raw(),
        "real_group_id" => process::getgid().as_raw(),
        "effective_group_id" => process::getegid().as_raw(),
    };
    if let Some(user) = login.as_deref().and_then(accounts::user_named).or_else(accounts::current_user) {
        facts.update(&dict! {
            "user_id" => login.unwrap_or(user.name),
            "user_uid" => user.uid,
            "user_gid" => user.gid,
            "user_gecos" => user.comment,
            "user_dir" => user.home,
            "user_shell" => user.shell,
        });
    }
    Ok(facts)
}

pub(super) fn chroot(task: &Task) -> Outcome {
    let identity = |path| std::fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    let is_chroot = match (identity("/"), identity("/proc/1/root/.")) {
        _ if task.environment.get("debian_chroot").is_some_and(|name| !name.is_empty()) => true,
        (Some(own), Some(first)) => own != first,
        // The inodes of the roots of ext4, XFS and Btrfs.
        (own, _) => !matches!(own, Some((_, 2 | 128 | 256))),
    };
    Ok(dict! { "is_chroot" => is_chroot })
}
