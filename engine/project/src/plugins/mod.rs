//! Finds modules, plugins and collections. No plugin is loaded here.

mod builtin;
mod collections;
mod declared;
mod kind;
mod library;
mod rejected;
mod resolve;
mod stand_ins;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use builtin::{Property, actions as builtin_actions, properties};
pub use collections::unqualified;
use indexmap::{IndexMap, IndexSet};
pub use kind::Kind;
pub use library::{INSTALL_HINT, Library};
use parking_lot::{Mutex, RwLock};
pub use resolve::Resolved;
pub use stand_ins::stand_ins;
use understudy_base::config::Config;
use understudy_base::setting;

/// The plugin files of one folder, by the name that a playbook uses.
type Listing = IndexMap<String, PathBuf>;

/// Every place where content may be, in Ansible's order of search.
pub struct Catalog {
    /// Folders beside playbooks and in roles, which come before the configured ones.
    content: RwLock<Content>,
    configured: HashMap<Kind, Vec<PathBuf>>,
    collection_paths: Vec<PathBuf>,
    scans_sys_path: bool,
    library: OnceLock<Option<Library>>,
    declared: declared::Functions,
    /// Builtin modules that the site has switched off.
    rejected: Vec<String>,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    runtimes: Mutex<HashMap<String, Arc<collections::Runtime>>>,
}

#[derive(Default)]
struct Content {
    seen: IndexSet<PathBuf>,
    plugins: HashMap<Kind, Vec<PathBuf>>,
    collections: Vec<PathBuf>,
}

impl Catalog {
    pub fn new(config: &Config, playbook_dirs: &[PathBuf], module_paths: &[PathBuf]) -> Catalog {
        let configured = Kind::ALL.into_iter().map(|kind| {
            let given = if kind == Kind::Module { module_paths } else { &[] };
            let mut folders = given.to_vec();
            for folder in config.paths(&kind.setting()).into_iter().filter(|folder| folder.is_dir()) {
                // The folders inside module_utils are packages, not more places to search.
                let depth = if kind == Kind::ModuleUtils { 0 } else { 2 };
                walk(&folder, depth, &mut |folder, _| folders.push(folder.to_owned()));
            }
            (kind, folders)
        });
        let catalog = Catalog {
            content: RwLock::default(),
            configured: configured.collect(),
            collection_paths: config.paths(&setting::COLLECTIONS_PATHS),
            scans_sys_path: config.switch(&setting::COLLECTIONS_SCAN_SYS_PATH),
            library: OnceLock::new(),
            declared: declared::Functions::default(),
            rejected: Vec::new(),
            listings: Mutex::default(),
            runtimes: Mutex::default(),
        };
        for (kind, folders) in &catalog.configured {
            folders.iter().for_each(|folder| catalog.note_functions(*kind, folder));
        }
        playbook_dirs.iter().for_each(|folder| catalog.add_content_folder(folder));
        catalog
    }

    /// Adds what a playbook's or a role's folder brings: `library/`, `module_utils/`, `*_plugins/`, `collections/`.
    pub fn add_content_folder(&self, folder: &Path) {
        let mut content = self.content.write();
        if !content.seen.insert(folder.to_owned()) {
            return;
        }
        for inner in entries(folder) {
            let kind = Kind::ALL.into_iter().find(|kind| inner.ends_with(kind.content_folder()));
            if kind.is_none() && !inner.ends_with("collections") {
                continue;
            }
            // Projects link one `roles` folder into many places, and each plugin must load once.
            let Ok(inner) = inner.canonicalize() else { continue };
            let known = match kind {
                Some(kind) => content.plugins.entry(kind).or_default(),
                None => &mut content.collections,
            };
            if !known.contains(&inner) {
                kind.into_iter().for_each(|kind| self.note_functions(kind, &inner));
                known.push(inner);
            }
        }
    }

    /// The user's folders of one kind, in order of search.
    pub fn folders(&self, kind: Kind) -> Vec<PathBuf> {
        let content = self.content.read();
        content.plugins.get(&kind).into_iter().chain(self.configured.get(&kind)).flatten().cloned().collect()
    }

    /// A number that grows whenever a folder joins the search.
    pub fn generation(&self) -> usize {
        let content = self.content.read();
        content.collections.len() + content.plugins.values().map(Vec::len).sum::<usize>()
    }

    /// Every plugin of one kind in the user's folders, by name. Of two with one name, the first found stays.
    pub fn user_plugins(&self, kind: Kind) -> IndexMap<String, PathBuf> {
        let mut found = Listing::new();
        for folder in self.folders(kind) {
            for (name, file) in self.listing(&folder, kind, 0).iter() {
                found.entry(name.clone()).or_insert_with(|| file.clone());
            }
        }
        found
    }

    /// The installed Ansible whose Python library we borrow. The first call starts Python for a moment.
    pub fn library(&self) -> Option<&Library> {
        self.library.get_or_init(Library::find).as_ref()
    }

    pub fn user_plugin(&self, kind: Kind, name: &str) -> Option<PathBuf> {
        self.folders(kind).iter().find_map(|folder| self.listing(folder, kind, 0).get(name).cloned())
    }

    fn library_plugin(&self, kind: Kind, name: &str) -> Option<PathBuf> {
        // Up to 2.9, modules are sorted into folders by subject.
        let depth = if kind == Kind::Module { 3 } else { 0 };
        self.listing(&self.library()?.folder(kind), kind, depth).get(name).cloned()
    }

    fn listing(&self, folder: &Path, kind: Kind, depth: usize) -> Arc<Listing> {
        let mut listings = self.listings.lock();
        listings.entry(folder.to_owned()).or_insert_with(|| Arc::new(list_plugins(folder, kind, depth))).clone()
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    // Comparing by components is several times slower, and within one folder gives the same order.
    paths.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    paths
}

/// Visits a folder with its entries, then the folders down to `depth` levels below it.
fn walk(folder: &Path, depth: usize, visit: &mut impl FnMut(&Path, Vec<PathBuf>)) {
    let mut inner = entries(folder);
    let is_searched =
        |path: &mut PathBuf| path.extension().is_none() && !path.ends_with("__pycache__") && path.is_dir();
    let below: Vec<_> = inner.extract_if(.., |path| depth > 0 && is_searched(path)).collect();
    visit(folder, inner);
    below.iter().for_each(|folder| walk(folder, depth - 1, visit));
}

fn list_plugins(folder: &Path, kind: Kind, depth: usize) -> Listing {
    const NOT_MODULES: [&str; 13] =
        ["pyc", "pyo", "swp", "bak", "rpm", "md", "txt", "rst", "yaml", "yml", "ini", "ps1", "orig"];
    let mut files = Vec::new();
    walk(folder, depth, &mut |_, entries| files.extend(entries));
    let mut listing = Listing::with_capacity(files.len());
    for file in files {
        let extension = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let Some(stem) = file.file_stem().and_then(|stem| stem.to_str()) else { continue };
        let is_python = extension == "py";
        let fits = is_python || (kind == Kind::Module && !NOT_MODULES.contains(&extension) && file.is_file());
        if !fits || stem == "__init__" || stem.starts_with('.') {
            continue;
        }
        if is_python || !listing.contains_key(stem) {
            listing.insert(stem.to_owned(), file.clone());
        }
        // A leading underscore marks a deprecated name, which still works without it.
        if let Some(deprecated) = stem.strip_prefix('_').filter(|_| kind == Kind::Module) {
            listing.entry(deprecated.to_owned()).or_insert_with(|| file.clone());
        }
    }
    listing
}
