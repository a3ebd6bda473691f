//! `include_vars`.

use std::path::{Path, PathBuf};

use understudy_base::error::{Error, Result};
use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value, dict, vault};
use understudy_project::files::search;
use understudy_project::playbook::FREE_FORM;

use super::Invocation;
use crate::runtime::ActionError;

pub(super) const ARGUMENTS: &[&str] = &[
    "name",
    "hash_behaviour",
    FREE_FORM,
    "file",
    "dir",
    "depth",
    "files_matching",
    "ignore_files",
    "extensions",
    "ignore_unknown_extensions",
];
const FOR_FILE: [&str; 2] = ["file", FREE_FORM];
const FOR_FOLDER: [&str; 6] =
    ["dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"];

pub(super) fn include_vars(invocation: &Invocation) -> Result<Dict, ActionError> {
    if let Some(unknown) = invocation.args.keys().find(|name| !ARGUMENTS.contains(&&*name.to_string())) {
        return Err(ActionError::Failed(format!("{unknown} is not a valid option in include_vars")));
    }
    let uses = |names: &[&str]| names.iter().any(|name| invocation.args.contains(name));
    if uses(&FOR_FILE) && uses(&FOR_FOLDER) {
        return Err(ActionError::Failed(
            "You are mixing file only and dir only arguments, these are incompatible".into(),
        ));
    }
    let mut loaded = Loaded::default();
    let outcome = files(invocation).and_then(|files| files.iter().try_for_each(|file| loaded.add(invocation, file)));
    let mut variables = match invocation.text("name") {
        Some(name) => dict! { name => loaded.variables },
        None => loaded.variables,
    };
    if let Some(behaviour) = invocation.text("hash_behaviour") {
        let merged = |(name, value): (&Value, &Value)| {
            let known = invocation.variables.get(&name.to_string()).filter(|_| behaviour == "merge");
            let both = known.as_ref().and_then(Value::as_dict).zip(value.as_dict());
            (
                name.clone(),
                both.map_or_else(
                    || value.clone(),
                    |(known, more)| understudy_filters::combine(known, more, true).into(),
                ),
            )
        };
        variables = variables.iter().map(merged).collect();
    }
    let mut result = dict! { "ansible_included_var_files" => loaded.files, "ansible_facts" => variables, "_ansible_no_log" => loaded.has_secrets };
    if let Err(error) = outcome {
        result.update(&dict! { "failed" => true, "message" => Value::from(error.to_string()).to_unsafe() });
    }
    Ok(result)
}

#[derive(Default)]
struct Loaded {
    variables: Dict,
    files: Vec<Value>,
    has_secrets: bool,
}

impl Loaded {
    fn add(&mut self, invocation: &Invocation, file: &Path) -> Result<()> {
        self.has_secrets |= std::fs::read(file).is_ok_and(|content| vault::is_encrypted(&content));
        match invocation.project.files.fresh_document(file)?.value() {
            Value::Dict(more) => self.variables.update(&more),
            Value::None => {}
            _ => return Err(Error::other(format!("{} must be stored as a dictionary/hash", file.display()))),
        }
        self.files.push(file.into());
        Ok(())
    }
}

fn files(invocation: &Invocation) -> Result<Vec<PathBuf>> {
    let Some(name) = invocation.text("dir") else {
        let name = FOR_FILE.iter().find_map(|key| invocation.text(key)).filter(|name| !name.is_empty());
        let name =
            name.ok_or_else(|| Error::other("Could not find file on the Ansible Controller: its name is empty"))?;
        return Ok(vec![invocation.find_file("vars", name.trim_end_matches('\n'))?]);
    };
    let task = invocation.task();
    let base = match &task.context.role {
        Some(role) if name.starts_with("vars/") || name == "vars" => role.role.folder.to_path_buf(),
        Some(role) => role.role.folder.join("vars"),
        None => task.location.file.parent().unwrap_or(&task.location.file).to_owned(),
    };
    let folder = search::resolve(&name, &base);
    if !folder.is_dir() {
        let problem = if folder.exists() { "is not a directory" } else { "directory does not exist" };
        return Err(Error::other(format!("{} {problem}", folder.display())));
    }
    let depth =
        invocation.text("depth").and_then(|depth| depth.parse().ok()).filter(|depth| *depth > 0).unwrap_or(usize::MAX);
    let mut found = Vec::new();
    walk(&folder, depth, &mut found);
    select(invocation, found)
}

/// A folder's files, then those of each folder in it.
fn walk(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let (folders, files): (Vec<_>, Vec<_>) = search::sorted_entries(folder).into_iter().partition(|path| path.is_dir());
    found.extend(files);
    folders.iter().filter(|_| depth > 1).for_each(|inner| walk(inner, depth - 1, found));
}

fn select(invocation: &Invocation, found: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let words = |key| match invocation.args.get(key) {
        Some(Value::List(words)) => Some(words.iter().map(Value::to_string).collect()),
        Some(Value::None) | None => None,
        Some(words) => Some(words.to_string().split_whitespace().map(str::to_owned).collect::<Vec<_>>()),
    };
    let compile = |pattern: String| {
        Pattern::new(&pattern).map_err(|error| Error::other(format!("Invalid regular expression: {pattern}: {error}")))
    };
    let wanted = invocation.text("files_matching").map(compile).transpose()?;
    let ignored: Vec<_> =
        words("ignore_files").unwrap_or_default().into_iter().map(|end| compile(end + "$")).collect::<Result<_>>()?;
    let extensions = words("extensions").unwrap_or_else(|| ["yaml", "yml", "json"].map(String::from).into());
    let own_main = invocation.task().context.role.as_ref().map(|role| role.role.folder.join("vars/main.yml"));
    let mut selected = Vec::new();
    for file in found.into_iter().filter(|file| Some(file) != own_main.as_ref()) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if wanted.as_ref().is_some_and(|wanted| !wanted.is_match(&name))
            || ignored.iter().any(|ignored| ignored.is_match(&name))
        {
            continue;
        } else if extensions.iter().any(|known| file.extension().unwrap_or_default() == known.as_str()) {
            selected.push(file);
        } else if invocation.args.get("ignore_unknown_extensions").and_then(Value::to_switch) != Some(true) {
            return Err(Error::other(format!(
                "{} does not have a valid extension: {}",
                file.display(),
                extensions.join(", ")
            )));
        }
    }
    Ok(selected)
}
