//! `community.crypto.openssh_keypair`, through `ssh-keygen`.

use std::path::{Path, PathBuf};

use understudy_compat::{Dict, Value, dict};

use crate::common::attributes::{self, Attributes, Changes};
use crate::common::config_file;
use crate::common::staged::StagedFile;
use crate::host::{files, fs};
use crate::spec::{int, off, path, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline};

pub(super) const MODULE: Module = Module::new(
    "openssh_keypair",
    run,
    &[
        path("path").required(),
        text("state").default("present").declined(),
        text("type").default("rsa").choices(&["rsa", "dsa", "rsa1", "ecdsa", "ed25519"]),
        int("size"),
        text("comment"),
        off("force"),
        text("regenerate").default("partial_idempotence").choices(&[
            "never",
            "fail",
            "partial_idempotence",
            "full_idempotence",
            "always",
        ]),
        text("passphrase").secret().declined(),
        text("private_key_format").default("auto").declined(),
        text("backend").default("auto").choices(&["auto", "cryptography", "opensshbin"]),
    ],
)
.sharing(&[attributes::PARAMS]);

/// The two halves as a diff shows them, and the public key with its algorithm.
#[derive(Clone, Default)]
struct Pair {
    details: Dict,
    public_key: String,
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &[])?;
    let (args, kind) = (&task.args, task.args.text("type"));
    let size = match (kind, args.int("size")) {
        ("rsa", None) => 4096,
        ("ed25519", _) | ("ecdsa", None) => 256,
        ("rsa", Some(size @ 1024..)) | ("ecdsa", Some(size @ (256 | 384 | 521))) => size,
        _ => decline!("it makes no key of this type and size"),
    };
    let halves @ [private, _] = &["", ".pub"].map(|ending| PathBuf::from(format!("{}{ending}", args.text("path"))));
    if args.text("backend") == "cryptography" || task.tool("ssh-keygen").is_err() {
        decline!("it works only through ssh-keygen");
    } else if !fs::is_dir(files::folder_of(private)) || halves.iter().any(fs::is_symlink) {
        decline!("the key's folder is missing, or a half is a link");
    } else if args.text("comment").starts_with('~') || args.text("comment").contains('$') {
        decline!("Ansible expands the variables in comment");
    }

    let old = inspect(task, halves)?;
    let fits = old.details.get("size") == Some(&Value::from(size)) && old.details.get_str("type") == Some(kind);
    let mut changed = match args.text("regenerate") {
        policy if policy == "always" || args.flag("force") || !fs::exists(private) => true,
        "fail" if !fits => decline!("the key is of another type or size"),
        policy => policy != "never" && !fits,
    };
    // Deriving the public key also shows that the private one is whole, and has no passphrase.
    if fs::exists(private) {
        let derived = task.tool("ssh-keygen")?.args(["-P", "", "-y", "-f"]).arg(private).run()?;
        let is_partner = derived.stdout.split_whitespace().take(2).eq(old.public_key.split(' '))
            && args.optional("comment").is_none_or(|comment| old.details.get_str("comment") == Some(comment));
        if derived.rc != 0 || !changed && !is_partner {
            decline!("the private key cannot be read, or the public key or its comment differs");
        }
    }
    let new = if changed && !task.check_mode {
        generate(task, halves, size).and_then(|()| inspect(task, halves))?
    } else {
        old.clone()
    };
    for half in halves {
        changed |= Attributes::of(task).enforce(half)?;
    }
    let shown = |name| new.details.get_str(name).unwrap_or_default();
    let mut result = dict! {
        "changed" => changed, "size" => size, "type" => kind, "filename" => args.text("path"),
        "fingerprint" => shown("fingerprint"), "public_key" => &new.public_key, "comment" => shown("comment"),
    };
    if task.diff {
        result.insert("diff", dict! { "before" => old.details, "after" => new.details });
    }
    Ok(result)
}

fn inspect(task: &Task, [private, public]: &[PathBuf; 2]) -> Result<Pair> {
    let mut pair = Pair::default();
    if fs::exists(private) {
        let listed = task.tool("ssh-keygen")?.args(["-l", "-f"]).arg(private).run()?.stdout;
        let [size, fingerprint, .., kind] = listed.split_whitespace().collect::<Vec<_>>()[..] else {
            decline!("ssh-keygen cannot read the key")
        };
        let (size, kind) = (size.parse::<i64>().ok(), kind.trim_matches(['(', ')']).to_lowercase());
        pair.details = dict! { "size" => size, "type" => kind, "fingerprint" => fingerprint, "format" => "" };
    }
    let text = config_file::read_any_newline(public)?.unwrap_or_default();
    if let [algorithm, blob, ref comment @ ..] = text.trim_matches([' ', '\n']).split(' ').collect::<Vec<_>>()[..] {
        pair.details.update(&dict! { "comment" => comment.join(" "), "public_key" => blob });
        pair.public_key = format!("{algorithm} {blob}");
    }
    Ok(pair)
}

fn generate(task: &Task, halves: &[PathBuf; 2], size: i64) -> Result<()> {
    halves.iter().try_for_each(|half| config_file::require_label(task, half))?;
    let beside = files::folder_of(&halves[0]);
    let folder = fs::TempFolder::new_in(beside).or_fail("Could not make a private folder", beside)?;
    let drafts = ["key", "key.pub"].map(|name| folder.path().join(name));
    let keygen = task.tool("ssh-keygen")?.args(["-q", "-N", "", "-b", &size.to_string(), "-t", task.args.text("type")]);
    keygen.args(["-C", task.args.text("comment"), "-f"]).arg(&drafts[0]).check()?;
    drafts.iter().zip(halves).try_for_each(|(draft, half)| put(task, draft, half))
}

/// A new file keeps the mode that `ssh-keygen` gave it, and one that replaces another takes that one's.
fn put(task: &Task, draft: &Path, half: &Path) -> Result<()> {
    let staged = StagedFile::new(task, half, |file| file.copy_from(draft))?;
    fs::metadata(draft).and_then(|made| fs::chmod(&staged.path, made.mode)).or_fail("chmod failed", half)?;
    staged.set_attributes(&Attributes::of(task), &mut Changes::default())?;
    staged.commit(task).map(drop)
}
