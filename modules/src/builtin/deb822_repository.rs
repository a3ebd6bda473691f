//! `deb822_repository`

use std::path::Path;

use understudy_compat::{Value, dict};

use crate::common::attributes::Attributes;
use crate::common::config_file;
use crate::host::fs;
use crate::spec::{Kind, Param, int, param, switch, text, texts};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "deb822_repository",
    run,
    &[
        text("state").default("present").choices(&["present", "absent"]),
        param("mode", Kind::Raw).default("0644"),
        // These came after Ansible 2.18. No library is needed here, so there is none to install.
        switch("install_python_debian").unlisted(),
        texts("exclude").unlisted().declined(),
        texts("include").unlisted().declined(),
    ],
)
.sharing(&[FIELDS]);

/// In the order of the file.
const FIELDS: &[Param] = &[
    switch("allow_downgrade_to_insecure"),
    switch("allow_insecure"),
    switch("allow_weak"),
    texts("architectures"),
    switch("by_hash"),
    switch("check_date"),
    switch("check_valid_until"),
    texts("components"),
    int("date_max_future"),
    switch("enabled"),
    text("inrelease_path"),
    texts("languages"),
    text("name").required(),
    switch("pdiffs"),
    text("signed_by"),
    texts("suites"),
    texts("targets"),
    switch("trusted"),
    texts("types").default("deb"),
    texts("uris"),
];

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["signed_by"])?;
    let (args, name) = (&task.args, task.args.text("name"));
    if let Some(kind) = args.texts("types").into_iter().find(|kind| !matches!(*kind, "deb" | "deb-src")) {
        fail!("types takes deb and deb-src, not {kind}.");
    }
    let stem = file_stem(name);
    let file = format!("/etc/apt/sources.list.d/{stem}.sources");
    if stem != name.replace(' ', "-") && !fs::exists(&file) && !fs::is_simulated() {
        decline!("releases of Ansible make different file names of this name");
    }
    if args.text("state") == "absent" {
        let [armored, binary] = ["asc", "gpg"].map(|ending| format!("/etc/apt/keyrings/{stem}.{ending}"));
        let found: Vec<_> = [&file, &armored, &binary].into_iter().filter(|path| fs::exists(path)).collect();
        for path in found.iter().filter(|_| !task.check_mode) {
            fs::remove_file(path).or_fail("Could not remove the file", path)?;
        }
        let changed = !found.is_empty();
        return Ok(dict! { "changed" => changed, "repo" => Value::None, "dest" => &file, "key_filename" => &binary });
    }

    let key_file = key_file(task)?;
    let new = config_file::join(FIELDS.iter().filter_map(|field| Some(entry(field.name, args.get(field.name)?))));
    let mut changed = config_file::read(&file)?.as_ref() != Some(&new);
    if changed && !task.check_mode {
        config_file::require_label(task, &file)?;
        config_file::replace(task, &file, &new)?;
    }
    changed |= Attributes::of(task).enforce(Path::new(&file))?;
    Ok(dict! { "changed" => changed, "repo" => new, "dest" => file, "key_filename" => key_file })
}

fn file_stem(name: &str) -> String {
    let (mut stem, mut is_in_gap) = (String::new(), false);
    for mark in name.to_lowercase().chars() {
        let is_gap = mark == '_' || mark.is_whitespace();
        match mark {
            'a'..='z' | '0'..='9' | '-' => stem.push(mark),
            _ if is_gap && !is_in_gap => stem.push('-'),
            _ => {}
        }
        is_in_gap = is_gap;
    }
    stem
}

/// `signed_by`, if that is a file on the host. Anything else but a URL is a key or a fingerprint.
fn key_file<'a>(task: &'a Task) -> Result<Option<&'a str>> {
    let given = task.args.text("signed_by");
    let is_scheme = |word: &str| word.chars().all(|mark| mark.is_ascii_alphanumeric() || "+-.".contains(mark));
    if given.trim_start().split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme)) {
        decline!("it does not fetch signed_by from a URL");
    }
    Ok(fs::is_file(given).then_some(given))
}

fn entry(argument: &str, value: &Value) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let field = match argument {
        "name" => "X-Repolib-Name".into(),
        "uris" => "URIs".into(),
        _ => argument.split('_').map(capitalised).collect::<Vec<_>>().join("-"),
    };
    let text = match value {
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.into(),
        _ => value.one_or_many().iter().map(Value::to_string).collect::<Vec<_>>().join(" "),
    };
    if text.contains('\n') {
        let lines = text.trim().lines().map(str::trim).map(|line| if line.is_empty() { "." } else { line });
        return lines.fold(format!("{field}:"), |entry, line| entry + "\n    " + line);
    }
    if text.is_empty() { format!("{field}:") } else { format!("{field}: {text}") }
}
