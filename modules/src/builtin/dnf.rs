//! `dnf` and `yum`, through their commands and `rpm`.

use std::collections::BTreeSet;

use understudy_compat::dict;

use crate::host::system;
use crate::spec::{Rule, int, off, on, switch, text, texts};
use crate::task::process::Program;
use crate::task::{Module, Outcome, Result, Task, decline, fail};

pub(super) const DNF: Module = Module::new(
    "dnf",
    run,
    &[
        texts("name").aliases(&["pkg"]).default(""),
        text("state").choices(&["absent", "installed", "latest", "present", "removed"]),
        off("update_cache").aliases(&["expire-cache"]),
        texts("enablerepo").default(""),
        texts("disablerepo").default(""),
        texts("exclude").default(""),
        texts("enable_plugin").default(""),
        texts("disable_plugin").default(""),
        text("disable_excludes"),
        text("conf_file"),
        text("releasever"),
        off("disable_gpg_check"),
        off("skip_broken"),
        off("allowerasing"),
        off("cacheonly"),
        switch("nobest"),
        on("install_weak_deps"),
        off("update_only"),
        off("allow_downgrade").declined(),
        off("autoremove").declined(),
        switch("best").declined(),
        off("bugfix").declined(),
        off("security").declined(),
        off("download_only").declined(),
        text("download_dir").declined(),
        text("installroot").default("/").declined(),
        on("install_repoquery"),
        text("list").declined(),
        on("validate_certs").declined(),
        on("sslverify").declined(),
        int("lock_timeout").default("30"),
        text("use_backend").default("auto").declined(),
    ],
)
.rules(&[Rule::Exclusive(&["name", "list"]), Rule::Exclusive(&["best", "nobest"])]);
pub(super) const YUM: Module = Module { name: "yum", ..DNF };

/// The exit status of `check-update` when there are updates.
const HAS_UPDATES: i32 = 100;

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    if !matches!(system::package_manager(), "yum" | "dnf") {
        decline!("this host uses neither yum nor dnf");
    }
    let specs: Vec<_> = args
        .texts("name")
        .into_iter()
        .flat_map(|names| names.split(','))
        .map(str::trim)
        .filter(|spec| !spec.is_empty())
        .collect();
    if let Some(odd) = specs.iter().find(|spec| {
        spec.starts_with(['@', '-']) || spec.contains(['/', ' ', '<', '>', '=', '(']) || spec.ends_with(".rpm")
    }) {
        decline!("it takes only names and versions of packages, and not '{odd}'");
    }
    if task.check_mode && specs.iter().any(|spec| *spec != "*" && spec.contains(['*', '?', '['])) {
        decline!("it cannot predict what a wildcard installs");
    }
    if args.flag("update_cache") && !task.check_mode {
        manager(task)?.args(["clean", "expire-cache"]).check()?;
    }
    let steps = plan(task, &specs)?;
    let (changed, message, results) = match &steps[..] {
        [] => (false, "Nothing to do", Vec::new()),
        _ if task.check_mode => (true, "Check mode: No changes made, but would have if not in check mode", Vec::new()),
        _ => {
            let results = perform(task, &steps)?;
            (!results.is_empty(), if results.is_empty() { "Nothing to do" } else { "" }, results)
        }
    };
    Ok(dict! { "changed" => changed, "msg" => message, "rc" => 0, "results" => results })
}

fn manager<'a, 't>(task: &'a Task<'t>) -> Result<Program<'a, 't>> {
    let args = &task.args;
    let lists = [
        ("disablerepo", "disablerepo"),
        ("enablerepo", "enablerepo"),
        ("exclude", "exclude"),
        ("enable_plugin", "enableplugin"),
        ("disable_plugin", "disableplugin"),
    ];
    let values = [("disable_excludes", "disableexcludes"), ("conf_file", "config"), ("releasever", "releasever")];
    let switches = [
        ("disable_gpg_check", "nogpgcheck"),
        ("skip_broken", "skip-broken"),
        ("allowerasing", "allowerasing"),
        ("cacheonly", "cacheonly"),
        ("nobest", "nobest"),
    ];
    Ok(task
        .tool(system::package_manager())?
        .untranslated()
        .arg("-y")
        .args(
            lists
                .into_iter()
                .flat_map(|(name, option)| args.texts(name).into_iter().map(move |item| format!("--{option}={item}"))),
        )
        .args(values.into_iter().filter_map(|(name, option)| Some(format!("--{option}={}", args.non_empty(name)?))))
        .args(switches.into_iter().filter(|(name, _)| args.flag(name)).map(|(_, option)| format!("--{option}")))
        .args((!args.flag("install_weak_deps")).then_some("--setopt=install_weak_deps=False")))
}

/// The commands to run, each a verb and its packages.
fn plan<'a>(task: &Task, specs: &[&'a str]) -> Result<Vec<(&'static str, Vec<&'a str>)>> {
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    for spec in specs {
        let query = if spec.contains(['*', '?', '[']) { "-qa" } else { "-q" };
        let found = task.tool("rpm")?.args([query, spec]).run()?;
        if found.rc == 0 && !found.stdout.is_empty() { &mut present } else { &mut missing }.push(*spec);
    }
    let steps = match task.args.text("state") {
        "absent" | "removed" => vec![("remove", present)],
        "latest" => {
            let check =
                (!present.is_empty()).then(|| manager(task)?.arg("check-update").args(&present).run()).transpose()?;
            match check {
                Some(output) if output.rc == HAS_UPDATES => {}
                Some(output) if output.rc != 0 => {
                    fail!("{}", output.stderr.trim(); "rc" => output.rc, "results" => Vec::<&str>::new())
                }
                _ => present.clear(),
            }
            vec![("install", if task.args.flag("update_only") { Vec::new() } else { missing }), ("update", present)]
        }
        // A wildcard may also stand for packages that are not installed yet.
        _ => vec![(
            "install",
            missing.into_iter().chain(present.into_iter().filter(|spec| spec.contains('*'))).collect(),
        )],
    };
    Ok(steps.into_iter().filter(|(_, packages)| !packages.is_empty()).collect())
}

/// Runs the steps, and returns what they installed and removed.
fn perform(task: &Task, steps: &[(&str, Vec<&str>)]) -> Result<Vec<String>> {
    let installed = || {
        task.tool("rpm")?.arg("-qa").check().map(|list| list.stdout.lines().map(str::to_owned).collect::<BTreeSet<_>>())
    };
    let before = installed()?;
    for (verb, packages) in steps {
        let output = manager(task)?.arg(verb).args(packages).run()?;
        // yum carries on past a package that does not exist.
        let lines = || output.stdout.lines().chain(output.stderr.lines());
        let unknown = lines().filter_map(|line| {
            line.strip_prefix("No match for argument: ")
                .or_else(|| line.strip_prefix("No package ")?.strip_suffix(" available."))
        });
        let failures: Vec<_> = unknown.map(|name| format!("No package {name} available.")).collect();
        if !failures.is_empty() && !task.args.flag("skip_broken") {
            fail!("Failed to install some of the specified packages"; "failures" => failures, "rc" => 1, "results" => Vec::<&str>::new());
        }
        if output.rc != 0 {
            fail!("{}", output.stderr.trim(); "rc" => output.rc, "results" => vec![output.stdout]);
        }
    }
    let after = installed()?;
    let added = after.difference(&before).map(|package| format!("Installed: {package}"));
    Ok(added.chain(before.difference(&after).map(|package| format!("Removed: {package}"))).collect())
}
