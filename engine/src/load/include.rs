//! Loading `import_tasks`, `import_role`, `include_tasks` and `include_role`.

use std::sync::Arc;

use understudy_base::error::{Error, Location, Result};
use understudy_base::notice::Notice;
use understudy_compat::{Dict, Value};
use understudy_project::files::{Layer, Spanned};
use understudy_project::playbook::arguments::FREE_FORM;
use understudy_project::playbook::context::variables_of;
use understudy_project::playbook::include::find_task_file;
use understudy_project::playbook::task::Include;
use understudy_project::playbook::{Context, Inclusion, RoleRequest, Step, Task, Work, keywords};
use understudy_project::plugins::unqualified;

use super::Loader;

const FILE_OPTIONS: [&str; 3] = [FREE_FORM, "file", "apply"];
#[rustfmt::skip]
const ROLE_OPTIONS: [&str; 11] = [
    "name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from", "apply", "public", "allow_duplicates",
    "rolespec_validate", "rescuable",
];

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
                Err(error) if !self.project.settings.invalid_task_attribute_fails => self.project.warn(error.message()),
                checked => checked
                    .map_err(|error| error.hint("to pass a keyword to the included tasks, put it under `apply`"))?,
            }
        }
        let mut inner = outer.deeper(&task.location)?;
        inner.is_included = true;
        inner.collections = task.context.collections.clone();
        inner.variables.extend(own_variables.clone());
        inner.include_parameters.extend(own_variables.clone());
        task.context.include_parameters.extend(own_variables.clone());
        let apply = task.args.remove("apply").map(|apply| Spanned::from_value(&apply, &task.location));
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
        let refuse = |problem: String| Err(Error::syntax(&task.location, problem));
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
        let options = self.early(&task.args.clone().into(), &inner, &task.location)?;
        let options = options.as_dict().cloned().unwrap_or_default();
        if is_role {
            let options = self.project.without_omitted(options);
            return self
                .included_role(&RoleRequest::new(options), own_variables, &inner, true, &task.location)
                .map(Some);
        }
        let name = options.get(FREE_FORM).cloned().unwrap_or_default().to_string();
        let file = find_task_file(&name, &task, &self.scope.folder, true);
        let steps = self.file_steps(&file, &inner).map_err(|error| error.at(&task.location))?;
        self.project.notify(Notice::Verbose(2, format!("statically imported: {}", file.display())));
        if steps.is_empty() {
            self.project.warn(format!("file {} is empty and had no tasks to include", file.display()));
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
                self.included_role(request, own, &inner, false, &task.location)
            }
        }
    }
}

/// The `key=value` words after the file's name in an old `include`.
fn take_inline_variables(args: &mut Dict) -> Dict {
    let mut variables = args.clone();
    variables.retain(|name, _| name.as_str() != Some(FREE_FORM));
    args.retain(|name, _| name.as_str() == Some(FREE_FORM));
    variables
}

fn check_options(task: &mut Task, is_role: bool) -> Result<()> {
    let location: Location = task.location.clone();
    let refuse = |problem: String| Error::syntax(&location, problem);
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
