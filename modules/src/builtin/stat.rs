//! `stat`

use std::io::ErrorKind;
use std::path::Path;

use rustix::fs::{Access, FileType};
use understudy_compat::{Dict, dict};

use crate::host::{accounts, digest, error_text, files, flags, fs};
use crate::spec::{off, on, path, switch, text};
use crate::task::{Module, OrFail, Outcome, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "stat",
    run,
    &[
        path("path").required().aliases(&["dest", "name"]),
        off("follow"),
        on("get_checksum"),
        on("get_mime").aliases(&["mime", "mime_type", "mime-type"]),
        on("get_attributes").aliases(&["attr", "attributes"]),
        text("checksum_algorithm").default("sha1").choices(digest::ALGORITHMS).aliases(&["checksum", "checksum_algo"]),
        switch("get_md5").unlisted(),
        switch("get_selinux_context").unlisted(),
    ],
)
.on_any_host();

fn run(task: &Task) -> Outcome {
    let (args, path) = (&task.args, Path::new(task.args.text("path")));
    if args.flag("get_selinux_context") {
        decline!("get_selinux_context is set");
    }
    let found = match if args.flag("follow") { fs::metadata(path) } else { fs::symlink_metadata(path) } {
        Ok(found) => found,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(dict! { "changed" => false, "stat" => dict! { "exists" => false } });
        }
        Err(error) => fail!("{}", error_text(&error)),
    };
    let mut stat = dict! { "exists" => true, "path" => path };
    stat.update(&files::status(&found));
    stat.update(&dict! {
        "blocks" => found.blocks,
        "block_size" => found.blksize,
        "device_type" => found.rdev,
        "readable" => files::can_access(path, Access::READ_OK),
        "writeable" => files::can_access(path, Access::WRITE_OK),
        "executable" => files::can_access(path, Access::EXEC_OK),
    });
    if found.is_symlink() {
        stat.insert("lnk_source", files::real_path(path).as_path());
        stat.insert("lnk_target", fs::read_link(path).or_fail("Could not read the link", path)?.as_path());
    }
    if let Some(user) = accounts::user_with_id(found.uid) {
        stat.insert("pw_name", user.name);
    }
    if let Some(group) = accounts::group_with_id(found.gid) {
        stat.insert("gr_name", group.name);
    }
    for (switch, key, algorithm) in
        [("get_checksum", "checksum", args.text("checksum_algorithm")), ("get_md5", "md5", "md5")]
    {
        if args.flag(switch) && found.is_file() && stat.is_true("readable") {
            stat.insert(key, digest::of_file(algorithm, path).or_fail("Could not hash the file", path)?);
        }
    }
    if args.flag("get_mime") {
        let (kind, charset) = media_type(task, path).unwrap_or_else(|| ("unknown".into(), "unknown".into()));
        stat.update(&dict! { "mimetype" => kind, "charset" => charset });
    }
    if args.flag("get_attributes") {
        stat.update(&inode_flags(path));
    }
    Ok(dict! { "changed" => false, "stat" => stat })
}

fn media_type(task: &Task, path: &Path) -> Option<(String, String)> {
    let tool = task.tool("file").ok()?;
    // Starting `file` takes far longer than all the rest, so spare it what it would tell without reading.
    let found = fs::symlink_metadata(path).ok()?;
    let inode = match found.kind() {
        FileType::Directory => "directory",
        FileType::Fifo => "fifo",
        FileType::Socket => "socket",
        FileType::CharacterDevice => "chardevice",
        FileType::BlockDevice => "blockdevice",
        FileType::RegularFile if found.size == 0 => "x-empty",
        FileType::Symlink if fs::exists(path) && task.environment.get("POSIXLY_CORRECT").is_none() => "symlink",
        _ => {
            let output = tool.args(["--brief", "--mime-type", "--mime-encoding", "--"]).arg(path).run().ok()?;
            let (kind, charset) = output.stdout.trim().split_once("; charset=")?;
            return Some((kind.into(), charset.into()));
        }
    };
    Some((format!("inode/{inode}"), "binary".into()))
}

fn inode_flags(path: &Path) -> Dict {
    let version = flags::version(path);
    let letters = version.and_then(|_| flags::letters(path)).unwrap_or_default();
    dict! { "version" => version.map(|number| number.to_string()), "attributes" => flags::names(&letters), "attr_flags" => letters }
}
