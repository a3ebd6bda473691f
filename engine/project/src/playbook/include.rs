//! What a dynamic include resolves to, and where task files are searched for.

use std::path::PathBuf;

use understudy_compat::{Dict, Value};

use super::Task;
use crate::files::search;

/// What a dynamic include came to for a host. Hosts for which it is the same run it together.
#[derive(Clone, PartialEq)]
pub enum Inclusion {
    File(PathBuf),
    Role(RoleRequest),
}

/// The options of `include_role` or `import_role`, templated.
#[derive(Clone, PartialEq)]
pub struct RoleRequest {
    pub name: String,
    pub options: Dict,
}

impl RoleRequest {
    pub fn new(options: Dict) -> RoleRequest {
        let name = options.get("name").or(options.get("role")).cloned().unwrap_or_default().to_string();
        RoleRequest { name, options }
    }

    pub fn switch(&self, option: &str) -> Option<bool> {
        self.options.get(option).and_then(Value::to_switch)
    }
}

impl Inclusion {
    /// The file that `include_tasks` means by `name`.
    pub fn file(name: &str, task: &Task, playbook_folder: &std::path::Path) -> Inclusion {
        Inclusion::File(find_task_file(name, task, playbook_folder, false))
    }
}

/// In a role, an import looks beside the importing file first, and an include there last of all.
pub fn find_task_file(name: &str, task: &Task, playbook_folder: &std::path::Path, is_static: bool) -> PathBuf {
    let context = &task.context;
    let beside: Vec<PathBuf> = context.task_folders.iter().rev().map(|folder| folder.to_path_buf()).collect();
    let kind = if context.is_handler { "handlers" } else { "tasks" };
    let role = context.role.as_ref().map(|role| &role.role.folder);
    let in_role: Vec<_> =
        role.into_iter().flat_map(|role| [role.join(kind), role.join("tasks"), role.to_path_buf()]).collect();
    let by_playbook: Vec<_> =
        role.map(|_| playbook_folder.join(kind)).into_iter().chain([playbook_folder.to_owned()]).collect();
    let folders = match (is_static, role) {
        (false, Some(_)) => [in_role, by_playbook, beside],
        _ => [beside, in_role, by_playbook],
    }
    .concat();
    let candidates: Vec<_> = folders.iter().map(|folder| search::resolve(name, folder)).collect();
    candidates.into_iter().find(|path| path.exists()).unwrap_or_else(|| search::resolve(name, playbook_folder))
}
