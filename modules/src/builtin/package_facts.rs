//! `package_facts`

use std::collections::HashMap;

use indexmap::IndexMap;
use understudy_compat::{Dict, dict};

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
    let (list, origins) = (task.tool("dpkg-query")?.args(["-W", "-f", format]).check()?.stdout, origins(task)?);
    let describe = |line: &str| {
        let ["installed", name, version, arch, category] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(dict! {
            "name" => name, "version" => version, "arch" => arch, "category" => category,
            "origin" => origins.get(name).map_or("", String::as_str), "source" => "apt",
        })
    };
    Ok(list.lines().filter_map(describe).collect())
}

/// Who publishes each installed package: `apt list` names its archive, and `apt-cache policy` that archive's origin.
fn origins(task: &Task) -> Result<HashMap<String, String>> {
    let policy = task.tool("apt-cache")?.untranslated().arg("policy").check()?.stdout;
    let releases = policy.lines().filter_map(|line| line.trim().strip_prefix("release "));
    let of_archive: HashMap<_, _> = releases
        .filter_map(|release| {
            let field = |key| release.split(',').find_map(|field| field.strip_prefix(key));
            field("a=").zip(field("o="))
        })
        .collect();
    let list = task.tool("apt")?.untranslated().args(["list", "--installed"]).check()?.stdout;
    let origin = |line: &str| {
        let (name, rest) = line.split_once('/')?;
        Some((name.to_owned(), (*of_archive.get(rest.split([',', ' ']).next()?)?).to_owned()))
            .filter(|_| !line.contains("upgradable to"))
    };
    Ok(list.lines().filter_map(origin).collect())
}
