//! `dnf` and `yum`, through their commands and `rpm`. A task is one transaction, so it happens in full or not at all.

mod command;
mod package;
mod select;
mod transaction;
mod yum;

use understudy_compat::dict;

use self::command::{dnf, error_text, failure, has_no_repositories, list, unavailable, unmatched};
use self::package::Package;
use self::select::{Packages, Status, check_query};
use self::transaction::Transaction;
use crate::host::system;
use crate::spec::{Rule, int, off, on, switch, text, texts};
use crate::task::process::{Output, Program};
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
        switch("best"),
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

const NOTHING_TO_DO: &str = "Nothing to do";
const CHECK_MODE: &str = "Check mode: No changes made, but would have if not in check mode";

/// The one dnf command that a task comes down to.
struct Step {
    verb: &'static str,
    specs: Vec<String>,
}

fn run(task: &Task) -> Outcome {
    let specs = list(task, "name");
    let is_plain = |spec: &str| {
        !spec.starts_with(['@', '-']) && !spec.contains(['/', ' ', '<', '>', '=', '(']) && !spec.ends_with(".rpm")
    };
    if let Some(odd) = specs.iter().find(|spec| !is_plain(spec)) {
        decline!("it takes only names and versions of packages, and not '{odd}'");
    }
    match system::package_manager() {
        "dnf" => run_dnf(task, &specs),
        "yum" => yum::run(task, &specs),
        _ => decline!("this host uses neither dnf 4 nor yum"),
    }
}

fn run_dnf(task: &Task, specs: &[&str]) -> Outcome {
    if !rustix::process::geteuid().is_root() {
        if specs.is_empty() {
            decline!("it refreshes only root's cache");
        }
        fail!("This command has to be run under the root user."; "results" => Vec::<&str>::new());
    }
    if task.args.flag("update_cache") {
        check_query(&dnf(task)?.args(["-y", "makecache"]).run()?)?;
    }
    let mut results = Vec::new();
    let transaction = if specs.is_empty() { Transaction::default() } else { converge(task, specs, &mut results)? };
    let changes = transaction.describe();
    let message = match changes.is_empty() {
        true if specs.is_empty() && task.args.flag("update_cache") => "Cache updated",
        true => NOTHING_TO_DO,
        false if task.check_mode => CHECK_MODE,
        false => "",
    };
    Ok(
        dict! { "changed" => !changes.is_empty(), "msg" => message, "rc" => 0, "results" => [results, changes].concat() },
    )
}

/// Brings the specs to the task's state. Remarks on specs that are left alone go to `notes`.
fn converge(task: &Task, specs: &[&str], notes: &mut Vec<String>) -> Result<Transaction> {
    let state = task.args.text("state");
    let (step, installed) = if specs == ["*"] && state == "latest" {
        (Some(Step { verb: "upgrade", specs: Vec::new() }), Package::installed(task)?)
    } else {
        let packages = Packages::load(task, specs)?;
        let step = match state {
            "absent" | "removed" => removal(specs, &packages, notes),
            _ => choose_step(task, specs, &packages, notes)?,
        };
        (step, packages.installed)
    };
    let Some(step) = step else { return Ok(Transaction::default()) };
    let (transaction, output) =
        if task.check_mode { step.resolve(task, &installed)? } else { step.run(task, &installed)? };
    notes.extend(unmatched(&output).into_iter().map(|spec| match step.verb {
        "remove" => format!("No match for argument: {spec}"),
        _ => format!("No package {spec} available."),
    }));
    Ok(transaction)
}

/// The `dnf` command reads no repositories when it removes, so it would take the name of a package that is not
/// installed for a capability, and remove whatever provides that.
fn removal(specs: &[&str], packages: &Packages, notes: &mut Vec<String>) -> Option<Step> {
    let (gone, rest): (Vec<_>, Vec<_>) = specs.iter().partition(|spec| packages.is_only_available(spec));
    notes.extend(gone.into_iter().map(|spec| format!("No match for argument: {spec}")));
    (!rest.is_empty()).then(|| Step { verb: "remove", specs: owned(&rest) })
}

fn owned(specs: &[&str]) -> Vec<String> {
    specs.iter().map(|spec| (*spec).to_owned()).collect()
}

/// The step for the states `present` and `latest`, unless there is nothing to do.
fn choose_step(task: &Task, specs: &[&str], packages: &Packages, notes: &mut Vec<String>) -> Result<Option<Step>> {
    let update_only = task.args.flag("update_only");
    let mut install = Step { verb: "install", specs: Vec::new() };
    let mut upgrade = Step { verb: "upgrade", specs: Vec::new() };
    for spec in owned(specs) {
        match packages.status(task, &spec)? {
            Status::Superseded if update_only => decline!("a newer version of '{spec}' is installed"),
            Status::Missing if update_only => {
                notes.push(format!("Packages providing {spec} not installed due to update_only specified"));
            }
            Status::Missing => install.specs.push(spec),
            Status::Installed if update_only || task.args.text("state") == "latest" => upgrade.specs.push(spec),
            Status::Installed | Status::Superseded => {}
        }
    }
    if install.specs.is_empty() {
        return Ok(Some(upgrade).filter(|step| !step.specs.is_empty()));
    }
    if !upgrade.specs.is_empty() {
        // One command cannot both install and upgrade, so the upgrades join the installation by their exact versions.
        let (resolved, _) = upgrade.resolve(task, &packages.installed)?;
        install.specs.extend(resolved.upgrades.iter().map(Package::to_string));
    }
    Ok(Some(install))
}

impl Step {
    fn command<'a, 't>(&self, task: &'a Task<'t>, answer: &str) -> Result<Program<'a, 't>> {
        let erasing = task.args.flag("allowerasing").then_some("--allowerasing");
        Ok(dnf(task)?.args(erasing).args([answer, self.verb]).args(&self.specs))
    }

    /// What the step would do.
    fn resolve(&self, task: &Task, installed: &[Package]) -> Result<(Transaction, Output)> {
        let output = self.command(task, "--assumeno")?.run()?;
        if !output.stderr.trim_end().ends_with("Operation aborted.") {
            self.check(&output)?;
        }
        match Transaction::parse(&output.stdout, installed) {
            Some(transaction)
                if output.rc == 0 || has_no_repositories(&output) || !transaction.describe().is_empty() =>
            {
                Ok((transaction, output))
            }
            _ => decline!("it cannot read what dnf would do"),
        }
    }

    fn run(&self, task: &Task, installed: &[Package]) -> Result<(Transaction, Output)> {
        let output = self.command(task, "-y")?.run()?;
        self.check(&output)?;
        Ok((Transaction::between(installed, &Package::installed(task)?), output))
    }

    fn check(&self, output: &Output) -> Result<()> {
        let text = error_text(output);
        match text {
            _ if output.rc == 0 => Ok(()),
            _ if has_no_repositories(output) && self.verb == "install" => decline!("no repository is enabled"),
            _ if text.starts_with("Unable to find a match") => Err(unavailable(output)),
            _ if text.starts_with("\n Problem") => Err(failure(format!("Depsolve Error occurred: {text}"), Vec::new())),
            "GPG check FAILED" => fail!("Failed to validate GPG signature: {}", output.stderr.trim()),
            // These come before anything is downloaded.
            _ if !output.stdout.contains("Dependencies resolved.") => check_query(output),
            _ => Err(failure(format!("Unknown Error occurred: {text}"), Vec::new())),
        }
    }
}
