//! Modules that only the engine calls. They ignore check mode.

use crate::receipt;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use understudy_compat::dict;

use crate::Scratch;
use crate::host::{describe_error, digest, files, login};
use crate::spec::{path, text, texts};
use crate::task::{Module, OrFail, Outcome, POLL_INTERVAL, Stop, Task, fail};

/// Runs the argument `command` through `executable` (`/bin/sh`), with the upload, if any, as its input.
/// Returns `rc`, `stdout` and `stderr`, and does not fail for a non-zero `rc`.
pub const EXEC: &str = "understudy.exec";
/// Makes a private temporary folder, and puts the upload, if any, in it under the argument `name`.
/// Returns `folder` and `path`. An agent removes the folder when it leaves.
pub const STAGE: &str = "understudy.stage";
/// Removes the `folder` that [`STAGE`] made.
pub const UNSTAGE: &str = "understudy.unstage";
/// Writes the upload to `path`.
pub const PUT: &str = "understudy.put";
/// Sends the file `path` to the request's download, unless its SHA-1 is `unless_checksum`.
/// Returns `checksum` and `sent`; a failure has `problem`: `missing`, `directory` or `unreadable`.
pub const GET: &str = "understudy.get";
/// Returns a `stamp` that changes with the settings that `sudo` and `su` read.
pub const LOGIN_STAMP: &str = "understudy.login-stamp";

/// Waits until no call of the receipt `name`'s run is running for its host, and returns what that receipt holds.
pub const RECOVER: &str = "understudy.recover";
/// Removes the receipts of the `run`, but for those of the attempts in `keep`.
pub const COLLECT: &str = "understudy.collect";
/// Takes, renews or with `release` gives back the lease `name`. Returns `held` if another `token` has it.
pub const LEASE: &str = "understudy.lease";

pub(super) const MODULES: &[Module] = &[
    Module::new(RECOVER, recover, &[text("name").required()]),
    Module::new(COLLECT, collect, &[text("run").required(), texts("keep")]),
    Module::new(LEASE, super::lease::lease, super::lease::PARAMS),
    Module::new(LOGIN_STAMP, |_| Ok(dict! { "stamp" => login::settings_stamp().to_string() }), &[]),
    Module::new(EXEC, exec, &[text("command").required(), text("executable")]),
    Module::new(STAGE, stage, &[text("name").default("source")]),
    Module::new(UNSTAGE, unstage, &[path("folder").required()]),
    Module::new(PUT, put, &[path("path").required()]),
    Module::new(GET, get, &[path("path").required(), text("unless_checksum")]),
];

fn recover(task: &Task) -> Outcome {
    let name = task.args.text("name");
    while receipt::is_busy(name) {
        task.sleep(POLL_INTERVAL)?;
    }
    Ok(receipt::read(name).unwrap_or_default())
}

fn collect(task: &Task) -> Outcome {
    receipt::remove(task.args.text("run"), &task.args.texts("keep"));
    Ok(dict! {})
}

fn exec(task: &Task) -> Outcome {
    let mut input = Vec::new();
    if task.upload.is_some() {
        task.receive(&mut input).or_fail("Unable to receive the input", "-")?;
    }
    let shell = task.args.non_empty("executable").unwrap_or("/bin/sh");
    Ok(task.program([shell, "-c", task.args.text("command")]).input(input).run()?.to_dict())
}

fn stage(task: &Task) -> Outcome {
    task.describes_path.set(false);
    let parent = task.environment.temp_folder();
    let folder = Scratch::new_in(&parent).or_fail("Unable to make a temporary folder", &parent)?;
    let path = folder.path().join(files::base_name(task.args.text("name")));
    if task.upload.is_some() {
        receive_as(task, &path)?;
    }
    Ok(dict! { "folder" => folder.keep().as_path(), "path" => path.as_path() })
}

/// Writes the upload to a file.
pub(super) fn receive_as(task: &Task, path: &Path) -> crate::task::Result<()> {
    File::create(path).and_then(|mut file| task.receive(&mut file)).or_fail("Unable to transfer the file", path)
}

fn unstage(task: &Task) -> Outcome {
    let folder = task.args.text("folder");
    if Scratch::reclaim(folder.as_ref()).is_none() && files::exists(folder) {
        fail!("{folder} is not a temporary folder of understudy");
    }
    Ok(dict! {})
}

fn put(task: &Task) -> Outcome {
    receive_as(task, task.args.text("path").as_ref()).map(|()| dict! {})
}

fn get(task: &Task) -> Outcome {
    let path = task.args.text("path");
    let send = || {
        let checksum = digest::of_file("sha1", path)?;
        let sent = checksum != task.args.text("unless_checksum");
        if sent {
            task.send(&mut File::open(path)?)?;
        }
        Ok(dict! { "checksum" => checksum, "sent" => sent, "source" => path })
    };
    send().map_err(|error: io::Error| {
        let problem = match error.kind() {
            ErrorKind::NotFound => "missing",
            ErrorKind::IsADirectory => "directory",
            _ => "unreadable",
        };
        Stop::failed(format!("{}: '{path}'", describe_error(&error))).with("problem", problem).with("source", path)
    })
}
