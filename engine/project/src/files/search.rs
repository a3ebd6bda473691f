//! Where Ansible looks for a file that is named by a relative path.

use std::fs;
use std::path::{Path, PathBuf};

use understudy_base::config::absolute;
use understudy_base::error::{Error, Kind, Result};

pub const YAML_EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];

pub fn has_yaml_extension(path: &Path) -> bool {
    path.extension().is_some_and(|end| YAML_EXTENSIONS.iter().any(|known| end == *known))
}

/// `name` as an absolute path: from the home folder after `~`, else from `base`.
pub fn resolve(name: &str, base: &Path) -> PathBuf {
    if name.starts_with('~') { absolute(name, None) } else { path_clean::clean(base.join(name)) }
}

/// Finds `name` in each of `folders`, first under its `kind` (`files`, `templates`, `vars`), then directly.
pub fn find<P: AsRef<Path>>(folders: &[P], kind: &str, name: &str) -> Result<PathBuf> {
    let mut tried = Vec::new();
    if name.starts_with(['/', '~']) {
        tried.push(resolve(name, Path::new("/")));
    } else if !name.is_empty() {
        for folder in folders.iter().map(AsRef::as_ref) {
            let role = folder.parent().filter(|_| folder.ends_with("tasks"));
            tried.extend(role.map(|role| role.join(kind).join(name)));
            if name.split('/').next() != Some(kind) {
                tried.push(folder.join(kind).join(name));
            }
            tried.push(folder.join(name));
        }
    }
    if let Some(found) = tried.iter().find(|path| path.exists()) {
        return Ok(found.clone());
    }
    let searched: String = tried.iter().map(|path| format!("\n\t{}", path.display())).collect();
    let message = format!("Could not find or access '{name}'\nSearched in:{searched} on the Ansible Controller.");
    Err(Error::new(Kind::Missing, message))
}

/// `name` in `folder` with each YAML extension, and with none.
pub fn candidates(folder: &Path, name: &str, bare_name_first: bool) -> Vec<PathBuf> {
    let mut candidates: Vec<_> = YAML_EXTENSIONS.iter().map(|end| folder.join(format!("{name}.{end}"))).collect();
    candidates.insert(if bare_name_first { 0 } else { candidates.len() }, folder.join(name));
    candidates
}

/// The variable files that `name` stands for in `folder`: one file with a YAML extension or none, or all in a folder.
pub fn variable_files(folder: &Path, name: &str, bare_name_first: bool) -> Vec<PathBuf> {
    match candidates(folder, name, bare_name_first).into_iter().find(|path| path.exists()) {
        Some(path) if path.is_dir() => files_below(&path),
        found => found.into_iter().collect(),
    }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in sorted_entries(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || name.ends_with('~') {
            continue;
        }
        match path.extension() {
            None if path.is_dir() => found.extend(files_below(&path)),
            end if path.is_file() && (end.is_none() || has_yaml_extension(&path)) => {
                found.push(path);
            }
            _ => {}
        }
    }
    found
}

/// What a folder holds, by name; nothing if it cannot be read.
pub fn all_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

/// [`all_entries`] without the links that would lead a walk in circles.
pub fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    all_entries(folder).into_iter().filter(|entry| !leads_back(entry)).collect()
}

fn leads_back(entry: &Path) -> bool {
    let is_above = |target: PathBuf| {
        entry.ancestors().skip(1).any(|above| above.canonicalize().is_ok_and(|above| above == target))
    };
    entry.is_symlink() && entry.is_dir() && entry.canonicalize().is_ok_and(is_above)
}

pub fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
