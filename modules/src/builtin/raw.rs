//! `raw` and `script`

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use understudy_compat::{dict, shell};

use super::command::{SHELL_SETTING, default_shell};
use super::internal::receive_as;
use crate::Scratch;
use crate::host::files;
use crate::spec::{path, text};
use crate::task::process::Output;
use crate::task::{Module, OrFail, Outcome, Stop, Task};

pub(super) const RAW: Module =
    Module::new("raw", raw, &[text("_raw_params").required(), text("executable"), SHELL_SETTING]);

/// The upload is the script.
pub(super) const SCRIPT: Module = Module::new(
    "script",
    script,
    &[
        text("name").required(),
        text("arguments"),
        text("executable"),
        text("chdir"),
        path("creates"),
        path("removes"),
        SHELL_SETTING,
    ],
);

fn raw(task: &Task) -> Outcome {
    if task.check_mode {
        return Ok(dict! { "skipped" => true });
    }
    let shell = task.args.non_empty("executable").unwrap_or(default_shell(task));
    report(&task.program([shell, "-c", task.args.text("_raw_params")]).run()?)
}

fn script(task: &Task) -> Outcome {
    let args = &task.args;
    let skip = |message: String| Ok(dict! { "skipped" => true, "changed" => false, "msg" => message });
    if let Some(path) = args.non_empty("creates").filter(|path| files::exists(path)) {
        return skip(format!("{path} exists, matching creates option"));
    }
    if let Some(path) = args.non_empty("removes").filter(|path| !files::exists(path)) {
        return skip(format!("{path} does not exist, matching removes option"));
    }
    if task.check_mode {
        let is_gated = args.non_empty("creates").or(args.non_empty("removes")).is_some();
        return if is_gated {
            Ok(dict! { "changed" => true })
        } else {
            skip("Check mode is not supported for this task.".into())
        };
    }
    // `/tmp` is often mounted `noexec`.
    let home = task.environment.expand("~");
    let folder = Scratch::new_in(home.as_ref()).or_else(|_| Scratch::new_in(&task.environment.temp_folder()));
    let folder = folder.or_fail("Unable to make a temporary folder", &home)?;
    let script = folder.path().join(files::base_name(args.text("name")));
    // Another thread's fork may hold a file that this process wrote, which then cannot be executed for a moment.
    let source = folder.path().join(".source");
    receive_as(task, &source)?;
    task.tool("cp")?.arg(&source).arg(&script).check()?;
    fs::set_permissions(&script, Permissions::from_mode(0o700)).or_fail("chmod failed", &script)?;
    let line =
        format!("{} {} {}", args.text("executable"), shell::quote(&script.to_string_lossy()), args.text("arguments"));
    report(&task.program([default_shell(task), "-c", &line]).in_folder(args.non_empty("chdir").map(Path::new)).run()?)
}

fn report(output: &Output) -> Outcome {
    let mut result = output.to_dict();
    result.update(&dict! {
        "stdout_lines" => Vec::from_iter(output.stdout.lines()),
        "stderr_lines" => Vec::from_iter(output.stderr.lines()),
        "changed" => true,
    });
    if output.rc == 0 { Ok(result) } else { Err(Stop::failed("non-zero return code").with_defaults(result)) }
}
