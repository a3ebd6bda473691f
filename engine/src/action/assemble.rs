//! `assemble`, whose fragments may be on the controller.

use std::io;

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_modules::{Upload, fragments, join_fragments};

use super::copy::{content_of, install};
use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn assemble(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.mode.check && !invocation.project.follows(Rule::NewerModules) {
        return Err(ActionError::Skipped("This action (assemble) does not support check mode.".into()));
    }
    let (Some(source), Some(_)) = (invocation.text("src"), invocation.text("dest")) else {
        return Ok(failure("src and dest are required"));
    };
    let mut args = invocation.args.clone();
    if invocation.switch("remote_src")? != Some(false) {
        return invocation.run_module("ansible.legacy.assemble", args);
    }
    let folder = match invocation.find_file("files", &source) {
        Ok(folder) if folder.is_dir() => folder,
        Ok(other) => return Ok(failure(format!("Source ({}) is not a directory", other.display()))),
        Err(error) => return Ok(failure(error)),
    };
    let paths =
        fragments(&folder, invocation.text("regexp").as_deref(), invocation.switch("ignore_hidden")? == Some(true));
    let contents: Vec<_> = paths
        .map_err(ActionError::Failed)?
        .iter()
        .map(|path| content_of(invocation, path))
        .collect::<Result<_, _>>()?;
    let read = |content| match content {
        Upload::Bytes(bytes) => io::Result::Ok(bytes.to_vec()),
        Upload::File(path) => std::fs::read(path),
    };
    let mut joined = Vec::new();
    if let Err(error) =
        join_fragments(contents.into_iter().map(read), &invocation.text("delimiter").unwrap_or_default(), &mut joined)
    {
        return Ok(failure(format!("could not read the fragments in {}: {error}", folder.display())));
    }
    args.retain(|name, _| !matches!(name.as_str(), Some("remote_src" | "regexp" | "delimiter" | "ignore_hidden")));
    let mut result = install(invocation, args, Upload::Bytes(joined.into()), &folder, "src".as_ref())?;
    // Unlike `copy`, it reports its one diff without a list around it.
    if let Some(Value::List(diffs)) = result.get("diff").cloned() {
        result.remove("diff");
        result.update(&diffs.iter().map(|diff| ("diff", diff)).collect());
    }
    Ok(result)
}
