//! `unarchive`, through GNU tar and `unzip`.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, dict};
use walkdir::WalkDir;

use super::internal::receive_as;
use crate::Scratch;
use crate::common::attributes::{self, Attributes};
use crate::common::http::Call;
use crate::host::{digest, files};
use crate::spec::{Rule, int, off, on, path, text, texts};
use crate::task::process::{Output, Program};
use crate::task::{Module, OrFail, Outcome, Result, Stop, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "unarchive",
    run,
    &[
        path("src").required(),
        path("dest").required(),
        off("remote_src"),
        path("creates"),
        off("list_files"),
        off("keep_newer"),
        texts("exclude").default(""),
        texts("include").default(""),
        texts("extra_opts").default(""),
        on("validate_certs"),
        int("io_buffer_size").default("65536"),
        on("copy"),
        on("decrypt"),
        text("_original_basename").unlisted(),
    ],
)
.sharing(&[attributes::PARAMS])
.rules(&[Rule::Exclusive(&["include", "exclude"])])
.called_as("ansible.legacy.unarchive");

/// How a file starts, Ansible's name for what handles it, and tar's flag for it.
const FORMATS: &[(&[u8], &str, Option<&str>)] =
    &[(b"PK\x03\x04", "ZipArchive", None), (b"\x1f\x8b", "TgzArchive", Some("-z")), (b"", "TarArchive", None)];

struct Archive<'a, 't> {
    task: &'a Task<'t>,
    path: PathBuf,
    dest: PathBuf,
    handler: &'static str,
    flag: Option<&'static str>,
}

fn run(task: &Task) -> Outcome {
    let (args, dest) = (&task.args, task.args.text("dest"));
    if let Some(marker) = args.non_empty("creates").filter(|marker| files::exists(marker)) {
        return Ok(dict! { "skipped" => true, "changed" => false, "msg" => format!("skipped, since {marker} exists") });
    }
    if !Path::new(dest).is_dir() {
        fail!("dest '{dest}' must be an existing dir");
    }
    if !dest.starts_with('/') {
        task.warn(format!(
            "Relative destination path '{dest}' was resolved to absolute path '{}'.",
            files::real_path(dest).display()
        ));
    }
    let parent = task.environment.temp_folder();
    let scratch = Scratch::new_in(&parent).or_fail("Unable to make a temporary folder", &parent)?;
    let archive = Archive::open(task, locate_archive(task, &scratch.path().join("source"))?)?;
    let is_zip = archive.handler == "ZipArchive";
    if task.check_mode && !is_zip {
        let message = "remote module (ansible.legacy.unarchive) does not support check mode when using gtar";
        return Ok(dict! { "skipped" => true, "msg" => message });
    }
    let members = archive.members(is_zip)?;
    let mut changed =
        if is_zip { archive.zip_differs(&scratch.path().join("trial"), &members)? } else { archive.tar_differs()? };
    let mut result = dict! { "handler" => archive.handler, "dest" => dest, "src" => archive.path.as_path() };
    if changed && !task.check_mode {
        let program = if is_zip { archive.unzip(&archive.dest)? } else { archive.tar("--extract")? };
        let output = program.run()?;
        result.insert("extract_results", report(&program, &output));
        if output.rc != 0 {
            return Err(
                Stop::failed(format!("failed to unpack {} to {dest}", archive.path.display())).with_defaults(result)
            );
        }
    }
    changed |= archive.enforce_attributes(&members)?;
    result.insert("changed", changed);
    if args.flag("list_files") {
        result.insert("files", members);
    }
    Ok(result)
}

/// The archive's path on the host. An upload or a download goes to `temp_file`.
fn locate_archive(task: &Task, temp_file: &Path) -> Result<PathBuf> {
    let source = task.args.text("src");
    if task.upload.is_some() {
        receive_as(task, temp_file)?;
    } else if source.contains("://") {
        let response = Call::new(task, source)?.send(temp_file)?;
        if !response.is_success() {
            fail!("Failure downloading {source}, {}", response.message);
        }
    } else {
        return Ok(files::real_path(source));
    }
    Ok(temp_file.to_owned())
}

fn report(program: &Program, output: &Output) -> Dict {
    dict! { "cmd" => program.words(), "rc" => output.rc, "out" => &output.stdout, "err" => &output.stderr }
}

impl<'a, 't> Archive<'a, 't> {
    fn open(task: &'a Task<'t>, path: PathBuf) -> Result<Self> {
        let (shown, mut head) = (path.display(), Vec::new());
        match File::open(&path).and_then(|file| file.take(8).read_to_end(&mut head)) {
            Ok(0) => fail!("Invalid archive '{shown}', the file is 0 bytes"),
            Ok(_) => {}
            Err(_) => fail!("Source '{shown}' {}", if path.exists() { "not readable" } else { "does not exist" }),
        }
        let (_, handler, flag) = *FORMATS.iter().find(|(start, ..)| head.starts_with(start)).unwrap_or(&FORMATS[2]);
        if handler != "ZipArchive" && !task.tool("tar")?.arg("--version").run()?.stdout.contains("GNU") {
            decline!("this host's tar is not GNU's");
        }
        if handler == "ZipArchive" && task.environment.find_tool("unzip").is_none() {
            fail!("Failed to find handler for \"{shown}\". Unable to find required 'unzip' binary in the path.");
        }
        if handler == "ZipArchive" && task.args.flag("keep_newer") {
            decline!("it does not implement keep_newer for zip files");
        }
        Ok(Archive { task, path, dest: files::real_path(task.args.text("dest")), handler, flag })
    }

    fn tar(&self, operation: &str) -> Result<Program<'a, 't>> {
        let (args, options) = (&self.task.args, self.task.args.texts("extra_opts"));
        let ownership =
            ["owner", "group"].into_iter().filter_map(|name| Some(format!("--{name}={}", args.non_empty(name)?)));
        let program = self.task.tool("tar")?.untranslated().args([operation, "-C"]).arg(&self.dest).args(self.flag);
        Ok(program
            .args((!options.is_empty()).then_some("--show-transformed-names"))
            .args(options)
            .args(ownership)
            .args(args.flag("keep_newer").then_some("--keep-newer-files"))
            .args(args.texts("exclude").iter().map(|pattern| format!("--exclude={}", pattern.trim_end_matches('/'))))
            .arg("-f")
            .arg(&self.path)
            .args(args.texts("include")))
    }

    fn unzip(&self, into: &Path) -> Result<Program<'a, 't>> {
        let (args, excluded) = (&self.task.args, self.task.args.texts("exclude"));
        let program = self.task.tool("unzip")?.arg("-o").args(args.texts("extra_opts")).arg(&self.path);
        Ok(program
            .args((!excluded.is_empty()).then_some("-x"))
            .args(excluded)
            .args(args.texts("include"))
            .arg("-d")
            .arg(into))
    }

    fn members(&self, is_zip: bool) -> Result<Vec<String>> {
        let output = match is_zip {
            true => self.task.tool("unzip")?.arg("-Z1").arg(&self.path).args(self.task.args.texts("include")).run()?,
            false => self.tar("--list")?.arg("--quoting-style=literal").run()?,
        };
        if output.rc != 0 || output.stdout.is_empty() {
            fail!(
                "Failed to find handler for \"{}\". Make sure the required command to extract the file is installed.\n\
                 Unable to list files in the archive: {}",
                self.path.display(),
                output.stderr
            );
        }
        let excluded = self.task.args.texts("exclude");
        let names = output.stdout.lines().map(|name| name.trim_start_matches('/'));
        Ok(names.filter(|name| !excluded.iter().any(|pattern| fnmatch(pattern, name))).map(Into::into).collect())
    }

    fn tar_differs(&self) -> Result<bool> {
        let (args, is_root) = (&self.task.args, rustix::process::getuid().is_root());
        // What the task sets itself, or this user cannot set, is bound to differ from the archive.
        let optional = [
            (": Uid differs", is_root && !args.has("owner")),
            (": Gid differs", is_root && !args.has("group")),
            (": Mode differs", !args.has("mode")),
        ];
        let always = [
            ": Mod time differs",
            ": Size differs",
            ": Contents differ",
            ": Symlink differs",
            ": File type differs",
            ": No such file or directory",
            ": Invalid owner",
            ": Invalid group",
        ];
        let signs: Vec<_> =
            optional.into_iter().filter(|(_, counts)| *counts).map(|(sign, _)| sign).chain(always).collect();
        let output = self.tar("--diff")?.run()?;
        let mut lines = output.stdout.lines().chain(output.stderr.lines()).filter(|line| !line.contains(": : Warning"));
        Ok(lines.any(|line| signs.iter().any(|sign| line.contains(sign))))
    }

    /// `unzip` cannot compare, so this unpacks to `trial` and compares that.
    fn zip_differs(&self, trial: &Path, members: &[String]) -> Result<bool> {
        // What the trial could not unpack counts as missing, so that the real attempt reports why.
        if self.unzip(trial)?.run()?.rc != 0 && members.iter().any(|name| trial.join(name).symlink_metadata().is_err())
        {
            return Ok(true);
        }
        let members: BTreeSet<_> = members.iter().map(Path::new).collect();
        Ok(WalkDir::new(trial).min_depth(1).into_iter().flatten().any(|entry| {
            let Ok(name) = entry.path().strip_prefix(trial) else { return true };
            // A folder that the archive only implies has no attributes to keep.
            let is_implied = entry.file_type().is_dir() && !members.contains(name);
            !is_implied && self.zip_member_differs(entry.path(), &self.dest.join(name))
        }))
    }

    /// Attributes that the task sets are left to `enforce_attributes`.
    fn zip_member_differs(&self, unpacked: &Path, installed: &Path) -> bool {
        let (Ok(wanted), Ok(found)) = (unpacked.symlink_metadata(), installed.symlink_metadata()) else { return true };
        let drifted = |argument, differs: bool| differs && !self.task.args.has(argument);
        let content = |path, file: &Metadata| (file.mtime(), file.mtime_nsec(), digest::checksum(path));
        wanted.file_type() != found.file_type()
            || drifted("mode", wanted.mode() != found.mode())
            || drifted("owner", found.uid() != rustix::process::getuid().as_raw())
            || drifted("group", found.gid() != rustix::process::getgid().as_raw())
            || (wanted.is_file() && content(unpacked, &wanted) != content(installed, &found))
    }

    fn enforce_attributes(&self, members: &[String]) -> Result<bool> {
        let tops = members.iter().filter_map(|name| Some(name.split_once('/')?.0));
        let names: BTreeSet<_> = members.iter().map(String::as_str).chain(tops).map(Path::new).collect();
        // An archive must not be able to aim the task's owner and mode at files outside `dest`.
        let paths = names
            .into_iter()
            .filter(|name| name.components().all(|part| part != Component::ParentDir))
            .map(|name| self.dest.join(name));
        let is_inside =
            |path: &PathBuf| *path == self.dest || files::real_path(files::folder_of(path)).starts_with(&self.dest);
        let attributes = Attributes::of(self.task);
        paths
            .filter(|path| path.symlink_metadata().is_ok())
            .filter(is_inside)
            .try_fold(false, |changed, path| Ok(attributes.enforce(&path)? || changed))
    }
}
