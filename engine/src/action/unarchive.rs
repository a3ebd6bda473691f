//! `unarchive`, whose archive may be on the controller.

use understudy_compat::{Dict, dict};

use super::copy::{content_of, run_with};
use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn unarchive(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut args = invocation.args.clone();
    let is_on_host = match (invocation.switch("remote_src")?, invocation.switch("copy")?) {
        (Some(_), Some(_)) => return Ok(failure("parameters are mutually exclusive: ('copy', 'remote_src')")),
        (remote_src, copy) => remote_src == Some(true) || copy == Some(false),
    };
    let (Some(source), Some(_)) = (invocation.text("src"), invocation.text("dest")) else {
        return Ok(failure("src (or content) and dest are required"));
    };
    args.remove("copy");
    args.insert("remote_src", is_on_host);
    if is_on_host {
        return invocation.run_module("ansible.legacy.unarchive", args);
    }
    match invocation.find_file("files", &source) {
        Ok(path) => run_with(invocation, "ansible.legacy.unarchive", args, content_of(invocation, &path)?),
        // The module looks at `creates` first, and an archive that is not needed may be gone.
        Err(error) if invocation.text("creates").is_some() => {
            let found = invocation
                .run_module("ansible.legacy.stat", dict! { "path" => args.get("creates"), "get_checksum" => false })?;
            let is_done = found.get("stat").and_then(|stat| stat.as_dict()).is_some_and(|stat| stat.is_true("exists"));
            if is_done { invocation.run_module("ansible.legacy.unarchive", args) } else { Ok(failure(error)) }
        }
        Err(error) => Ok(failure(error)),
    }
}
