//! `template`

use std::path::Path;

use understudy_base::error::{Error, Location};
use understudy_compat::codec::{self, Codec, Handler};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_filters::{ErrorKind, FileOptions};
use understudy_modules::Upload;

use super::copy::install;
use super::{Invocation, failure};
use crate::runtime::{ActionError, Attempt};
use crate::vars::template_variables;

/// The arguments that say how to render, which `copy` does not get.
pub(super) const RENDERING: &[&str] = &[
    "newline_sequence",
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "trim_blocks",
    "lstrip_blocks",
    "output_encoding",
];

pub(super) fn template(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.text("state").is_some() {
        return Ok(failure("'state' cannot be specified on a template"));
    }
    let (Some(source), Some(dest)) = (invocation.text("src"), invocation.text("dest")) else {
        return Ok(failure("src and dest are required"));
    };
    let rendered = invocation.find_file("templates", &source).map_err(ActionError::from).and_then(|path| {
        let text = render(invocation, &source, &path, &dest)?;
        let content = encode(&text, &invocation.text("output_encoding").unwrap_or_default());
        Ok((content.map_err(|error| ActionError::Failed(format!("Cannot apply output_encoding: {error}")))?, path))
    });
    let (content, path) = match rendered {
        Err(ActionError::Failed(problem)) => return Ok(failure(problem)),
        other => other?,
    };
    let mut args = invocation.args.clone();
    args.retain(|name, _| !name.as_str().is_some_and(|name| name == "state" || RENDERING.contains(&name)));
    install(invocation, args, Upload::Bytes(content.into()), &path, path.file_name().unwrap_or_default().as_ref())
}

/// The text that the task would install.
pub(crate) fn rendered_template(attempt: &Attempt) -> Result<String, ActionError> {
    let [source, dest] = ["src", "dest"].map(|name| attempt.text(name).unwrap_or_default());
    render(attempt, &source, &attempt.find_file("templates", &source)?, &dest)
}

fn render(attempt: &Attempt, name: &str, path: &Path, dest: &str) -> Result<String, ActionError> {
    let newline = attempt.text("newline_sequence").map(|given| given.replace("\\n", "\n").replace("\\r", "\r"));
    if !matches!(newline.as_deref(), None | Some("\n" | "\r" | "\r\n")) {
        return Err(ActionError::Failed("newline_sequence needs to be one of: \n, \r or \r\n".into()));
    }
    let text = String::from_utf8(attempt.project.files.read(path)?);
    let text = text.map_err(|_| ActionError::Failed("Template source files must be utf-8 encoded".into()))?;
    let mut folders = attempt.variables.search_path();
    folders.extend([&*attempt.variables.playbook_folder(), path.parent().unwrap_or(path)].map(Path::to_owned));
    let options = FileOptions {
        name: path.display().to_string(),
        search_path: folders.into_iter().flat_map(|folder| [folder.join("templates"), folder]).collect(),
        trim_blocks: attempt.switch("trim_blocks")?,
        lstrip_blocks: attempt.switch("lstrip_blocks")?,
        newline_sequence: newline,
        block_start: attempt.text("block_start_string"),
        block_end: attempt.text("block_end_string"),
        variable_start: attempt.text("variable_start_string"),
        variable_end: attempt.text("variable_end_string"),
        comment_start: attempt.text("comment_start_string"),
        comment_end: attempt.text("comment_end_string"),
        ..FileOptions::default()
    };
    let mut variables = attempt.variables.clone();
    variables.overlay.update(&template_variables(attempt.variables, name, path, Some(dest)));
    match variables.templar().render_file(&text, &options) {
        Ok(Value::None) => Ok(String::new()),
        Ok(rendered) => Ok(rendered.to_string()),
        Err(error) if error.is_undefined() => Err(ActionError::Failed(format!("AnsibleUndefinedVariable: {error}"))),
        Err(error) if error.kind() == ErrorKind::Syntax && attempt.variables.follows(Rule::ErrorWording) => {
            let place = error.line().map(|line| Location::new(&path.into(), line, 1));
            Err(ActionError::Fatal(place.iter().fold(Error::from(error), Error::at)))
        }
        Err(error) => Err(ActionError::Failed(format!("AnsibleError: {error}"))),
    }
}

fn encode(text: &str, encoding: &str) -> Result<Vec<u8>, codec::Error> {
    let codec = if encoding.is_empty() { Codec::UTF_8 } else { Codec::named(encoding)? };
    codec.encode_with(text, Handler::SurrogateEscape)
}
