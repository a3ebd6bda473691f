//! `import_tasks`, `import_role` and their dynamic kin.

use std::path::PathBuf;
use std::sync::Arc;

use understudy_compat::{Dict, Value};

use super::arguments::FREE_FORM;
use super::context::variables_of;
use super::task::Include;
use super::{Context, Loader, Step, Task, Work, keywords};
use crate::error::{Error, Place, Result};
use crate::files::{Spanned, search};
use crate::host::Notice;
use crate::plugins::unqualified;
use crate::vars::Layer;

const FILE_OPTIONS: [&str; 3] = [FREE_FORM, "file", "apply"];
#[rustfmt::skip]
const ROLE_OPTIONS: [&str; 10] = [
    "name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from", "apply", "public", "allow_duplicates",
    "rolespec_validate",
];

/// What a dynamic include came to for a host. Hosts for which it is the same run it together.
#[derive(Clone, PartialEq)]
pub(crate) enum Inclusion {
    File(PathBuf),
    Role(RoleRequest),
}

/// The options of `include_role` or `import_role`, templated.
#[derive(Clone, PartialEq)]
pub(crate) struct RoleRequest {
    pub name: String,
    pub(super) options: Dict,
}

impl RoleRequest {
    pub fn new(options: Dict) -> RoleRequest {
        let name = options.get("name").or(options.get("role")).cloned().unwrap_or_default().to_string();
        RoleRequest { name, options }
    }

    pub(super) fn switch(&self, option: &str) -> Option<bool> {
        self.options.get(option).and_then(Value::to_switch)
    }
}

impl Loader<'_> {
    /// Puts an import in place, or readies an include for the run.
    pub(super) fn inclusion(&mut self, mut task: Task, source: &Spanned, outer: &Context) -> Result<Option<Step>> {
        let action = unqualified(&task.action).to_owned();
        let is_role = action.ends_with("_role");
        let mut own_variables: Vec<_> = variables_of(source)?.into_iter().collect();
        if action == "include" {
            own_variables.push(Arc::new(take_inline_variables(&mut task.args).into()));
            task.context.variables.extend(own_variables.last().cloned());
        }
        check_options(&mut task, is_role)?;
        let is_static = match &*action {
            "include" => self.is_static_legacy_include(&task, source),
            _ => action.starts_with("import_"),
        };
        if is_role && outer.is_handler {
            return Err(source.error(format!("Using '{}' as a handler is not supported.", task.action)));
        } else if is_static {
            return self.import(task, is_role, own_variables);
        }
        if action != "include" {
            let valid = if is_role { keywords::ROLE_INCLUDE } else { keywords::TASK_INCLUDE };
            match valid.check(source, |name| name == task.action || name.starts_with("with_")) {
                Err(error) if !self.world.settings.invalid_task_attribute_fails => {
                    self.world.events.warn(error.message())
                }
                checked => checked
                    .map_err(|error| error.hint("to pass a keyword to the included tasks, put it under `apply`"))?,
            }
        }
        let mut inner = outer.deeper(&task.place)?;
        inner.is_included = true;
        inner.collections = task.context.collections.clone();
        inner.variables.extend(own_variables.clone());
        inner.include_parameters.extend(own_variables.clone());
        task.context.include_parameters.extend(own_variables.clone());
        let apply = task.args.remove("apply").map(|apply| Spanned::from_value(&apply, &task.place));
        let include = Box::new(Include { inner, variables: own_variables, apply });
        task.work = if is_role { Work::IncludeRole(include) } else { Work::IncludeTasks(include) };
        Ok(Some(task.into_step()))
    }

    /// The old `include` is an import unless something about it is known only at run time.
    fn is_static_legacy_include(&self, task: &Task, source: &Spanned) -> bool {
        source.get("static").and_then(|given| given.value().to_switch()).unwrap_or_else(|| {
            let name = task.args.get(FREE_FORM).filter(|name| !name.needs_templating());
            let exists = |name: &Value| find_task_file(&name.to_string(), task, &self.scope.folder, true).exists();
            task.looping.is_none() && !task.context.is_included && name.is_some_and(exists)
        })
    }

    fn import(&mut self, task: Task, is_role: bool, own_variables: Vec<Arc<Layer>>) -> Result<Option<Step>> {
        let refuse = |problem: String| Err(Error::syntax(&task.place, problem));
        if task.looping.is_some() {
            let kind = if is_role { "role" } else { "tasks" };
            return refuse(format!(
                "You cannot use loops on 'import_{kind}' statements. You should use 'include_{kind}' instead."
            ));
        } else if task.args.contains("apply") {
            return refuse(format!("Invalid options for {}: apply", task.action));
        }
        let mut inner = task.context.clone();
        let owner = if is_role { "import_role" } else { "import_tasks" };
        inner
            .conditions
            .iter_mut()
            .filter(|condition| condition.owner == "task")
            .for_each(|condition| condition.owner = owner);
        let options = self.early(&task.args.clone().into(), &inner, &task.place)?;
        let options = options.as_dict().cloned().unwrap_or_default();
        if is_role {
            let options = self.world.without_omitted(options);
            return self.included_role(&RoleRequest::new(options), own_variables, &inner, true, &task.place).map(Some);
        }
        let name = options.get(FREE_FORM).cloned().unwrap_or_default().to_string();
        let file = find_task_file(&name, &task, &self.scope.folder, true);
        let steps = self.file_steps(&file, &inner).map_err(|error| error.at(&task.place))?;
        self.world.events.notify(Notice::Verbose(2, format!("statically imported: {}", file.display())));
        if steps.is_empty() {
            self.world.events.warn(format!("file {} is empty and had no tasks to include", file.display()));
        }
        Ok(Some(Step::group(steps)))
    }

    /// Loads what a dynamic include came to. `loop_variables` are those of the item that it ran for.
    pub fn included(&mut self, task: &Task, inclusion: &Inclusion, loop_variables: &Dict) -> Result<Step> {
        let (Work::IncludeTasks(include) | Work::IncludeRole(include)) = &task.work else {
            return Ok(Step::group(Vec::new()));
        };
        let mut inner = include.inner.clone();
        inner.imports = Arc::default();
        let item = Arc::new(Layer::from(loop_variables.clone()));
        inner.variables.push(item.clone());
        inner.include_parameters.push(item.clone());
        if let Some(apply) = &include.apply {
            keywords::BLOCK.check(apply, |_| false)?;
            inner = inner.enter_with_variables(apply, "apply")?;
        }
        match inclusion {
            Inclusion::File(file) => self.file_steps(file, &inner).map(Step::group),
            Inclusion::Role(request) => {
                let own = include.variables.iter().cloned().chain([item]).collect();
                self.included_role(request, own, &inner, false, &task.place)
            }
        }
    }
}

impl Inclusion {
    /// The file that `include_tasks` means by `name`.
    pub fn file(name: &str, task: &Task, playbook_folder: &std::path::Path) -> Inclusion {
        Inclusion::File(find_task_file(name, task, playbook_folder, false))
    }
}

/// In a role, an import looks beside the importing file first, and an include in the role's `tasks`.
fn find_task_file(name: &str, task: &Task, playbook_folder: &std::path::Path, is_static: bool) -> PathBuf {
    let context = &task.context;
    let beside: Vec<PathBuf> = context.task_folders.iter().rev().map(|folder| folder.to_path_buf()).collect();
    let kind = if context.is_handler { "handlers" } else { "tasks" };
    let role = context.role.as_ref().map(|role| &role.role.folder);
    let in_role: Vec<_> =
        role.into_iter().flat_map(|role| [role.join(kind), role.join("tasks"), role.to_path_buf()]).collect();
    let mut folders = if is_static { [beside, in_role] } else { [in_role, beside] }.concat();
    folders.extend(role.map(|_| playbook_folder.join(kind)));
    folders.push(playbook_folder.to_owned());
    let candidates: Vec<_> = folders.iter().map(|folder| search::resolve(name, folder)).collect();
    candidates.iter().find(|path| path.exists()).or(candidates.last()).cloned().unwrap_or_default()
}

/// The `key=value` words after the file's name in an old `include`.
fn take_inline_variables(args: &mut Dict) -> Dict {
    let mut variables = args.clone();
    variables.retain(|name, _| name.as_str() != Some(FREE_FORM));
    args.retain(|name, _| name.as_str() == Some(FREE_FORM));
    variables
}

fn check_options(task: &mut Task, is_role: bool) -> Result<()> {
    let place: Place = task.place.clone();
    let refuse = |problem: String| Error::syntax(&place, problem);
    let (action, args) = (&task.action, &mut task.args);
    let valid = if is_role { &ROLE_OPTIONS[..] } else { &FILE_OPTIONS[..] };
    if is_role && !args.is_true("name") && !args.is_true("role") {
        return Err(refuse(format!("'name' is a required field for {action}.")));
    }
    if let Some(name) = args.keys().map(Value::to_string).find(|name| !valid.contains(&name.as_str())) {
        return Err(refuse(format!("Invalid options for {action}: {name}")).suggest(&name, valid));
    }
    if let Some((name, value)) =
        args.iter().find(|(name, value)| name.to_string().ends_with("_from") && value.as_str().is_none())
    {
        return Err(refuse(format!("Expected a string for {name} but got <class '{}'> instead", value.type_name())));
    }
    if let Some(apply) = args.get("apply").filter(|apply| apply.as_dict().is_none()) {
        return Err(refuse(format!("Expected a dict for apply but got <class '{}'> instead", apply.type_name())));
    }
    if !is_role {
        let file = args.remove("file");
        let file = args.remove(FREE_FORM).filter(Value::is_truthy).or(file).filter(Value::is_truthy);
        args.insert(FREE_FORM, file.ok_or_else(|| refuse(format!("No file specified for {action}")))?);
    }
    Ok(())
}
