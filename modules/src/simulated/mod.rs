//! A host in memory. The native modules run on it as they are, with stand-ins for the programs that they start.

mod accounts;
mod packages;
mod programs;
mod system;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::LazyLock;

use understudy_compat::{Dict, Value, dict};

use crate::arguments::Args;
use crate::host::fs::{self, Simulation};
use crate::host::{self, Environment, files, mode};
use crate::outcome::Stop;
use crate::{Reply, Request, builtin, run_local};

/// The modules that reach their host only through `host::fs` and `Task::program`.
const SIMULATED: &str = "apt_repository assemble authorized_key blockinfile command copy cron deb822_repository file find \
    getent group ini_file lineinfile mount pam_limits ping replace slurp stat sysctl systemd systemd_service tempfile \
    user yum_repository";
/// The arguments of `user` that a simulated host does not keep.
const NOT_KEPT: &str =
    "generate_ssh_key local password_lock expires password_expire_min password_expire_max password_expire_warn";

const FOLDERS: &str = "boot dev etc/cron.d etc/cron.daily etc/default etc/init.d etc/logrotate.d etc/modprobe.d \
    etc/pam.d etc/profile.d etc/security/limits.d etc/skel etc/ssh etc/ssl/certs etc/sudoers.d etc/sysctl.d \
    etc/systemd/system home media mnt opt proc root run/systemd/system srv sys tmp usr/bin usr/lib/systemd/system \
    usr/local/bin usr/local/etc usr/local/lib usr/local/sbin usr/local/share usr/local/src usr/sbin usr/share usr/src \
    var/cache var/lib var/log var/spool var/tmp";
const MODES: [(&str, u32); 4] = [("/root", 0o700), ("/tmp", 0o1777), ("/var/tmp", 0o1777), ("/etc/shadow", 0o640)];
const LINKS: [(&str, &str); 4] =
    [("/bin", "usr/bin"), ("/sbin", "usr/sbin"), ("/lib", "usr/lib"), ("/var/run", "/run")];
const FILES: [(&str, &str); 5] = [
    ("/etc/passwd", "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"),
    ("/etc/shadow", "root:*:20000:0:99999:7:::\nnobody:*:20000:0:99999:7:::\n"),
    ("/etc/group", "root:x:0:\nadm:x:4:\nusers:x:100:\n"),
    ("/etc/hosts", "127.0.0.1 localhost\n"),
    ("/etc/fstab", ""),
];

/// One simulated host: its files, accounts, packages and services.
#[derive(Clone)]
pub struct Machine {
    simulation: Simulation,
    /// Each installed package, with its version if a task named one.
    packages: BTreeMap<String, Option<String>>,
}

impl Default for Machine {
    /// The usual folders, root and nobody, and no package or service.
    fn default() -> Machine {
        static BARE: LazyLock<Simulation> = LazyLock::new(|| {
            let mut simulation = Simulation { programs: Some(programs::run), ..Simulation::default() };
            let furnish = || -> io::Result<()> {
                FOLDERS.split(' ').try_for_each(fs::create_dir_all)?;
                FILES.iter().try_for_each(|(path, text)| fs::write(path, |file| file.write_all(text.as_bytes())))?;
                LINKS.iter().try_for_each(|(path, target)| fs::symlink(target.as_ref(), path.as_ref()))?;
                MODES.iter().try_for_each(|(path, mode)| fs::chmod(path, *mode))
            };
            fs::simulate(&mut simulation, furnish).expect("the tables above agree with each other");
            simulation
        });
        Machine { simulation: BARE.clone(), packages: BTreeMap::new() }
    }
}

impl Machine {
    /// Runs a module as `user`, or as root if there is no such user. It declines what is not simulated.
    pub fn run(&mut self, request: &Request, user: &str) -> Reply {
        let mut request = Request { background: None, download: None, timeout: None, ..request.clone() };
        match request.module.as_str() {
            name if packages::is_manager(name) => return packages::change(&mut self.packages, &request),
            "package_facts" => return Reply::Done(packages::facts(&self.packages)),
            "service_facts" => return Reply::Done(self.service_facts()),
            "service" => {
                request.module = "systemd".into();
                let is_for_systemd = |name: &str| main_name("systemd", name).is_some();
                request.args.retain(|name, _| name.as_str().is_some_and(is_for_systemd));
            }
            "user" => request.args.retain(|name, _| NOT_KEPT.split(' ').all(|it| name.as_str() != Some(it))),
            name if SIMULATED.split(' ').any(|simulated| simulated == name) => {}
            name => return Reply::Declined(format!("{name} is not simulated")),
        }
        fs::simulate(&mut self.simulation, || {
            log_in(user);
            run_local(&request)
        })
    }

    /// The `state`, `mode`, `owner` and `group` of what a path leads to, and a link's target as `link`.
    pub fn describe(&mut self, path: &str) -> Option<Dict> {
        fs::simulate(&mut self.simulation, || {
            log_in("root");
            fs::symlink_metadata(path).ok()?;
            let mut description = files::describe(&files::real_path(path));
            description.insert("link", fs::read_link(path).ok().as_deref());
            Some(description)
        })
    }

    /// A file's content.
    pub fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        fs::simulate(&mut self.simulation, || fs::read(path).ok())
    }

    /// The installed packages.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.packages.keys().map(String::as_str)
    }

    /// Whether a service is `running`, `enabled` and `masked`. `None` if nothing has named it.
    pub fn service(&self, name: &str) -> Option<Dict> {
        let unit = self.simulation.units.get(&programs::unit_name(name))?;
        Some(dict! { "running" => unit.is_active, "enabled" => unit.is_enabled, "masked" => unit.is_masked })
    }

    fn service_facts(&self) -> Dict {
        let services =
            self.simulation.units.iter().filter(|(name, _)| name.ends_with(".service")).map(|(name, unit)| {
                let (state, status) =
                    (if unit.is_active { "running" } else { "stopped" }, programs::unit_file_state(unit));
                (name, dict! { "name" => name, "state" => state, "status" => status, "source" => "systemd" })
            });
        dict! { "ansible_facts" => dict! { "services" => services.collect::<Dict>() } }
    }
}

fn log_in(name: &str) {
    let user = host::accounts::user_named(name);
    let (owner, home) = user.map_or(((0, 0), "/root".into()), |user| ((user.uid, user.gid), user.home));
    let folder = if fs::is_dir(&home) { &home } else { "/" }.into();
    fs::simulated(|simulation| {
        (simulation.disk.owner, simulation.disk.working_folder) = (owner, folder);
        simulation.environment = [("HOME", home), ("USER", name.into()), ("PATH", "/usr/sbin:/usr/bin".into())].into();
    });
}

/// The main name of a native module's argument, which may go by an alias. `None` if it has no such argument.
pub fn main_name(module: &str, argument: &str) -> Option<&'static str> {
    let mut params = builtin::find(module)?.spec.all_params();
    params.find(|param| param.name == argument || param.aliases.contains(&argument)).map(|param| param.name)
}

/// Why a native module would refuse these arguments on any host.
pub fn refusal(module: &str, args: &Dict) -> Option<String> {
    let spec = &builtin::find(module)?.spec;
    let (request, mut checked) =
        (Request { module: module.into(), args: args.clone(), ..Request::default() }, Args::default());
    fs::simulate(&mut Simulation::default(), || match checked.check(spec, &request, &Environment::of(&request)) {
        Err(Stop::Failed(result)) => {
            let message = result.get_str("msg").unwrap_or_default().to_owned();
            Some(checked.secrets(spec).iter().fold(message, |message, secret| message.replace(secret, "********")))
        }
        _ => {
            let mode = checked.get("mode").filter(|mode| !matches!(mode.as_str(), Some("preserve" | "")))?;
            let is_ignored = main_name(module, "owner").is_none() || checked.text("state") == "absent";
            let why = mode::resolve(mode, 0, false).err().filter(|_| !is_ignored)?;
            Some(format!("mode must be in octal or symbolic form: {why}"))
        }
    })
}

/// The permissions that a mode in any spelling gives to a file that has none.
pub fn mode_bits(mode: &Value) -> Option<u32> {
    fs::simulate(&mut Simulation::default(), || mode::resolve(mode, 0, false).ok())
}
