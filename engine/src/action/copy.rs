//! `copy`, and what every action that sends a file shares. The module compares and writes in one call.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, binary, dict, json, vault};
use understudy_modules::{Request, Upload};
use understudy_project::files::search::all_entries;

use super::{Invocation, failure};
use crate::runtime::ActionError;

/// The arguments that also apply to the folders and links of a tree.
const ATTRIBUTES: [&str; 9] =
    ["owner", "group", "seuser", "serole", "selevel", "setype", "attributes", "attr", "unsafe_writes"];

/// A file on the controller as content for a module, decrypted unless the task says not to.
pub(super) fn content_of(invocation: &Invocation, path: &Path) -> Result<Upload, ActionError> {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(32).read_to_end(&mut head));
    read.map_err(|error| ActionError::Failed(format!("could not read src={}: {error}", path.display())))?;
    Ok(match vault::is_encrypted(&head) && invocation.switch("decrypt")? != Some(false) {
        true => Upload::Bytes(decrypted(invocation, path)?.into()),
        false => Upload::File(path.into()),
    })
}

fn decrypted(invocation: &Invocation, path: &Path) -> Result<Vec<u8>, ActionError> {
    if invocation.project.files.secrets.is_empty() {
        return Err(ActionError::Failed(format!(
            "A vault password or secret must be specified to decrypt {}",
            path.display()
        )));
    }
    Ok(invocation.project.files.read(path)?)
}

/// Runs a module that gets content from the controller.
pub(super) fn run_with(
    invocation: &Invocation,
    module: &str,
    mut args: Dict,
    content: Upload,
) -> Result<Dict, ActionError> {
    let module = invocation.module(module)?;
    args.remove("decrypt");
    if module.builtin.is_none() {
        args.remove("_understudy_source");
    }
    invocation.call(&module, Request { upload: Some(content), ..invocation.request(&module, args)? })
}

/// Puts `content`, which stands for the file `source`, at the `dest` of `args`, or in it under `name`.
pub(super) fn install(
    invocation: &Invocation,
    mut args: Dict,
    content: Upload,
    source: &Path,
    name: &Path,
) -> Result<Dict, ActionError> {
    if args.get_str("mode") == Some("preserve") {
        args.insert("mode", source.metadata().ok().map(|found| format!("0{:03o}", found.mode() & 0o7777)));
    }
    args.remove("src");
    args.update(&dict! { "_original_basename" => name, "_understudy_source" => source });
    run_with(invocation, "ansible.legacy.copy", args, content)
}

pub(super) fn copy(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut args = invocation.args.clone();
    if let Some(internal) =
        ["_original_basename", "_diff_peek"].into_iter().find(|name| invocation.text(name).is_some())
    {
        return Ok(failure(format!("Invalid parameter specified: \"{internal}\"")));
    }
    // The name that `force` had until Ansible 2.13.
    if let Some(force) = args.remove("thirsty") {
        args.insert("force", force);
    }
    let [source, dest] = ["src", "dest"].map(|name| invocation.text(name).filter(|text| !text.is_empty()));
    match (source, args.remove("content").filter(|content| !content.is_none()), dest) {
        (None, None, _) => Ok(failure("src (or content) is required")),
        (_, _, None) => Ok(failure("dest is required")),
        (Some(_), Some(_), _) => Ok(failure("src and content are mutually exclusive")),
        (None, Some(_), Some(dest)) if dest.ends_with('/') => Ok(failure("can not use content with a dir as dest")),
        (None, Some(content), _) => copy_content(invocation, args, &content),
        (Some(_), None, _) if invocation.switch("remote_src")? == Some(true) => {
            args.remove("decrypt");
            invocation.run_module("ansible.legacy.copy", args)
        }
        (Some(source), None, Some(dest)) => match invocation.find_file("files", &source) {
            Err(error) => Ok(failure(error)),
            Ok(path) => {
                let name = PathBuf::from(
                    path.file_name().filter(|_| !source.ends_with('/') || !path.is_dir()).unwrap_or_default(),
                );
                if path.is_dir() {
                    return copy_tree(invocation, args, &path, &name, &dest);
                }
                install(invocation, args, content_of(invocation, &path)?, &path, &name)
            }
        },
    }
}

fn copy_content(invocation: &Invocation, mut args: Dict, content: &Value) -> Result<Dict, ActionError> {
    let text = match content {
        Value::Dict(_) | Value::List(_) | Value::Tuple(_) => {
            json::dump(content, &json::Style { ascii: true, ..Default::default() })
        }
        other => other.to_string(),
    };
    if args.get_str("mode") == Some("preserve") {
        args.insert("mode", "0600");
    }
    run_with(invocation, "ansible.legacy.copy", args, Upload::Bytes(binary::to_bytes(&text).into()))
}

fn copy_tree(
    invocation: &Invocation,
    mut args: Dict,
    source: &Path,
    name: &Path,
    dest: &str,
) -> Result<Dict, ActionError> {
    let mut tree = Tree { follows_links: invocation.switch("local_follow")?.unwrap_or(true), ..Tree::default() };
    let listed = source.canonicalize().and_then(|top| tree.list(&top, name, std::slice::from_ref(&top)));
    listed.map_err(|error| ActionError::Failed(format!("could not read src={}: {error}", source.display())))?;
    let dest = Path::new(dest).join("");
    args.insert("dest", dest.as_path());
    if !tree.folders.is_empty() {
        args.insert("follow", false);
    }

    let run_file = |name: &Path, mut own: Dict| {
        own.insert("path", dest.join(name).as_path());
        own.update(&ATTRIBUTES.into_iter().filter_map(|name| Some((name, args.get(name)?))).collect());
        invocation.run_module("ansible.legacy.file", own)
    };
    let files = tree
        .files
        .iter()
        .map(|(path, name)| install(invocation, args.clone(), content_of(invocation, path)?, path, name));
    let folders = tree
        .folders
        .iter()
        .map(|name| run_file(name, dict! { "state" => "directory", "mode" => args.get("directory_mode") }));
    let links = tree.links.iter().map(|(target, name)| {
        run_file(name, dict! { "state" => "link", "src" => target.as_path(), "force" => true, "follow" => false })
    });
    let (mut last, mut changed) = (Dict::new(), false);
    let tells_of_file = invocation.project.follows(Rule::NewerModules);
    for (index, result) in files.chain(folders).chain(links).enumerate() {
        let result = result?;
        if result.is_true("failed") {
            return Ok(result);
        }
        changed |= result.is_true("changed");
        if index == 0 || !tells_of_file {
            last = result;
        }
    }
    // Ansible gives details only for a tree with one file.
    if tree.files.len() == 1 {
        last.set_default("dest", last.get("path").cloned());
    } else {
        last = dict! { "dest" => dest.as_path(), "src" => source };
    }
    last.insert("changed", changed);
    Ok(last)
}

/// What a folder holds, each with its name below the destination.
#[derive(Default)]
struct Tree {
    follows_links: bool,
    files: Vec<(PathBuf, PathBuf)>,
    folders: Vec<PathBuf>,
    links: Vec<(PathBuf, PathBuf)>,
}

impl Tree {
    /// Lists `folder`. A link to one of the folders `above` stays a link, since following it would never end.
    fn list(&mut self, folder: &Path, name: &Path, above: &[PathBuf]) -> io::Result<()> {
        let new = folder.ancestors().take_while(|parent| !above.iter().any(|known| known == parent));
        let above: Vec<_> = above.iter().cloned().chain(new.map(Path::to_owned)).collect();
        let mut entries = all_entries(folder);
        entries.sort_by_cached_key(|path| path.is_dir());
        for path in entries {
            let name = name.join(path.file_name().unwrap_or_default());
            let real = path
                .canonicalize()
                .ok()
                .filter(|real| !path.is_symlink() || self.follows_links && !above.contains(real));
            match real {
                None => self.links.push((fs::read_link(&path)?, name)),
                Some(real) if real.is_dir() => {
                    self.folders.push(name.clone());
                    self.list(&real, &name, &above)?;
                }
                Some(real) if real.is_file() => self.files.push((real, name)),
                Some(real) => return Err(io::Error::other(format!("{} is not a regular file", real.display()))),
            }
        }
        Ok(())
    }
}
