//! File modes in all their spellings: a number, octal digits, or `chmod`'s symbols.

use understudy_compat::Value;

use super::{files, fs};

pub(crate) fn show(mode: u32) -> String {
    format!("0{:03o}", mode & 0o7777)
}

/// The mask of this process. Asking the kernel for it would change it for other threads.
pub(crate) fn umask() -> u32 {
    if fs::is_simulated() {
        return fs::UMASK;
    }
    let status = files::read_text("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("Umask:"));
    // Linux before 4.7 and macOS lack that field.
    let from_shell =
        || String::from_utf8(std::process::Command::new("/bin/sh").args(["-c", "umask"]).output().ok()?.stdout).ok();
    field
        .map(str::to_owned)
        .or_else(from_shell)
        .and_then(|digits| u32::from_str_radix(digits.trim(), 8).ok())
        .unwrap_or(0o022)
}

/// The mode that `wanted` gives to a file whose mode is `current`, or what is wrong with it.
pub(crate) fn resolve(wanted: &Value, current: u32, is_folder: bool) -> Result<u32, String> {
    if let Some(number) = wanted.as_i64() {
        return u32::try_from(number).map(|mode| mode & 0o7777).map_err(|_| format!("bad mode: {number}"));
    }
    let text = wanted.to_string();
    match u32::from_str_radix(text.trim().trim_start_matches("0o"), 8) {
        Ok(mode) => Ok(mode & 0o7777),
        Err(_) => text.split(',').try_fold(current & 0o7777, |mode, clause| {
            apply_clause(clause, mode, is_folder).ok_or_else(|| format!("bad symbolic permission for mode: {clause}"))
        }),
    }
}

/// Applies one clause, such as `ug+rw-x`.
fn apply_clause(clause: &str, mut mode: u32, is_folder: bool) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let mut parts = clause.split(OPERATORS);
    let classes = parts.next()?;
    let reach = classes.chars().try_fold(if classes.is_empty() { 0o7777 } else { 0 }, |reach, class| match class {
        'u' => Some(reach | 0o4700),
        'g' => Some(reach | 0o2070),
        'o' => Some(reach | 0o1007),
        'a' => Some(0o7777),
        _ => None,
    })?;
    let masked = if classes.is_empty() { umask() } else { 0 };
    for (operator, letters) in clause.matches(OPERATORS).zip(parts) {
        let named = letters.chars().try_fold(0, |bits, letter| {
            Some(
                bits | match letter {
                    'r' => 0o444 & !masked,
                    'w' => 0o222 & !masked,
                    'x' => 0o111 & !masked,
                    'X' if is_folder || mode & 0o111 != 0 => 0o111,
                    'X' => 0,
                    's' => 0o6000,
                    't' => 0o1000,
                    'u' => (mode >> 6 & 7) * 0o111,
                    'g' => (mode >> 3 & 7) * 0o111,
                    'o' => (mode & 7) * 0o111,
                    _ => return None,
                },
            )
        })?;
        mode = match operator {
            "+" => mode | named & reach,
            "-" => mode & !(named & reach),
            _ => mode & !reach | named & reach,
        };
    }
    Some(mode)
}
