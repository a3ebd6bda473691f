//! `tempfile`

use std::path::PathBuf;

use understudy_compat::dict;

use crate::host::fs;
use crate::spec::{path, text};
use crate::task::{Module, Outcome, Stop, Task, fail};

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
    let affixes = [task.args.text("prefix"), task.args.text("suffix")];
    let with_folder = ["prefix", "suffix"].into_iter().find(|name| task.args.text(name).contains('/'));
    if let Some(name) = with_folder.filter(|_| task.args.is_newer) {
        fail!("{name} must be a valid file name component: put the folder in `path`");
    }
    let made = match task.args.text("state") {
        "file" => fs::make_unique(&parent, affixes, fs::create_private),
        _ => fs::make_unique(&parent, affixes, |path| fs::create_dir(path, 0o700)),
    };
    Ok(dict! { "changed" => true, "path" => made.map_err(Stop::failed)?.as_path() })
}
