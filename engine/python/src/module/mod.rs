//! Modules that are files: Ansible's own, a collection's or the user's. No Python starts on the controller for them.

mod imports;
mod program;
mod result;
mod worker;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
pub use program::Program;
pub use result::{TRACEBACKS, no_interpreter, parse_result, plain_result};
use understudy_base::config::Config;
use understudy_base::notice::Notifier;
use understudy_base::setting;
use understudy_compat::shell::quote;
use understudy_compat::{Dict, dict};
use understudy_modules::Request;
use understudy_project::plugins::{Catalog, INSTALL_HINT, Kind, Resolved};
use understudy_transport::Target;
pub use worker::{Job, Worker};

/// Where Ansible looks for Python on a host, best first.
const INTERPRETERS: &str = "python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 \
    /usr/bin/python3 python3 /usr/libexec/platform-python /usr/bin/python python";
/// The same for libraries from before 2.12, whose modules expect the system's own Python.
const OLD_INTERPRETERS: &str = "/usr/bin/python /usr/libexec/platform-python /usr/bin/python3 python3 python2.7 python";

/// Reads module files, and remembers them.
pub struct Modules {
    catalog: Arc<Catalog>,
    notifier: Notifier,
    syslog_facility: String,
    /// The kinds of message that a module adds a traceback to.
    traceback_kinds: Vec<String>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// That of the catalog. A new folder may change what an import means.
    generation: usize,
    programs: HashMap<PathBuf, Arc<Program>>,
    units: imports::Units,
}

impl Modules {
    pub(crate) fn new(catalog: Arc<Catalog>, notifier: Notifier, config: &Config) -> Modules {
        let syslog_facility = config.text(&setting::DEFAULT_SYSLOG_FACILITY).unwrap_or_default();
        let asked = config.list(&setting::newer::DISPLAY_TRACEBACK);
        let kinds = ["error", "warning", "deprecated", "deprecated_value"].map(String::from).into_iter();
        let traceback_kinds = kinds.filter(|kind| asked.iter().any(|word| word == kind || word == "always")).collect();
        Modules { catalog, notifier, syslog_facility, traceback_kinds, loaded: Mutex::default() }
    }

    /// The module's file, with all that it imports. `reason` says why no native module serves the task.
    pub fn load(&self, resolved: &Resolved, reason: &str) -> Result<Arc<Program>, String> {
        let name = &resolved.full_name;
        let needs_library =
            || format!("The module {name} needs Ansible's Python library, because {reason}. {INSTALL_HINT}");
        let file = self.catalog.module_file(resolved).ok_or_else(|| match self.catalog.library() {
            _ if resolved.stand_in.is_some() => {
                let hint = self.catalog.install_hint(Kind::Module, name).unwrap_or_default();
                format!("The native version of {name} cannot serve this task, because {reason}. {hint}")
            }
            Some(library) => format!("The module {name} is not in Ansible {}, and {reason}.", library.version),
            None => needs_library(),
        })?;
        let mut loaded = self.loaded.lock();
        if loaded.generation != self.catalog.generation() {
            *loaded = Loaded { generation: self.catalog.generation(), ..Loaded::default() };
        }
        if let Some(program) = loaded.programs.get(&file) {
            return Ok(program.clone());
        }
        let mut program = Program::read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        if program.is_new_style() {
            let library = self.catalog.library().ok_or_else(needs_library)?;
            library.warn_if_untested(&self.notifier);
            program.imports = loaded.units.needed_by(&program.main, &self.catalog, library);
        }
        Ok(loaded.programs.entry(file).or_insert(Arc::new(program)).clone())
    }

    /// The task's arguments, and those by which Ansible tells a module how to behave.
    pub fn arguments(&self, request: &Request, target: &Target) -> Dict {
        let library = self.catalog.library();
        let mut arguments = request.args.clone();
        arguments.update(&dict! {
            "_ansible_check_mode" => request.check_mode,
            "_ansible_no_log" => request.no_log || target.avoids_syslog,
            "_ansible_debug" => false,
            "_ansible_diff" => request.diff,
            "_ansible_verbosity" => u32::from(request.verbosity),
            "_ansible_version" => library.map_or("2.18.0", |library| &library.version),
            "_ansible_module_name" => request.invoked_as.as_ref().unwrap_or(&request.module),
            "_ansible_syslog_facility" => &self.syslog_facility,
            "_ansible_selinux_special_fs" => vec!["fuse", "nfs", "vboxsf", "ramfs", "9p", "vfat"],
            "_ansible_socket" => None::<&str>,
            "_ansible_shell_executable" => &target.shell,
            "_ansible_keep_remote_files" => false,
            "_ansible_tmpdir" => None::<&str>,
            "_ansible_remote_tmp" => &target.remote_tmp,
        });
        if !self.traceback_kinds.is_empty() && library.is_some_and(|library| !library.predates(19)) {
            arguments.insert("_ansible_tracebacks_for", self.traceback_kinds.clone());
        }
        arguments
    }

    /// A script that runs Python with `arguments`, and leaves with its status.
    fn run_python(&self, target: &Target, arguments: &str) -> String {
        if !target.python.starts_with("auto") {
            return format!("{} {arguments}", target.python);
        }
        let is_old = self.catalog.library().is_some_and(|library| library.predates(12));
        let chosen = target.python_candidates.iter().map(|python| quote(python)).collect::<Vec<_>>().join(" ");
        let candidates = match is_old {
            _ if !chosen.is_empty() => &chosen,
            true => OLD_INTERPRETERS,
            false => INTERPRETERS,
        };
        // A version manager's stand-in for a Python that is not installed ends with 127, as a missing command does.
        format!(
            "(for python in {candidates}; do command -v $python >/dev/null || continue\n\
             $python {arguments}; status=$?; [ $status = 127 ] || exit $status; done\n\
             echo 'No Python was found. Install one, or set ansible_python_interpreter.' >&2; exit 127)"
        )
    }

    /// The command that prints the path of the target's Python.
    pub fn discovery_command(&self, target: &Target) -> String {
        self.run_python(target, "-ESc 'import sys; print(sys.executable)'")
    }

    /// The script that starts a worker fit for this request.
    pub fn worker_script(&self, target: &Target, request: &Request) -> String {
        let is_read_at_start =
            |name: &str| ["PYTHON", "LD_", "LC_", "LANG"].iter().any(|start| name.starts_with(start));
        let early = request.environment.iter().filter(|(name, _)| is_read_at_start(name));
        exports(early) + &self.run_python(target, &worker::arguments())
    }

    /// The command that runs a module which was put at `path`, with its arguments beside it, and then tidies up.
    pub fn script_command(&self, program: &Program, target: &Target, folder: &str, path: &str) -> String {
        let files = format!("{} {}", quote(path), quote(&format!("{path}.args")));
        let run = match (program.interpreter(), &target.script_interpreter) {
            (Some((name, _)), _) if name.starts_with("python") => self.run_python(target, &files),
            (Some(_), Some(given)) => format!("{given} {files}"),
            (Some((_, line)), None) => format!("{line} {files}"),
            (None, _) => format!("chmod u+x {} && {files}", quote(path)),
        };
        format!("{run}\nstatus=$?; rm -rf {}; exit $status", quote(folder))
    }

    /// The variable that may name another interpreter for this module, such as `ansible_perl_interpreter`.
    pub fn interpreter_variable(&self, resolved: &Resolved) -> Option<String> {
        resolved.module.as_ref()?;
        let program = self.load(resolved, "").ok().filter(|program| !program.is_new_style())?;
        Some(format!("ansible_{}_interpreter", program.interpreter()?.0))
    }
}

fn exports<'a>(variables: impl Iterator<Item = &'a (String, String)>) -> String {
    variables.map(|(name, value)| format!("export {}\n", quote(&format!("{name}={value}")))).collect()
}

/// `command`, after shell lines that set the request's environment.
pub fn with_environment(request: &Request, command: &str) -> String {
    exports(request.environment.iter()) + command
}
