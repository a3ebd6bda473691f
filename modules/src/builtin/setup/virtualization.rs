//! Facts about the container or virtual machine that this is, or hosts.

use understudy_compat::dict;

use super::hardware::dmi;
use crate::host::files;
use crate::task::{Outcome, Task};

/// A file of the firmware's, how its value starts, and the hypervisor that this identifies.
const FIRMWARE_VENDORS: &[(&str, &str, &str)] = &[
    ("sys_vendor", "oVirt", "oVirt"),
    ("product_family", "RHV", "RHV"),
    ("product_name", "RHEV Hypervisor", "RHEV"),
    ("product_name", "KVM", "kvm"),
    ("product_name", "Bochs", "kvm"),
    ("product_name", "AHV", "kvm"),
    ("product_name", "VMware", "VMware"),
    ("product_name", "OpenStack", "openstack"),
    ("bios_vendor", "Xen", "xen"),
    ("bios_vendor", "innotek GmbH", "virtualbox"),
    ("bios_vendor", "Amazon EC2", "kvm"),
    ("bios_vendor", "DigitalOcean", "kvm"),
    ("bios_vendor", "Hetzner", "kvm"),
    ("sys_vendor", "QEMU", "kvm"),
    ("sys_vendor", "Amazon EC2", "kvm"),
    ("sys_vendor", "Google", "kvm"),
    ("sys_vendor", "Scaleway", "kvm"),
    ("sys_vendor", "Nutanix", "kvm"),
    ("sys_vendor", "KubeVirt", "KubeVirt"),
    ("sys_vendor", "Microsoft Corporation", "VirtualPC"),
    ("sys_vendor", "Parallels", "parallels"),
    ("sys_vendor", "OpenStack Foundation", "openstack"),
];

pub(super) fn facts(_: &Task) -> Outcome {
    let read = |path| files::read_text(path).unwrap_or_default();
    let container = container();
    let is_xen_host = read("/proc/xen/capabilities").contains("control_d");
    let hypervisor =
        FIRMWARE_VENDORS.iter().find(|(file, start, _)| dmi(file).is_some_and(|value| value.starts_with(start)));
    let hypervisor =
        hypervisor.map(|(.., name)| *name).or((files::exists("/proc/xen") && !is_xen_host).then_some("xen"));
    let guest: Vec<_> =
        container.as_deref().into_iter().flat_map(|name| [name, "container"]).chain(hypervisor).collect();

    let hosted = [
        ("xen", is_xen_host),
        ("kvm", files::exists("/dev/kvm")),
        ("virtualbox", files::exists("/sys/module/vboxdrv")),
    ];
    let host: Vec<_> = hosted.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name).collect();
    let (kind, role) = match (guest.first(), host.first()) {
        (Some(kind), _) => (*kind, "guest"),
        (None, Some(kind)) => (*kind, "host"),
        (None, None) => ("NA", "NA"),
    };
    Ok(dict! {
        "virtualization_type" => kind,
        "virtualization_role" => role,
        "virtualization_tech_guest" => guest,
        "virtualization_tech_host" => host,
    })
}

fn container() -> Option<String> {
    let groups = files::read_text("/proc/1/cgroup").unwrap_or_default();
    let signs = [
        ("/docker", "docker"),
        ("/lxc/", "lxc"),
        ("/machine.slice/machine-lxc", "lxc"),
        ("/containerd.service", "containerd"),
    ];
    let declared = || {
        let variables = files::read_text("/proc/1/environ")?;
        let name = variables.split('\0').find_map(|variable| variable.strip_prefix("container="))?;
        Some(if matches!(name, "lxc" | "podman") { name } else { "container" }.to_owned())
    };
    let by_group = signs.into_iter().find(|(sign, _)| groups.contains(sign)).map(|(_, name)| name.to_owned());
    by_group
        .or_else(declared)
        .or_else(|| files::read_value("/run/systemd/container"))
        .or_else(|| files::exists("/.dockerenv").then(|| "docker".into()))
}
