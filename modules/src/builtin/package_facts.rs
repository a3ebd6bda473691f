//! `package_facts`

use std::collections::HashMap;

use indexmap::IndexMap;
use understudy_compat::{Dict, dict};

use super::apt;
use crate::host::system;
use crate::spec::{text, texts};
use crate::task::{Module, Outcome, Result, Task, decline};

pub(super) const MODULE: Module = Module::new(
    "package_facts",
    run,
    &[texts("manager").default("auto"), text("strategy").default("first").choices(&["first", "all"])],
);

fn run(task: &Task) -> Outcome {
    let packages = match (&task.args.texts("manager")[..], system::package_manager()) {
        (["auto" | "apt"], "apt") => debian_packages(task)?,
        (["auto" | "rpm" | "yum" | "dnf" | "dnf5"], "yum" | "dnf" | "dnf5" | "zypper") => rpm_packages(task)?,
        _ => decline!("it asks only the host's own apt or rpm"),
    };
    let mut by_name = IndexMap::<_, Vec<_>>::new();
    for package in packages {
        by_name.entry(package.get("name").cloned().unwrap_or_default()).or_default().push(package);
    }
    Ok(dict! { "ansible_facts" => dict! { "packages" => by_name.into_iter().collect::<Dict>() } })
}

fn rpm_packages(task: &Task) -> Result<Vec<Dict>> {
    let list =
        task.tool("rpm")?.args(["-qa", "--qf", "%{name} %{version} %{release} %{epoch} %{arch}\\n"]).check()?.stdout;
    let describe = |line: &str| {
        let [name, version, release, epoch, arch] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(dict! {
            "name" => name, "version" => version, "release" => release, "epoch" => epoch.parse::<u32>().ok(),
            "arch" => Some(arch).filter(|arch| *arch != "(none)"), "source" => "rpm",
        })
    };
    Ok(list.lines().filter_map(describe).collect())
}

fn debian_packages(task: &Task) -> Result<Vec<Dict>> {
    let format = "${db:Status-Status} ${Package} ${Version} ${Architecture} ${Section}\\n";
    let list = task.tool("dpkg-query")?.args(["-W", "-f", format]).check()?.stdout;
    let own = apt::own_among_several(task)?;
    // apt counts a package that is only unpacked, and adds a foreign architecture to the name.
    let read = |line| match str::split(line, ' ').collect::<Vec<_>>()[..] {
        ["not-installed" | "config-files", ..] => None,
        [_, name, version, arch, category] => {
            let is_foreign = arch != "all" && own.as_ref().is_some_and(|own| own != arch);
            Some((if is_foreign { format!("{name}:{arch}") } else { name.to_owned() }, version, arch, category))
        }
        _ => None,
    };
    let packages: Vec<_> = list.lines().filter_map(read).collect();
    let origins = origins(task, &Vec::from_iter(packages.iter().map(|(name, ..)| name.as_str())))?;
    let describe = |(name, version, arch, category): (String, _, _, _)| {
        dict! {
            "name" => &name, "version" => version, "arch" => arch, "category" => category,
            "origin" => origins.get(&name).map_or("", String::as_str), "source" => "apt",
        }
    };
    Ok(packages.into_iter().map(describe).collect())
}

/// Who publishes each package's installed version. `apt-cache policy` names the first list that has that version, and
/// without arguments each list's origin. `apt list` would tell too, at ten times the cost.
fn origins(task: &Task, names: &[&str]) -> Result<HashMap<String, String>> {
    let policy = |names: &[&str]| task.tool("apt-cache")?.untranslated().arg("policy").args(names).check();
    let (lists, packages) = (policy(&[])?.stdout, policy(names)?.stdout);
    fn list_in(line: &str) -> Option<&str> {
        Some(line.trim().split_once(' ')?.1)
    }
    let origin = |(line, next): (_, &str)| {
        let fields = next.trim().strip_prefix("release ")?;
        Some((list_in(line)?, fields.split(',').find_map(|field| field.strip_prefix("o="))?.to_owned()))
    };
    let of_list: HashMap<_, _> = lists.lines().zip(lists.lines().skip(1)).filter_map(origin).collect();
    let (mut origins, mut name) = (HashMap::new(), "");
    for (line, next) in packages.lines().zip(packages.lines().skip(1)) {
        if !line.starts_with(' ') {
            name = line.trim_end_matches(':');
        } else if line.starts_with(" *** ") {
            origins.extend(list_in(next).and_then(|list| Some((name.to_owned(), of_list.get(list)?.clone()))));
        }
    }
    Ok(origins)
}
