//! `ansible.posix.authorized_key`

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use understudy_compat::dict;

use crate::common::attributes::Attributes;
use crate::common::config_file;
use crate::host::accounts::{self, User};
use crate::host::{files, fs};
use crate::spec::{off, on, path, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "authorized_key",
    run,
    &[
        text("user").required(),
        text("key").required(),
        text("state").default("present").choices(&["absent", "present"]),
        path("path"),
        text("key_options"),
        text("comment"),
        on("manage_dir"),
        off("exclusive"),
        on("validate_certs"),
        off("follow"),
    ],
);

#[derive(Clone)]
struct Key {
    options: Vec<String>,
    algorithm: String,
    blob: String,
    comment: String,
}

/// A line of the file, and where it goes.
struct Line {
    position: usize,
    text: String,
    key: Option<Key>,
}

/// By a key's blob, or by the whole text of any other line. So rewriting the file drops repetitions.
type Lines = IndexMap<String, Line>;

fn is_algorithm(word: &str) -> bool {
    const CURVES: [&str; 3] = ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"];
    const OTHERS: [&str; 5] = ["ssh-ed25519", "ssh-rsa", "ssh-dss", "rsa-sha2-256", "rsa-sha2-512"];
    const OF_OPENSSH: [&str; 3] = ["sk-ecdsa-sha2-nistp256", "sk-ssh-ed25519", "ssh-xmss"];
    let is_standard = |name| CURVES.contains(&name) || OTHERS.contains(&name);
    match (word.strip_suffix("-cert-v01@openssh.com"), word.strip_suffix("@openssh.com")) {
        (Some(name), _) => is_standard(name) || OF_OPENSSH.contains(&name),
        (_, Some(name)) => OF_OPENSSH.contains(&name) || name == "webauthn-sk-ecdsa-sha2-nistp256",
        _ => is_standard(word),
    }
}

/// Splits at the commas that are outside quotes.
fn split_options(text: &str) -> Result<Vec<String>> {
    let mut quote = None;
    let is_separator = |mark: char| {
        match quote {
            None if matches!(mark, '"' | '\'') => quote = Some(mark),
            Some(open) if open == mark => quote = None,
            _ => {}
        }
        quote.is_none() && mark == ','
    };
    let options: Vec<_> = text.split(is_separator).filter(|_| !text.is_empty()).map(str::to_owned).collect();
    if quote.is_some() || options.iter().any(String::is_empty) {
        decline!("a key's options are malformed");
    }
    Ok(options)
}

impl Key {
    fn parse(line: &str) -> Result<Option<Key>> {
        let line = line.replace("\\#", "#");
        let words: Vec<_> = line.split_whitespace().collect();
        let Some(at) = words.iter().position(|word| is_algorithm(word)).filter(|_| words[0] != "#") else {
            return Ok(None);
        };
        let [algorithm, blob, comment @ ..] = &words[at..] else { decline!("a line ends after the key's type") };
        let (options, comment) = (split_options(&words[..at].join(" "))?, comment.join(" "));
        Ok(Some(Key { options, algorithm: (*algorithm).into(), blob: (*blob).into(), comment }))
    }

    /// The order of options counts only among those of one name.
    fn is_same(&self, other: &Key) -> bool {
        let sorted = |key: &Key| {
            let mut options = key.options.clone();
            options.sort_by(|one, two| one.split('=').next().cmp(&two.split('=').next()));
            options
        };
        (&self.algorithm, &self.comment, sorted(self)) == (&other.algorithm, &other.comment, sorted(other))
    }

    fn at(self, position: usize) -> Line {
        let options = if self.options.is_empty() { String::new() } else { self.options.join(",") + " " };
        let text = format!("{options}{} {} {}\n", self.algorithm, self.blob, self.comment);
        Line { position, text, key: Some(self) }
    }
}

fn parse_file(text: &str) -> Result<Lines> {
    let entry = |(position, line): (usize, &str)| {
        let is_comment = line.split_whitespace().next() == Some("#");
        let text = if is_comment { line.replace("\\#", "#") } else { line.to_owned() };
        Ok(match Key::parse(line)? {
            Some(key) => (key.blob.clone(), key.at(position)),
            None => (text.clone(), Line { position, text, key: None }),
        })
    };
    text.split_inclusive('\n').enumerate().map(entry).collect()
}

fn given_keys(task: &Task) -> Result<Vec<Key>> {
    let (args, given) = (&task.args, task.args.text("key"));
    if given.starts_with("http") || given.starts_with("file") {
        decline!("it does not fetch keys from a URL");
    }
    let key = |line: &str| {
        let mut key = match Key::parse(line)? {
            Some(key) => key,
            None if line.trim_start().starts_with('#') => decline!("an indented comment is among the keys"),
            None => fail!("This is not a public key: {line}"),
        };
        key.options = args.optional("key_options").map(split_options).transpose()?.unwrap_or(key.options);
        key.comment = args.optional("comment").map_or(key.comment, str::to_owned);
        Ok(key)
    };
    given.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(key).collect()
}

/// Returns whether anything changed.
fn edit(task: &Task, lines: &mut Lines, keys: &[Key]) -> bool {
    let (count, mut changed) = (lines.len(), false);
    if task.args.text("state") == "absent" {
        lines.retain(|blob, _| keys.iter().all(|key| key.blob != *blob));
        return lines.len() != count;
    }
    for (index, key) in keys.iter().enumerate() {
        if !lines.get(&key.blob).and_then(|line| line.key.as_ref()).is_some_and(|old| old.is_same(key)) {
            lines.shift_remove(&key.blob);
            lines.insert(key.blob.clone(), key.clone().at(count + index));
            changed = true;
        }
    }
    if task.args.flag("exclusive") {
        lines.retain(|blob, _| keys.iter().any(|key| key.blob == *blob));
    }
    changed || lines.len() != count
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["key"])?;
    let (args, name) = (&task.args, task.args.text("user"));
    let (keys, user) = (given_keys(task)?, accounts::user_named(name));
    let file = match (args.optional("path"), &user) {
        (Some(path), _) if user.is_some() || task.check_mode => PathBuf::from(path),
        (None, Some(user)) => Path::new(&user.home).join(".ssh/authorized_keys"),
        _ => fail!("There is no user {name}. Make the user first, or in check mode give path."),
    };
    if !file.is_absolute() || args.flag("follow") && files::real_path(&file).as_os_str() != file.as_os_str() {
        decline!("the path is relative, or follow would change it");
    }
    // Releases of ansible.posix disagree on a file that this user may not even look for.
    if fs::metadata(&file).is_err_and(|error| error.kind() != std::io::ErrorKind::NotFound) {
        decline!("the file is out of reach");
    }
    let old = config_file::read_any_newline(&file)?.unwrap_or_default();
    let mut lines = parse_file(&old)?;
    let mut result = args.values.clone();
    result.insert("keyfile", file.as_path());
    if !edit(task, &mut lines, &keys) {
        return Ok(result);
    }
    lines.sort_by(|_, one, _, two| one.position.cmp(&two.position));
    let new: String = lines.values().map(|line| line.text.as_str()).collect();
    if let Some(user) = user.filter(|_| !task.check_mode) {
        write(task, &user, &file, &new)?;
    }
    if task.diff {
        let file = file.as_path();
        result
            .insert("diff", dict! { "before_header" => file, "after_header" => file, "before" => old, "after" => new });
    }
    result.insert("changed", true);
    Ok(result)
}

fn write(task: &Task, user: &User, file: &Path, text: &str) -> Result<()> {
    let (folder, own_id) = (files::folder_of(file), rustix::process::geteuid().as_raw());
    if fs::is_symlink(file) || fs::is_symlink(folder) {
        decline!("the file or its folder is a link, which releases of ansible.posix treat differently");
    } else if ![0, user.uid].contains(&own_id) && !fs::is_simulated() {
        decline!("only root can give the file to another user");
    }
    config_file::require_label(task, file)?;
    let private =
        |mode: &str| Attributes { task, mode: Some(mode.into()), owner: Some(Ok(user.uid)), group: Some(Ok(user.gid)) };
    if task.args.flag("manage_dir") {
        if !fs::exists(folder) {
            fs::create_dir(folder, 0o700).or_fail("Could not make the folder", folder)?;
            config_file::restore_label(task, folder)?;
        }
        private("0700").enforce(folder)?;
    }
    fs::create_dir_all(folder).or_fail("Could not make the folder", folder)?;
    config_file::replace_with(&private("0600"), file, text).map(drop)
}
