//! Where in a playbook a call is made, in terms that survive edits elsewhere.

use crate::runtime::Attempt;
use sha1::{Digest, Sha1};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use understudy_compat::{Dict, Value, dict, shell};
use understudy_project::playbook::{FREE_FORM, Sections, Step, Task};
use walkdir::WalkDir;

use crate::vars::Variables;

const LOOP_VARIABLE: &str = "ansible_loop_var";

/// A task as it is written. Its name holds no secret, and does not change when lines move.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TaskName {
    pub play: String,
    pub title: String,
    /// A digest of its action and arguments, which tells tasks of one title apart.
    pub written: String,
}

/// What tells the calls of one task on one host apart, besides their arguments.
#[derive(Clone)]
pub(super) struct Site {
    pub task: TaskName,
    /// A digest of the items of its loop and of the loops that include it. Empty with no loop.
    pub items: String,
    /// A digest of the parameters of the includes and the role that lead to it.
    pub route: String,
    /// The connection, address and port that the call went to.
    pub address: String,
    /// A digest of the sizes and times of the controller's files that it sends, where the call has no checksum of them.
    pub sources: String,
    /// The [names](block_name) of the blocks around it that have a `rescue` or an `always`.
    pub blocks: String,
    /// Whether one host made it for its whole batch.
    pub is_for_batch: bool,
    pub is_handler: bool,
    pub is_read_only: bool,
}

pub(super) fn digest(value: &Value) -> String {
    hex::encode(&Sha1::digest(value.repr())[..6])
}

pub(super) fn title(task: &Task) -> String {
    task.title(&task.name)
}

/// Where a task stands, wherever its project lies.
pub(super) fn position(task: &Task) -> String {
    let location = &task.location;
    format!("{}:{}:{}", location.file.file_name().unwrap_or_default().display(), location.line, location.column)
}

fn item_of(variables: &Dict) -> Option<Value> {
    variables.get_key(variables.get(LOOP_VARIABLE)?).cloned()
}

/// See [`Site::items`].
pub(super) fn items(variables: &Variables) -> String {
    let outer = variables.context.into_iter().flat_map(|context| &context.include_parameters);
    let items: Vec<_> = outer.map(|layer| layer.values()).chain([&variables.overlay]).filter_map(item_of).collect();
    if items.is_empty() { String::new() } else { digest(&items.into()) }
}

/// See [`Site::route`].
pub(super) fn route(task: &Task) -> String {
    let of_role = task.context.role.iter().flat_map(|role| &role.parameters);
    let layers = task.context.include_parameters.iter().chain(of_role).map(|layer| layer.values());
    let given: Vec<_> =
        layers.filter(|values| !values.is_empty() && !values.contains(LOOP_VARIABLE)).cloned().collect();
    if given.is_empty() { String::new() } else { digest(&given.into()) }
}

/// See [`Site::sources`].
pub(super) fn sources(attempt: &Attempt) -> Option<String> {
    let name = match attempt.action.builtin.as_deref()? {
        "copy" | "unarchive" if !attempt.args.is_true("remote_src") => attempt.text("src")?,
        "script" => shell::split(&attempt.text(FREE_FORM).or(attempt.text("cmd"))?).ok()?.into_iter().next()?,
        _ => return None,
    };
    let files = WalkDir::new(attempt.find_file("files", &name).ok()?).sort_by_file_name().into_iter().flatten();
    let stamps = files
        .filter_map(|file| file.metadata().ok())
        .filter(Metadata::is_file)
        .map(|it| format!("{} {}.{}", it.len(), it.mtime(), it.mtime_nsec()));
    Some(digest(&stamps.collect()))
}

/// A digest of a block's tasks as they are written, and of the includes that lead to it.
pub(super) fn block_name(body: &[Step]) -> String {
    let describe = |task: &Task| {
        let items = task.context.include_parameters.iter().filter_map(|layer| item_of(layer.values()));
        Value::from(vec![TaskName::of("", task).written.into(), route(task).into(), items.collect::<Value>()])
    };
    digest(&Step::tasks(body, Sections::All).iter().map(|task| describe(task)).collect())
}

impl TaskName {
    pub fn of(play: &str, task: &Task) -> TaskName {
        let written = vec![Value::from(&task.action), task.args.clone().into(), task.more_args.clone().into()];
        TaskName { play: play.to_owned(), title: title(task), written: digest(&written.into()) }
    }
}

impl Site {
    pub fn to_value(&self) -> Value {
        let mut stored = dict! {
            "written" => &self.task.written,
            "items" => &self.items,
            "route" => &self.route,
            "address" => &self.address,
            "sources" => &self.sources,
            "blocks" => &self.blocks,
            "for_batch" => self.is_for_batch,
            "handler" => self.is_handler,
            "read_only" => self.is_read_only,
        };
        stored.retain(|_, value| value.is_truthy());
        stored.into()
    }

    pub fn from_stored(play: &str, title: &str, stored: &Dict) -> Site {
        let text = |key| stored.get_str(key).unwrap_or_default().to_owned();
        Site {
            task: TaskName { play: play.to_owned(), title: title.to_owned(), written: text("written") },
            items: text("items"),
            route: text("route"),
            address: text("address"),
            sources: text("sources"),
            blocks: text("blocks"),
            is_for_batch: stored.is_true("for_batch"),
            is_handler: stored.is_true("handler"),
            is_read_only: stored.is_true("read_only"),
        }
    }
}
