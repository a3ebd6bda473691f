//! The variables given with `-e`.

use std::path::Path;
use std::sync::Arc;

use understudy_base::config::absolute;
use understudy_base::error::{Error, Kind, Result};
use understudy_compat::split::parse_kv;

use crate::files::{Files, Layer, Layers};

pub(super) fn parse(given: &[String], files: &Files) -> Result<Layers> {
    given.iter().filter(|text| !text.is_empty()).map(|text| one(text, files).map(Arc::new)).collect()
}

fn one(text: &str, files: &Files) -> Result<Layer> {
    let document = if let Some(path) = text.strip_prefix('@') {
        files.fresh_document(&absolute(path, None))?
    } else if text.starts_with(['/', '.']) {
        return Err(Error::new(Kind::Options, format!("Please prepend extra_vars filename '{text}' with '@'")));
    } else if text.starts_with(['[', '{']) {
        files.parse(text, &Path::new("--extra-vars").into())?
    } else {
        return parse_kv(text, false).map(Layer::from).map_err(|error| Error::new(Kind::Syntax, error));
    };
    if document.entries().is_none() {
        let source = document.file.display();
        return Err(Error::new(
            Kind::Options,
            format!("Invalid extra vars data supplied. '{source}' could not be made into a dictionary"),
        ));
    }
    Layer::from_document(&document)
}
