//! `ansible.posix.mount`

mod fstab;
mod table;

use std::path::Path;

use understudy_compat::dict;

use self::fstab::Entry;
use self::table::Table;
use crate::common::{config_file, staged};
use crate::host::{files, fs};
use crate::spec::{Rule, off, on, path, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

const STATES: &[&str] = &["absent", "absent_from_fstab", "mounted", "present", "unmounted", "remounted", "ephemeral"];
const USUAL_FSTAB: &str = "/etc/fstab";

pub(super) const MODULE: Module = Module::new(
    "mount",
    run,
    &[
        path("path").required().aliases(&["name"]),
        text("state").required().choices(STATES),
        path("src"),
        text("fstype"),
        text("opts"),
        text("dump").default("0"),
        text("passno").default("0"),
        text("fstab"),
        on("boot"),
        off("backup"),
        off("opts_no_log").declined(),
    ],
)
.rules(&[
    Rule::When("state", "mounted", &["src", "fstype"]),
    Rule::When("state", "present", &["src", "fstype"]),
    Rule::When("state", "ephemeral", &["src", "fstype"]),
]);

struct Mount<'a, 't> {
    task: &'a Task<'t>,
    entry: Entry<'a>,
    state: &'a str,
    fstab: &'a str,
    old_fstab: String,
    backup: String,
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &[])?;
    let args = &task.args;
    let (state, fstab) = (args.text("state"), args.optional("fstab").unwrap_or(USUAL_FSTAB));
    let mut options = args.optional("opts").unwrap_or("defaults").to_owned();
    if !args.flag("boot") {
        options += ",noauto";
    } else if options.split(',').any(|option| option == "noauto") {
        task.warn("opts has noauto, so this is not mounted at boot, whatever boot says.");
    }
    let entry = Entry {
        source: args.optional("src"),
        point: args.text("path"),
        kind: args.text("fstype"),
        options: &options,
        dump: args.text("dump"),
        pass: args.text("passno"),
    };
    if !fstab.starts_with('/') || entry.point.starts_with('-') || entry.source.is_some_and(|it| it.starts_with('-')) {
        decline!("fstab is a relative path, or a path looks like an option");
    } else if matches!(state, "remounted" | "ephemeral") && options.contains('$') {
        decline!("Ansible expands the variables in opts");
    }
    let table = Table::read()?;
    let old_fstab = if state == "ephemeral" { String::new() } else { read_fstab(task, fstab)? };
    let mut mount = Mount { task, entry, state, fstab, old_fstab, backup: String::new() };
    let changed = mount.converge(&table)?;

    let Entry { point, dump, pass, .. } = mount.entry;
    let mut result = dict! {
        "changed" => changed, "name" => point, "opts" => &options, "dump" => dump, "passno" => pass, "fstab" => fstab,
        "boot" => if args.flag("boot") { "yes" } else { "no" },
        "backup_file" => if state.starts_with("absent") { "" } else { &mount.backup },
    };
    result.update(&["src", "fstype"].into_iter().filter_map(|name| Some((name, args.optional(name)?))).collect());
    Ok(result)
}

fn read_fstab(task: &Task, fstab: &str) -> Result<String> {
    let text = config_file::read_any_newline(fstab)?;
    if text.is_none() && !task.check_mode {
        fs::create_dir_all(files::folder_of(fstab.as_ref())).or_fail("Could not make the folder", fstab)?;
        config_file::overwrite(fstab, "")?;
    }
    Ok(text.unwrap_or_default())
}

impl Mount<'_, '_> {
    fn converge(&mut self, table: &Table) -> Result<bool> {
        let (point, acts) = (self.entry.point, !self.task.check_mode);
        match self.state {
            "present" => self.save(self.entry.put_into(&self.old_fstab)?),
            "absent" | "absent_from_fstab" => {
                let changed = self.save(self.entry.remove_from(&self.old_fstab))?;
                if changed && acts && self.state == "absent" {
                    table.has(point).then(|| self.unmount()).transpose()?;
                    if fs::exists(point) {
                        fs::remove_dir(point).or_fail("Could not remove the mount point", point)?;
                    }
                }
                Ok(changed)
            }
            "unmounted" if !table.has(point) => Ok(false),
            "unmounted" => acts.then(|| self.unmount()).transpose().map(|_| true),
            "remounted" => acts.then(|| self.remount()).transpose().map(|_| true),
            _ => self.ensure_mounted(table),
        }
    }

    fn save(&mut self, new_fstab: Option<String>) -> Result<bool> {
        if let Some(text) = new_fstab.as_ref().filter(|_| !self.task.check_mode) {
            if self.task.args.flag("backup") {
                self.backup = staged::back_up(self.fstab.as_ref())?;
            }
            config_file::overwrite(self.fstab, text)?;
        }
        Ok(new_fstab.is_some())
    }

    fn ensure_mounted(&mut self, table: &Table) -> Result<bool> {
        let (point, source) = (self.entry.point, self.entry.source.unwrap_or_default());
        let (is_mounted, is_ephemeral) = (table.has_from(point, source), self.state == "ephemeral");
        let new_fstab = if is_ephemeral { None } else { self.entry.put_into(&self.old_fstab)? };
        if is_ephemeral && is_mounted && table.source_at(point) != Some(source) && !self.is_listed(source)? {
            fail!("{point} is mounted from another source than {source}. Unmount it first, or choose another path.");
        }
        let changed = new_fstab.is_some() || is_ephemeral || !is_mounted;
        if !changed || self.task.check_mode {
            return Ok(changed);
        }
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !fs::exists(folder);
        let new_folders: Vec<_> = Path::new(point).ancestors().take_while(is_missing).collect();
        if !new_folders.is_empty() {
            fs::create_dir_all(point).or_fail("Could not make the mount point", point)?;
        }
        let is_saved = self.save(new_fstab)?;
        let mounted = if is_mounted { self.remount() } else { self.mount() };
        // An entry that does not mount could stop the next boot.
        if mounted.is_err() {
            let _ = is_saved.then(|| config_file::overwrite(self.fstab, &config_file::join(self.old_fstab.lines())));
            let _ = new_folders.into_iter().try_for_each(fs::remove_dir);
        }
        mounted.map(|()| true)
    }

    /// `mount` knows sources by other names than the kernel, such as the file behind a loop device.
    fn is_listed(&self, source: &str) -> Result<bool> {
        let listing = self.task.tool("mount")?.arg("-v").run()?.stdout;
        Ok(listing.lines().any(|line| line.split_whitespace().step_by(2).take(2).eq([source, self.entry.point])))
    }

    /// The words that tell `mount` what to mount.
    fn subject(&self) -> Vec<&str> {
        let Entry { source, point, kind, options, .. } = self.entry;
        match self.state {
            "ephemeral" if options == "defaults" => vec!["-t", kind, source.unwrap_or_default(), point],
            "ephemeral" => vec!["-t", kind, "-o", options, source.unwrap_or_default(), point],
            _ if self.fstab == USUAL_FSTAB => vec![point],
            _ => vec!["-T", self.fstab, point],
        }
    }

    fn mount(&self) -> Result<()> {
        self.call("mount", &self.subject())
    }

    fn unmount(&self) -> Result<()> {
        self.call("umount", &[self.entry.point])
    }

    fn remount(&self) -> Result<()> {
        if self.state == "remounted" && self.entry.options != "defaults" {
            // Mounting afresh would lose the options, which are not in fstab.
            return self
                .call("mount", &[vec!["-o", &format!("remount,{}", self.entry.options)], self.subject()].concat());
        }
        match self.task.tool("mount")?.args(["-o", "remount"]).args(self.subject()).run()?.rc {
            0 => Ok(()),
            _ => self.unmount().and_then(|()| self.mount()),
        }
    }

    fn call(&self, tool: &str, words: &[&str]) -> Result<()> {
        match self.task.tool(tool)?.args(words).run()? {
            output if output.rc == 0 => Ok(()),
            output => fail!("{tool} failed for {}: {}{}", self.entry.point, output.stdout, output.stderr),
        }
    }
}
