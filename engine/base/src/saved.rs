//! Files as editors save them, and the usual reasons why one that looks right is not.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use understudy_compat::CURLY_QUOTES;
pub use understudy_compat::ini::lines;

use crate::error::{Error, Kind, Location, Result};

/// The largest file that is read whole.
const SIZE_LIMIT: u64 = 256 << 20;

/// The bytes of a file, which may be a pipe or a device with no end.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory => missing(path),
        _ => Error::new(Kind::Syntax, format!("cannot read {}: {error}", path.display())),
    };
    // Room for a usual file, which is then read in one call.
    let mut content = Vec::with_capacity(16 << 10);
    File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut content)).map_err(unreadable)?;
    if content.len() as u64 > SIZE_LIMIT {
        let message = format!("{} is larger than the limit of {} MiB", path.display(), SIZE_LIMIT >> 20);
        return Err(Error::new(Kind::Syntax, message).past_limit());
    }
    Ok(content)
}

/// The content of the file at `path`, without its byte order mark.
pub fn text<'a>(content: &'a [u8], path: &Path) -> Result<&'a str> {
    let text = str::from_utf8(content).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        Error::new(Kind::Syntax, format!("{} is not UTF-8 text", path.display()))
            .hint("save it as UTF-8; Windows tools often write UTF-16 or Windows-1252")
    })?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// A warning about a value or a key that is valid as it stands, but is unlikely to be meant so.
pub fn doubt(written: &str, location: impl FnOnce() -> Location) -> Option<String> {
    let problem = if written.starts_with(CURLY_QUOTES) && written.ends_with(CURLY_QUOTES) {
        "these curly quotes are part of the value. To quote it, use straight ones."
    } else if written.starts_with('\u{a0}') || written.contains(":\u{a0}") {
        "this no-break space is part of the text. To indent, and after a key, use plain ones."
    } else {
        return None;
    };
    Some(format!("{}: {problem}", location()))
}

/// Why a line that looks right may not be YAML.
pub fn likely_cause(line: &str) -> Option<&'static str> {
    if line.trim_start_matches([' ', '-']).starts_with('\t') {
        Some("this line is indented with a tab; YAML takes only spaces")
    } else if line.contains('\u{a0}') {
        Some("this line has a no-break space; YAML takes only plain ones")
    } else if line.contains(CURLY_QUOTES) {
        Some("this line has curly quotes; YAML takes only straight ones")
    } else if line.starts_with("```") {
        Some("this line is a Markdown fence; remove it and the one that closes it")
    } else if line.contains(": {{") || line.contains("- {{") {
        Some("a value that starts with {{ needs quotes around it: \"{{ name }}\"")
    } else {
        None
    }
}

fn missing(path: &Path) -> Error {
    Error::new(Kind::Missing, format!("Could not find or access '{}' on the Ansible Controller.", path.display()))
}
