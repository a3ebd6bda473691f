//! Standard output and standard error, with colours, banners and the log file.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;

use super::output_file::OutputFile;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use textwrap::WordSplitter;
use understudy_base::config::Config;
use understudy_base::notice::Notice;
use understudy_base::setting;
use understudy_compat::redaction;
use understudy_compat::rules::{Rule, Rules};

use super::progress::Footer;

const NARROWEST_BANNER: usize = 79;

#[derive(Clone, Copy)]
pub(crate) enum Colour {
    Plain,
    Ok,
    Changed,
    Skipped,
    Failed,
    Unreachable,
    Warning,
    Verbose,
    Faint,
}

pub(crate) struct Screen {
    pub verbosity: u8,
    /// How many unchanged lines a diff shows around a change.
    pub diff_context: usize,
    has_colour: bool,
    width: usize,
    out: BufWriter<Out>,
    log: Option<Log>,
}

struct Log {
    file: OutputFile,
    /// What each line says of the process.
    origin: String,
    /// Verbose notices up to this level are logged even if they are not shown.
    verbosity: u8,
}

/// Standard output, above the footer if there is one.
struct Out(Option<Footer>);

impl Out {
    fn clear_of_footer<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(footer) => footer.above(write),
            None => write(),
        }
    }
}

impl Write for Out {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.clear_of_footer(|| io::stdout().write_all(text).and_then(|()| io::stdout().flush())).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Screen {
    pub(super) fn keep_above(&mut self, footer: Footer) {
        self.out.get_mut().0 = Some(footer);
    }

    pub fn new(config: &Config, verbosity: u8) -> Screen {
        let is_refused =
            config.switch(&setting::ANSIBLE_NOCOLOR) || std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty());
        let is_forced = config.switch(&setting::ANSIBLE_FORCE_COLOR);
        let columns = rustix::termios::tcgetwinsize(io::stdout()).map_or(0, |size| usize::from(size.ws_col));
        Screen {
            verbosity,
            has_colour: is_forced || (!is_refused && io::stdout().is_terminal()),
            diff_context: config
                .integer(&setting::DIFF_CONTEXT)
                .ok()
                .flatten()
                .map_or(3, |lines| lines.max(0) as usize),
            width: columns.saturating_sub(1).max(NARROWEST_BANNER),
            out: BufWriter::with_capacity(1 << 16, Out(None)),
            log: None,
        }
    }

    /// Copies all that is shown to the log file, if the configuration names one.
    pub(super) fn start_log(&mut self, config: &Config, verbosity: u8) {
        let Some(path) = config.path(&setting::DEFAULT_LOG_PATH) else { return };
        match File::options().append(true).create(true).mode(0o600).open(&path) {
            Ok(file) => {
                let user = understudy_modules::user_name(rustix::process::getuid().as_raw());
                let origin = format!("p={} u={user} n=understudy", std::process::id());
                self.log = Some(Log { file: OutputFile::new(&path, file), origin, verbosity });
            }
            Err(error) => self.warn(&format!("log file at '{}' is not writeable: {error}", path.display())),
        }
    }

    pub fn paint(&self, colour: Colour, text: &str) -> String {
        let code = match colour {
            Colour::Plain => "",
            Colour::Ok => "0;32",
            Colour::Changed => "0;33",
            Colour::Skipped => "0;36",
            Colour::Failed => "0;31",
            Colour::Unreachable => "1;31",
            Colour::Warning => "1;35",
            Colour::Verbose => "0;34",
            Colour::Faint => "1;30",
        };
        if code.is_empty() || !self.has_colour {
            return text.to_owned();
        }
        text.split('\n').map(|line| format!("\x1b[{code}m{line}\x1b[0m")).collect::<Vec<_>>().join("\n")
    }

    /// A run goes on when nobody reads its output any more: half a rollout is worse than a silent one.
    pub fn line(&mut self, colour: Colour, text: &str) {
        let text = &*redacted(text.strip_suffix('\n').unwrap_or(text));
        self.write_log(colour, text);
        let _ = match self.has_colour {
            true => writeln!(self.out, "{}", self.paint(colour, text)),
            false => writeln!(self.out, "{text}"),
        };
    }

    pub fn error_line(&mut self, colour: Colour, text: &str) {
        let text = &*redacted(text);
        self.write_log(colour, text);
        self.flush();
        let _ = self.out.get_ref().clear_of_footer(|| writeln!(io::stderr(), "{}", self.paint(colour, text)));
    }

    pub fn banner(&mut self, text: &str) {
        let text = text.trim();
        let stars = "*".repeat(self.width.saturating_sub(text.chars().count()).max(3));
        self.line(Colour::Plain, &format!("\n{text} {stars}"));
    }

    pub fn warn(&mut self, message: &str) {
        self.remark(&format!("[WARNING]: {message}"));
    }

    /// Folded to the screen's width, as Ansible 2.18 has it, unless it brings its own lines. No word is broken.
    pub(super) fn remark(&mut self, text: &str) {
        if is_newer() {
            return self.error_line(Colour::Warning, &text.replace("\r\n", "\n"));
        }
        let folding = textwrap::Options::new(self.width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        let folded = if text.contains('\n') { text.to_owned() } else { textwrap::fill(text, folding) };
        self.error_line(Colour::Warning, &folded);
    }

    pub fn notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Warning(message) => self.warn(message),
            Notice::Verbose(level, message) if self.verbosity >= *level => self.line(Colour::Verbose, message),
            Notice::Verbose(level, message) if self.log.as_ref().is_some_and(|log| log.verbosity >= *level) => {
                self.write_log(Colour::Verbose, message)
            }
            Notice::Verbose(..) => {}
            Notice::Advice(text) => self.error_line(Colour::Plain, text),
            Notice::Output(text) => self.line(Colour::Plain, &format!("{text}\n")),
        }
    }

    pub fn flush(&mut self) {
        let _ = self.out.flush();
        self.log.iter_mut().for_each(|log| log.file.flush());
    }

    fn write_log(&mut self, colour: Colour, text: &str) {
        let Some(Log { file, origin, .. }) = &mut self.log else { return };
        let level = match colour {
            Colour::Failed | Colour::Unreachable => "ERROR",
            Colour::Warning => "WARNING",
            _ => "INFO",
        };
        let now = chrono::Local::now().format("%Y-%m-%d %H:%M:%S,%3f");
        file.write_line(&format!("{now} {origin} {level}| {}", text.trim_start_matches('\n')));
    }
}

/// Shows the error that ended a command, as `ansible-playbook` would.
pub fn print_error(error: &dyn std::fmt::Display) {
    let _ =
        writeln!(io::stderr(), "{} {}", if is_newer() { "[ERROR]:" } else { "ERROR!" }, redacted(&error.to_string()));
}

/// Whether errors and warnings look as 2.22's do. The error that ends the process is shown after its run is gone.
static IS_NEWER: AtomicBool = AtomicBool::new(false);

fn is_newer() -> bool {
    IS_NEWER.load(Ordering::Relaxed)
}

pub(crate) fn label_errors(rules: Rules) {
    IS_NEWER.fetch_or(rules.has(Rule::ConsoleOutput), Ordering::Relaxed);
}

fn redacted(text: &str) -> Cow<'_, str> {
    if redaction::is_empty() { text.into() } else { redaction::mask(text, redaction::PLACEHOLDER).into() }
}
