//! Decides what serves a call: a native module, or else a module file through the bridge.

mod recovery;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use understudy_base::notice::{Notice, Notifier};
use understudy_compat::shell::quote;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::simulated::refusal;
use understudy_modules::{Reply, Request, Upload, ahead, internal};
use understudy_project::plugins::Resolved;
use understudy_python::{Bridge, Job, Program, module};
use understudy_transport::pipe::Pipe;
use understudy_transport::{CallError, relay};

use super::HostCall;
use super::session::{ServerError, Session};

/// The fact that names the Python which `auto` chose.
pub(crate) const DISCOVERED_PYTHON: &str = "discovered_interpreter_python";

/// An agent keeps a task's `timeout` itself, unless it is stuck, as on a dead NFS mount. Then it is given up.
const TIMEOUT_GRACE: Duration = Duration::from_secs(5);

pub(super) struct CallRouter<'a> {
    pub session: &'a mut Session,
    pub call: &'a HostCall<'a>,
    pub bridge: &'a Bridge,
    pub notifier: &'a Notifier,
    /// The name under which the host keeps this call's result.
    pub receipt: Option<String>,
}

impl CallRouter<'_> {
    fn route(&mut self) -> Result<Dict, CallError> {
        let HostCall { request, module, .. } = self.call;
        let Some(resolved) = module else { return self.internal(&self.as_main(request)) };
        if let Some(plugin) = self.session.plugin().filter(|_| resolved.builtin.as_deref() == Some("raw")) {
            self.call.note_sent();
            let outcome = relay::raw(plugin, &request.args, self.call.target.escalation.as_ref());
            self.session.is_broken |= outcome.as_ref().is_err_and(CallError::is_unreachable);
            return outcome.map(command_result);
        }
        let name = &resolved.full_name;
        let reason = if resolved.native_name().is_none() {
            "it is not a builtin".to_owned()
        } else if resolved.stand_in.is_some()
            && resolved.module.is_some()
            && refusal(&request.module, &request.args).is_some()
        {
            // The installed release may have newer options.
            "the native version does not take these arguments".to_owned()
        } else if !understudy_modules::names().contains(&request.module.as_str()) {
            "there is no native version".to_owned()
        } else {
            match self.native(&self.as_main(request))? {
                Reply::Done(mut result) => {
                    self.tell(format!("{name} was served natively"));
                    let python = self.python_behind(&result);
                    self.report_python(&mut result, python);
                    return Ok(result);
                }
                Reply::Declined(reason) => reason,
            }
        };
        match resolved.builtin.as_deref() {
            Some("raw" | "script") => self.without_module(request),
            _ => self.module_file(resolved, &reason),
        }
    }

    /// The host's Python, for the two native modules that people run to learn of it.
    fn python_behind(&mut self, result: &Dict) -> Option<String> {
        let HostCall { request, target, .. } = self.call;
        match request.module.as_str() {
            _ if !target.reports_python || result.is_true("failed") => None,
            "setup" => Some(result.get("ansible_facts")?.get("ansible_python")?.get("executable")?.to_string()),
            "ping" => {
                let command = self.bridge.modules.discovery_command(target);
                let ran = self.internal(&helper(internal::EXEC, dict! { "command" => command }, None)).ok()?;
                ran.get_str("stdout")?.lines().last().map(str::to_owned)
            }
            _ => None,
        }
    }

    fn report_python(&self, result: &mut Dict, python: Option<String>) {
        // Only we may name an interpreter that was discovered.
        if let Some(facts) = result.get_mut("ansible_facts").and_then(Value::as_dict_mut) {
            let is_ours = |name: &str| name.trim_start_matches("ansible_").starts_with("discovered_interpreter_");
            facts.retain(|name, _| !name.as_str().is_some_and(is_ours));
        }
        let Some(python) = python.filter(|_| self.call.target.reports_python) else { return };
        result.set_default("ansible_facts", Dict::new());
        if let Some(facts) = result.get_mut("ansible_facts").and_then(Value::as_dict_mut) {
            facts.insert(DISCOVERED_PYTHON, python);
        }
    }

    fn tell(&self, message: String) {
        self.notifier.notify(Notice::Verbose(2, format!("<{}> {message}", self.call.host)));
    }

    fn native(&mut self, request: &Request) -> Result<Reply, CallError> {
        let (outer, target) = (self.call, self.call.target);
        let on_output = outer.on_output.unwrap_or(&|_, _| {});
        let in_process = || {
            let is_possible = target.is_local() && target.escalation.is_none() && request.background.is_none();
            is_possible.then(|| {
                in_folder(target.folder.as_deref(), || understudy_modules::run_local_with_output(request, on_output))
            })?
        };
        // A call that has to outlive this process cannot run in it.
        if self.receipt.is_none()
            && let Some(reply) = in_process()
        {
            return Ok(reply);
        }
        let mut sent = Cow::Borrowed(request);
        let look_ahead = outer.look_ahead.filter(|_| ahead::is_possible(&request.module));
        let following = look_ahead.map(|look_ahead| look_ahead.attach(target, sent.to_mut()));
        let call = |pipe: &mut Pipe| {
            pipe.set_timeout(request.timeout.map(|limit| limit.saturating_add(TIMEOUT_GRACE)));
            outer.note_sent();
            understudy_modules::call_with_output(pipe, &sent, on_output)
        };
        match self.session.ask_agent(target, call) {
            Ok(mut reply) => {
                if let (Some(look_ahead), Some(calls), Reply::Done(result)) = (look_ahead, following, &mut reply) {
                    look_ahead.collect(calls, result);
                }
                Ok(reply)
            }
            Err(ServerError::Overdue) => Ok(Reply::Done(request.timed_out())),
            Err(ServerError::Call(error)) => Err(error),
            Err(ServerError::CannotRun(reason)) => {
                if let Some(reply) = self.receipt.as_ref().and_then(|_| in_process()) {
                    return Ok(reply);
                }
                let address = target.address();
                let warning = format!("The agent cannot run on {address}, so Python modules serve it: {reason}");
                self.notifier.notify(Notice::Warning(warning));
                Ok(Reply::Declined(format!("the agent cannot run there: {reason}")))
            }
        }
    }

    /// Serves a request that names no module file. Without an agent, the shell or the Python worker stands in.
    fn internal(&mut self, request: &Request) -> Result<Dict, CallError> {
        let target = self.call.target;
        let command = request.args.get_str("command").filter(|_| request.module == internal::EXEC);
        let reply = match (self.native(request)?, command) {
            (Reply::Declined(_), Some(command)) if request.upload.is_none() => {
                let executable = request.args.get_str("executable").unwrap_or("/bin/sh");
                self.call.note_sent();
                self.session.run_in_shell(target, executable, &module::with_environment(request, command))?
            }
            (Reply::Declined(_), _) => {
                let script = self.bridge.modules.worker_script(target, request);
                let outer = self.call;
                let call = |worker: &mut module::Worker| {
                    outer.note_sent();
                    understudy_modules::call(worker.pipe(), request).map(Some)
                };
                match self.session.with_worker(target, &script, call) {
                    Ok(reply) => reply,
                    Err(error) => return without_python(error),
                }
            }
            (done, _) => done,
        };
        match reply {
            Reply::Done(result) => Ok(result),
            Reply::Declined(reason) => Err(CallError::Failed(format!("cannot run {}: {reason}", request.module))),
        }
    }

    /// Ansible has no module for `raw` and `script`, so without an agent they become a command.
    fn without_module(&mut self, request: &Request) -> Result<Dict, CallError> {
        let argument = |name| request.args.get_str(name).filter(|text| !text.is_empty());
        let skipped = |message: String| Ok(dict! { "skipped" => true, "changed" => false, "msg" => message });
        for (option, test, state) in [("creates", "-e", "exists"), ("removes", "! -e", "does not exist")] {
            let Some(path) = argument(option) else { continue };
            let look = helper(internal::EXEC, dict! { "command" => format!("test {test} {}", shell_path(path)) }, None);
            if self.internal(&look)?.get("rc") == Some(&Value::Int(0)) {
                return skipped(format!("{path} {state}, matching {option} option"));
            }
        }
        if request.check_mode {
            return skipped("Check mode is not supported for this task.".into());
        }
        let args = match &request.upload {
            None => dict! { "command" => argument("_raw_params"), "executable" => argument("executable") },
            Some(script) => {
                let (folder, path) = self.stage(argument("name").unwrap_or("script"), script.clone())?;
                let (folder, path) = (quote(&folder), quote(&path));
                let [executable, arguments] =
                    ["executable", "arguments"].map(|name| argument(name).unwrap_or_default());
                let start = argument("chdir").map_or(".".into(), shell_path);
                let tidy = quote(&format!("rm -rf {folder}"));
                let command =
                    format!("trap {tidy} EXIT; chmod u+x {path} && cd {start} && {executable} {path} {arguments}");
                dict! { "command" => command }
            }
        };
        self.internal(&self.as_main(&Request { module: internal::EXEC.into(), args, upload: None, ..request.clone() }))
            .map(command_result)
    }

    fn module_file(&mut self, resolved: &Resolved, reason: &str) -> Result<Dict, CallError> {
        let (mut resolved, mut request) = (resolved.clone(), self.call.request.clone());
        if resolved.builtin.is_some() {
            request.args.retain(|name, _| !name.as_str().is_some_and(|name| name.starts_with("_understudy")));
        }
        if resolved.builtin.as_deref() == Some("shell") {
            resolved = Resolved::builtin("command");
            request.args.insert("_uses_shell", true);
        }
        let resolved = &resolved;
        let program = self.bridge.modules.load(resolved, reason).map_err(CallError::Failed)?;
        self.tell(format!("{} is served by {}, because {reason}", resolved.full_name, program.file.display()));
        let Some(upload) = request.upload.take() else { return self.program(&program, &request) };

        // Ansible's modules take content from the controller as a file in `src`.
        let (folder, path) = self.stage("source", upload)?;
        request.args.insert("src", path);
        let result = self.program(&program, &request);
        if !self.session.is_broken {
            self.internal(&helper(internal::UNSTAGE, dict! { "folder" => folder }, None))?;
        }
        result
    }

    /// Puts a file in a new private folder on the host. Returns the paths of both.
    fn stage(&mut self, name: &str, content: Upload) -> Result<(String, String), CallError> {
        let staged = self.internal(&self.as_main(&helper(internal::STAGE, dict! { "name" => name }, Some(content))))?;
        match (staged.get_str("folder"), staged.get_str("path")) {
            (Some(folder), Some(path)) => Ok((folder.to_owned(), path.to_owned())),
            _ => Err(CallError::Failed(staged.get_str("msg").unwrap_or("cannot send a file to the host").to_owned())),
        }
    }

    fn program(&mut self, program: &Program, request: &Request) -> Result<Dict, CallError> {
        let (modules, target) = (&self.bridge.modules, self.call.target);
        let arguments = modules.arguments(request, target);
        if program.is_new_style() {
            return self.in_worker(&Job::Module { program, arguments }, request);
        }
        let (content, arguments) = program.as_script(&arguments);
        let (folder, path) = self.stage(&program.file_name(), Upload::Bytes(content))?;
        let destination = dict! { "path" => format!("{path}.args") };
        self.internal(&helper(internal::PUT, destination, Some(Upload::Bytes(Arc::from(arguments)))))?;
        let command = modules.script_command(program, target, &folder, &path);
        if request.background.is_some() {
            return self.in_worker(&Job::Command(&command), request);
        }
        let exec = Request { module: internal::EXEC.into(), args: dict! { "command" => command }, ..request.clone() };
        self.internal(&self.as_main(&exec)).map(script_result)
    }

    fn in_worker(&mut self, job: &Job, request: &Request) -> Result<Dict, CallError> {
        let script = self.bridge.modules.worker_script(self.call.target, request);
        let (outer, receipt) = (self.call, self.receipt.as_deref());
        let run = |worker: &mut module::Worker| {
            outer.note_sent();
            Ok(worker.run(job, request, receipt)?.map(|ran| (ran, worker.python.clone())))
        };
        let (mut result, python) = match self.session.with_worker(self.call.target, &script, run) {
            Ok(ran) => ran,
            Err(error) => return without_python(error),
        };
        self.report_python(&mut result, python);
        Ok(result)
    }
}

/// What `raw` and `script` make of a command that has run.
fn command_result(mut result: Dict) -> Dict {
    result.insert("changed", true);
    if result.is_true("rc") && !result.is_true("failed") {
        result.update(&dict! { "failed" => true, "msg" => "non-zero return code" });
    }
    result
}

/// The result that a module printed, from the outcome of the command that ran it.
fn script_result(ran: Dict) -> Dict {
    let output = |stream| ran.get_str(stream).unwrap_or_default();
    match ran.get("rc").and_then(Value::as_i64) {
        Some(rc) => module::parse_result(rc, output("stdout"), output("stderr")),
        None => ran,
    }
}

fn helper(module: &str, args: Dict, upload: Option<Upload>) -> Request {
    Request { module: module.to_owned(), args, upload, ..Request::default() }
}

/// A path as one shell word, in which a leading `~/` still means the user's home.
fn shell_path(path: &str) -> String {
    path.strip_prefix("~/").map_or_else(|| quote(path), |rest| format!("~/{}", quote(rest)))
}

fn without_python(error: ServerError) -> Result<Dict, CallError> {
    match error {
        ServerError::Call(error) => Err(error),
        ServerError::Overdue => Err(CallError::Failed("the Python worker gave no answer in time".into())),
        ServerError::CannotRun(printed) => Ok(module::no_interpreter(&printed)),
    }
}

/// Runs `work` with `folder` as this thread's working folder. `None` if the system does not allow that.
fn in_folder<T>(folder: Option<&Path>, work: impl FnOnce() -> T) -> Option<T> {
    let usual = std::env::current_dir().ok()?;
    let Some(folder) = folder.filter(|folder| *folder != usual) else { return Some(work()) };
    unshare_folder()?;
    std::env::set_current_dir(folder).ok()?;
    let outcome = work();
    let _ = std::env::set_current_dir(usual);
    Some(outcome)
}

/// Gives this thread a working folder of its own, which only Linux can.
fn unshare_folder() -> Option<()> {
    // SAFETY: only unsharing the table of file descriptors is unsafe, and this unshares the working folder.
    #[cfg(target_os = "linux")]
    return unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::FS) }.ok();
    #[cfg(not(target_os = "linux"))]
    None
}
