//! Python content on this machine. Tests that need Ansible's library take it from `UNDERSTUDY_PYTHON`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use understudy_base::config::Config;
use understudy_base::notice::Notifier;
use understudy_base::options::ConnectionOptions;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::{Background, Request};
use understudy_project::plugins::{Catalog, Kind};
use understudy_python::{ActionCall, Bridge, BridgeError, ModuleRun, RunningTask, TaskAccess};
use understudy_transport::{CallError, Defaults, Keywords, Target};

use super::{HostCall, Hosts, LiveHosts};

const MODULE_START: &str = "from ansible.module_utils.basic import AnsibleModule
import os, sys, time
module = AnsibleModule(argument_spec={'word': {}}, supports_check_mode=True)
";

struct Project {
    folder: TempDir,
    bridge: Arc<Bridge>,
    hosts: LiveHosts,
    target: Target,
    variables: Dict,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let file = folder.path().join(name.replace('@', "collections/ansible_collections/acme/tools/plugins"));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content.replace("START\n", MODULE_START)).unwrap();
        }
        let (config, notifier): (_, Notifier) = (Config::default(), Notifier::default());
        let catalog = Arc::new(Catalog::new(&config, &[folder.path().to_owned()], &[]));
        let bridge =
            Arc::new(Bridge::new(&config, catalog, notifier.clone(), Arc::default(), dict! { "verbosity" => 0 }));
        let python = std::env::var("ANSIBLE_PYTHON_INTERPRETER").or(std::env::var("UNDERSTUDY_PYTHON")).ok();
        let variables = dict! {
            "ansible_connection" => "local",
            "ansible_python_interpreter" => python,
            "greeting" => "{{ hello }}",
            "playbook_dir" => folder.path(),
        };
        let defaults = Defaults::new(&config, &ConnectionOptions::default()).unwrap();
        let target = Target::resolve("here", &Keywords::default(), &|name| Ok(variables.get(name).cloned()), &defaults);
        let hosts = LiveHosts::new(bridge.clone(), notifier);
        Project { folder, bridge, hosts, target: target.unwrap(), variables }
    }

    fn with_library(files: &[(&str, &str)]) -> Option<Project> {
        let has_library = std::env::var_os("UNDERSTUDY_PYTHON").is_some();
        if !has_library {
            eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
        }
        has_library.then(|| Project::new(files))
    }

    fn request(&self, request: Request) -> Result<Dict, CallError> {
        let module = self.bridge.catalog().resolve_action(&request.module, &[]);
        self.hosts.call(&HostCall {
            receipt: None,
            on_output: None,
            look_ahead: None,
            id: super::CallIds::new().next(),
            host: "here",
            target: &self.target,
            module: module.as_ref(),
            request,
        })
    }

    fn run(&self, name: &str, args: Dict) -> Dict {
        self.request(Request { module: name.into(), args, ..Request::default() }).unwrap()
    }

    fn action(&self, name: &str, args: Dict) -> Result<Dict, BridgeError> {
        let call = ActionCall {
            task_name: "",
            action: name,
            args: &args,
            check_mode: false,
            diff: false,
            no_log: false,
            verbosity: 0,
            async_seconds: 0,
            environment: &[],
            delegate_to: None,
            collections: &[],
            search_path: &[self.folder.path().to_owned()],
            role_path: None,
            target: &self.target,
        };
        self.bridge.action(&self.bridge.catalog().resolve_action(name, &[]).unwrap(), &call, self)
    }
}

impl TaskAccess for Project {
    fn variable_names(&self) -> Vec<String> {
        self.variables.keys().map(Value::to_string).collect()
    }

    fn raw_variable(&self, name: &str) -> Option<Value> {
        self.variables.get(name).cloned()
    }

    fn template(&self, value: &Value) -> Result<Value, understudy_python::BridgeError> {
        Ok(value.to_string().replace("{{ hello }}", "hi").into())
    }

    fn running_task(&self) -> Option<&dyn RunningTask> {
        Some(self)
    }
}

impl RunningTask for Project {
    fn task_keywords(&self) -> Result<Dict, CallError> {
        Ok(Dict::new())
    }

    fn connection_options(&self) -> Result<Dict, CallError> {
        Ok(self.target.connection_options())
    }

    fn run_module(&self, run: ModuleRun) -> Result<Dict, CallError> {
        self.request(Request { module: run.name, args: run.args, ..Request::default() })
    }

    fn host_call(&self, request: Request) -> Result<Dict, CallError> {
        self.request(request)
    }
}

#[track_caller]
fn assert_has(result: &Dict, key: &str, part: &str) {
    assert!(result.get(key).is_some_and(|value| value.to_string().contains(part)), "{}", Value::from(result.clone()));
}

#[test]
fn scripts_get_their_arguments_in_the_form_that_they_ask_for() {
    let project = Project::new(&[
        ("library/old.sh", "#!/bin/sh\n. \"$1\"\necho \"{\\\"word\\\": \\\"$word\\\"}\""),
        ("library/wants", "#!/bin/sh\n# WANT_JSON\ncat \"$1\""),
        ("library/marked.sh", "#!/bin/sh\ncat <<'END'\n<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>\nEND"),
    ]);
    for name in ["old", "wants", "marked"] {
        assert_has(&project.run(name, dict! { "word" => "it's $HOME" }), "word", "it's $HOME");
    }
}

#[test]
fn a_module_imports_its_own_and_its_collections_utilities() {
    let Some(project) = Project::with_library(&[
        (
            "library/own.py",
            "START\nfrom ansible.module_utils.deep.er import A\nmodule.exit_json(got=A + module.params['word'])",
        ),
        ("module_utils/deep/er.py", "from ansible_collections.acme.tools.plugins.module_utils import b\nA = b.B"),
        ("@/module_utils/b.py", "from .c import B"),
        ("@/module_utils/c.py", "B = 'found '"),
        ("@/modules/near.py", "from ..module_utils.b import B\nSTART\nmodule.warn('mind')\nmodule.exit_json(got=B)"),
    ]) else {
        return;
    };
    assert_has(&project.run("own", dict! { "word" => "é" }), "got", "found é");
    let near = project.run("acme.tools.near", dict! {});
    assert_has(&near, "got", "found");
    assert_eq!(near.get("warnings"), Some(&vec!["mind"].into()));
}

#[test]
fn a_broken_module_fails_alone_and_nothing_leaks_to_the_next() {
    let Some(project) = Project::with_library(&[
        ("library/crash.py", "START\nos.environ['LEAK'] = '1'\nprint('rubbish')\nraise KeyError('boom')"),
        ("library/killed.py", "START\nos.kill(os.getpid(), 9)"),
        ("library/slow.py", "START\ntime.sleep(600)"),
        ("library/look.py", "START\nos.system('sleep 2 &')\nmodule.exit_json(leak=os.environ.get('LEAK', 'none'))"),
    ]) else {
        return;
    };
    let crashed = project.run("crash", dict! {});
    assert_has(&crashed, "module_stdout", "rubbish");
    assert_has(&crashed, "exception", "raise KeyError('boom')");
    assert_has(&project.run("killed", dict! {}), "rc", "-9");
    let slow = Request { module: "slow".into(), timeout: Some(Duration::from_millis(100)), ..Request::default() };
    assert_has(&project.request(slow).unwrap(), "msg", "expected time frame");
    assert_has(&project.run("look", dict! {}), "leak", "none");
    assert_has(&project.run("look", dict! { "unknown" => 1 }), "msg", "Unsupported parameters");
}

#[test]
fn each_run_of_a_module_starts_afresh_and_may_start_itself_again() {
    let count = "START
import logging
globals()['runs'] = globals().get('runs', 0) + 1
module.exit_json(runs=runs, logs=logging.getLogger('a').name)";
    let again = "from ansible.module_utils.common.respawn import has_respawned, respawn_module
START
import sys
has_respawned() or respawn_module(sys.executable)
module.exit_json(again=has_respawned())";
    let Some(project) = Project::with_library(&[("library/count.py", count), ("library/again.py", again)]) else {
        return;
    };
    for _ in 0..3 {
        let counted = project.run("count", dict! {});
        assert_eq!((counted.get("runs"), counted.get_str("logs")), (Some(&Value::Int(1)), Some("a")));
        assert_has(&project.run("again", dict! {}), "again", "True");
    }
}

#[test]
fn kept_bytecode_serves_only_its_own_source_and_only_while_it_is_whole() {
    let home = TempDir::new().unwrap();
    let kept = || -> Vec<_> {
        let files = fs::read_dir(home.path().join(".understudy/bytecode")).unwrap();
        files.map(|file| file.unwrap().path()).collect()
    };
    let run = |word: &str| {
        let source = format!("START\nmodule.exit_json(got='{word}')\n#{}", "-".repeat(4096));
        let mut project = Project::with_library(&[("library/big.py", &source)])?;
        project.target.python =
            format!("HOME={} PYTHONDONTWRITEBYTECODE= {}", home.path().display(), project.target.python);
        assert_has(&project.run("big", dict! {}), "got", word);
        Some(kept().iter().map(|file| (file.clone(), fs::metadata(file).unwrap().ino())).collect::<BTreeSet<_>>())
    };
    let Some(first) = run("first") else { return };
    assert!(!first.is_empty());
    assert_eq!(run("first").unwrap(), first);
    assert_eq!(run("other").unwrap().len(), first.len() + 1);
    for file in kept() {
        let content = fs::read(&file).unwrap();
        let at = content.windows(5).position(|part| part == b"first").unwrap_or(40);
        fs::write(file, [&content[..at], b"wrong", &content[at + 5..]].concat()).unwrap();
    }
    run("first");
}

#[test]
fn a_filter_that_changes_its_input_gets_it_whole_each_time_and_many_run_at_once() {
    let filters = "import jinja2, threading
everyone = threading.Barrier(20)
@jinja2.pass_context
def take(context, table):
    everyone.wait(60)
    return [table['rows'].pop(), table['pair'][0].pop(), context.environment.from_string('{{ 1 + 1 }}').render()]
class FilterModule:
    def filters(self):
        return {'take': take}";
    let Some(project) = Project::with_library(&[("filter_plugins/f.py", filters)]) else { return };
    let pair = Value::Tuple(Arc::new(vec![Value::from(vec![7])].into()));
    let table = [Value::from(dict! { "rows" => (0..500).collect::<Value>(), "pair" => pair })];
    let take = || project.bridge.function(Kind::Filter, "take", &table, &dict! {}, &project).unwrap().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| (0..3).for_each(|_| assert_eq!(take().to_string().replace('\'', ""), "[499, 7, 2]")));
        }
    });
}

#[test]
fn a_background_module_leaves_its_result_in_the_job_file() {
    let Some(project) = Project::with_library(&[("library/job.py", "START\nmodule.exit_json(word='done')")]) else {
        return;
    };
    let folder = project.folder.path().join("jobs").display().to_string();
    let background = Some(Background { time_limit: Duration::from_secs(60), folder });
    let started = project.request(Request { module: "job".into(), background, ..Request::default() }).unwrap();
    let is_done = |_: &u32| {
        std::thread::sleep(Duration::from_millis(20));
        fs::read_to_string(started.get_str("results_file").unwrap()).unwrap().contains("done")
    };
    assert!((0..3000).find(is_done).is_some());
}

#[test]
fn filters_and_lookups_keep_the_unsafe_mark_and_report_errors() {
    let filters = "class FilterModule:
    def filters(self):
        return {'pair': lambda a, b=None: [a, b], 'broken': lambda a: 1 / 0}";
    let lookup = "from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        return [self._templar.template(variables[terms[0]]), options['extra']]";
    let Some(project) = Project::with_library(&[("filter_plugins/f.py", filters), ("@/lookup/get.py", lookup)]) else {
        return;
    };
    let filter = |name, kwargs| {
        project.bridge.function(Kind::Filter, name, &[Value::from("{{ a }}").to_unsafe()], &kwargs, &project)
    };
    let pair = filter("pair", dict! { "b" => "{{ b }}" }).unwrap().unwrap();
    assert_eq!(pair.as_list().unwrap().iter().map(Value::needs_templating).collect::<Vec<_>>(), [false, true]);
    assert!(filter("broken", dict! {}).unwrap().unwrap_err().to_string().contains("division"));
    assert!(filter("absent", dict! {}).is_none());
    let found = project.bridge.lookup("acme.tools.get", &[], &["greeting".into()], &dict! { "extra" => 2 }, &project);
    assert_eq!(found.unwrap().unwrap(), ["hi".into(), Value::Int(2)]);
}

#[test]
fn an_action_plugin_reaches_its_host_and_may_end_its_process() {
    let action = "import os
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        if self._task.args.get('die'):
            os._exit(1)
        result['module'] = self._execute_module(module_name='ping', module_args={'data': 'there'}, task_vars=task_vars)
        result['raw'] = self._low_level_execute_command('echo low')['stdout']
        result['own'] = self._templar.template(task_vars['greeting'])
        return result";
    let Some(project) =
        Project::with_library(&[("action_plugins/act.py", action), ("files/run.sh", "#!/bin/sh\necho ran")])
    else {
        return;
    };
    assert!(project.action("act", dict! { "die" => true }).unwrap_err().to_string().contains("has ended"));
    let result = project.action("act", dict! {}).unwrap();
    assert_has(&result, "module", "there");
    assert_has(&result, "raw", "low");
    assert_has(&result, "own", "hi");
    assert_has(&project.action("script", dict! { "_raw_params" => "run.sh" }).unwrap(), "stdout", "ran");
}
