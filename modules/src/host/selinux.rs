//! SELinux labels, which are extended attributes.

use std::path::Path;

use rustix::fs::XattrFlags;

use super::{files, fs};

const ATTRIBUTE: &str = "security.selinux";

pub(crate) fn is_enabled() -> bool {
    !fs::is_simulated() && files::exists("/sys/fs/selinux/enforce") && files::exists("/etc/selinux/config")
}

pub(crate) fn split(label: &str) -> Vec<String> {
    label.trim_end_matches(['\0', '\n']).splitn(4, ':').map(Into::into).collect()
}

/// A file's user, role, type and level. A file with no label has none.
pub(crate) fn label(path: &Path) -> Vec<String> {
    let mut buffer = [0; 1024];
    let length = rustix::fs::lgetxattr(path, ATTRIBUTE, &mut buffer);
    length.map(|length| split(&String::from_utf8_lossy(&buffer[..length]))).unwrap_or_default()
}

/// Sets a label. Returns false on a file system with one label for all its files, such as NFS.
pub(crate) fn set_label(path: &Path, label: &[String]) -> rustix::io::Result<bool> {
    match rustix::fs::lsetxattr(path, ATTRIBUTE, format!("{}\0", label.join(":")).as_bytes(), XattrFlags::empty()) {
        Err(rustix::io::Errno::OPNOTSUPP) => Ok(false),
        other => other.map(|()| true),
    }
}
