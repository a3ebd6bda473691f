//! Lets hosts that connect together share one `ssh -G`, if the configuration cannot tell them apart.

use std::collections::HashMap;
use std::fs;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::settings::Settings;

/// After this long, the configuration is read again.
const SHELF_LIFE: Duration = Duration::from_secs(1);

/// Holds `None` if each host needs its own answer.
type Answer = Arc<OnceLock<Option<Settings>>>;

/// Answers by command line, each with the time of its question.
#[derive(Default)]
pub struct SharedSettings(Mutex<HashMap<Vec<String>, (Instant, Answer)>>);

impl SharedSettings {
    /// As [`Settings::ask`].
    pub(super) fn ask(&self, program: &str, arguments: &[String], address: &str) -> Result<Option<Settings>, String> {
        let ask = || Settings::ask(program, arguments, address);
        if !is_taken_as_written(address) || arguments.iter().any(|word| names_host(word)) {
            return ask();
        }
        let answer = {
            let mut answers = self.0.lock();
            answers.retain(|_, (asked, _)| asked.elapsed() < SHELF_LIFE);
            let line = [&[program.to_owned()], arguments].concat();
            answers.entry(line).or_insert_with(|| (Instant::now(), Answer::default())).1.clone()
        };
        let mut own = None;
        let shared = answer.get_or_init(|| own.insert(ask()).clone().ok().flatten().filter(fits_every_host));
        own.unwrap_or_else(|| shared.as_ref().map_or_else(ask, |settings| Ok(Some(settings.for_host(address)))))
    }

    pub fn forget(&self) {
        self.0.lock().clear();
    }
}

/// ssh rewrites other addresses, such as `User@Host` and `127.1`.
fn is_taken_as_written(address: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_".contains(&byte);
    address.parse::<Ipv4Addr>().is_ok()
        || (address.starts_with(|first: char| first.is_ascii_lowercase()) && address.bytes().all(is_plain))
}

/// Whether an option may hold a token such as `%h`, or change the host's name.
fn names_host(option: &str) -> bool {
    option.contains('%') || option.to_lowercase().contains("hostname")
}

fn fits_every_host(settings: &Settings) -> bool {
    // With no file named, this ssh may word its log in another way.
    !settings.files.is_empty()
        && settings.files.iter().all(|file| fs::read_to_string(file).is_ok_and(|text| is_uniform(&text)))
}

fn is_uniform(configuration: &str) -> bool {
    configuration.lines().map(str::trim).filter(|line| !line.starts_with('#')).all(|line| {
        let line = line.to_lowercase();
        match line.split([' ', '\t', '=', '"']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["host", "*"] => true,
            ["host" | "match", ..] => false,
            _ => !names_host(&line),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_configuration_that_names_no_host_is_uniform() {
        assert!(is_uniform("# Host web\nInclude more\nHost *\n  SendEnv LANG\n  HostKeyAlgorithms ssh-ed25519"));
        for line in ["Host web", "HOST=web", "Host * !db", " Match all", "HostName db", "IdentityFile ~/%h"] {
            assert!(!is_uniform(line), "{line}");
        }
    }

    #[test]
    fn an_address_that_ssh_would_rewrite_is_not_shared() {
        assert!(["web-1.example", "192.0.2.1"].into_iter().all(is_taken_as_written));
        assert!(!["Web", "me@web", "127.1", "::1", "ssh://web"].into_iter().any(is_taken_as_written));
    }
}
