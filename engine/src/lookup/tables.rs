//! `csvfile` and `ini`: one value from a file of rows or sections.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;

use csv::{ReaderBuilder, StringRecord};
use indexmap::IndexMap;
use understudy_compat::codec::{Codec, Handler};
use understudy_compat::ini::{self, Dialect};
use understudy_compat::pattern::Pattern;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, split};
use understudy_filters::Error;

use super::{Found, Lookup, failure, misuse};

pub(super) const CSV_OPTIONS: &str = "col keycol default delimiter file encoding";
pub(super) const INI_OPTIONS: &str =
    "type file section re encoding default case_sensitive allow_no_value allow_none interpolation";
/// How many `%(name)s` may lead one to another, as in Python.
const INTERPOLATION_DEPTH: usize = 10;
const MAX_VALUE: usize = 1 << 20;

/// What `parse` makes of the file that the options name. `dialect` holds the other options that bear on that.
fn parsed<T: Send + Sync + 'static>(
    lookup: &Lookup,
    file: &str,
    dialect: impl Debug,
    parse: impl FnOnce(&[u8], Codec) -> Result<T, Error>,
) -> Result<Arc<T>, Error> {
    let path = lookup.variables.find_file("files", file);
    let path = path.map_err(|error| failure(format!("No such file or directory. {error}")))?;
    let encoding = lookup.text("encoding", "utf-8");
    let codec = Codec::named(&encoding).map_err(failure)?;
    lookup
        .variables
        .project
        .files
        .read_parsed(&path, format!("{encoding} {dialect:?}"), failure, |bytes| parse(bytes, codec))
}

/// The file's text, less its byte order mark.
fn decode(bytes: &[u8], codec: Codec, file: &str) -> Result<String, Error> {
    let problem = match codec.decode(bytes) {
        // UTF-16 without a byte order mark can pass for UTF-8.
        Ok(text) if text.contains('\0') => "it holds NUL bytes, as UTF-16 does".into(),
        Ok(text) => return Ok(text.trim_start_matches('\u{feff}').into()),
        Err(error) => error.to_string(),
    };
    Err(failure(format!("Cannot read {file}: {problem}. Save it as UTF-8, or name its encoding with encoding=")))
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
    let (file, key_column) = (lookup.text("file", "ansible.csv"), lookup.integer("keycol", 0)?);
    if lookup.variables.follows(Rule::StricterLookups) {
        lookup.integer("col", 1)?;
    }
    let table = parsed(lookup, &file, (delimiter, key_column), |bytes, codec| {
        Table::parse(&decode(bytes, codec, &file)?, delimiter, key_column)
    })?;
    let no_column = |index| failure(format!("csvfile: a row of {file} has no column {index}"));
    match table.rows.get(key) {
        Some(row) => lookup
            .integer("col", 1)
            .and_then(|index| column(row, index).map(Value::from).ok_or_else(|| no_column(index))),
        None if table.is_cut_short => Err(no_column(key_column)),
        None => Ok(lookup.options.get("default").cloned().unwrap_or_default()),
    }
}

/// The first row for each key.
struct Table {
    rows: HashMap<String, StringRecord>,
    /// Whether a row has no key, which ends a search that gets that far.
    is_cut_short: bool,
}

impl Table {
    fn parse(text: &str, delimiter: u8, key_column: i64) -> Result<Table, Error> {
        let mut rows = HashMap::new();
        let reader =
            ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
        for row in reader.into_records() {
            let row = row.map_err(failure)?;
            let Some(key) = column(&row, key_column) else { return Ok(Table { rows, is_cut_short: true }) };
            rows.entry(key.to_owned()).or_insert(row);
        }
        Ok(Table { rows, is_cut_short: false })
    }
}

fn column(row: &StringRecord, index: i64) -> Option<&str> {
    row.get(usize::try_from(if index < 0 { index + row.len() as i64 } else { index }).ok()?)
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
            let problem = lookup.worded(
                "No key to lookup was provided as first term with in string inline options",
                "No key to look up was provided as first term within string inline options",
            );
            return Err(misuse(format!("{problem}: {term}")));
        }
        found.extend(spread(ini_value(&Lookup { options: &options, ..*lookup }, key)?));
    }
    Ok(found)
}

type Entries = IndexMap<String, Option<String>>;

struct IniFile {
    sections: HashMap<String, Entries>,
    dialect: Dialect,
    /// Why some of it does not decode. As in Ansible, that does not matter in a comment or in another key's value.
    undecodable: Option<Error>,
}

impl IniFile {
    fn read(lookup: &Lookup, file: &str, is_properties: bool) -> Result<Arc<IniFile>, Error> {
        let dialect = Dialect {
            keeps_case: lookup.switch("case_sensitive", false),
            has_bare_keys: lookup.switch("allow_no_value", lookup.switch("allow_none", false)),
            is_data: true,
        };
        parsed(lookup, file, (is_properties, dialect.keeps_case, dialect.has_bare_keys), |bytes, codec| {
            let undecodable = decode(bytes, codec, file).err();
            let unless_undecodable = |problem: String| undecodable.clone().unwrap_or_else(|| failure(problem));
            let text =
                codec.decode_with(bytes, Handler::SurrogateEscape).map_err(|it| unless_undecodable(it.to_string()))?;
            let header = if is_properties { "[java_properties]\n" } else { "" };
            let sections =
                ini::parse_as(&[header, text.trim_start_matches('\u{feff}')].concat(), dialect).map_err(|bad| {
                    unless_undecodable(format!(
                        "{} in '{file}', line {}",
                        bad.problem,
                        bad.line - usize::from(is_properties)
                    ))
                })?;
            match undecodable {
                Some(error) if text.contains('\0') => Err(error),
                undecodable => Ok(IniFile { sections: sections.into_iter().collect(), dialect, undecodable }),
            }
        })
    }
}

/// The entries of one section, over those of `[DEFAULT]`.
struct Section<'a> {
    file: &'a IniFile,
    own: Option<&'a Entries>,
}

impl Section<'_> {
    fn get(&self, key: &str) -> Option<&Option<String>> {
        let key = self.file.dialect.key(key);
        self.own.and_then(|own| own.get(&key)).or_else(|| self.file.sections.get("DEFAULT")?.get(&key))
    }

    fn entries(&self) -> IndexMap<&String, &Option<String>> {
        self.file.sections.get("DEFAULT").into_iter().chain(self.own).flatten().collect()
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
    let (name, is_properties) =
        (lookup.text("file", "ansible.ini"), lookup.choice("type", &["ini", "properties"])? == "properties");
    let file = IniFile::read(lookup, &name, is_properties)?;
    let wanted = if is_properties { "java_properties".into() } else { lookup.text("section", "global") };
    let found = match file.sections.get(&wanted) {
        None if wanted != "DEFAULT" => Err(failure(format!("No section '{wanted}' in {name}"))),
        own => section_value(lookup, &Section { file: &file, own }, key),
    };
    let is_ascii = key.is_ascii()
        && found.as_ref().is_ok_and(|value| value.one_or_many().iter().all(|it| it.to_string().is_ascii()));
    file.undecodable.clone().filter(|_| !is_ascii).map_or(found, Err)
}

fn section_value(lookup: &Lookup, section: &Section, key: &str) -> Result<Value, Error> {
    let resolve = |raw: &Option<String>| match raw {
        Some(raw) if lookup.switch("interpolation", true) => section.interpolate(raw, 0).map(Value::from),
        _ => Ok(raw.as_ref().into()),
    };
    if lookup.switch("re", false) {
        let pattern = Pattern::new(key)?;
        let matching = section.entries().into_iter().filter(|(name, _)| pattern.matches_start(name));
        return matching.map(|(_, raw)| resolve(raw)).collect();
    }
    section.get(key).map_or_else(|| Ok(lookup.options.get("default").cloned().unwrap_or("".into())), resolve)
}
