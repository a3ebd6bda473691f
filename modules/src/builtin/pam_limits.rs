//! `community.general.pam_limits`

use std::path::Path;

use rustix::fs::Access;
use understudy_compat::dict;

use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::{off, text};
use crate::task::{Module, Outcome, Task, decline, fail};

#[rustfmt::skip]
const ITEMS: &[&str] = &[
    "core", "data", "fsize", "memlock", "nofile", "rss", "stack", "cpu", "nproc", "as", "maxlogins", "maxsyslogins",
    "priority", "locks", "sigpending", "msgqueue", "nice", "rtprio", "chroot",
];

pub(super) const MODULE: Module = Module::new(
    "pam_limits",
    run,
    &[
        text("domain").required(),
        text("limit_type").required().choices(&["soft", "hard", "-"]),
        text("limit_item").required().choices(ITEMS),
        text("value").required(),
        text("dest").default("/etc/security/limits.conf"),
        text("comment").default(""),
        off("use_max"),
        off("use_min"),
        // Releases of community.general differ on when they make one.
        off("backup").declined(),
    ],
);

const UNLIMITED: i128 = i128::MAX;

/// A limit's size, unless its item cannot have that value.
fn size(item: &str, value: &str) -> Option<i128> {
    match (item, value) {
        ("nice" | "priority", _) => value.parse().ok().filter(|level| (-20..20).contains(level)),
        (_, "unlimited" | "infinity" | "-1") => Some(UNLIMITED),
        _ => value.parse().ok().filter(|_| !value.starts_with(['+', '-'])),
    }
}

/// The domain, type, item and value.
fn limit(line: &str) -> Option<[&str; 4]> {
    line.split('#').next()?.split_whitespace().collect::<Vec<_>>().try_into().ok()
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &[])?;
    let (args, file) = (&task.args, Path::new(task.args.text("dest")));
    let key @ [.., item] = ["domain", "limit_type", "limit_item"].map(|name| args.text(name));
    let (given, compares) = (args.text("value"), args.flag("use_max") || args.flag("use_min"));
    let writable = if fs::is_file(file) { file } else { files::folder_of(file) };
    if !file.is_absolute() || fs::is_symlink(file) || compares && matches!(item, "nice" | "priority") {
        decline!("dest is relative or a link, or the task compares priorities");
    } else if !files::can_access(writable, Access::WRITE_OK) {
        fail!("{} is missing, or this user may not write to it.", writable.display());
    } else if args.flag("use_max") && args.flag("use_min") {
        fail!("Give either use_max or use_min.");
    }
    let Some(wanted) = size(item, given) else { fail!("{item} cannot be '{given}'. See limits.conf(5).") };
    let old = config_file::read(file)?.unwrap_or_default();
    let mut lines: Vec<_> = old.split_inclusive('\n').collect();
    let own: Vec<_> =
        (0..lines.len()).filter_map(|at| Some((at, limit(lines[at]).filter(|it| it[..3] == key)?[3]))).collect();
    if own.len() > 1 || lines.iter().filter_map(|line| limit(line)).any(|[.., item, value]| size(item, value).is_none())
    {
        decline!("the file has the limit twice, or one that is not valid");
    }
    let (at, stored) = own.first().map_or((lines.len(), None), |(at, value)| (*at, Some(*value)));
    let value = match stored.filter(|stored| compares && *stored != given).and_then(|it| Some((it, size(item, it)?))) {
        None => given.to_owned(),
        Some((stored, size)) => match if args.flag("use_max") { size.max(wanted) } else { size.min(wanted) } {
            UNLIMITED => if size == UNLIMITED { stored } else { given }.to_owned(),
            chosen => chosen.to_string(),
        },
    };

    let changed = stored != Some(&value);
    let comment = args.non_empty("comment").map(|comment| format!("\t#{comment}")).unwrap_or_default();
    let line = if changed { format!("{}\t{value}{comment}\n", key.join("\t")) } else { lines[at].to_owned() };
    let has_remark = |line: &&str| line.contains('#') && !line.starts_with('#');
    if changed && comment.is_empty() && lines.iter().take(at + 1).any(has_remark) {
        decline!("Ansible would give the limit a comment from the file");
    }
    lines.splice(at..lines.len().min(at + 1), [line.as_str()]);
    let new = lines.concat();
    if changed && !task.check_mode {
        config_file::require_label(task, file)?;
        config_file::replace(task, file, &new)?;
    }
    Ok(dict! { "changed" => changed, "msg" => &line, "diff" => dict! { "before" => &old, "after" => new } })
}
