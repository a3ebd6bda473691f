//! `tempfile`

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use understudy_compat::dict;

use crate::spec::{path, text};
use crate::task::{Module, Outcome, Stop, Task};

pub(super) const MODULE: Module = Module::new(
    "tempfile",
    run,
    &[
        text("state").default("file").choices(&["file", "directory"]),
        path("path"),
        text("prefix").default("ansible."),
        text("suffix").default(""),
    ],
)
.without_check_mode();

fn run(task: &Task) -> Outcome {
    let parent = task.args.optional("path").map_or_else(|| task.environment.temp_folder(), PathBuf::from);
    let mut builder = tempfile::Builder::new();
    builder.prefix(task.args.text("prefix")).suffix(task.args.text("suffix")).rand_bytes(8).disable_cleanup(true);
    let made = match task.args.text("state") {
        "file" => builder.tempfile_in(parent).map(|file| file.path().to_owned()),
        _ => builder.permissions(Permissions::from_mode(0o700)).tempdir_in(parent).map(tempfile::TempDir::keep),
    };
    Ok(dict! { "changed" => true, "path" => made.map_err(Stop::failed)?.as_path() })
}
