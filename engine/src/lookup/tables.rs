//! `csvfile` and `ini`: one value from a file of rows or sections.

use indexmap::IndexMap;
use understudy_compat::ini::{self, Dialect};
use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value, binary, split};
use understudy_filters::Error;

use super::{Found, Lookup, failure, misuse};

pub(super) const CSV_OPTIONS: &str = "col keycol default delimiter file encoding";
pub(super) const INI_OPTIONS: &str =
    "type file section re encoding default case_sensitive allow_no_value allow_none interpolation";
/// How many `%(name)s` may lead one to another, as in Python.
const INTERPOLATION_DEPTH: usize = 10;
const MAX_VALUE: usize = 1 << 20;

fn read(lookup: &Lookup, usual_file: &str) -> Result<String, Error> {
    let path = lookup.variables.find_file("files", &lookup.text("file", usual_file));
    let path = path.map_err(|error| failure(format!("No such file or directory. {error}")))?;
    let bytes = lookup.variables.project.files.read(&path).map_err(failure)?;
    // Python takes `latin-1` and `utf_8` for the labels `latin1` and `utf8`.
    let label = lookup.text("encoding", "utf-8").replace('_', "-").replace("latin-", "latin").replace("-sig", "");
    match encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()) {
        Some(encoding) if encoding == encoding_rs::UTF_8 => {
            Ok(binary::to_text(&bytes).trim_start_matches('\u{feff}').into())
        }
        Some(encoding) => Ok(encoding.decode(&bytes).0.into()),
        None => Err(failure(format!("unknown encoding: {label}"))),
    }
}

/// Lays a term's `name=value` words over the options. They hold for the terms after it as well.
fn take_options(options: &mut Dict, inline: &Dict, known: &str) -> Result<(), Error> {
    match inline.keys().find(|name| !known.split(' ').any(|known| name.as_str() == Some(known))) {
        Some(name) => Err(failure(format!("{name} is not a valid option. The options are: {known}"))),
        None => {
            options.update(inline);
            Ok(())
        }
    }
}

fn spread(value: Value) -> Vec<Value> {
    match value {
        Value::None => Vec::new(),
        Value::List(items) => items.to_vec(),
        other => vec![other],
    }
}

pub(super) fn csvfile(lookup: &Lookup) -> Found {
    let no_key = || failure("Search key is required but was not found");
    let (mut options, mut found) = (lookup.options.clone(), Vec::new());
    for term in Some(lookup.terms).filter(|terms| !terms.is_empty()).ok_or_else(no_key)? {
        let mut inline = split::parse_kv(&term.to_string(), false).map_err(failure)?;
        let key = inline.remove("_raw_params").ok_or_else(no_key)?;
        take_options(&mut options, &inline, CSV_OPTIONS)?;
        found.extend(spread(cell(&Lookup { options: &options, ..*lookup }, &key.to_string())?));
    }
    Ok(found)
}

fn cell(lookup: &Lookup, key: &str) -> Result<Value, Error> {
    let delimiter = match lookup.text("delimiter", "TAB").as_bytes() {
        b"TAB" => b'\t',
        [only] => *only,
        _ => return Err(failure("csvfile: the delimiter must be TAB or one ASCII character")),
    };
    let text = read(lookup, "ansible.csv")?;
    let mut rows =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let key_column = lookup.integer("keycol", 0)?;
    for row in rows.records() {
        let row = row.map_err(failure)?;
        let column = |index: i64| {
            let found = usize::try_from(if index < 0 { index + row.len() as i64 } else { index }).ok();
            found.and_then(|at| row.get(at)).ok_or_else(|| failure(format!("csvfile: a row has no column {index}")))
        };
        if column(key_column)? == key {
            return column(lookup.integer("col", 1)?).map(Value::from);
        }
    }
    Ok(lookup.options.get("default").cloned().unwrap_or_default())
}

pub(super) fn ini(lookup: &Lookup) -> Found {
    let (mut options, mut found) = (lookup.options.clone(), Vec::new());
    for term in lookup.terms.iter().map(Value::to_string) {
        // A word without `=` goes on with the key, or with the value before it.
        let mut phrases = vec![String::new()];
        for word in term.split_whitespace() {
            match phrases.last_mut() {
                Some(last) if !word.contains('=') => *last += &format!(" {word}"),
                _ => phrases.push(word.into()),
            }
        }
        take_options(&mut options, &phrases.iter().filter_map(|phrase| phrase.split_once('=')).collect(), INI_OPTIONS)?;
        let key = phrases[0].trim_start();
        if key.is_empty() {
            let problem = "No key to lookup was provided as first term with in string inline options";
            return Err(misuse(format!("{problem}: {term}")));
        }
        found.extend(spread(ini_value(&Lookup { options: &options, ..*lookup }, key)?));
    }
    Ok(found)
}

/// The entries of one section, over those of `[DEFAULT]`.
struct Section {
    entries: IndexMap<String, Option<String>>,
    dialect: Dialect,
}

impl Section {
    fn read(lookup: &Lookup) -> Result<Section, Error> {
        let (file, mut name) = (lookup.text("file", "ansible.ini"), lookup.text("section", "global"));
        let mut text = read(lookup, &file)?;
        let is_properties = lookup.choice("type", &["ini", "properties"])? == "properties";
        if is_properties {
            name = "java_properties".into();
            text.insert_str(0, "[java_properties]\n");
        }
        let dialect = Dialect {
            keeps_case: lookup.switch("case_sensitive", false),
            has_bare_keys: lookup.switch("allow_no_value", lookup.switch("allow_none", false)),
            is_data: true,
        };
        let mut sections = ini::parse_as(&text, dialect).map_err(|bad| {
            failure(format!("{} in '{file}', line {}", bad.problem, bad.line - usize::from(is_properties)))
        })?;
        let mut entries = sections.swap_remove("DEFAULT").unwrap_or_default();
        if name != "DEFAULT" {
            entries
                .extend(sections.swap_remove(&name).ok_or_else(|| failure(format!("No section '{name}' in {file}")))?);
        }
        Ok(Section { entries, dialect })
    }

    fn get(&self, key: &str) -> Option<&Option<String>> {
        self.entries.get(&self.dialect.key(key))
    }

    /// Resolves `%%` and `%(name)s`.
    fn interpolate(&self, mut rest: &str, depth: usize) -> Result<String, Error> {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            rest = if let Some(after) = after.strip_prefix('%') {
                text.push('%');
                after
            } else if let Some((name, after)) = after.strip_prefix('(').and_then(|name| name.split_once(")s")) {
                let value = self.get(name).and_then(Option::as_ref);
                let value =
                    value.ok_or_else(|| failure(format!("Bad value substitution: there is no key '{name}'")))?;
                if depth == INTERPOLATION_DEPTH || text.len() > MAX_VALUE {
                    return Err(failure(format!("Recursion limit exceeded in value substitution of '{name}'")));
                }
                text += &self.interpolate(value, depth + 1)?;
                after
            } else {
                return Err(failure("'%' must be followed by '%' or '(name)s', unless you pass interpolation=false"));
            };
        }
        Ok(text + rest)
    }
}

fn ini_value(lookup: &Lookup, key: &str) -> Result<Value, Error> {
    let section = Section::read(lookup)?;
    let resolve = |raw: &Option<String>| match raw {
        Some(raw) if lookup.switch("interpolation", true) => section.interpolate(raw, 0).map(Value::from),
        _ => Ok(raw.as_ref().into()),
    };
    if lookup.switch("re", false) {
        let pattern = Pattern::new(key)?;
        let matching = section.entries.iter().filter(|(name, _)| pattern.matches_start(name));
        return matching.map(|(_, raw)| resolve(raw)).collect();
    }
    section.get(key).map_or_else(|| Ok(lookup.options.get("default").cloned().unwrap_or("".into())), resolve)
}
