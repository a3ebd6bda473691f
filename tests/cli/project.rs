//! A scratch folder of playbooks, and runs of the program in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_understudy");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Project(TempDir);

pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// With an inventory `hosts` of this many local hosts, named `h1` and so on.
    pub fn with_hosts(count: usize) -> Project {
        let project = Project(TempDir::new().unwrap());
        project.write("hosts", format!("[nodes]\nh[1:{count}]\n[all:vars]\nansible_connection=local\n"));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Project {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// A command in the folder, with nothing of this process's environment but `PATH`.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env_clear().env("HOME", self.0.path()).stdin(Stdio::null());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// `words` are split at spaces.
    pub fn run(&self, words: &str) -> Ran {
        Ran::from(self.command(PROGRAM).args(words.split_whitespace()))
    }

    /// The same, with the run's process id in the file `pid`.
    pub fn run_with_pid(&self, words: &str) -> Ran {
        Ran::from(
            self.command("sh")
                .args(["-c", r#"echo $$ > pid; exec "$@""#, "sh", PROGRAM])
                .args(words.split_whitespace()),
        )
    }
}

impl Ran {
    pub fn from(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.mentions(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Ran {
        assert!(!self.mentions(text), "{text:?} in:\n{}", self.all());
        self
    }

    /// A warning may be folded at any space.
    fn mentions(&self, text: &str) -> bool {
        self.all().replace('\n', " ").contains(&text.replace('\n', " "))
    }
}
