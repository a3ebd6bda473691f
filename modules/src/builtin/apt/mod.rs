//! `apt`, through `apt-get` and `dpkg-query`.

mod select;

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use understudy_compat::{Dict, dict};

pub(super) use self::select::own_among_several;
use self::select::{LITERAL_NAMES, name_of, status};
use crate::host::{files, system};
use crate::spec::{Rule, int, off, path, switch, text, texts};
use crate::task::process::Program;
use crate::task::{Module, Outcome, Result, Stop, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "apt",
    run,
    &[
        text("state").default("present").choices(&["absent", "build-dep", "fixed", "latest", "present"]),
        switch("update_cache").aliases(&["update-cache"]),
        int("update_cache_retries").default("5"),
        int("update_cache_retry_max_delay").default("12"),
        int("cache_valid_time").default("0"),
        off("purge"),
        texts("package").aliases(&["pkg", "name"]),
        path("deb").declined(),
        text("default_release").aliases(&["default-release"]),
        switch("install_recommends").aliases(&["install-recommends"]),
        off("force").declined(),
        text("upgrade").default("no").choices(&["dist", "full", "no", "safe", "yes"]),
        text("dpkg_options").default("force-confdef,force-confold"),
        off("autoremove"),
        off("autoclean").declined(),
        off("fail_on_autoremove"),
        int("policy_rc_d").declined(),
        off("only_upgrade"),
        off("force_apt_get"),
        off("clean").declined(),
        off("allow_unauthenticated").aliases(&["allow-unauthenticated"]),
        off("allow_downgrade").aliases(&["allow-downgrade", "allow_downgrades", "allow-downgrades"]),
        off("allow_change_held_packages"),
        int("lock_timeout").default("60"),
        // It is about Python's bindings, which this module does not need.
        switch("auto_install_module_deps").unlisted(),
    ],
)
.rules(&[Rule::Exclusive(&["deb", "package", "upgrade"])]);

/// What `apt-get` prints when it has nothing to do.
const IDLE: &str = "\n0 upgraded, 0 newly installed, 0 to remove";

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    let packages: Vec<_> = args.texts("package").into_iter().map(str::trim).collect();
    if system::package_manager() != "apt" {
        decline!("this host does not use apt");
    }
    if matches!(args.text("state"), "build-dep" | "fixed") {
        decline!("it does not implement state {}", args.text("state"));
    }
    if let Some(odd) = packages.iter().find(|package| !is_plain(package)) {
        decline!("it takes only a package's name, or name=version, and not '{odd}'");
    }
    let refreshes = args.flag("update_cache") || args.int("cache_valid_time").is_some_and(|time| time != 0);
    let has_work = !packages.is_empty() || args.text("upgrade") != "no" || args.flag("autoremove") && !refreshes;
    let cache = refresh_cache(task)?;
    let mut result = match (args.text("upgrade"), args.text("state")) {
        _ if !has_work => dict! { "changed" => cache.get("cache_updated") },
        ("dist" | "full", _) => return upgrade(task, &["dist-upgrade"]),
        ("safe" | "yes", _) => return upgrade(task, &["upgrade", "--with-new-pkgs"]),
        _ if packages.is_empty() => {
            return perform(task, &apt_get(task)?.args(args.flag("purge").then_some("--purge")).arg("autoremove"));
        }
        (_, "absent") => return remove(task, &packages),
        _ => install(task, &packages).map_err(|stop| stop.with_defaults(cache.clone()))?,
    };
    result.update(&cache);
    Ok(result)
}

fn is_plain(package: &str) -> bool {
    let name = name_of(package);
    package.matches('=').count() < 2
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !name.ends_with('-')
        && name.chars().all(|mark| mark.is_ascii_alphanumeric() || "+-.:_".contains(mark))
}

fn refresh_cache(task: &Task) -> Result<Dict> {
    let stamp = || {
        let places = ["/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"];
        places.into_iter().find_map(|path| std::fs::metadata(path).ok()).map_or(0, |found| found.mtime())
    };
    let (args, before) = (&task.args, stamp());
    let valid_for = args.int("cache_valid_time").unwrap_or(0);
    let is_due = (args.flag("update_cache") || valid_for != 0)
        && before.saturating_add(valid_for) <= chrono::Utc::now().timestamp();
    if is_due && !task.check_mode {
        update_lists(task)?;
    }
    Ok(dict! { "cache_updated" => is_due && (task.check_mode || stamp() != before), "cache_update_time" => stamp() })
}

/// Fetches the lists of packages, as often as `update_cache_retries` allows.
pub(super) fn update_lists(task: &Task) -> Result<()> {
    let args = &task.args;
    let attempts = args.int("update_cache_retries").unwrap_or(1).max(1);
    let update = task.tool("apt-get")?.untranslated().args(["-q", "update", "-o", "APT::Update::Error-Mode=any"]);
    let start = Instant::now();
    for attempt in 1..=attempts {
        let mut output = update.run()?;
        // apt's own setting waits only for dpkg's lock, and not for that of the lists.
        while output.stderr.contains("E: Could not get lock") && start.elapsed() < args.seconds("lock_timeout") {
            task.sleep(Duration::from_secs(1))?;
            output = update.run()?;
        }
        match output.rc {
            0 => break,
            _ if attempt == attempts => fail!("Failed to update apt cache: {}", output.stderr.trim()),
            _ => {
                task.sleep(Duration::from_secs(1 << attempt.min(20)).min(args.seconds("update_cache_retry_max_delay")))?
            }
        }
    }
    Ok(())
}

fn apt_get<'a, 't>(task: &'a Task<'t>) -> Result<Program<'a, 't>> {
    let args = &task.args;
    let dpkg = args.text("dpkg_options").split_terminator(',').map(|option| format!("Dpkg::Options::=--{option}"));
    let recommends = args.switch("install_recommends").map(|wanted| format!("APT::Install-Recommends={wanted}"));
    let release = args.non_empty("default_release").map(|release| format!("APT::Default-Release={release}"));
    let settings = dpkg
        .chain(recommends)
        .chain(release)
        .chain([format!("DPkg::Lock::Timeout={}", args.seconds("lock_timeout").as_secs())]);
    let switches = [
        ("autoremove", "--auto-remove"),
        ("fail_on_autoremove", "--no-remove"),
        ("only_upgrade", "--only-upgrade"),
        ("allow_unauthenticated", "--allow-unauthenticated"),
        ("allow_downgrade", "--allow-downgrades"),
        ("allow_change_held_packages", "--allow-change-held-packages"),
    ];
    Ok(task
        .tool("apt-get")?
        .untranslated()
        .variable("DEBIAN_FRONTEND", "noninteractive")
        .variable("DEBIAN_PRIORITY", "critical")
        .arg("-y")
        .args(settings.flat_map(|setting| ["-o".to_owned(), setting]))
        .args(switches.into_iter().filter(|(name, _)| args.flag(name)).map(|(_, switch)| switch))
        .args(task.check_mode.then_some("--simulate")))
}

fn install(task: &Task, packages: &[&str]) -> Outcome {
    let wanted = select::to_install(task, packages)?;
    let mut result = dict! { "changed" => false };
    if !wanted.is_empty() {
        result = perform(task, &apt_get(task)?.args(["-o", LITERAL_NAMES, "install"]).args(wanted))?;
        result.insert("changed", true);
    }
    if !task.check_mode {
        mark_manual(task, packages)?;
    }
    Ok(result)
}

/// Keeps `autoremove` from taking a package that the task names. `apt-mark` is slow, so it runs only when needed.
fn mark_manual(task: &Task, packages: &[&str]) -> Result<()> {
    let states = files::read_text("/var/lib/apt/extended_states").unwrap_or_default();
    let automatic = states.split("\n\n").filter(|entry| entry.contains("Auto-Installed: 1"));
    let automatic: Vec<_> = automatic.filter_map(|entry| entry.lines().next()?.strip_prefix("Package: ")).collect();
    let mut names = Vec::new();
    for name in packages.iter().map(|package| name_of(package)) {
        if automatic.contains(&name.split(':').next().unwrap_or(name)) || !status(task, name)?.is_installed() {
            names.push(name);
        }
    }
    if !names.is_empty() {
        task.tool("apt-mark")?.untranslated().args(["-o", LITERAL_NAMES, "manual"]).args(names).check()?;
    }
    Ok(())
}

fn remove(task: &Task, packages: &[&str]) -> Outcome {
    let (purges, mut present) = (task.args.flag("purge"), Vec::new());
    for package in packages {
        let found = status(task, package)?;
        if (found.is_installed() || purges && found.state != "not-installed") && found.matches(package) {
            present.push(name_of(package));
        }
    }
    if present.is_empty() {
        return Ok(dict! { "changed" => false });
    }
    perform(task, &apt_get(task)?.args(purges.then_some("--purge")).arg("remove").args(present))
}

fn upgrade(task: &Task, words: &[&str]) -> Outcome {
    let mut result = perform(task, &apt_get(task)?.args(words))?;
    result.insert("msg", result.get("stdout").cloned());
    if !result.is_true("changed") {
        result.remove("diff");
    }
    Ok(result)
}

fn perform(task: &Task, program: &Program) -> Outcome {
    let output = program.run()?;
    let unknown = output.stderr.lines().find_map(|line| {
        line.strip_prefix("E: Unable to locate package ")
            .or(line.strip_prefix("E: Package '").and_then(|rest| rest.split('\'').next()))
    });
    if let Some(name) = unknown {
        fail!("No package matching '{name}' is available");
    }
    if output.rc != 0 {
        return Err(
            Stop::failed(format!("'{}' failed: {}", program.line(), output.stderr)).with_defaults(output.to_dict())
        );
    }
    let plan: Vec<_> =
        output.stdout.lines().skip_while(|line| !line.starts_with("Reading state information")).skip(1).collect();
    let length = plan.iter().position(|line| line.contains(" upgraded, ")).map_or(plan.len(), |index| index + 1);
    let diff = if task.diff {
        dict! { "prepared" => plan[..length].join("\n") }
    } else {
        Dict::new()
    };
    Ok(
        dict! { "changed" => !output.stdout.contains(IDLE), "diff" => diff, "stdout" => &output.stdout, "stderr" => &output.stderr },
    )
}
