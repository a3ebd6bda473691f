//! `assemble`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use understudy_compat::pattern::Pattern;
use understudy_compat::{dict, literal};

use crate::common::attributes::{self, Attributes, Changes};
use crate::common::staged::StagedFile;
use crate::host::{digest, files, fs};
use crate::spec::{off, on, path, text};
use crate::task::{Module, OrFail, Outcome, Stop, Task, fail};

pub(super) const MODULE: Module = Module::new(
    "assemble",
    run,
    &[
        path("src").required(),
        text("delimiter"),
        path("dest").required(),
        off("backup"),
        on("remote_src"),
        text("regexp"),
        off("ignore_hidden"),
        text("validate"),
        on("decrypt"),
    ],
)
.sharing(&[attributes::PARAMS])
.called_as("ansible.legacy.assemble");

/// The files that `assemble` joins, in order, or what is wrong with `regexp`.
pub fn fragments(folder: &Path, regexp: Option<&str>, ignore_hidden: bool) -> Result<Vec<PathBuf>, String> {
    let compile = |source| Pattern::new(source).map_err(|error| format!("Invalid Regexp ({error}) in \"{source}\""));
    let pattern = regexp.map(compile).transpose()?;
    let is_wanted = |name: &String| {
        !(ignore_hidden && name.starts_with('.')) && pattern.as_ref().is_none_or(|pattern| pattern.is_match(name))
    };
    Ok(files::names_in(folder)
        .into_iter()
        .filter(is_wanted)
        .map(|name| folder.join(name))
        .filter(|path| fs::is_file(path))
        .collect())
}

/// Joins fragments as `assemble` does: each starts a line, and so does the delimiter between them.
pub fn join_fragments(
    fragments: impl IntoIterator<Item = io::Result<Vec<u8>>>,
    delimiter: &str,
    joined: &mut dyn Write,
) -> io::Result<()> {
    let mut delimiter = literal::unescape(delimiter).unwrap_or_else(|| delimiter.into());
    if !delimiter.is_empty() && !delimiter.ends_with('\n') {
        delimiter.push('\n');
    }
    let mut pending = String::new();
    for fragment in fragments {
        let fragment = fragment?;
        joined.write_all(pending.as_bytes())?;
        joined.write_all(&fragment)?;
        pending = format!("{}{delimiter}", if fragment.ends_with(b"\n") { "" } else { "\n" });
    }
    Ok(())
}

fn run(task: &Task) -> Outcome {
    let (args, source, dest) = (&task.args, task.args.text("src"), Path::new(task.args.text("dest")));
    if task.check_mode && !args.is_newer {
        return Ok(dict! { "skipped" => true, "msg" => "remote module (assemble) does not support check mode" });
    }
    if !fs::is_dir(source) {
        fail!("Source ({source}) {}", if files::exists(source) { "is not a directory" } else { "does not exist" });
    }
    attributes::require_default_labels(task)?;
    let fragments =
        fragments(source.as_ref(), args.optional("regexp"), args.flag("ignore_hidden")).map_err(Stop::failed)?;
    let join = || {
        let folder = fs::TempFolder::new_in(&task.environment.temp_folder())?;
        let joined = folder.path().join("joined");
        fs::write(&joined, |file| join_fragments(fragments.iter().map(fs::read), args.text("delimiter"), file))?;
        io::Result::Ok((digest::of_file("sha1", &joined)?, digest::of_file("md5", &joined)?, joined, folder))
    };
    let (checksum, md5, joined, _folder) = join().or_fail("Could not read the fragments", source)?;

    let mut result = dict! { "src" => source, "dest" => dest, "checksum" => &checksum, "md5sum" => md5, "msg" => "OK" };
    let (attributes, is_stale) = (Attributes::of(task), digest::checksum(dest) != Some(checksum));
    if is_stale && !task.check_mode {
        let staged = StagedFile::new(task, dest, |file| file.copy_from(&joined))?;
        staged.set_attributes(&attributes, &mut Changes::default())?;
        match staged.validate(task)? {
            Some(output) if output.rc != 0 => fail!("failed to validate: rc:{} error:{}", output.rc, output.stderr),
            Some(output) => drop(result.insert("validation", output.to_dict())),
            None => {}
        }
        if let Some(backup) = staged.commit(task)? {
            result.insert("backup_file", backup);
        }
    }
    let has_new_attributes = !(task.check_mode && is_stale) && attributes.enforce(dest)?;
    result.insert("changed", is_stale || has_new_attributes);
    Ok(result)
}
