//! Decides which packages `apt-get install` is given, and at which versions.

use understudy_compat::pattern::fnmatch;

use crate::host::files;
use crate::task::{Result, Task, decline, fail};

/// Without this, apt takes an unknown name with a dot or a plus for a regular expression.
pub(super) const LITERAL_NAMES: &str = "APT::Cmd::Pattern-Only=true";
/// The priority that a version in the task has over the host's pins.
const TASK_PRIORITY: i32 = 1001;

/// The name in `name` or `name=version`.
pub(super) fn name_of(package: &str) -> &str {
    package.split('=').next().unwrap_or_default()
}

/// What dpkg knows of a package.
pub(super) struct Status {
    /// Such as `installed` or `config-files`.
    pub state: String,
    version: String,
}

impl Status {
    pub fn is_installed(&self) -> bool {
        self.state == "installed"
    }

    /// Whether it has the version that `package` asks for, if that asks for one.
    pub fn matches(&self, package: &str) -> bool {
        package.split_once('=').is_none_or(|(_, wanted)| fnmatch(wanted, &self.version))
    }
}

/// As for apt, a plain name means the host's own architecture, which takes in the packages for `all`.
pub(super) fn status(task: &Task, package: &str) -> Result<Status> {
    let (name, asked) = name_of(package).split_once(':').unwrap_or((name_of(package), "native"));
    let format = "${db:Status-Status} ${Architecture} ${Version}\\n";
    let output = task.tool("dpkg-query")?.args(["-W", "-f", format, name]).run()?;
    let own = if asked == "native" { own_among_several(task)? } else { Some(own_architecture(task)?) };
    let fits = |found: &str| match own.as_deref() {
        Some(own) if ["native", "all", own].contains(&asked) => ["all", own].contains(&found),
        Some(_) => ["any", found].contains(&asked),
        None => true,
    };
    let entries = output.stdout.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [state, architecture, version] if fits(architecture) => Some((state, version)),
        _ => None,
    });
    let (state, version) = entries.min_by_key(|(state, _)| *state != "installed").unwrap_or(("not-installed", ""));
    Ok(Status { state: state.into(), version: version.into() })
}

fn own_architecture(task: &Task) -> Result<String> {
    Ok(task.tool("dpkg")?.arg("--print-architecture").check()?.stdout.trim().to_owned())
}

/// The host's architecture, if it takes packages of others too.
pub(in crate::builtin) fn own_among_several(task: &Task) -> Result<Option<String>> {
    files::exists("/var/lib/dpkg/arch").then(|| own_architecture(task)).transpose()
}

/// One package's part of `apt-cache policy`.
#[derive(Default)]
struct Policy<'a> {
    candidate: Option<&'a str>,
    /// Each version with its priority, newest first. A virtual package has none.
    versions: Vec<(&'a str, i32)>,
}

impl<'a> Policy<'a> {
    fn find(listing: &'a str, name: &str) -> Policy<'a> {
        // The heading leaves out the host's own architecture.
        let block = [name, name.split(':').next().unwrap_or(name)].into_iter().find_map(|name| {
            let mut lines = listing.lines();
            lines.find(|line| line.strip_suffix(':') == Some(name)).map(|_| lines)
        });
        let mut policy = Policy::default();
        for line in block.into_iter().flatten().take_while(|line| line.starts_with(' ')) {
            match line.split_whitespace().filter(|word| *word != "***").collect::<Vec<_>>()[..] {
                ["Candidate:", version] => policy.candidate = Some(version).filter(|version| *version != "(none)"),
                // A line that is indented further names a source.
                [version, priority, ..] if !line.starts_with("      ") && version != "Installed:" => {
                    policy.versions.extend(priority.parse().ok().map(|priority| (version, priority)));
                }
                _ => {}
            }
        }
        policy
    }

    /// The version to install for `name` or `name=version`.
    fn best(&self, package: &str) -> Result<Option<&'a str>> {
        let Some((_, wanted)) = package.split_once('=') else { return Ok(self.candidate) };
        if self.versions.iter().any(|(_, priority)| !(0..TASK_PRIORITY).contains(priority)) {
            decline!("the host's pins compete with the version in '{package}'");
        }
        Ok(self.versions.iter().map(|(version, _)| *version).find(|version| fnmatch(wanted, version)))
    }
}

/// The arguments for `apt-get install`. There are none if every package is as the task wants it.
pub(super) fn to_install(task: &Task, packages: &[&str]) -> Result<Vec<String>> {
    let (only_upgrade, latest) = (task.args.flag("only_upgrade"), task.args.text("state") == "latest");
    let mut unsettled = Vec::new();
    for package in packages {
        let found = status(task, package)?;
        // A wildcard follows the newest version that it matches, even under `present`.
        if latest || !found.is_installed() || !found.matches(package) || package.contains(['*', '?', '[']) {
            unsettled.push((*package, found));
        }
    }
    if unsettled.is_empty() {
        return Ok(Vec::new());
    }
    let listing = apt_cache(task, "policy", unsettled.iter().map(|(package, _)| name_of(package)))?;
    let mut wanted = Vec::new();
    for (package, found) in unsettled {
        let policy = Policy::find(&listing, name_of(package));
        if policy.versions.is_empty() {
            wanted.extend((needs_provider(task, package)? && !only_upgrade).then(|| package.to_owned()));
            continue;
        }
        match policy.best(package)? {
            _ if only_upgrade && !found.is_installed() => {}
            Some(best) if found.is_installed() && best == found.version => {}
            Some(best) => wanted.push(format!("{}={best}", name_of(package))),
            None if found.is_installed() && found.matches(package) => {}
            None => fail!("no available installation candidate for {package}"),
        }
    }
    Ok(wanted)
}

/// For a virtual package: whether apt must be asked for it, since it lacks one sole provider that is installed.
fn needs_provider(task: &Task, package: &str) -> Result<bool> {
    let listing = apt_cache(task, "showpkg", [name_of(package)].into_iter())?;
    let lines = listing.lines().skip_while(|line| !line.starts_with("Reverse Provides:")).skip(1);
    let providers = std::collections::BTreeSet::from_iter(lines.filter_map(|line| line.split_whitespace().next()));
    match Vec::from_iter(providers)[..] {
        [] => fail!("No package matching '{}' is available", name_of(package)),
        [provider] if status(task, provider)?.is_installed() => {
            if package.contains('=') || task.args.text("state") == "latest" {
                decline!("it does not choose a version of the virtual package '{package}'");
            }
            Ok(false)
        }
        _ => Ok(true),
    }
}

fn apt_cache<'a>(task: &Task, verb: &str, names: impl Iterator<Item = &'a str>) -> Result<String> {
    let release = task.args.non_empty("default_release").map(|release| format!("-oAPT::Default-Release={release}"));
    let program = task.tool("apt-cache")?.untranslated().args(["-o", LITERAL_NAMES]);
    Ok(program.args(release).arg(verb).args(names).check()?.stdout)
}
