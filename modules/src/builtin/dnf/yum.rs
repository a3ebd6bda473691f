//! Hosts that have yum 3 and no dnf, such as RHEL 7. Ansible dropped them in 2.17, so this follows older releases.

use understudy_compat::dict;

use super::command::{failure, manager, unavailable, unmatched};
use super::package::{Package, Pattern, is_glob};
use super::transaction::Transaction;
use super::{CHECK_MODE, NOTHING_TO_DO};
use crate::task::{Outcome, Result, Task, decline};

/// The exit status of `check-update` when there are updates.
const HAS_UPDATES: i32 = 100;

pub(super) fn run(task: &Task, specs: &[&str]) -> Outcome {
    if task.check_mode && specs.iter().any(|spec| *spec != "*" && is_glob(spec)) {
        decline!("it cannot predict what a wildcard installs");
    }
    if task.args.flag("update_cache") && !task.check_mode {
        manager(task)?.args(["-y", "clean", "expire-cache"]).check()?;
    }
    let before = Package::installed(task)?;
    let steps = plan(task, specs, &before)?;
    if task.check_mode && !steps.is_empty() {
        return Ok(dict! { "changed" => true, "msg" => CHECK_MODE, "rc" => 0, "results" => Vec::<&str>::new() });
    }
    for (verb, packages) in &steps {
        let skips = task.args.flag("skip_broken");
        let output = manager(task)?.args(["-y", verb]).args(skips.then_some("--skip-broken")).args(packages).run()?;
        // yum carries on past a package that does not exist.
        if !unmatched(&output).is_empty() && !skips {
            return Err(unavailable(&output));
        }
        if output.rc != 0 {
            return Err(failure(output.stderr.trim(), Vec::new()).with("results", vec![output.stdout]));
        }
    }
    let after = if steps.is_empty() { before.clone() } else { Package::installed(task)? };
    let results = Transaction::between(&before, &after).describe();
    let message = if results.is_empty() { NOTHING_TO_DO } else { "" };
    Ok(dict! { "changed" => !results.is_empty(), "msg" => message, "rc" => 0, "results" => results })
}

/// The commands to run, each a verb and its packages.
fn plan<'a>(task: &Task, specs: &[&'a str], installed: &[Package]) -> Result<Vec<(&'static str, Vec<&'a str>)>> {
    let known = Vec::from_iter(installed);
    let (mut present, mut missing): (Vec<_>, Vec<_>) =
        specs.iter().copied().partition(|spec| Pattern::resolve(spec, &known).is_some());
    match task.args.text("state") {
        "absent" | "removed" => return Ok(Vec::from_iter((!present.is_empty()).then_some(("remove", present)))),
        "latest" if !present.is_empty() => match manager(task)?.args(["-y", "check-update"]).args(&present).run()? {
            output if output.rc == HAS_UPDATES => {}
            output if output.rc == 0 => present.clear(),
            output => return Err(failure(output.stderr.trim(), Vec::new())),
        },
        // A wildcard may also stand for packages that are not installed yet.
        _ => missing.extend(present.drain(..).filter(|spec| spec.contains('*'))),
    }
    if task.args.flag("update_only") {
        missing.clear();
    }
    Ok([("install", missing), ("update", present)].into_iter().filter(|(_, packages)| !packages.is_empty()).collect())
}
