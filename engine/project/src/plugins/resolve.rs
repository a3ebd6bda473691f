//! From the name in a playbook to the file that serves it.

use std::fs;
use std::path::PathBuf;

use super::collections::{BUILTIN, LEGACY, Route, split};
use super::{Catalog, INSTALL_HINT, Kind, Property, builtin, stand_ins};

/// Ends a cycle of redirects.
const MAX_REDIRECTS: usize = 16;

/// What serves a task's action.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// Such as `ansible.builtin.copy`. What is in the user's own folders has only its short name.
    pub full_name: String,
    /// The name under which `module_defaults` apply: that of its action plugin, unless the module itself names one.
    pub defaults_name: String,
    /// The short name of a builtin that the user has not overridden, which the engine may serve natively.
    pub builtin: Option<String>,
    /// The native module that may serve in place of a collection's. With no `module`, that collection is not installed.
    pub stand_in: Option<&'static str>,
    properties: &'static [Property],
    /// The module's file. That of a builtin is looked for only when needed: see [`Catalog::module_file`].
    pub module: Option<PathBuf>,
    /// The Python action plugin that runs in the module's place, unless the action is a builtin.
    pub action_plugin: Option<PathBuf>,
}

/// One plugin's file.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub full_name: String,
    pub file: PathBuf,
}

impl Resolved {
    /// A module of which only the name is known.
    pub fn unseen(name: &str) -> Resolved {
        Resolved {
            full_name: name.to_owned(),
            defaults_name: name.to_owned(),
            builtin: None,
            properties: &[],
            ..Resolved::builtin(name)
        }
    }

    pub fn builtin(name: &str) -> Resolved {
        let full_name = format!("{BUILTIN}.{name}");
        Resolved {
            defaults_name: full_name.clone(),
            full_name,
            builtin: Some(name.to_owned()),
            stand_in: None,
            properties: builtin::properties(name),
            module: None,
            action_plugin: None,
        }
    }

    /// The name under which a native module would serve it, if there is one of that name.
    pub fn native_name(&self) -> Option<&str> {
        self.builtin.as_deref().or(self.stand_in)
    }

    pub fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// Whether it is known to bring a host to a state, so that running it again does no harm.
    pub fn converges(&self) -> bool {
        self.builtin.is_some() && !self.has(Property::Imperative)
    }

    /// Whether it only works on variables and groups, so that doing it again has no effect beyond the run.
    pub fn is_bookkeeping(&self) -> bool {
        self.has(Property::OnController) && !self.has(Property::Interactive)
    }

    /// Whether it runs once for all hosts of a batch.
    pub fn bypasses_host_loop(&self) -> bool {
        let code = self.action_plugin.as_ref().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        self.has(Property::OncePerBatch)
            || code.lines().any(|line| line.replace(' ', "").starts_with("BYPASS_HOST_LOOP=True"))
    }

    /// The name without its collection.
    pub fn short_name(&self) -> &str {
        self.full_name.rsplit('.').next().unwrap_or_default()
    }
}

/// The collections to search for a name, in order, each with the name inside it.
fn candidates<'a>(name: &'a str, collections: &'a [String]) -> Vec<(&'a str, &'a str)> {
    match split(name) {
        Some(qualified) => vec![qualified],
        None => collections.iter().map(String::as_str).chain([LEGACY]).map(|collection| (collection, name)).collect(),
    }
}

impl Catalog {
    /// Finds a task's action. `collections` is the keyword of that name.
    pub fn resolve_action(&self, name: &str, collections: &[String]) -> Option<Resolved> {
        let candidates = candidates(name, collections);
        let installed = candidates.iter().find_map(|(collection, name)| self.action_in(collection, name));
        installed.or_else(|| candidates.iter().find_map(|(collection, name)| self.stand_in_alone(collection, name)))
    }

    /// A native module whose collection is not installed, or whose short name there is no library to redirect.
    fn stand_in_alone(&self, collection: &str, name: &str) -> Option<Resolved> {
        let (collection, name) = stand_ins::named(collection, name)?;
        match self.collection(collection) {
            Some(_) => self.action_in(collection, name),
            None => Some(Resolved { stand_in: Some(name), ..Resolved::unseen(&format!("{collection}.{name}")) }),
        }
    }

    fn action_in(&self, collection: &str, name: &str) -> Option<Resolved> {
        let overridden = |kind| collection == LEGACY && self.user_plugin(kind, name).is_some();
        if [BUILTIN, LEGACY].contains(&collection) && builtin::is_action(name) {
            if self.rejected.iter().any(|rejected| rejected == name) && !overridden(Kind::Module) {
                return None;
            }
            if overridden(Kind::Action) && !overridden(Kind::Module) {
                let action_plugin = self.user_plugin(Kind::Action, name);
                return Some(Resolved {
                    full_name: name.to_owned(),
                    defaults_name: name.to_owned(),
                    builtin: None,
                    stand_in: None,
                    properties: &[],
                    module: None,
                    action_plugin,
                });
            } else if !overridden(Kind::Module) {
                return Some(Resolved::builtin(name));
            }
        }
        let action = match overridden(Kind::Module) && !builtin::is_action(name) {
            // A module of the user's own needs no look at the library.
            true => self.user_plugin(Kind::Action, name).map(|file| Plugin { full_name: name.to_owned(), file }),
            false => self.plugin_in(Kind::Action, collection, name, MAX_REDIRECTS),
        };
        let module = match overridden(Kind::Action) && !overridden(Kind::Module) {
            true => None,
            false => self.plugin_in(Kind::Module, collection, name, MAX_REDIRECTS),
        };
        let full_name = module.as_ref().or(action.as_ref())?.full_name.clone();
        let defaults_name = action.as_ref().map_or(&full_name, |action| &action.full_name).clone();
        let action = match split(&full_name) {
            Some((BUILTIN, name)) if builtin::is_action(name) && !overridden(Kind::Action) => {
                return Some(Resolved::builtin(name));
            }
            Some((collection, name)) if action.is_none() => {
                let routed = self.route(Kind::Module, collection, name).and_then(|route| route.action_plugin);
                self.find(Kind::Action, routed.as_deref().unwrap_or(&full_name), &[])
            }
            _ => action,
        };
        let file = |plugin: Plugin| plugin.file;
        Some(Resolved {
            stand_in: action.is_none().then(|| self.stand_in_for(&full_name)).flatten(),
            full_name,
            defaults_name,
            builtin: None,
            properties: &[],
            module: module.map(file),
            action_plugin: action.map(file),
        })
    }

    /// The file of an action's module, which for a builtin is in the library.
    pub fn module_file(&self, resolved: &Resolved) -> Option<PathBuf> {
        resolved.module.clone().or_else(|| Some(self.find(Kind::Module, &resolved.full_name, &[])?.file))
    }

    /// The file of an action's Python action plugin, which for a builtin is in the library.
    pub fn action_file(&self, resolved: &Resolved) -> Option<PathBuf> {
        resolved.action_plugin.clone().or_else(|| self.library_plugin(Kind::Action, resolved.builtin.as_ref()?))
    }

    /// Finds a plugin that is named after its file, which all but filters and tests are.
    pub fn find(&self, kind: Kind, name: &str, collections: &[String]) -> Option<Plugin> {
        let mut candidates = candidates(name, collections).into_iter();
        candidates.find_map(|(collection, name)| self.plugin_in(kind, collection, name, MAX_REDIRECTS))
    }

    fn plugin_in(&self, kind: Kind, collection: &str, name: &str, redirects_left: usize) -> Option<Plugin> {
        let redirected = |collection| {
            let target = self.redirect(kind, collection, name)?;
            let (collection, name) = split(&target).unwrap_or((BUILTIN, &target));
            self.plugin_in(kind, collection, name, redirects_left.checked_sub(1)?)
        };
        let named = |file| Plugin { full_name: format!("{collection}.{name}"), file };
        match collection {
            LEGACY => (self.user_plugin(kind, name).map(|file| Plugin { full_name: name.to_owned(), file }))
                .or_else(|| self.plugin_in(kind, BUILTIN, name, redirects_left)),
            BUILTIN => self.library_plugin(kind, name).map(named).or_else(|| redirected(BUILTIN)),
            _ => redirected(collection).or_else(|| {
                let (inner, stem) = name.rsplit_once('.').unwrap_or(("", name));
                let folder = self.collection(collection)?.join("plugins").join(kind.name());
                self.listing(&folder.join(inner.replace('.', "/")), kind, 0).get(stem).cloned().map(named)
            }),
        }
    }

    /// The files that may define a filter or a test, each with the name to look for, in order of search.
    pub fn function_sources(&self, kind: Kind, name: &str) -> Vec<(PathBuf, String)> {
        let mut sources = Vec::new();
        let mut wanted = name.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let (collection, name) = split(&wanted).unwrap_or((LEGACY, &wanted));
            let (inner, function) = name.rsplit_once('.').unwrap_or(("", name));
            let mentions = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|code| code.contains(function));
            let files_in = |folder: PathBuf| self.listing(&folder, kind, 0).values().cloned().collect::<Vec<_>>();
            let is_builtin = [BUILTIN, LEGACY].contains(&collection);
            let mut files: Vec<_> = match collection {
                LEGACY => self.folders(kind).into_iter().flat_map(files_in).collect(),
                BUILTIN => Vec::new(),
                _ => (self.collection(collection).into_iter())
                    .flat_map(|folder| files_in(folder.join("plugins").join(kind.name()).join(inner.replace('.', "/"))))
                    .collect(),
            };
            if is_builtin && let Some(library) = self.library() {
                files.extend(files_in(library.folder(kind)).into_iter().filter(mentions));
            }
            sources.extend(files.into_iter().map(|file| (file, function.to_owned())));
            match self.redirect(kind, if is_builtin { BUILTIN } else { collection }, name) {
                Some(target) => wanted = target,
                None => break,
            }
        }
        sources
    }

    /// Whether some file that could define a filter or a test at least mentions its name.
    pub fn may_define_function(&self, kind: Kind, name: &str) -> bool {
        let mentions =
            |(file, function): &(PathBuf, String)| fs::read_to_string(file).is_ok_and(|code| code.contains(function));
        self.function_sources(kind, name).iter().any(mentions)
    }

    /// The short names of the builtins and of the user's own modules and action plugins.
    pub fn known_actions(&self) -> Vec<String> {
        let own = [Kind::Module, Kind::Action].into_iter().flat_map(|kind| self.user_plugins(kind).into_keys());
        builtin::actions().map(str::to_owned).chain(own).collect()
    }

    /// Each full name that a name passes through, with what its collection says of it.
    fn routes(&self, kind: Kind, name: &str, collections: &[String]) -> impl Iterator<Item = (String, Route)> {
        let route = move |(collection, name): (&str, &str)| {
            let collection = if collection == LEGACY { BUILTIN } else { collection };
            Some((format!("{collection}.{name}"), self.route(kind, collection, name)?))
        };
        let first = candidates(name, collections).into_iter().find_map(route);
        std::iter::successors(first, move |(_, last)| route(split(last.redirect.as_ref()?)?)).take(MAX_REDIRECTS)
    }

    /// What collections have to say of an action that they are about to remove.
    pub fn deprecations(&self, name: &str, collections: &[String], resolved: &Resolved) -> Vec<String> {
        // Builtins and the user's own need no look at the library.
        if resolved.builtin.is_some() || split(&resolved.full_name).is_none() {
            return Vec::new();
        }
        let note = |(name, route): (String, Route)| {
            Some(format!("{name} has been deprecated. {}", route.deprecation?.warning_text.unwrap_or_default()))
        };
        let name = if name == resolved.short_name() { &resolved.full_name } else { name };
        self.routes(Kind::Module, name, collections).filter_map(note).collect()
    }

    /// Why a name was not found, if its collection has removed it.
    pub fn removal(&self, kind: Kind, name: &str, collections: &[String]) -> Option<String> {
        self.routes(kind, name, collections).find_map(|(name, route)| {
            Some(format!("{name} has been removed. {}", route.tombstone?.warning_text.unwrap_or_default()))
        })
    }

    /// What to do about a name that was not found, if its collection says or installing something could help.
    pub fn install_hint(&self, kind: Kind, name: &str) -> Option<String> {
        if let Some(removal) = self.removal(kind, name, &[]) {
            return Some(removal);
        }
        let (collection, short) = split(name).unwrap_or((LEGACY, name));
        let full_name = match collection {
            BUILTIN | LEGACY if self.library().is_none() => {
                return Some(format!("If Ansible has it, its Python library is needed. {INSTALL_HINT}"));
            }
            BUILTIN | LEGACY => self.redirect(kind, BUILTIN, short)?,
            _ => name.to_owned(),
        };
        let (collection, _) = split(&full_name).filter(|(collection, _)| self.collection(collection).is_none())?;
        Some(format!("Install its collection with `ansible-galaxy collection install {collection}`."))
    }
}
