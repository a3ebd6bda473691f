//! Facts about processors, memory and the board.

use std::collections::BTreeSet;

use understudy_compat::{Dict, Value, dict};

use super::{fields, storage};
use crate::host::files;
use crate::task::{Outcome, Task};

pub(super) fn facts(task: &Task) -> Outcome {
    let mut facts = processors();
    for part in [memory(), board(), storage::facts(task)] {
        facts.update(&part);
    }
    #[cfg(target_os = "linux")]
    facts.insert("uptime_seconds", rustix::system::sysinfo().uptime);
    Ok(facts)
}

pub(super) fn load(_: &Task) -> Outcome {
    #[cfg(target_os = "linux")]
    let averages = rustix::system::sysinfo().loads.map(|load| load as f64 / 65536.0);
    // `setup` is declined there.
    #[cfg(not(target_os = "linux"))]
    let averages: [f64; 0] = [];
    Ok(dict! { "loadavg" => ["1m", "5m", "15m"].into_iter().zip(averages).collect::<Dict>() })
}

fn processors() -> Dict {
    let info = files::read_text("/proc/cpuinfo").unwrap_or_default();
    let number =
        |name| fields(&info, name).next().and_then(|value| value.parse::<usize>().ok()).filter(|count| *count > 0);
    let described = info.lines().filter_map(|line| line.split_once(':'));
    let described = described
        .filter(|(key, _)| matches!(key.trim(), "processor" | "Processor" | "vendor_id" | "model name" | "cpu"));
    let logical = fields(&info, "processor").count();
    let sockets =
        Some(fields(&info, "physical id").collect::<BTreeSet<_>>().len()).filter(|count| *count > 0).unwrap_or(logical);
    let cores = number("cpu cores").unwrap_or(1);
    let status = files::read_text("/proc/self/status").unwrap_or_default();
    let allowed = fields(&status, "Cpus_allowed").flat_map(str::chars).filter_map(|digit| digit.to_digit(16));
    dict! {
        "processor" => described.map(|(_, value)| value.trim()).collect::<Value>(),
        "flags" => fields(&info, "flags").take(1).flat_map(str::split_whitespace).collect::<Value>(),
        "processor_count" => sockets,
        "processor_cores" => cores,
        "processor_threads_per_core" => number("siblings").map_or(1, |siblings| siblings / cores),
        "processor_vcpus" => logical,
        "processor_nproc" => logical.min(allowed.map(u32::count_ones).sum::<u32>() as usize),
    }
}

fn memory() -> Dict {
    let info = files::read_text("/proc/meminfo").unwrap_or_default();
    let megabytes = |name| {
        fields(&info, name).next().and_then(|value| value.trim_end_matches(" kB").parse::<i64>().ok()).unwrap_or(0)
            / 1024
    };
    let [total, free, swap_total, swap_free] = ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(megabytes);
    let reclaimable = free + megabytes("Buffers") + megabytes("Cached");
    dict! {
        "memtotal_mb" => total,
        "memfree_mb" => free,
        "swaptotal_mb" => swap_total,
        "swapfree_mb" => swap_free,
        "memory_mb" => dict! {
            "real" => dict! { "total" => total, "used" => total - free, "free" => free },
            "nocache" => dict! { "free" => reclaimable, "used" => total - reclaimable },
            "swap" => dict! {
                "total" => swap_total, "free" => swap_free, "used" => swap_total - swap_free, "cached" => megabytes("SwapCached"),
            },
        },
    }
}

pub(super) fn dmi(name: &str) -> Option<String> {
    files::read_value(format!("/sys/devices/virtual/dmi/id/{name}"))
}

fn board() -> Dict {
    const AS_NAMED: &str = "bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor \
        board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial \
        product_uuid product_version";
    /// SMBIOS's chassis types, from 1.
    const FORM_FACTORS: &str = "Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,\
        Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis,\
        Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,\
        CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC";
    let form = dmi("chassis_type")
        .and_then(|number| FORM_FACTORS.split(',').nth(number.parse::<usize>().ok()?.checked_sub(1)?));
    let others = [("system_vendor", dmi("sys_vendor")), ("form_factor", form.map(Into::into))];
    let all = AS_NAMED.split_whitespace().map(|name| (name, dmi(name))).chain(others);
    all.map(|(name, value)| (name, value.unwrap_or_else(|| "NA".into()))).collect()
}
