//! Links that let the program stand in for Ansible's commands.

use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

pub const NAMES: [&str; 4] = ["ansible-playbook", "ansible", "ansible-inventory", "ansible-vault"];

/// Makes all the links, or none if any of their names is taken by something that is not ours.
pub fn install(folder: &Path) -> io::Result<()> {
    let program = env::current_exe()?;
    let links = NAMES.map(|name| folder.join(name));
    let is_ours =
        |link: &Path| fs::read_link(link).is_ok_and(|target| target == program || target.ends_with("understudy"));
    if let Some(foreign) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link)) {
        let problem =
            format!("{} exists and is not a link to understudy\n\nhint: choose another folder", foreign.display());
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, problem));
    }
    let in_folder =
        |error: io::Error| io::Error::new(error.kind(), format!("cannot write to {}: {error}", folder.display()));
    fs::create_dir_all(folder).map_err(in_folder)?;
    for link in &links {
        if is_ours(link) {
            fs::remove_file(link).map_err(in_folder)?;
        }
        symlink(&program, link).map_err(in_folder)?;
    }
    let folder = std::path::absolute(folder)?;
    writeln!(io::stdout(), "Made {}. To use them:\n\n  export PATH=\"{}:$PATH\"", NAMES.join(", "), folder.display())
}
