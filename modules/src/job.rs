//! Background jobs (`async`). Their files are those that Ansible's `async_status` reads.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use understudy_compat::{Dict, dict};

use crate::host::working_folder;
use crate::request::{Background, Reply, Request};
use crate::task::{Module, Task};
use crate::wire;

/// The argument with which the agent starts itself to run a job.
pub(crate) const FLAG: &str = "--job";

#[derive(Serialize, Deserialize)]
struct Job {
    request: Request,
    file: PathBuf,
}

/// Starts the request in a process that outlives this one.
pub(crate) fn start(module: &Module, task: &Task, request: &Request, background: &Background) -> Reply {
    if !module.serves_any_host || task.upload.is_some() {
        return Reply::Declined("it does not run in the background".into());
    }
    let id = format!("j{}.{}", RandomState::new().hash_one(0) % 1_000_000_000_000, std::process::id());
    let folder = PathBuf::from(task.environment.expand(&background.folder));
    let request = Request { background: None, timeout: Some(background.time_limit), ..request.clone() };
    let job = Job { request, file: folder.join(&id) };
    let mut status = dict! { "started" => 1, "finished" => 0, "ansible_job_id" => id };
    let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    if let Err(error) = created.and_then(|()| record(&job.file, &status)).and_then(|()| detach(&job)) {
        let message = format!("could not start a job in {}: {error}", folder.display());
        return Reply::Done(dict! { "failed" => true, "msg" => message });
    }
    status.update(&dict! { "failed" => 0, "results_file" => job.file.as_path(), "changed" => true });
    Reply::Done(status)
}

fn detach(job: &Job) -> io::Result<()> {
    let mut child = Command::new(std::env::current_exe()?)
        .arg(FLAG)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    std::thread::spawn(move || child.wait());
    let (mut input, mut output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    wire::write_frame(&mut input, job, &[])?;
    output.read_exact(&mut [0])
}

/// A job's process: reads the job, confirms that it has left the session, runs `serve` and records the result.
pub(crate) fn run(serve: fn(&Request) -> Reply) -> io::Result<()> {
    let (job, _): (Job, _) = wire::read_frame(&mut io::stdin())?;
    rustix::process::setsid()?;
    io::stdout().write_all(b"\n")?;
    let _folder = working_folder::make_usable();
    let result = match serve(&job.request) {
        Reply::Done(result) if result.contains("timedout") => {
            dict! { "failed" => true, "msg" => "Timeout exceeded", "child_pid" => std::process::id() }
        }
        Reply::Done(result) => result,
        Reply::Declined(reason) => dict! { "failed" => true, "msg" => format!("The job could not run: {reason}") },
    };
    record(&job.file, &result)
}

fn record(path: &Path, status: &Dict) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(&serde_json::to_vec(status)?)?;
    Ok(file.persist(path).map(drop)?)
}
