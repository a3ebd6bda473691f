//! `password`: a random password that a file on the controller remembers.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use understudy_compat::{Dict, Value, binary, split};
use understudy_filters::{Error, Random, hash_password, new_salt};
use understudy_project::files::search;

use super::{Found, Lookup, failure};

pub(super) const OPTIONS: &str = "length encrypt chars ident seed";

/// What the file holds: `PASSWORD[ salt=SALT[ ident=IDENT]]`.
#[derive(Clone, PartialEq)]
struct Record {
    password: String,
    salt: Option<String>,
    ident: Option<String>,
}

impl Record {
    fn parse(line: &str) -> Record {
        let (password, rest) = line.rsplit_once(" salt=").unwrap_or((line, ""));
        let (salt, ident) = rest.rsplit_once(" ident=").unwrap_or((rest, ""));
        let filled = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Record { password: password.into(), salt: filled(salt), ident: filled(ident) }
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        let mut line = self.password.clone();
        if let Some(salt) = &self.salt {
            line += &format!(" salt={salt}");
            line.extend(self.ident.iter().map(|ident| format!(" ident={ident}")));
        }
        let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        file.write_all(&binary::to_bytes(&(line + "\n")))
    }
}

pub(super) fn password(lookup: &Lookup) -> Found {
    lookup.each(|term| {
        let (name, inline) = parse_term(&term.to_string())?;
        let mut options = lookup.options.clone();
        // Only within the term does `,,` stand for a comma.
        if let Some(chars) = lookup.options.get_str("chars") {
            options.insert("chars", chars.split(',').map(str::trim).collect::<Value>());
        }
        options.update(&inline);
        let lookup = &Lookup { options: &options, ..*lookup };
        let path = search::resolve(&name, &lookup.variables.playbook_folder());
        let record = if path == Path::new("/dev/null") { complete(lookup, None)? } else { remember(lookup, &path)? };
        match (lookup.filled("encrypt"), &record.salt) {
            (Some(scheme), Some(salt)) => {
                let salt = lookup.templar.salt_in_hash(&scheme, salt)?;
                hash_password(&record.password, &scheme, &salt, None, record.ident.as_deref())
            }
            _ => Ok(record.password),
        }
        .map(Value::from)
    })
}

/// The file's name, which may have spaces, and the `name=value` words after it.
fn parse_term(term: &str) -> Result<(String, Dict), Error> {
    let (first, rest) = term.split_once(' ').unwrap_or((term, ""));
    let mut inline = split::parse_kv(rest, false).map_err(failure)?;
    let name = inline.remove("_raw_params").map_or(first.into(), |more| format!("{first} {more}"));
    if !term.starts_with(&name) {
        return Err(failure("Unrecognized value after key=value parameters given to password lookup"));
    }
    let unknown = inline.keys().find(|key| !OPTIONS.split(' ').any(|known| key.as_str() == Some(known))).cloned();
    unknown.map_or(Ok((name, inline)), |key| {
        Err(failure(format!("Unrecognized parameter(s) given to password lookup: {key}")))
    })
}

fn remember(lookup: &Lookup, path: &Path) -> Result<Record, Error> {
    let trouble = |error: io::Error| failure(format!("cannot keep a password in {}: {error}", path.display()));
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(trouble)?;
    // Hosts, and other runs, ask at the same time and must get the same password.
    let lock = File::open(folder).map_err(trouble)?;
    lock.lock().map_err(trouble)?;
    let stored = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(Record::parse(&binary::to_text(read.map_err(trouble)?.trim_ascii_end()))),
    };
    let record = complete(lookup, stored.clone())?;
    if stored.is_none_or(|stored| stored != record && record.salt.is_some()) {
        record.save(path).map_err(trouble)?;
    }
    Ok(record)
}

/// Makes up whatever the call needs and the file lacks.
fn complete(lookup: &Lookup, stored: Option<Record>) -> Result<Record, Error> {
    let mut record = match stored {
        Some(stored) => stored,
        None => {
            let length = lookup.integer("length", 20)?.max(0) as usize;
            let password = Random::new(&lookup.filled("seed").into())?.word(&alphabet(lookup), length)?;
            Record { password, salt: None, ident: None }
        }
    };
    match (&record.ident, lookup.filled("ident")) {
        (Some(stored), Some(given)) if *stored != given => {
            return Err(failure(format!(
                "The ident parameter provided ({given}) does not match the stored one ({stored})."
            )));
        }
        (None, given) => record.ident = given,
        _ => {}
    }
    if let Some(scheme) = lookup.filled("encrypt") {
        record.salt = Some(record.salt.map_or_else(|| new_salt(&scheme, None), Ok)?);
        record.ident = record.ident.or((scheme == "bcrypt").then(|| "2b".into()));
    }
    Ok(record)
}

/// Each part of `chars` names a set in Python's `string` module, or stands for itself. Quotes are never used.
fn alphabet(lookup: &Lookup) -> String {
    let parts: Vec<String> = match lookup.options.get("chars") {
        None | Some(Value::None) => ["ascii_letters", "digits", ".,:-_"].map(String::from).into(),
        Some(Value::List(parts) | Value::Tuple(parts)) => parts.iter().map(Value::to_string).collect(),
        Some(other) => {
            let text = other.to_string();
            text.contains(",,").then_some(",").into_iter().chain(text.split(',')).map(String::from).collect()
        }
    };
    parts.iter().map(|part| characters(part)).collect::<String>().replace(['"', '\''], "")
}

fn characters(set: &str) -> String {
    match set {
        "ascii_lowercase" => ('a'..='z').collect(),
        "ascii_uppercase" => ('A'..='Z').collect(),
        "ascii_letters" => ('a'..='z').chain('A'..='Z').collect(),
        "digits" => ('0'..='9').collect(),
        "octdigits" => ('0'..='7').collect(),
        "hexdigits" => ('0'..='9').chain('a'..='f').chain('A'..='F').collect(),
        "punctuation" => ('!'..='~').filter(char::is_ascii_punctuation).collect(),
        "whitespace" => " \t\n\r\x0b\x0c".into(),
        "printable" => ["digits", "ascii_letters", "punctuation", "whitespace"].map(characters).concat(),
        own => own.into(),
    }
}
