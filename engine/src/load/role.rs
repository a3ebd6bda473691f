//! Loading roles and their dependencies.

use std::path::Path;
use std::sync::Arc;

use understudy_base::error::{Location, Result};
use understudy_compat::{Dict, Value};
use understudy_project::files::{Layer, Layers, Spanned};
use understudy_project::playbook::context::{entries_of, variables_of};
use understudy_project::playbook::role::Entry;
use understudy_project::playbook::{Context, Role, RoleRequest, RoleUse, Step, keywords, role_files};

use super::Loader;

impl Loader<'_> {
    /// Loads an entry of a play's `roles`, and counts it as the play's.
    pub(super) fn listed_role(&mut self, entry: &Spanned, outer: &Context) -> Result<Arc<Role>> {
        let role = self.role_of_entry(entry, None, outer)?;
        self.scope.add_role(&role, self.project.settings.private_role_vars != Some(true));
        Ok(role)
    }

    pub(super) fn included_role(
        &mut self,
        request: &RoleRequest,
        variables: Layers,
        outer: &Context,
        is_static: bool,
        location: &Location,
    ) -> Result<Step> {
        let choice = role_files::choice(&request.options);
        let entry = Entry { variables, choice, request: Some(request.clone()), ..Entry::default() };
        let role = self.role(&request.name, entry, None, outer).map_err(|error| error.at(location))?;
        let is_public = request.switch("public").or(self.project.settings.private_role_vars.map(|private| !private));
        self.scope.add_role(&role, is_public.unwrap_or(is_static));
        self.roles.push((role.clone(), is_public.unwrap_or(is_static)));
        let mut inner = outer.clone();
        if let Some(parent) = &outer.role {
            inner.include_parameters.push(parent.role.entry.parameters.clone());
            inner.include_parameters.push(Arc::new(parent_variables(parent, outer).into()));
        }
        Ok(Step::group(self.role_steps(&role, &inner)?))
    }

    fn role_of_entry(&mut self, source: &Spanned, beside: Option<&Path>, outer: &Context) -> Result<Arc<Role>> {
        let location = source.location();
        let name = match source.entries() {
            Some(_) => source.get("role").or(source.get("name")).or(source.get("src")).map(|name| name.value()),
            None => Some(source.value()),
        };
        let name = name.filter(|name| matches!(name, Value::Str(_) | Value::Int(_)));
        let name = name.ok_or_else(|| source.error("role definitions must contain a role name"))?;
        if source.as_str().is_some_and(|name| name.contains(',') && !name.contains("{{")) {
            return Err(source.error(format!("Invalid old style role requirement: {name}")));
        }
        let name = self.early(&name, outer, &location)?.to_string();
        let mut parameters = Layer::default();
        for (key, value) in source.entries().into_iter().flatten() {
            if !key.as_str().is_some_and(|key| keywords::ROLE.contains(key)) {
                parameters.set(key.value(), value.value(), Some(key.location()));
            }
        }
        let entry = Entry {
            keywords: Some(source.clone()),
            variables: variables_of(source)?.into_iter().collect(),
            parameters: Arc::new(parameters),
            ..Entry::default()
        };
        self.role(&name, entry, beside, &outer.deeper(&location)?).map_err(|error| error.at(&location))
    }

    fn role(&mut self, name: &str, entry: Entry, beside: Option<&Path>, outer: &Context) -> Result<Arc<Role>> {
        outer.count_import()?;
        let location = role_files::locate(
            &self.project.catalog,
            &self.project.settings.roles_path,
            name,
            &self.scope.folder,
            beside,
            &outer.collections,
        )?;
        let content =
            self.project.roles.content(&self.project.files, &self.project.catalog, &location, &entry.choice)?;
        let metadata = |key| content.metadata.as_ref().and_then(|metadata| metadata.get(key));
        let listed = entries_of(metadata("collections").map(|given| given.value()).unwrap_or_default());
        let first = location.collection.as_ref().or(outer.home_collection.as_ref());
        let collections: Vec<_> = first.into_iter().cloned().chain(listed.iter().map(Value::to_string)).collect();
        let mut dependencies = Vec::new();
        if let Some(entries) = metadata("dependencies") {
            let mut inside = outer.clone();
            inside.collections = collections.clone();
            for dependency in entries.list_of("Expected role dependencies to be a list: it", "roles")? {
                dependencies.push(self.role_of_entry(&dependency, location.folder.parent(), &inside)?);
            }
        }
        let (mut all_defaults, mut exported_variables) = (Layers::new(), Layers::new());
        let mut dependency_names = indexmap::IndexSet::new();
        for dependency in &dependencies {
            Role::stack(&mut all_defaults, &dependency.all_defaults);
            Role::stack(&mut exported_variables, &dependency.exported_variables);
            dependency_names.extend(dependency.dependency_names.iter().chain([&dependency.full_name]).cloned());
        }
        Role::stack(&mut all_defaults, &content.defaults);
        Role::stack(&mut exported_variables, &content.variables);
        let allows_duplicates = match &entry.request {
            Some(request) => request.switch("allow_duplicates").unwrap_or(true),
            None => metadata("allow_duplicates").and_then(|given| given.value().to_switch()).unwrap_or(false),
        };
        let full_name =
            location.collection.iter().map(String::as_str).chain([&*location.name]).collect::<Vec<_>>().join(".");
        Ok(Arc::new(Role {
            identity: entry.identity(&full_name, &location.folder),
            name: location.name.into(),
            full_name: full_name.into(),
            folder: location.folder,
            collection: location.collection,
            allows_duplicates,
            all_defaults,
            exported_variables,
            dependency_names: dependency_names.into_iter().collect(),
            content,
            collections,
            entry,
            dependencies,
        }))
    }

    /// The steps of a role's dependencies, then its own. Their handlers join the play's.
    pub(super) fn role_steps(&mut self, role: &Arc<Role>, outer: &Context) -> Result<Vec<Step>> {
        let mut inner = match &role.entry.keywords {
            Some(entry) => outer.enter(entry, "role")?,
            None => outer.clone(),
        };
        inner.role = Some(Arc::new(RoleUse::new(role, outer.role.as_deref())));
        inner.collections = role.collections.clone();
        inner.home_collection.take_if(|_| role.collection.is_some());
        inner.task_folders.clear();
        let mut steps = Vec::new();
        for dependency in &role.dependencies {
            steps.extend(self.role_steps(dependency, &inner)?);
        }
        let mut own = Vec::new();
        if let Some(validation) = role.validation_task() {
            own.extend(self.steps(&validation, &inner)?);
        }
        if let Some(tasks) = &role.content.tasks {
            if tasks.items().is_none() {
                return Err(tasks
                    .error(format!("The tasks/main.yml file for role '{}' must contain a list of tasks", role.name)));
            }
            let mut in_file = inner.clone();
            in_file.task_folders.extend(tasks.file.parent().map(Arc::from));
            own.extend(self.steps(tasks, &in_file)?);
        }
        if let Some(handlers) = &role.content.handlers {
            let group = self.handler_group(handlers, &inner)?;
            self.handlers.push(group);
        }
        steps.push(Step::Role(role.clone(), own.into()));
        Ok(steps)
    }
}

/// `ansible_parent_role_names` and its twin, for a role that `parent` includes.
fn parent_variables(parent: &RoleUse, outer: &Context) -> Dict {
    let nearest_first = |name: &str, nearest: Value| {
        let further = outer.include_parameters.iter().rev().find_map(|layer| layer.values().get(name)?.as_list());
        (Value::from(name), [nearest].iter().chain(further.unwrap_or_default()).collect::<Value>())
    };
    Dict::from_iter([
        nearest_first("ansible_parent_role_names", (&parent.role.full_name).into()),
        nearest_first("ansible_parent_role_paths", parent.role.folder.as_ref().into()),
    ])
}
