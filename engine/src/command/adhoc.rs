//! One module on some hosts, as `ansible` runs it.

use std::path::Path;
use std::sync::Arc;

use understudy_base::config::{Config, absolute};
use understudy_base::error::{Error, Kind, Location, Result};
use understudy_base::notice::Notice;
use understudy_base::options::Options;
use understudy_base::setting;
use understudy_compat::{Value, dict, json};
use understudy_project::files::Spanned;

use super::check_hosts;
use super::session::{Purpose, in_session};
use crate::{load, report};

/// A task given on the command line.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct AdHoc {
    /// The hosts.
    pub pattern: String,
    /// The module; `command` unless the configuration names another.
    pub module: Option<String>,
    /// `key=value` words or JSON.
    pub args: Option<String>,
    /// Run it in the background for at most this many seconds.
    pub background: Option<u64>,
    /// The seconds between looks at a background job.
    pub poll: Option<u64>,
    /// The task's `timeout`.
    pub timeout: Option<u64>,
    /// Give each result on one line.
    pub one_line: bool,
    /// Also write each host's result to a file in this folder.
    pub tree: Option<std::path::PathBuf>,
    /// Only list the hosts.
    pub list_hosts: bool,
}

/// Runs the task, and returns the exit code that `ansible` would give.
///
/// # Errors
/// If the task is not well formed, or the inventory cannot be used.
pub fn run_module(config: Config, options: Options, adhoc: &AdHoc) -> Result<u8> {
    let uses_callbacks = config.switch(&setting::DEFAULT_LOAD_CALLBACK_PLUGINS);
    let is_named = uses_callbacks && config.is_set(&setting::DEFAULT_STDOUT_CALLBACK);
    let chosen = if adhoc.one_line { Some("oneline") } else { (!is_named).then_some("minimal") };
    let events = report::events(&config, &options, chosen)?;
    let folder = playbook_folder(&config, &options).unwrap_or_else(|| absolute(".", None));
    let play = play(&config, adhoc);
    in_session(config, options, Purpose::Run, events, std::slice::from_ref(&folder), |session| {
        let store = &*session.store;
        check_hosts(store, &adhoc.pattern)?;
        let hosts = store.select_hosts(std::slice::from_ref(&adhoc.pattern))?;
        if hosts.is_empty() {
            store.project.warn("No hosts matched, nothing to do");
        }
        if adhoc.list_hosts {
            let names: String = hosts.iter().map(|host| format!("\n    {host}")).collect();
            store.project.notify(Notice::Output(format!("  hosts ({}):{names}", hosts.len())));
            return Ok(0);
        }
        if uses_callbacks {
            report::add_python_callbacks(store, &session.runtime.events, chosen)?;
        }
        if let Some(tree) = &adhoc.tree {
            session.runtime.events.subscribe(Box::new(report::Tree::new(
                &store.project.config,
                absolute(&tree.to_string_lossy(), None),
            )?));
        }
        let file: Arc<Path> = folder.join("__adhoc_playbook__").into();
        let document = Spanned::from_value(&vec![play?].into(), &Location::new(&file, 1, 1));
        understudy_base::interrupt::listen()?;
        session.run().playbook(&load::playbook_of_document(store, &document, &folder.as_path().into())?, &file, false)
    })
}

pub(super) fn playbook_folder(config: &Config, options: &Options) -> Option<std::path::PathBuf> {
    let given = options.playbook_dir.as_ref().map(|folder| absolute(&folder.to_string_lossy(), None));
    given.or_else(|| config.path(&setting::PLAYBOOK_DIR))
}

fn play(config: &Config, adhoc: &AdHoc) -> Result<Value> {
    let default = config.text(&setting::DEFAULT_MODULE_NAME);
    let module = adhoc.module.clone().or(default).unwrap_or_default();
    let args = adhoc.args.clone().or_else(|| config.text(&setting::DEFAULT_MODULE_ARGS)).unwrap_or_default();
    match module.rsplit('.').next().unwrap_or_default() {
        "command" | "shell" | "raw" | "script" if args.is_empty() => {
            let error = Error::new(Kind::Options, format!("No argument passed to {module} module"));
            return Err(if adhoc.pattern.ends_with(".yml") {
                error.hint("did you mean to run ansible-playbook?")
            } else {
                error
            });
        }
        "import_playbook" => {
            return Err(Error::new(Kind::Options, format!("'{module}' is not a valid action for ad-hoc commands")));
        }
        _ => {}
    }
    let mut task = match json::parse(&args).ok().filter(|args| args.as_dict().is_some()) {
        Some(args) => dict! { "action" => module, "args" => args },
        None => dict! { "action" => format!("{module} {args}") },
    };
    let numbers = [
        ("async", adhoc.background),
        ("poll", adhoc.poll.filter(|_| adhoc.background.is_some())),
        ("timeout", adhoc.timeout),
    ];
    task.update(&numbers.into_iter().filter_map(|(keyword, number)| Some((keyword, number?))).collect());
    Ok(dict! { "name" => "Ansible Ad-Hoc", "hosts" => &adhoc.pattern, "gather_facts" => false, "tasks" => vec![task] }
        .into())
}
