//! Every task that a playbook could run, to tell a choice that did not match from one that never can.

use std::collections::HashSet;
use std::path::Path;

use understudy_base::error::nearest;
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, Value};
use understudy_project::files::search::{has_yaml_extension, sorted_entries};
use understudy_project::playbook::{
    FREE_FORM, Inclusion, PlayScope, Playbook, RoleRequest, Sections, Step, Task, Work, title_matches,
};

use super::expected::Selector;
use super::trace::TaskRecord;
use super::wanted::{self, is_module};
use crate::command::missing::leniently;
use crate::load::Loader;
use crate::vars::VarStore;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

/// A task as it is written, or as it ran.
struct Candidate {
    play: String,
    title: String,
    action: String,
    /// The builtin that it stands for.
    module: String,
    args: Dict,
    /// Whether arguments may also come from a template or from `module_defaults`.
    has_more_args: bool,
    is_meta: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    tasks: Vec<Candidate>,
    followed: Vec<Inclusion>,
    tags: HashSet<String>,
    /// Whether a template or an include that could not be followed may bring other tags.
    has_more_tags: bool,
}

impl Survey {
    pub fn of(store: &VarStore, playbook: &Playbook, records: &[TaskRecord]) -> Survey {
        let mut survey = Survey::default();
        for play in &playbook.plays {
            survey.followed.clear();
            let tasks =
                play.sections.iter().chain([&play.gather_facts]).flat_map(|steps| Step::tasks(steps, Sections::All));
            let handlers = play.handlers.iter().flat_map(|group| group.iter().cloned());
            tasks.chain(handlers).for_each(|task| survey.add(store, &task, &play.scope));
        }
        let mut seen = HashSet::new();
        for visit in records.iter().filter(|visit| seen.insert((&visit.location, &visit.play, &visit.task))) {
            // A file that only the run could find has no written task here, so its calls stand for any.
            let is_written =
                survey.tasks.iter().any(|task| task.action == visit.module && could_be_title(&task.title, &visit.task));
            survey.has_more_tags |= !is_written;
            survey.tasks.extend(visit.calls.iter().map(|(call, _)| Candidate {
                play: visit.play.clone(),
                title: visit.task.clone(),
                action: visit.module.clone(),
                module: call.module.clone(),
                args: call.args.clone(),
                has_more_args: !is_written,
                is_meta: is_module("meta", &visit.module),
            }));
        }
        survey
    }

    fn add(&mut self, store: &VarStore, task: &Task, scope: &PlayScope) {
        let (module, mut args) = (task.builtin().unwrap_or(&task.action).to_owned(), task.args.clone());
        if module == "template" {
            args.insert("content", "{{ rendered }}");
        }
        self.tasks.push(Candidate {
            play: scope.written_name.clone(),
            title: task.title(&task.name),
            action: task.action.clone(),
            module,
            args,
            has_more_args: task.more_args.is_some() || !task.context.module_defaults.is_empty(),
            is_meta: matches!(task.work, Work::Meta(_)),
        });
        for tag in task.context.tags.iter().flat_map(Value::one_or_many) {
            self.has_more_tags |= tag.needs_templating();
            self.tags.insert(tag.to_string());
        }
        let inclusions = match (&task.work, task.args.get(FREE_FORM)) {
            (Work::IncludeTasks(_), Some(name)) if name.needs_templating() => {
                files_like(&name.to_string(), &task.location.file)
            }
            (Work::IncludeTasks(_), Some(name)) => vec![Inclusion::file(&name.to_string(), task, &scope.folder)],
            (Work::IncludeRole(_), _) => vec![Inclusion::Role(RoleRequest::new(task.args.clone()))],
            _ => return,
        };
        for inclusion in inclusions {
            if self.followed.contains(&inclusion) {
                continue;
            }
            let mut loader = Loader::new(store, scope.clone());
            let loaded = leniently(store, || loader.included(task, &inclusion, &Dict::new()));
            self.has_more_tags |= loaded.is_err();
            self.followed.push(inclusion);
            let handlers = loader.handlers.iter().flat_map(|group| group.iter().cloned());
            let tasks = Step::tasks(&Vec::from_iter(loaded), Sections::All).into_iter().chain(handlers);
            tasks.for_each(|task| self.add(store, &task, scope));
        }
    }

    pub fn unknown_tag(&self, tag: &str) -> Option<String> {
        let is_special = ["all", "always", "never", "tagged", "untagged"].contains(&tag);
        (!is_special && !self.has_more_tags && !self.tags.contains(tag)).then(|| {
            let hint = nearest(tag, &self.tags).map(|near| format!("; did you mean '{near}'?"));
            format!("no task of the playbook has the tag '{tag}'{}", hint.unwrap_or_default())
        })
    }

    /// Why no run of the playbook could match the selector, if none could.
    pub fn impossibility(&self, selector: &Selector) -> Option<String> {
        let mut left: Vec<_> = self.tasks.iter().collect();
        let mut narrow = |what: &str,
                          wanted: &Option<String>,
                          could_be: &dyn Fn(&str, &Candidate) -> bool,
                          name: fn(&Candidate) -> &str| {
            let wanted = wanted.as_ref()?;
            let hint =
                nearest(wanted, left.iter().map(|task| name(task))).map(|near| format!("; did you mean '{near}'?"));
            left.retain(|task| could_be(wanted, task));
            let is_elsewhere = self.tasks.iter().any(|task| could_be(wanted, task));
            left.is_empty().then(|| match is_elsewhere {
                true => format!("can never match: the {what} '{wanted}' does not go with the rest of the choice"),
                false => format!("names no {what} of the playbook{}", hint.unwrap_or_default()),
            })
        };
        let of_play = |glob: &str, task: &Candidate| {
            glob == task.play || fnmatch(glob, &task.play) || could_become(&task.play, glob)
        };
        let of_module = |name: &str, task: &Candidate| is_module(name, &task.action) || task.action.contains("{{");
        let problem = narrow("play", &selector.play, &of_play, |task| &task.play)
            .or_else(|| {
                narrow("task", &selector.task, &|glob, task| could_be_title(&task.title, glob), |task| {
                    without_role(&task.title)
                })
            })
            .or_else(|| narrow("module", &selector.module, &of_module, |task| &task.module));
        let is_meta = || left.iter().all(|task| task.is_meta);
        let problem = problem.or_else(|| {
            is_meta().then(|| "can never match: a `meta` task is no call; choose a task that it runs or skips".into())
        });
        problem.or_else(|| {
            selector.args.iter().find_map(|(name, wanted)| {
                let name = name.to_string();
                if wanted.one_or_many().iter().filter_map(Value::as_str).any(wanted::is_template) {
                    return Some(format!("is not templated: give the value of {name}, or `{{literal: TEXT}}`"));
                }
                let is_given = left.iter().any(|task| wanted::argument(&task.module, &task.args, &name).is_some());
                left.retain(|task| match wanted::argument(&task.module, &task.args, &name) {
                    Some(written) => could_fit(&name, wanted, written),
                    None => task.has_more_args,
                });
                left.is_empty().then(|| match is_given {
                    true => format!("can never match: no such task can have {} as its {name}", wanted.repr()),
                    false => format!("can never match: no such task has the argument '{name}'"),
                })
            })
        })
    }
}

fn without_role(title: &str) -> &str {
    title.split_once(" : ").map_or(title, |(_, name)| name)
}

fn could_be_title(written: &str, glob: &str) -> bool {
    title_matches(glob, written) || could_become(written, glob) || could_become(without_role(written), glob)
}

/// Whether a template could give text that a glob matches, going by how both start and end.
fn could_become(template: &str, glob: &str) -> bool {
    let Some(start) = ["{{", "{%"].iter().filter_map(|mark| template.find(mark)).min() else { return false };
    let end = ["}}", "%}"].iter().filter_map(|mark| template.rfind(mark)).max().map_or(template.len(), |at| at + 2);
    let (head, tail) = (template[..start].trim_end(), template[end..].trim());
    let (glob_head, glob_tail) =
        (glob.split(WILDCARDS).next().unwrap_or(glob), glob.trim_end().rsplit(WILDCARDS).next().unwrap_or(glob));
    let is_open = glob.contains(WILDCARDS);
    (glob_head.starts_with(head) || is_open && head.starts_with(glob_head))
        && (glob_tail.ends_with(tail) || is_open && tail.ends_with(glob_tail))
}

fn could_fit(name: &str, wanted: &Value, written: &Value) -> bool {
    match wanted.as_str().zip(written.as_str()) {
        _ if wanted::fits_argument(name, wanted, written) => true,
        Some((glob, template)) if name != "mode" => could_become(template, glob),
        _ => written.needs_templating() || written.as_str().is_some_and(|text| text.contains("{{")),
    }
}

/// The task files in and below the folder of `includer` that a templated name could mean.
fn files_like(template: &str, includer: &Path) -> Vec<Inclusion> {
    let (mut folders, mut found) = (Vec::from_iter(includer.parent().map(Path::to_owned)), Vec::new());
    let last_part = template
        .rsplit_once('/')
        .map(|(_, name)| name)
        .filter(|name| name.matches("{{").count() == name.matches("}}").count());
    while let Some(folder) = folders.pop() {
        for path in sorted_entries(&folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if path.is_dir() && !path.is_symlink() && !name.starts_with('.') {
                folders.push(path);
            } else if has_yaml_extension(&path)
                && (last_part == Some(&name) || could_become(last_part.unwrap_or(template), &name))
            {
                found.push(Inclusion::File(path));
            }
        }
    }
    found
}
