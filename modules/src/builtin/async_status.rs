//! `async_status`

use std::path::Path;

use understudy_compat::{dict, json};

use crate::host::files;
use crate::spec::{path, text};
use crate::task::{Module, OrFail, Outcome, Stop, Task};

pub(super) const MODULE: Module = Module::new(
    "async_status",
    run,
    &[
        text("jid").required(),
        text("mode").default("status").choices(&["cleanup", "status"]),
        path("_async_dir").default("~/.ansible_async"),
    ],
);

fn run(task: &Task) -> Outcome {
    let id = task.args.text("jid");
    let file = Path::new(task.args.text("_async_dir")).join(id);
    let mut result = dict! {
        "started" => 0, "finished" => 0, "stdout" => "", "stderr" => "", "ansible_job_id" => id,
    };
    let is_cleanup = task.args.text("mode") == "cleanup";
    result.insert(if is_cleanup { "erased" } else { "results_file" }, file.as_path());
    let Some(content) = files::read_text(&file) else {
        return Err(Stop::failed("could not find job").with("started", 1).with("finished", 1).with_defaults(result));
    };
    if is_cleanup {
        return std::fs::remove_file(&file).or_fail("could not remove the job's file", &file).map(|()| result);
    }
    result.insert("started", 1);
    if let Some(status) = json::parse(&content).unwrap_or_default().as_dict() {
        result.update(status);
        if !status.contains("started") {
            result.update(&dict! { "finished" => 1, "ansible_job_id" => id });
        }
    }
    Ok(result)
}
