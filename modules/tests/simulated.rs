//! A simulated host beside the real file system.

use std::path::Path;

use understudy_compat::{Dict, Value, dict};
use understudy_modules::simulated::Machine;
use understudy_modules::{Reply, Request, Upload, ahead, run_local};

use crate::{Dice, done, failure, request};

const NAMES: [&str; 8] = ["a", "b", "c", "a/x", "a/y", "b/x", "a/x/z", "b/y/z"];
/// Each lets the owner do anything, as a simulated host does.
const MODES: [&str; 5] = ["0700", "0755", "u+rwx,g+w", "2775", "u=rwx,go="];
const TEXTS: [&str; 4] = ["", "one\n", "one\ntwo", "two=2\nthree\n"];
/// What depends on the clock, the device or chance.
const UNSTEADY: &str = "atime mtime ctime inode dev blocks block_size nlink size uid gid owner group pw_name gr_name \
                        version attributes attr_flags secontext invocation src backup_file path_content";

fn steady(value: &Value) -> Value {
    let is_steady = |key: &Value| UNSTEADY.split(' ').all(|unsteady| key.as_str() != Some(unsteady));
    match value {
        Value::Dict(entries) => {
            entries.iter().filter(|(key, _)| is_steady(key)).map(|(key, it)| (key, steady(it))).collect::<Dict>().into()
        }
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(steady).collect();
            items.sort_by_key(Value::to_string);
            items.into()
        }
        other => other.clone(),
    }
}

fn random_request(dice: &mut Dice, top: &Path) -> Request {
    let [path, other] = [(); 2].map(|()| top.join(dice.pick(&NAMES)).display().to_string());
    let (text, yes, mode) = (dice.pick(&TEXTS), dice.below(2) == 0, dice.pick(&MODES));
    let (module, mut args) = match dice.below(15) {
        0 | 1 => ("file", dict! { "path" => path, "state" => "directory", "recurse" => yes }),
        2 => ("file", dict! { "path" => path, "state" => dice.pick(&["absent", "file", "touch"]) }),
        3 => (
            "file",
            dict! { "path" => path, "state" => "link", "src" => dice.pick(&[&*other, "a", "x"]), "force" => yes },
        ),
        4 => ("file", dict! { "path" => path, "state" => "hard", "src" => other, "force" => yes }),
        5 | 6 => ("copy", dict! { "dest" => path, "force" => dice.below(4) > 0, "follow" => yes }),
        7 => ("copy", dict! { "dest" => path, "src" => other, "remote_src" => true }),
        8 => ("lineinfile", dict! { "path" => path, "line" => "two=3", "regexp" => "^two", "create" => yes }),
        9 => ("blockinfile", dict! { "path" => path, "block" => text, "create" => yes }),
        10 => ("replace", dict! { "path" => path, "regexp" => "one", "replace" => "1" }),
        11 => ("assemble", dict! { "src" => other, "dest" => path }),
        12 => return request("slurp", dict! { "src" => path }),
        _ => return request("stat", dict! { "path" => path, "follow" => yes, "get_mime" => false }),
    };
    if dice.below(2) == 0 {
        args.insert("mode", mode);
    }
    let upload = (module == "copy" && !args.contains("src")).then(|| Upload::Bytes(text.as_bytes().into()));
    Request { upload, check_mode: dice.below(6) == 0, diff: true, ..request(module, args) }
}

#[test]
fn random_file_tasks_give_the_same_results_and_files_as_on_a_real_host() {
    let (mut changes, mut failures, mut differences) = (0, 0, Vec::new());
    for seed in 1..=20_u64 {
        let (folder, mut machine) = (tempfile::tempdir().unwrap(), Machine::default());
        let (top, mut dice) = (folder.path().canonicalize().unwrap(), Dice(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        done(machine.run(&request("file", dict! { "path" => top.as_path(), "state" => "directory" }), "root"));
        let all = dict! { "paths" => top.as_path(), "recurse" => true, "file_type" => "any", "hidden" => true, "get_checksum" => true };
        let listing = request("find", all);
        for step in 0..40 {
            let task = random_request(&mut dice, &top);
            // The simulated host goes first, so that any change that it made to real files would show.
            let (simulated, real) = (done(machine.run(&task, "root")), done(run_local(&task)));
            changes += usize::from(real.is_true("changed"));
            failures += usize::from(real.is_true("failed"));
            // How far the copy of a tree gets before it fails depends on the order in which a folder is listed.
            let is_cut_short = |result: &Dict| result.get_str("msg").is_some_and(|it| it.starts_with("failed to copy"));
            if is_cut_short(&simulated) && is_cut_short(&real) {
                break;
            }
            let shown = |mut result: Dict| {
                // These quote a temporary file's random name, or a library's words.
                let is_unsteady = |message: &str| {
                    message.contains(".understudy-") || message.contains(".tmp") && message.contains("at path")
                };
                result.retain(|key, value| {
                    key.as_str() != Some("msg")
                        || !is_unsteady(&value.to_string())
                            && !value.to_string().starts_with("The destination directory")
                });
                steady(&result.into())
            };
            let files = [machine.run(&listing, "root"), run_local(&listing)].map(done).map(shown);
            let results = [simulated, real].map(shown);
            if let Some([simulated, real]) = [results, files].iter().find(|[simulated, real]| simulated != real) {
                let (module, args) = (&task.module, Value::from(task.args.clone()));
                differences.push(format!("seed {seed}, step {step}: {module} {args}\n  {simulated}\n  {real}"));
                break;
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(changes > 100 && failures > 25, "{changes} changes, {failures} failures");
}

#[test]
fn accounts_and_services_are_remembered_and_no_program_runs() {
    let (mut machine, folder) = (Machine::default(), tempfile::tempdir().unwrap());
    let tasks = [
        ("group", dict! { "name" => "crew", "gid" => 2000 }),
        ("user", dict! { "name" => "app", "groups" => "crew", "shell" => "/bin/false", "password" => "$y$x" }),
        ("user", dict! { "name" => "app", "uid" => 1500, "groups" => "adm", "append" => true }),
        ("file", dict! { "path" => "~app/data", "state" => "directory", "owner" => "app", "group" => "crew" }),
        ("service", dict! { "name" => "web", "state" => "started", "enabled" => true }),
        ("apt", dict! { "name" => "web=1.0,curl" }),
        ("group", dict! { "name" => "crew", "state" => "absent" }),
    ];
    for (module, args) in tasks {
        let results = [(); 2].map(|()| done(machine.run(&request(module, args.clone()), "root")));
        assert_eq!(results.each_ref().map(|result| result.is_true("changed")), [true, false], "{results:?}");
    }
    assert_eq!(machine.describe("/home/app").unwrap().get("uid"), Some(&1500.into()));
    assert_eq!(machine.service("web.service"), Some(dict! { "running" => true, "enabled" => true, "masked" => false }));
    assert_eq!(Vec::from_iter(machine.packages()), ["curl", "web"]);
    let unknown = done(machine.run(&request("file", dict! { "path" => "/srv", "owner" => "daemon" }), "root"));
    assert!(failure(&unknown).contains("failed to look up user daemon"));

    let touch = format!("touch {}/ran", folder.path().display());
    done(machine.run(&request("command", dict! { "cmd" => &touch }), "root"));
    let edit = dict! { "path" => "/etc/hosts", "line" => "x", "validate" => format!("{touch} %s") };
    assert!(done(machine.run(&request("lineinfile", edit), "root")).is_true("changed"));
    assert!(matches!(machine.run(&request("raw", dict! { "_raw_params" => touch }), "root"), Reply::Declined(_)));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_simulated_modules_have_no_other_way_to_files_or_programs() {
    let sources = "builtin/assemble builtin/blockinfile builtin/command builtin/copy/mod builtin/copy/tree builtin/file/mod \
        builtin/file/links builtin/file/times builtin/find builtin/getent builtin/group builtin/lineinfile builtin/ping \
        builtin/replace builtin/slurp builtin/stat builtin/systemd builtin/tempfile builtin/user common/attributes \
        common/edit common/staged host/files host/digest";
    let ways = "std::fs unix::fs File::open File::create tempfile:: walkdir Command:: Scratch .exists() .try_exists() \
        .metadata() .symlink_metadata() .canonicalize() .read_dir() .read_link() path.is_dir() path.is_file()";
    for source in sources.split(' ') {
        let code = std::fs::read_to_string(format!("{}/src/{source}.rs", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert_eq!(
            ways.split(' ').find(|way| code.replace("TextFile", "").contains(way)),
            None,
            "{source} must go through host::fs"
        );
    }
}

#[test]
fn a_request_that_may_go_ahead_changes_nothing_if_its_check_mode_says_so() {
    let mut converged = 0;
    for seed in 1..=100_u64 {
        let (mut machine, mut dice) = (Machine::default(), Dice(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        for _ in 0..60 {
            let request = Request { check_mode: false, ..random_request(&mut dice, "/srv".as_ref()) };
            let mut is_unchanged = |request: &Request| match machine.run(request, "root") {
                Reply::Done(result) if !result.is_true("failed") => Some(!result.is_true("changed")),
                _ => None,
            };
            let (foreseen, real) =
                (is_unchanged(&Request { check_mode: true, ..request.clone() }), is_unchanged(&request));
            if ahead::encode(&request).is_some() && foreseen == Some(true) {
                assert_ne!(real, Some(false), "seed {seed}: {request:?}");
                converged += 1;
            }
        }
    }
    assert!(converged > 500, "{converged}");
}
