//! From an event to the call of a callback plugin's method. `callbacks.py` builds the objects described here.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::Layers;
use understudy_project::playbook::{Inherited, Work};
use understudy_project::project::Project;

use crate::event::{Event, PlayInfo, Report, Stats, TaskInfo};

pub(super) struct Call {
    pub method: &'static str,
    /// Each is the kind of object to build, and its content.
    pub arguments: Vec<Value>,
    pub keywords: Dict,
}

/// `None` if no plugin wants the event, which then costs nothing.
pub(super) fn translate(project: &Project, event: &Event, is_wanted: &dyn Fn(&str) -> bool) -> Option<Call> {
    let method = event.callback_name().filter(|method| is_wanted(method))?;
    let object = |kind: &str, content: Value| Value::from(vec![kind.into(), content]);
    let mut keywords = Dict::new();
    let arguments = match event {
        Event::PlaybookStart { file, .. } => {
            vec![object("playbook", dict! { "_file_name" => *file, "_basedir" => file.parent() }.into())]
        }
        Event::Prompt(entry) => prompt(entry).map(|value| object("plain", value)).collect(),
        Event::PlayStart(info) => vec![object("play", play(project, info).into())],
        Event::TaskStart(info) => {
            if !info.task.context.is_handler {
                keywords.insert("is_conditional", false);
            }
            vec![object("task", task(info).into())]
        }
        Event::HostStart { task: info, host } => {
            vec![object("host", (*host).into()), object("task", task(info).into())]
        }
        Event::Notified { handler, host } => vec![object("task", task(handler).into()), object("host", (*host).into())],
        Event::Included { task: info, source, hosts, item } => {
            let variables: Dict = item.iter().map(|item| ("item", *item)).collect();
            let hosts: Value = hosts.iter().collect();
            let included =
                dict! { "task" => task(info), "file" => *source, "hosts" => hosts, "variables" => variables };
            vec![object("included", included.into())]
        }
        Event::Result(report)
        | Event::ItemResult(report)
        | Event::Diff(report)
        | Event::Retry { report, .. }
        | Event::Job { report, .. } => {
            if method == "v2_runner_on_failed" {
                keywords.insert("ignore_errors", report.is_ignored);
            }
            vec![object("result", result(report).into())]
        }
        Event::Recap(totals) => vec![object("stats", stats(totals).into())],
        _ => Vec::new(),
    };
    Some(Call { method, arguments, keywords })
}

fn prompt(entry: &Dict) -> impl Iterator<Item = Value> {
    let mut options = dict! { "private" => true, "prompt" => entry.get("name"), "confirm" => false };
    options.update(entry);
    let in_order = ["name", "private", "prompt", "encrypt", "confirm", "salt_size", "salt", "default", "unsafe"];
    in_order.into_iter().map(move |name| options.get(name).cloned().unwrap_or_default())
}

/// The variables of some layers, without those that hold a vaulted value, which only a task that uses it may open.
fn unsealed(layers: &Layers) -> Dict {
    fn is_plain(value: &Value) -> bool {
        match value {
            Value::Object(_) => false,
            Value::Dict(entries) => entries.values().all(is_plain),
            _ => value.as_list().unwrap_or_default().iter().all(is_plain),
        }
    }
    layers.iter().flat_map(|layer| layer.values()).filter(|(_, value)| is_plain(value)).collect()
}

fn play(project: &Project, info: &PlayInfo) -> Dict {
    let location = info.source.location();
    let sections = ["pre_tasks", "tasks", "post_tasks"].map(|name| info.source.get(name));
    let steps = sections.iter().flatten().filter_map(|section| section.items()).flatten();
    let path = format!("{}:{}", location.file.display(), location.line);
    dict! {
        "name" => info.name,
        "vars" => unsealed(info.variables), "extra_vars" => unsealed(&project.extra_vars), "files" => project.files.parsed().iter().map(|file| &**file).collect::<Value>(),
        "path" => path,
        "hosts" => info.patterns.to_vec(),
        "magic" => dict! {
            "ansible_play_batch" => info.hosts.iter().collect::<Value>(),
            "ansible_play_hosts_all" => info.all_hosts,
        },
        "steps" => steps.map(|step| step.get("name").map(|name| name.value().to_string()).unwrap_or_default()).collect::<Vec<_>>(),
        "strategy" => if info.is_lockstep { "linear" } else { "free" },
    }
}

fn task(info: &TaskInfo) -> Dict {
    let (task, context) = (info.task, &info.task.context);
    let role = context.role.as_ref().map(|used| &used.role);
    let given = |keyword| context.given(keyword).next();
    let hides = given(Inherited::NoLog).is_some_and(|given| given.to_switch() != Some(false));
    dict! {
        "name" => info.title_without_role(),
        "_uuid" => format!("00000000-0000-0000-0000-{:012x}", task.id),
        "action" => &task.action,
        "resolved_action" => match &task.work {
            Work::Action(Some(resolved)) => &resolved.full_name,
            _ => &task.action,
        },
        "args" => if hides { Dict::new() } else { task.args.clone() },
        "path" => format!("{}:{}", task.location.file.display(), task.location.line),
        "role" => role.map(|role| &role.full_name),
        "role_path" => role.map(|role| &*role.folder),
        "tags" => context.tags.clone(),
        "when" => context.conditions.iter().map(|condition| &condition.test).collect::<Value>(),
        "loop" => task.looping.as_ref().map(|looping| &looping.items),
        "register" => task.register.as_ref(),
        "no_log" => hides,
        "is_include" => task.is_include(),
        "connection" => given(Inherited::Connection),
        "ignore_errors" => given(Inherited::IgnoreErrors),
    }
}

fn result(report: &Report) -> Dict {
    let (mut task, mut values) = (task(&report.task), report.values.clone());
    if report.rules.has(Rule::ResultKeys) {
        values = without_bookkeeping(&values);
        if report.task.task.is_include() {
            values.retain(|key, _| !matches!(key.as_str(), Some("include" | "include_args")));
        }
        values.update(&STATUS_KEYS.into_iter().filter_map(|key| Some((key, report.values.get(key)?))).collect());
    }
    values.insert("_ansible_no_log", report.is_censored);
    match report.connection {
        Some(name @ ("local" | "ssh")) => drop(task.insert("connection", format!("ansible.builtin.{name}"))),
        Some(name) => drop(task.insert("connection", name)),
        None => {}
    }
    if report.is_shown {
        values.insert("_ansible_verbose_always", true);
    }
    if let Some(label) = report.item {
        values.insert("_ansible_item_label", label);
    }
    if let Some(delegate) = report.delegate {
        task.insert("delegate_to", &delegate.name);
        let address = delegate.address.as_deref().unwrap_or(&delegate.name);
        let variables = dict! { "ansible_host" => address, "ansible_delegated_host" => &delegate.name };
        values.insert("_ansible_delegated_vars", variables);
    }
    dict! { "host" => report.host, "task" => task, "values" => values }
}

/// `callbacks.py` takes these out of a result, once it has read them.
const STATUS_KEYS: [&str; 2] = ["failed", "skipped"];

/// A result and its items without the keys that 2.22 keeps from callbacks.
fn without_bookkeeping(result: &Dict) -> Dict {
    let mut values = result.clone();
    values.retain(|key, value| match key.as_str() {
        Some("ansible_parsed") => false,
        Some(key) => !STATUS_KEYS.contains(&key) || value.is_truthy(),
        None => true,
    });
    if let Some(items) = result.get("results").and_then(Value::as_list) {
        let each = |item: &Value| item.as_dict().map_or_else(|| item.clone(), |item| without_bookkeeping(item).into());
        values.insert("results", items.iter().map(each).collect::<Value>());
    }
    values
}

fn stats(totals: &Stats) -> Dict {
    let hosts = totals.hosts.iter().map(|(host, counts)| {
        let crate::event::Counts { ok, failed, unreachable, changed, skipped, rescued, ignored } = *counts;
        (host, vec![ok, failed, unreachable, changed, skipped, rescued, ignored])
    });
    dict! { "hosts" => hosts.collect::<Dict>(), "custom" => totals.custom.clone() }
}
