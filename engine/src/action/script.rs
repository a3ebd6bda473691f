//! `script`

use understudy_compat::{Dict, dict, shell};
use understudy_modules::Request;

use super::copy::content_of;
use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn script(invocation: &Invocation) -> Result<Dict, ActionError> {
    let line = match (invocation.text("_raw_params"), invocation.text("cmd")) {
        (Some(_), Some(_)) => return Ok(failure("parameters are mutually exclusive: _raw_params|cmd")),
        (free_form, named) => free_form.or(named).unwrap_or_default(),
    };
    let Some((source, arguments)) = split_first_word(line.trim()) else {
        return Ok(failure("one of the following is required: _raw_params, cmd"));
    };
    if let Some(folder) = invocation.text("chdir").filter(|folder| !folder.is_empty() && !folder.starts_with('/')) {
        return Ok(failure(format!("chdir {folder} must be an absolute path for a Unix-aware remote node")));
    }
    let path = match invocation.find_file("files", &source) {
        Ok(path) => path,
        Err(error) => return Ok(failure(error)),
    };
    let mut args = dict! { "name" => source.rsplit('/').next(), "arguments" => arguments };
    args.update(
        &["creates", "removes", "chdir", "executable"]
            .into_iter()
            .filter_map(|name| Some((name, invocation.text(name)?)))
            .collect(),
    );
    let upload = Some(content_of(invocation, &path)?);
    invocation.call(invocation.action, Request { upload, ..invocation.request(invocation.action, args)? })
}

/// The first word, unquoted, and the rest as it was written, for the host's shell to read.
fn split_first_word(line: &str) -> Option<(String, &str)> {
    let ends = line.match_indices(char::is_whitespace).map(|(index, _)| index).chain([line.len()]);
    ends.into_iter().find_map(|end| Some((shell::split(&line[..end]).ok()?.pop()?, &line[end..])))
}
