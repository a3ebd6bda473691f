//! Errors that end a run, and the places in users' files that they point to.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::notice::printable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A position in a user's file, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Arc<Path>,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub fn new(file: &Arc<Path>, line: u32, column: u32) -> Location {
        Location { file: file.clone(), line, column }
    }

    /// The place, then its source line with a mark under the column.
    pub fn excerpt(&self) -> String {
        const SHOWN: usize = 240;
        let text = std::fs::read_to_string(&self.file).unwrap_or_default();
        let mut excerpt = format!("  --> {self}");
        if let Some(source) = text.lines().nth((self.line as usize).saturating_sub(1)) {
            let column = (self.column as usize).saturating_sub(1);
            let skipped = column.saturating_sub(SHOWN / 2);
            let source: String = source.trim_start_matches('\u{feff}').chars().skip(skipped).take(SHOWN).collect();
            let (number, indent) = (self.line.to_string(), column - skipped);
            let margin = " ".repeat(number.len());
            excerpt += &format!("\n {number} | {source}\n {margin} | {:indent$}^", "");
        }
        excerpt
    }
}

impl Location {
    /// The place as ansible-core 2.22 shows it: with its source line, and the two before that.
    pub fn origin(&self) -> String {
        const SHOWN: usize = 120;
        let text = std::fs::read_to_string(&self.file).unwrap_or_default();
        let (last, width) = (self.line as usize, self.line.to_string().len());
        let lines = (1..=last).zip(text.lines()).skip(last.saturating_sub(3));
        let numbered = |(number, line): (usize, &str)| {
            format!("{number:>width$} {}\n", printable(&line.chars().take(SHOWN).collect::<String>()))
        };
        let source: String = lines.map(numbered).collect();
        let indent = width + (self.column as usize).min(SHOWN);
        match source.is_empty() {
            true => format!("Origin: {self}\n"),
            false => format!("Origin: {self}\n\n{source}{:indent$}^ column {}\n", "", self.column),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

/// The kinds of error that Ansible tells apart by exit code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A playbook, role or variable file is not well formed.
    Syntax,
    /// A file is not there.
    Missing,
    /// The command line or the configuration is wrong.
    Options,
    /// The user ended the run.
    Interrupted,
    /// A gate, an approval, a lock or `--plan` did not let the run go on.
    Refused,
    /// What would be an exception of Python itself, which fails one item of a loop and not all of them.
    Exception,
    Other,
}

/// Why a command could not go on.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: Kind,
    message: String,
    location: Option<Location>,
    hint: Option<String>,
    is_past_limit: bool,
    is_missing_in_role: bool,
}

impl Error {
    /// The exit code that `ansible-playbook` gives for such an error.
    pub fn exit_code(&self) -> u8 {
        match self.0.kind {
            Kind::Refused => 2,
            Kind::Syntax => 4,
            Kind::Options => 5,
            Kind::Interrupted => 99,
            Kind::Missing | Kind::Exception | Kind::Other => 1,
        }
    }
}

/// For the engine's own crates.
#[doc(hidden)]
impl Error {
    pub fn new(kind: Kind, message: impl fmt::Display) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.to_string(),
            location: None,
            hint: None,
            is_past_limit: false,
            is_missing_in_role: false,
        }))
    }

    pub fn syntax(location: &Location, message: impl fmt::Display) -> Error {
        Error::new(Kind::Syntax, message).at(location)
    }

    pub fn other(message: impl fmt::Display) -> Error {
        Error::new(Kind::Other, message)
    }

    /// Playbooks compare the message of a failed filter or lookup as a whole, so only a mistake in the template's own
    /// text points at `location`.
    pub fn of_template(cause: &understudy_filters::Error, message: impl fmt::Display, location: &Location) -> Error {
        use understudy_filters::ErrorKind;
        match cause.kind() {
            ErrorKind::Lookup | ErrorKind::Other => Error::other(message),
            ErrorKind::Arithmetic => Error::new(Kind::Exception, message).at(location),
            ErrorKind::Undefined | ErrorKind::Syntax | ErrorKind::Usage => Error::other(message).at(location),
        }
    }

    /// Points the error at `location`, unless it already points somewhere more exact.
    pub fn at(mut self, location: &Location) -> Error {
        self.0.location.get_or_insert_with(|| location.clone());
        self
    }

    /// Marks input that is refused for its size or depth. That ends the run, where a like error would be got over.
    pub fn past_limit(mut self) -> Error {
        self.0.is_past_limit = true;
        self
    }

    pub fn is_past_limit(&self) -> bool {
        self.0.is_past_limit
    }

    /// Marks a role's file that was asked for and is not there, which only some releases let a host get over.
    pub fn missing_in_role(mut self) -> Error {
        self.0.is_missing_in_role = true;
        self
    }

    pub fn is_missing_in_role(&self) -> bool {
        self.0.is_missing_in_role
    }

    /// The same error without its message, which may quote the vault that it is about.
    pub fn within_vault(mut self) -> Error {
        if !self.0.is_past_limit {
            self.0.message = "Syntax Error inside a vault; the details are not shown, since they may quote it".into();
            self.0.hint.get_or_insert_with(|| "open it with `understudy vault edit`; a value may need quotes".into());
        }
        self
    }

    /// The same error, with its message and its hint passed through `mask`.
    pub fn masked(mut self, mask: impl Fn(&str) -> String) -> Error {
        self.0.message = mask(&self.0.message);
        self.0.hint = self.0.hint.as_deref().map(mask);
        self
    }

    pub fn hint(mut self, hint: impl fmt::Display) -> Error {
        self.0.hint = Some(hint.to_string());
        self
    }

    /// Hints at the one of `known` that is nearest to `name`, if any is near.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Error {
        match nearest(name, known) {
            Some(near) => self.hint(format!("did you mean '{near}'?")),
            None => self,
        }
    }

    /// The error without its place, and that place.
    pub fn take_location(mut self) -> (Error, Option<Location>) {
        let location = self.0.location.take();
        (self, location)
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(location) = &self.0.location {
            f.write_str("\n\n")?;
            if self.0.kind == Kind::Syntax {
                // Tools that wrap Ansible look for these words.
                let Location { file, line, column } = location;
                writeln!(f, "The error appears to be in '{}': line {line}, column {column}", file.display())?;
            }
            f.write_str(&location.excerpt())?;
        }
        self.0.hint.iter().try_for_each(|hint| write!(f, "\n\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<understudy_filters::Error> for Error {
    fn from(error: understudy_filters::Error) -> Error {
        Error::other(error)
    }
}

pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let is_in_reach = |known: &S| name.len() <= known.as_ref().len() * 2 + 2;
    let scored =
        known.into_iter().filter(is_in_reach).map(|known| (strsim::damerau_levenshtein(name, known.as_ref()), known));
    let (distance, near) = scored.min_by_key(|(distance, _)| *distance)?;
    (distance <= name.len().div_ceil(3)).then(|| near.as_ref().to_owned())
}
