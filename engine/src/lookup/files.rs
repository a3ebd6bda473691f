//! Lookups that read the controller's files.

use std::path::{Path, PathBuf};

use understudy_compat::pattern::fnmatch;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, ObjectError, Text, Value, binary};
use understudy_filters::{Error, FileOptions};

use super::{Found, Lookup, failure};
use crate::vars::{Variables, template_variables};

pub(super) const TEMPLATE_OPTIONS: &str = "convert_data jinja2_native template_vars trim_blocks variable_start_string \
    variable_end_string comment_start_string comment_end_string";

fn find(lookup: &Lookup, kind: &str, term: &Value) -> Result<PathBuf, Error> {
    lookup.variables.find_file(kind, &term.to_string()).map_err(failure)
}

fn read(lookup: &Lookup, path: &Path) -> Result<String, Error> {
    lookup.variables.project.files.read(path).map(|bytes| binary::to_text(&bytes)).map_err(failure)
}

pub(super) fn file(lookup: &Lookup) -> Found {
    lookup.each(|term| {
        let text = read(lookup, &find(lookup, "files", term)?)?;
        let text = if lookup.switch("lstrip", false) { text.trim_start() } else { &text };
        Ok((if lookup.switch("rstrip", true) { text.trim_end() } else { text }).into())
    })
}

pub(super) fn unvault(lookup: &Lookup) -> Found {
    lookup.each(|term| read(lookup, &find(lookup, "files", term)?).map(Value::from))
}

pub(super) fn fileglob(lookup: &Lookup) -> Found {
    let mut found = Vec::new();
    for term in lookup.terms.iter().map(Value::to_string) {
        let (folders, glob) = match term.rsplit_once('/') {
            Some((folder, glob)) => {
                (lookup.variables.find_file("files", &format!("{folder}/")).into_iter().collect::<Vec<_>>(), glob)
            }
            None => (
                lookup.variables.search_path().into_iter().flat_map(|folder| [folder.join("files"), folder]).collect(),
                &*term,
            ),
        };
        let fits = |name: &str| fnmatch(glob, name) && (glob.starts_with('.') || !name.starts_with('.'));
        let matching = |folder: &PathBuf| -> Vec<Value> {
            let entries = folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| fits(&entry.file_name().to_string_lossy()));
            entries.map(|entry| entry.path()).filter(|path| path.is_file()).map(|path| path.as_path().into()).collect()
        };
        found.extend(folders.iter().map(matching).find(|files| !files.is_empty()).unwrap_or_default());
    }
    Ok(found)
}

/// Names given as text, as a list, or as both, parted by any of `separators`.
fn names(given: Option<&Value>, separators: &[char]) -> Vec<String> {
    match given {
        Some(Value::List(items)) => items.iter().flat_map(|item| names(Some(item), separators)).collect(),
        Some(Value::Str(text)) if text.is_template() => vec![text.to_string()],
        Some(Value::Str(text)) => text.split(separators).filter(|name| !name.is_empty()).map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// A term that is a dict takes the place of all `options`, for itself and for the terms after it.
fn candidates(term: &Value, options: &mut Dict) -> Vec<PathBuf> {
    let files = match term {
        Value::List(terms) | Value::Tuple(terms) => {
            return terms.iter().flat_map(|term| candidates(term, options)).collect();
        }
        Value::Dict(own) => {
            options.clone_from(own);
            own.get("files")
        }
        name => Some(name),
    };
    let paths = options.get("paths");
    let (files, mut paths) = (names(files, &[',', ';']), names(paths, &[',', ':', ';']));
    if paths.is_empty() {
        paths.push(String::new());
    }
    paths.iter().flat_map(|path| files.iter().map(move |file| Path::new(path).join(file))).collect()
}

/// The value of `with_first_found`, in which no name with an undefined variable can be found.
pub(crate) fn first_found_terms(variables: &Variables, written: &Value) -> Result<Value, Error> {
    /// An error if some part has failed.
    fn defined(value: &Value) -> Result<Option<Value>, ObjectError> {
        Ok(Some(match value {
            Value::Undefined(_) => return Ok(None),
            Value::Object(object) => return defined(&object.to_plain()?),
            Value::List(items) | Value::Tuple(items) => {
                items.iter().filter_map(|item| defined(item).transpose()).collect::<Result<_, _>>()?
            }
            Value::Dict(entries) => {
                let each = |(key, item)| defined(item).map(|item| Some((key, item?))).transpose();
                entries.iter().filter_map(each).collect::<Result<Dict, _>>()?.into()
            }
            other => other.clone(),
        }))
    }
    let templar = variables.templar();
    if variables.follows(Rule::LazyContainers)
        && let Ok(terms) = defined(&templar.template_lazily(written)?)
    {
        return templar.template(&terms.unwrap_or_else(|| Vec::<Value>::new().into()).to_unsafe());
    }
    templar.template_lenient(written)
}

pub(super) fn first_found(lookup: &Lookup) -> Found {
    let mut options = lookup.options.clone();
    let terms =
        if lookup.terms.is_empty() { lookup.options.get("files").into() } else { lookup.terms.iter().collect() };
    let is_unfit = |term: &&Value| matches!(term, Value::Bool(_) | Value::Int(_) | Value::Float(_));
    if let Some(term) = lookup.terms.iter().find(is_unfit).filter(|_| lookup.variables.follows(Rule::StricterLookups)) {
        return Err(failure(format!("A term of first_found is text, a list or a dict, not '{}'", term.type_name())));
    }
    let follows_action = lookup.is_loop || lookup.variables.follows(Rule::FirstFoundFollowsAction);
    let action =
        lookup.variables.task.filter(|_| follows_action).map(|task| task.action.to_string()).unwrap_or_default();
    let kind = [("template", "templates"), ("var", "vars")]
        .into_iter()
        .find(|(hint, _)| action.contains(hint))
        .map_or("files", |(_, kind)| kind);
    let found = candidates(&terms, &mut options)
        .iter()
        .find_map(|name| lookup.variables.find_file(kind, &name.to_string_lossy()).ok());
    match found {
        Some(path) => Ok(vec![path.as_path().into()]),
        None if (Lookup { options: &options, ..*lookup }).switch("skip", false) => Ok(Vec::new()),
        None => Err(failure("No file was found when using first_found.")),
    }
}

/// The name in a file that is `{{ name }}` and nothing else. As in a playbook, a number or a boolean keeps its type.
fn lone_variable(source: &str) -> Option<&str> {
    Some(source.strip_suffix('\n').unwrap_or(source).strip_prefix("{{")?.strip_suffix("}}")?.trim())
}

pub(super) fn template(lookup: &Lookup) -> Found {
    let delimiter = |name| lookup.options.get_str(name).map(String::from);
    let is_run_native = lookup.variables.project.settings.native_types;
    let wants_native = lookup.switch("jinja2_native", false);
    let keeps_types = lookup.variables.follows(Rule::NativeTypes);
    let converts = keeps_types || lookup.switch("convert_data", true);
    let stays_text = !keeps_types && ((is_run_native && !wants_native) || !converts);
    lookup.each(|term| {
        let path = find(lookup, "templates", term)?;
        let source = read(lookup, &path)?;
        let mut openings = ["variable_start_string", "comment_start_string"].into_iter().filter_map(delimiter);
        let has_tags = Text::from(source.as_str()).is_template() || openings.any(|opening| source.contains(&opening));
        let folders = lookup.variables.search_path().into_iter().flat_map(|folder| [folder.join("templates"), folder]);
        let options = FileOptions {
            name: path.display().to_string(),
            search_path: path.parent().map(Path::to_owned).into_iter().chain(folders).collect(),
            variable_start: delimiter("variable_start_string"),
            variable_end: delimiter("variable_end_string"),
            comment_start: delimiter("comment_start_string"),
            comment_end: delimiter("comment_end_string"),
            trim_blocks: Some(lookup.switch("trim_blocks", true)),
            convert_data: has_tags && converts,
            native: has_tags && is_run_native && wants_native,
            ..FileOptions::default()
        };
        let mut variables = lookup.variables.clone();
        variables.overlay.update(&template_variables(lookup.variables, &term.to_string(), &path, None));
        if let Some(Value::Dict(more)) = lookup.options.get("template_vars") {
            variables.overlay.update(more);
        }
        let rendered = match lone_variable(&source)
            .filter(|_| options.variable_start.is_none())
            .and_then(|name| variables.get(name))
        {
            Some(kept @ (Value::Bool(_) | Value::Int(_) | Value::Float(_))) => kept,
            _ => variables.templar().render_file(&source, &options)?,
        };
        Ok(if stays_text { Text::from(rendered.to_string()).to_verbatim().into() } else { rendered })
    })
}
