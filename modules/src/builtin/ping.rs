//! `ping`

use understudy_compat::dict;

use crate::spec::text;
use crate::task::{Module, Outcome, Task, fail};

pub(super) const MODULE: Module = Module::new("ping", run, &[text("data").default("pong")]).on_any_host();

fn run(task: &Task) -> Outcome {
    match task.args.text("data") {
        "crash" => fail!("MODULE FAILURE\nSee stdout/stderr for the exact error";
            "rc" => 1, "module_stdout" => "", "module_stderr" => "Exception: boom\n", "exception" => "Exception: boom\n"),
        data => Ok(dict! { "ping" => data }),
    }
}
