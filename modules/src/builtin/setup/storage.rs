//! Facts about disks and mounts.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;

use rustix::fs::StatVfs;
use understudy_compat::{Dict, Value, dict};

use super::{time_limit, tool_output};
use crate::host::files::{self, names_in, read_value};
use crate::host::system;
use crate::task::{Outcome, Task};

/// For each kind of link, the names that each device has.
struct Links([(&'static str, BTreeMap<String, Vec<String>>); 4]);

impl Links {
    fn read() -> Links {
        let by = |folder: &str| {
            let mut links = BTreeMap::<_, Vec<_>>::new();
            for name in names_in(folder) {
                let device = files::real_path(Path::new(folder).join(&name));
                links.entry(files::base_name(&device.to_string_lossy()).to_owned()).or_default().push(name);
            }
            links
        };
        let holders = names_in("/sys/class/block")
            .into_iter()
            .map(|name| (names_in(format!("/sys/class/block/{name}/holders")), name));
        let masters =
            holders.filter(|(holders, _)| !holders.is_empty()).map(|(holders, name)| (name, holders)).collect();
        Links([
            ("ids", by("/dev/disk/by-id")),
            ("uuids", by("/dev/disk/by-uuid")),
            ("labels", by("/dev/disk/by-label")),
            ("masters", masters),
        ])
    }

    fn of(&self, device: &str) -> Dict {
        self.0.iter().map(|(kind, links)| (*kind, links.get(device).cloned().unwrap_or_default())).collect()
    }

    fn uuid(&self, device: &str) -> Option<&String> {
        self.0[1].1.get(device)?.first()
    }
}

pub(super) fn facts(task: &Task) -> Dict {
    let links = Links::read();
    dict! {
        "mounts" => mounts(task, &links),
        "devices" => names_in("/sys/block").iter().map(|name| (name, disk(name, &links))).collect::<Dict>(),
        "device_links" => links.0.iter().map(|(kind, links)| (*kind, Dict::from_iter(links.clone()))).collect::<Dict>(),
        "lvm" => volumes(task).map_or("N/A".into(), Value::from),
    }
}

fn mounts(task: &Task, links: &Links) -> Value {
    let table = files::read_text("/proc/self/mounts").unwrap_or_default();
    // A bind mount shows a folder of its file system other than the root.
    let details = files::read_text("/proc/self/mountinfo").unwrap_or_default();
    let mut roots = details.lines().map(|line| line.split(' ').nth(3));
    let describe = |line: &str| {
        let is_bound = roots.next().flatten().is_some_and(|root| root != "/");
        let unescape = |field: &str| {
            field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
        };
        let [device, point, kind, options, ..] = &line.split(' ').map(unescape).collect::<Vec<_>>()[..] else {
            return None;
        };
        if !(device.starts_with(['/', '\\']) || device.contains(":/")) || kind == "none" {
            return None;
        }
        let uuid =
            links.uuid(files::base_name(&files::real_path(device).to_string_lossy())).map_or("N/A", String::as_str);
        let options = if is_bound && kind != "btrfs" { &format!("{options},bind") } else { options };
        let mut mount = dict! {
            "mount" => point, "device" => device, "fstype" => kind, "options" => options, "dump" => 0, "passno" => 0, "uuid" => uuid,
        };
        mount.update(&usage(task, point, device.starts_with("/dev/")));
        Some(mount)
    };
    table.lines().filter_map(describe).collect()
}

fn usage(task: &Task, point: &str, is_local: bool) -> Dict {
    let measured = if is_local {
        Ok(rustix::fs::statvfs(point))
    } else {
        // A server that is gone blocks the call for good.
        let ((sender, receiver), point) = (mpsc::channel(), point.to_owned());
        std::thread::spawn(move || sender.send(rustix::fs::statvfs(point)));
        receiver.recv_timeout(time_limit(task))
    };
    let describe = |space: StatVfs| {
        dict! {
            "size_total" => space.f_frsize.saturating_mul(space.f_blocks),
            "size_available" => space.f_frsize.saturating_mul(space.f_bavail),
            "block_size" => space.f_bsize,
            "block_total" => space.f_blocks,
            "block_available" => space.f_bavail,
            "block_used" => space.f_blocks.saturating_sub(space.f_bavail),
            "inode_total" => space.f_files,
            "inode_available" => space.f_favail,
            "inode_used" => space.f_files.saturating_sub(space.f_favail),
        }
    };
    measured.map_or_else(
        |_| dict! { "note" => "Could not get extra information due to timeout" },
        |space| space.map(describe).unwrap_or_default(),
    )
}

fn disk(name: &str, links: &Links) -> Dict {
    let folder = Path::new("/sys/block").join(name);
    let value = |file: &str| read_value(folder.join(file));
    let sector_size = value("queue/logical_block_size").unwrap_or_else(|| "512".into());
    let partition = |name: String| {
        let mut facts = extent(&name, links);
        facts.update(&dict! {
            "start" => value(&format!("{name}/start")), "sectorsize" => sector_size.parse::<u32>().ok(), "uuid" => links.uuid(&name),
        });
        (name, facts)
    };
    let partitions =
        names_in(&folder).into_iter().filter(|part| part.starts_with(name)).map(partition).collect::<Dict>();
    let scheduler = value("queue/scheduler").and_then(|all| Some(all.split_once('[')?.1.split_once(']')?.0.to_owned()));
    let mut facts = extent(name, links);
    facts.update(&dict! {
        "virtual" => 1,
        "vendor" => value("device/vendor"),
        "model" => value("device/model"),
        "sas_address" => value("device/sas_address"),
        "sas_device_handle" => value("device/sas_device_handle"),
        "removable" => value("removable"),
        "support_discard" => value("queue/discard_granularity"),
        "rotational" => value("queue/rotational"),
        "scheduler_mode" => scheduler.unwrap_or_default(),
        "sectorsize" => &sector_size,
        "partitions" => partitions,
        "host" => "",
    });
    if let Some(serial) = value("device/serial") {
        facts.insert("serial", serial);
    }
    facts
}

/// What disks and partitions both have.
fn extent(name: &str, links: &Links) -> Dict {
    let sectors =
        read_value(format!("/sys/class/block/{name}/size")).and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
    let bytes = sectors as f64 * 512.0;
    let units =
        ["Bytes", "KB", "MB", "GB", "TB", "PB"].into_iter().zip(0..).map(|(unit, power)| (unit, 1024_f64.powi(power)));
    let (unit, scale) = units.take_while(|(_, scale)| *scale <= bytes).last().unwrap_or(("Bytes", 1.0));
    let holders = names_in(format!("/sys/class/block/{name}/holders")).into_iter();
    dict! {
        "sectors" => sectors,
        "size" => format!("{:.2} {unit}", bytes / scale),
        "holders" => holders.map(|holder| read_value(format!("/sys/block/{holder}/dm/name")).unwrap_or(holder)).collect::<Value>(),
        "links" => links.of(name),
    }
}

fn volumes(task: &Task) -> Option<Dict> {
    let report = |tool, columns, keys: &[&str]| {
        let text = tool_output(
            task,
            tool,
            &["--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", columns],
        )?;
        let rows = text.lines().filter_map(|line| line.trim().split_once(','));
        Some(
            rows.map(|(name, rest)| (name, keys.iter().copied().zip(rest.split(',')).collect::<Dict>()))
                .collect::<Dict>(),
        )
    };
    rustix::process::getuid().is_root().then_some(())?;
    Some(dict! {
        "vgs" => report("vgs", "vg_name,vg_size,vg_free,lv_count,pv_count", &["size_g", "free_g", "num_lvs", "num_pvs"])?,
        "lvs" => report("lvs", "lv_name,lv_size,vg_name", &["size_g", "vg"])?,
        "pvs" => report("pvs", "pv_name,pv_size,pv_free,vg_name", &["size_g", "free_g", "vg"])?,
    })
}

pub(super) fn iscsi(_: &Task) -> Outcome {
    Ok(
        dict! { "iscsi_iqn" => system::settings("/etc/iscsi/initiatorname.iscsi").remove("InitiatorName").unwrap_or_default() },
    )
}

pub(super) fn nvme(_: &Task) -> Outcome {
    Ok(dict! { "hostnqn" => read_value("/etc/nvme/hostnqn").unwrap_or_default() })
}

pub(super) fn fibre_channel(_: &Task) -> Outcome {
    let ports = names_in("/sys/class/fc_host")
        .into_iter()
        .filter_map(|host| read_value(format!("/sys/class/fc_host/{host}/port_name")));
    Ok(dict! { "fibre_channel_wwn" => ports.map(|port| port.replacen("0x", "", 1)).collect::<Value>() })
}
