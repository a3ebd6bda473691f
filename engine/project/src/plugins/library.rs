//! The installed Ansible whose Python library the bridge borrows.

use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Kind;
use understudy_base::notice::Notifier;

/// The minor version of the newest ansible-core whose library `.ci/run` tests.
const NEWEST_TESTED: u32 = 22;

/// What to tell someone who needs the library and has none.
pub const INSTALL_HINT: &str = "Install it with `python3 -m pip install ansible-core`, \
    or set UNDERSTUDY_PYTHON to a Python that can import ansible.";

#[derive(Debug)]
pub struct Library {
    /// The interpreter that can import it.
    pub python: PathBuf,
    /// The folder of the `ansible` package.
    pub package: PathBuf,
    pub version: String,
    /// The entries of `sys.path` that hold collections.
    pub collection_paths: Vec<PathBuf>,
}

impl Library {
    /// Asks `UNDERSTUDY_PYTHON`, or else the Python beside this program, those of Ansible's commands, and `python3`.
    pub(crate) fn find() -> Option<Library> {
        if let Some(python) = env::var_os("UNDERSTUDY_PYTHON").filter(|python| !python.is_empty()) {
            return Library::of(Path::new(&python));
        }
        let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let beside = env::current_exe().ok().map(|program| program.with_file_name("python3"));
        let of_commands = path.iter().filter_map(|folder| interpreter_of(&folder.join("ansible-playbook")));
        let on_path = path.iter().map(|folder| folder.join("python3"));
        let mut candidates = beside.into_iter().chain(of_commands).chain(on_path).filter(|python| python.is_file());
        candidates.find_map(|python| Library::of(&python))
    }

    /// The version beside `UNDERSTUDY_PYTHON`, or else beside the first `ansible-playbook`. It starts no Python.
    pub(crate) fn installed_version() -> Option<String> {
        let named = env::var_os("UNDERSTUDY_PYTHON").filter(|python| !python.is_empty()).map(PathBuf::from);
        let path = env::var_os("PATH").unwrap_or_default();
        let on_path = |name: &Path| env::split_paths(&path).map(|folder| folder.join(name)).collect::<Vec<_>>();
        match named {
            Some(python) => version_beside(on_path(&python).iter().find(|python| python.is_file())?),
            None => on_path(Path::new("ansible-playbook")).iter().find_map(|script| {
                let python = interpreter_of(script)?;
                version_beside(script).or_else(|| version_beside(&python))
            }),
        }
    }

    fn of(python: &Path) -> Option<Library> {
        let mut command = Command::new(python);
        command.args(["-c", include_str!("find_library.py")]).stdin(Stdio::null());
        let answer = String::from_utf8(command.output().ok()?.stdout).ok()?;
        let mut fields = answer.split('\0');
        Some(Library {
            python: fields.next()?.into(),
            package: fields.next()?.into(),
            version: fields.next()?.into(),
            collection_paths: fields.map(PathBuf::from).collect(),
        })
    }

    pub fn folder(&self, kind: Kind) -> PathBuf {
        match kind {
            Kind::Module | Kind::ModuleUtils => self.package.join(kind.name()),
            _ => self.package.join("plugins").join(kind.name()),
        }
    }

    /// A newer library may expect something new of the controller, as 2.22 did for secrets.
    pub fn warn_if_untested(&self, notifier: &Notifier) {
        if !self.predates(NEWEST_TESTED + 1) {
            notifier.warn(format!(
                "Ansible's library is version {}, and understudy is tested only up to 2.{NEWEST_TESTED}. Python modules and \
                 plugins may misbehave or show secrets. Set UNDERSTUDY_PYTHON to a Python with an older ansible-core.",
                self.version
            ));
        }
    }

    /// Whether it is older than ansible-core `2.minor`.
    pub fn predates(&self, minor: u32) -> bool {
        let own = self.version.strip_prefix("2.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        own.is_some_and(|own| own < minor)
    }
}

/// Reads the name of the package's record in the installation that has `program` in its `bin`.
fn version_beside(program: &Path) -> Option<String> {
    let prefix = program.parent()?.parent()?;
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let pythons = ["local/lib", "lib", "lib64"].into_iter().flat_map(|folder| entries(prefix.join(folder)));
    let pythons = pythons.filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"));
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.path().join(site)));
    sites.flat_map(entries).find_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let record = name.strip_suffix(".dist-info").or_else(|| name.strip_suffix(".egg-info"))?;
        record.strip_prefix("ansible_core-")?.split('-').next().map(str::to_owned)
    })
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let first_line = BufReader::new(File::open(script).ok()?.take(512)).lines().next()?.ok()?;
    let program = first_line.strip_prefix("#!")?.split_whitespace().next()?;
    program.contains("python").then(|| program.into())
}
