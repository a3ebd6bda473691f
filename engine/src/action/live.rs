//! `--live`: a command's output, line by line as it comes.

use std::cell::RefCell;
use understudy_project::plugins::Property;
use understudy_transport::Target;

use understudy_base::notice::{Notice, printable};
use understudy_modules::Stream;

use super::Invocation;

/// A longer line is cut off, so that a flood costs bounded memory.
const LONGEST_LINE: usize = 16 << 10;
/// Masking anything shorter would hide more than it protects.
const SHORTEST_SECRET: usize = 4;

const PASSWORD_VARIABLES: [&str; 4] =
    ["ansible_password", "ansible_ssh_pass", "ansible_become_password", "ansible_become_pass"];

/// Only whole lines are shown, so a secret is masked however the host's writes divide it.
pub(super) struct LiveOutput<'a> {
    invocation: &'a Invocation<'a>,
    /// Each line of each secret, longest first.
    secrets: Vec<String>,
    /// The unfinished line of standard output, and that of standard error.
    pending: RefCell<[Vec<u8>; 2]>,
}

impl<'a> LiveOutput<'a> {
    /// `None` unless the user asked to see this task's output.
    pub fn of(invocation: &'a Invocation<'a>, target: &Target) -> Option<LiveOutput<'a>> {
        if !invocation.project.options.live || invocation.mode.no_log || !invocation.action.has(Property::CommandLine) {
            return None;
        }
        let in_variables =
            PASSWORD_VARIABLES.iter().filter_map(|name| invocation.templar.variable(name).ok().flatten());
        let passwords =
            target.passwords().map(str::to_owned).chain(in_variables.map(|value| value.to_string())).collect();
        let known =
            [invocation.project.files.secret_texts(), invocation.runtime.events.masks.all(), passwords].concat();
        let lines = known.iter().flat_map(|secret| secret.split(['\n', '\r'])).map(str::trim);
        let mut secrets: Vec<_> = lines.filter(|line| line.len() >= SHORTEST_SECRET).map(str::to_owned).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Some(LiveOutput { invocation, secrets, pending: RefCell::default() })
    }

    pub fn take(&self, stream: Stream, chunk: &[u8]) {
        let pending = &mut self.pending.borrow_mut()[usize::from(stream == Stream::Errors)];
        // A progress bar ends each state with a carriage return.
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            pending.extend(&piece[..piece.len().min(LONGEST_LINE - pending.len())]);
            if piece.ends_with(b"\n") || piece.ends_with(b"\r") {
                self.show(stream, &std::mem::take(pending));
            }
        }
        self.invocation.runtime.events.flush();
    }

    pub fn finish(&self) {
        let [output, errors] = self.pending.take();
        self.show(Stream::Output, &output);
        self.show(Stream::Errors, &errors);
    }

    fn show(&self, stream: Stream, line: &[u8]) {
        let whole = String::from_utf8_lossy(line);
        let mut text =
            self.secrets.iter().fold(whole.trim_end().to_owned(), |text, secret| text.replace(secret, "********"));
        if line.len() == LONGEST_LINE {
            // The cut may have gone through a secret.
            let longest = self.secrets.first().map_or(0, String::len);
            text.truncate(text.floor_char_boundary(text.len().saturating_sub(longest)));
            text += " [cut off]";
        }
        if !text.is_empty() {
            let mark = if stream == Stream::Errors { '!' } else { '|' };
            self.invocation.project.notify(Notice::Output(format!(
                "  {} {mark} {}",
                self.invocation.host(),
                printable(&text)
            )));
        }
    }
}
