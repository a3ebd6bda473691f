//! Finding a role's folder, and reading what it holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use understudy_base::config::absolute;
use understudy_base::error::{Error, Kind, Result};
use understudy_compat::Dict;

use super::keywords;
use crate::files::search::YAML_EXTENSIONS;
use crate::files::{Files, Layers, Spanned, search};
use crate::plugins::Catalog;

/// Where a role was found.
pub struct RoleLocation {
    pub name: String,
    pub folder: Arc<Path>,
    pub collection: Option<String>,
}

/// The files of a role, for one choice of `tasks_from` and its kin.
pub struct Content {
    pub defaults: Layers,
    pub variables: Layers,
    pub metadata: Option<Spanned>,
    pub argument_specs: Option<Spanned>,
    pub tasks: Option<Spanned>,
    pub handlers: Option<Spanned>,
}

/// Reads each role once, however often it is used.
#[derive(Default)]
pub struct RoleLibrary {
    known: Mutex<HashMap<FolderAndChoice, Arc<Content>>>,
}

type FolderAndChoice = (Arc<Path>, Choice);

/// The file chosen in `tasks`, `handlers`, `vars` and `defaults`, where it is not `main`.
pub type Choice = [Option<String>; 4];

pub fn choice(options: &Dict) -> Choice {
    ["tasks_from", "handlers_from", "vars_from", "defaults_from"]
        .map(|option| options.get(option).map(ToString::to_string))
}

/// `beside` is the folder that holds the role which depends on this one.
pub fn locate(
    catalog: &Catalog,
    roles_path: &[PathBuf],
    name: &str,
    playbook: &Path,
    beside: Option<&Path>,
    collections: &[String],
) -> Result<RoleLocation> {
    if let Some((folder, collection)) = catalog.collection_role(name, collections) {
        let name = name.rsplit('.').next().unwrap_or(name).to_owned();
        return Ok(RoleLocation { name, folder: folder.into(), collection: Some(collection) });
    }
    let mut folders = vec![playbook.join("roles")];
    folders.extend(roles_path.iter().cloned());
    folders.extend(beside.into_iter().chain([playbook]).map(Path::to_owned));
    let found =
        |folder: PathBuf, name: &str| RoleLocation { name: name.to_owned(), folder: folder.into(), collection: None };
    if let Some(folder) = folders.iter().map(|folder| absolute(name, Some(folder))).find(|folder| folder.exists()) {
        return Ok(found(folder, name));
    }
    let from_here = absolute(name, None);
    if from_here.exists() {
        return Ok(found(from_here, name.rsplit('/').next().unwrap_or(name)));
    }
    let searched: Vec<_> =
        collections.iter().cloned().chain(folders.iter().map(|folder| folder.display().to_string())).collect();
    let present = folders.iter().flat_map(|folder| search::sorted_entries(folder));
    Err(Error::new(Kind::Missing, format!("the role '{name}' was not found in {}", searched.join(":")))
        .suggest(name, present.filter_map(|role| Some(role.file_name()?.to_str()?.to_owned()))))
}

impl RoleLibrary {
    pub fn content(
        &self,
        files: &Files,
        catalog: &Catalog,
        location: &RoleLocation,
        choice: &Choice,
    ) -> Result<Arc<Content>> {
        let key = (location.folder.clone(), choice.clone());
        if let Some(known) = self.known.lock().get(&key) {
            return Ok(known.clone());
        }
        if location.collection.is_none() {
            catalog.add_content_folder(&location.folder);
        }
        let content = Arc::new(read(files, &location.folder, choice)?);
        self.known.lock().insert(key, content.clone());
        Ok(content)
    }
}

fn read(files: &Files, role: &Path, [tasks, handlers, variables, defaults]: &Choice) -> Result<Content> {
    let document = |kind, chosen: Option<&str>| {
        let file = paths(role, kind, chosen, false)?.into_iter().next();
        Ok::<_, Error>(file.map(|file| files.document(&file)).transpose()?.filter(|document| !document.is_null()))
    };
    let layers = |kind, chosen: &Option<String>| {
        paths(role, kind, chosen.as_deref(), true)?.iter().map(|file| files.variables(file)).collect::<Result<Layers>>()
    };
    let metadata = document("meta", None)?;
    if let Some(metadata) = &metadata {
        keywords::ROLE_METADATA.check(metadata, |_| false)?;
    }
    let has_spec_file = YAML_EXTENSIONS.iter().any(|end| role.join(format!("meta/argument_specs.{end}")).exists());
    let specs = if has_spec_file { document("meta", Some("argument_specs"))? } else { metadata.clone() };
    Ok(Content {
        defaults: layers("defaults", defaults)?,
        variables: layers("vars", variables)?,
        argument_specs: specs.and_then(|specs| specs.get("argument_specs")),
        metadata,
        tasks: document("tasks", tasks.as_deref())?,
        handlers: document("handlers", handlers.as_deref())?,
    })
}

fn paths(role: &Path, kind: &str, chosen: Option<&str>, may_be_folder: bool) -> Result<Vec<PathBuf>> {
    let folder = role.join(kind);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let name = chosen.unwrap_or("main");
    if !search::resolve(name, &folder).starts_with(&folder) {
        let problem =
            format!("Failed loading '{name}' as it is not inside the expected role path: '{}'", folder.display());
        return Err(Error::new(Kind::Syntax, problem));
    }
    let found = if may_be_folder {
        search::variable_files(&folder, name, chosen.is_some())
    } else {
        search::candidates(&folder, name, chosen.is_some()).into_iter().filter(|file| file.is_file()).take(1).collect()
    };
    if found.is_empty() && chosen.is_some() {
        return Err(
            Error::new(Kind::Syntax, format!("Could not find specified file in role: {kind}/{name}")).missing_in_role()
        );
    }
    Ok(found)
}
