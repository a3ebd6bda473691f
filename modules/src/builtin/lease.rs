//! The host's half of a rollout's `lock`.

use crate::spec::{Kind, Param, int, off, param, text};
use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;
use understudy_compat::{Dict, Value, dict};

use crate::host::files;
use crate::task::{OrFail, Outcome, Task};

/// It is the same for every user, and outlasts a reboot.
const FOLDER: &str = "/var/tmp";
const LARGEST_LEASE: u64 = 4096;

pub(super) const PARAMS: &[Param] = &[
    text("name").required(),
    text("token").required(),
    param("holder", Kind::Raw),
    int("seconds"),
    off("release"),
    text("replaces"),
];

pub(super) fn lease(task: &Task) -> Outcome {
    let path = Path::new(FOLDER).join(format!("understudy-lock-{}", files::base_name(task.args.text("name"))));
    open(&path).and_then(|file| settle(task, &file)).or_fail("Unable to use the lease file", &path)
}

/// Locked. Any user may write it, since two operators may log in under different names.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32);
    let file = match options.clone().create_new(true).open(path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o666)).map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
        Err(error) => Err(error),
    }?;
    if !file.metadata().is_ok_and(|it| it.is_file() && it.nlink() == 1) {
        return Err(io::Error::other("it is not a plain file"));
    }
    file.lock().map(|()| file)
}

fn settle(task: &Task, file: &File) -> io::Result<Dict> {
    let (args, now, mut text) = (&task.args, chrono::Utc::now().timestamp(), Vec::new());
    file.take(LARGEST_LEASE).read_to_end(&mut text)?;
    let held: Dict = serde_json::from_slice(&text).unwrap_or_default();
    let number = |entries: &Dict, key| entries.get(key).and_then(Value::as_i64);
    let is_ours = held.get_str("token") == Some(args.text("token"));
    let is_free =
        number(&held, "until").is_none_or(|until| until < now) || held.get_str("token") == args.non_empty("replaces");
    if args.flag("release") {
        return if is_ours { file.set_len(0) } else { Ok(()) }.map(|()| Dict::new());
    } else if !is_ours && !is_free {
        return Ok(dict! { "held" => held });
    }
    let lease = dict! {
        "token" => args.text("token"),
        "holder" => args.values.get("holder"),
        "since" => number(&held, "since").filter(|_| is_ours).unwrap_or(now),
        "until" => now.saturating_add(number(&args.values, "seconds").unwrap_or(0)),
    };
    file.set_len(0).and_then(|()| file.write_all_at(&serde_json::to_vec(&lease)?, 0)).map(|()| Dict::new())
}
