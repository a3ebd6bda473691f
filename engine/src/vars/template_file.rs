//! The variables that a template file has about itself.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use chrono::{DateTime, Local};
use understudy_base::setting;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Timestamp, dict};
use understudy_modules::user_name;

use super::Variables;

/// What a template knows about itself: `ansible_managed`, `template_path` and so on.
pub(crate) fn template_variables(variables: &Variables, name: &str, path: &Path, dest: Option<&str>) -> Dict {
    let found = path.metadata().ok();
    let modified = found.as_ref().and_then(|found| DateTime::from_timestamp(found.mtime(), found.mtime_nsec() as u32));
    let modified = modified.unwrap_or_default().with_timezone(&Local);
    let moment = |time: &DateTime<Local>| Timestamp { local: time.naive_local(), offset: None, has_time: true };
    let mut own = dict! {
        "template_host" => rustix::system::uname().nodename().to_string_lossy(),
        "template_path" => name,
        "template_fullpath" => path,
        "template_destpath" => dest,
        "template_uid" => found.map(|found| user_name(found.uid())),
        "template_mtime" => moment(&modified),
        "template_run_date" => moment(&Local::now()),
    }
    .to_unsafe();
    if variables.follows(Rule::ManagedIsAVariable) && variables.defined("ansible_managed").is_some() {
        return own;
    }
    let banner = variables.project.config.text(&setting::DEFAULT_MANAGED_STR).unwrap_or_default();
    // The setting is a Python format string, in which a doubled brace is one brace.
    let fields = [("{host}", "template_host"), ("{uid}", "template_uid"), ("{file}", "template_path")];
    let fill = |piece: &str| {
        fields
            .iter()
            .fold(piece.replace("}}", "}"), |piece, (field, name)| piece.replace(field, &format!("{{{{ {name} }}}}")))
    };
    let banner = banner.split("{{").map(fill).collect::<Vec<_>>().join("{");
    let mut dated = String::new();
    own.insert("ansible_managed", write!(dated, "{}", modified.format(&banner)).map_or(banner.clone(), |()| dated));
    own
}
