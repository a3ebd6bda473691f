//! `get_url`

use std::path::Path;
use std::time::Instant;

use understudy_compat::{Dict, Value, dict};

use crate::Scratch;
use crate::common::attributes::{self, Attributes, Changes};
use crate::common::http::url::Url;
use crate::common::http::{self, Call, Response};
use crate::common::staged::StagedFile;
use crate::host::{digest, files};
use crate::spec::{Kind, int, off, param, path, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "get_url",
    run,
    &[
        text("url").required(),
        text("url_username").aliases(&["username"]),
        path("dest").required(),
        off("backup"),
        text("checksum").default(""),
        int("timeout").default("10"),
        param("headers", Kind::Dict),
        path("tmp_dest"),
    ],
)
.sharing(&[http::PARAMS, attributes::PARAMS]);

fn run(task: &Task) -> Outcome {
    let mut result = dict! {
        "changed" => false, "checksum_dest" => Value::None, "checksum_src" => Value::None,
        "dest" => task.args.text("dest"), "elapsed" => 0, "url" => task.args.text("url"),
    };
    match download(task, &mut result) {
        Ok(()) => Ok(result),
        Err(stop) => Err(stop.with_defaults(result)),
    }
}

fn download(task: &Task, result: &mut Dict) -> Result<()> {
    let (args, attributes, start) = (&task.args, Attributes::of(task), Instant::now());
    let parent = args.non_empty("tmp_dest").map_or_else(|| task.environment.temp_folder(), Into::into);
    if !parent.is_dir() {
        fail!(
            "{} {}",
            parent.display(),
            if parent.exists() { "is a file but should be a directory." } else { "directory does not exist." }
        );
    }
    let scratch = Scratch::new_in(&parent).or_fail("Unable to make a temporary folder", &parent)?;
    let (body, dest) = (scratch.path().join("download"), Path::new(args.text("dest")));
    let expected = expected_checksum(task, &body)?;
    let actual = |path: &Path| expected.as_ref().and_then(|(algorithm, _)| digest::of_file(algorithm, path).ok());
    let wanted = expected.as_ref().map(|(_, digest)| digest.clone());
    if wanted.is_some() && !args.flag("force") && actual(dest) == wanted {
        let changed = attributes.enforce(dest)?;
        let message = if changed { "file already exists but file attributes changed" } else { "file already exists" };
        result.update(&dict! { "changed" => changed, "msg" => message });
        return Ok(());
    }

    if !dest.is_file() {
        attributes::require_default_labels(task)?;
    }
    let mut call = Call::new(task, args.text("url"))?;
    if wanted.is_none() && !args.flag("force") {
        call.unless_older_than(dest);
    } else if dest.is_file() {
        call.default_header("cache-control", "no-cache");
    }
    if task.check_mode {
        call.method = "HEAD".into();
    }
    let response = call.send(&body)?;
    result.update(&dict! { "elapsed" => start.elapsed().as_secs(), "msg" => &response.message });
    if response.status != 200 {
        result.retain(|key, _| !key.to_string().starts_with("checksum_"));
        return match response.status {
            304 => {
                result.insert("status_code", 304);
                Ok(())
            }
            -1 => fail!("{}", response.message),
            status => fail!("Request failed"; "status_code" => status, "response" => response.message),
        };
    }
    let dest = if dest.is_dir() { dest.join(file_name(&response)) } else { dest.to_owned() };
    let (new, old) = (digest::checksum(&body), digest::checksum(&dest));
    result.update(&dict! { "src" => body.as_path(), "dest" => dest.as_path(), "checksum_src" => new.clone(), "checksum_dest" => old.clone() });
    let folder = if args.text("dest").ends_with('/') { args.text("dest").as_ref() } else { files::folder_of(&dest) };
    if !folder.exists() {
        fail!("Destination {} does not exist", folder.components().as_path().display());
    }
    let guarded = if dest.exists() { &dest } else { folder };
    if !files::can_access(guarded, rustix::fs::Access::WRITE_OK) {
        fail!("Destination {} is not writable", guarded.display());
    }
    if task.check_mode {
        result.insert("changed", new != old);
        return Ok(());
    }
    if let Some((wanted, found)) = wanted.zip(actual(&body)).filter(|(wanted, found)| wanted != found) {
        fail!("The checksum for {} did not match {wanted}; it was {found}.", body.display());
    }
    if new != old {
        let staged = StagedFile::new(task, &dest, |file| file.copy_from(&body))?;
        if let Some(backup) =
            staged.set_attributes(&attributes, &mut Changes::default()).and_then(|()| staged.commit(task))?
        {
            result.insert("backup_file", backup);
        }
    }
    let changed = attributes.enforce(&dest)? || new != old;
    result.update(&dict! { "changed" => changed, "md5sum" => digest::of_file("md5", &dest).ok(), "status_code" => response.status });
    Ok(())
}

/// The name to save the content under, when `dest` is a folder.
fn file_name(response: &Response) -> &str {
    let attachment = response.header("content-disposition").and_then(|value| value.strip_prefix("attachment;"));
    let offered =
        attachment.and_then(|rest| rest.trim_start().strip_prefix("filename=")?.split('"').find(|it| !it.is_empty()));
    http::safe_file_name(offered.unwrap_or(Url::split(&response.url).file_name()))
}

/// The algorithm and the digest of the `checksum` argument, which may name a list to download to `temp_file`.
fn expected_checksum<'a>(task: &'a Task, temp_file: &Path) -> Result<Option<(&'a str, String)>> {
    let Some(given) = task.args.non_empty("checksum") else { return Ok(None) };
    let Some((algorithm, digest)) = given.split_once(':') else {
        fail!("The checksum parameter has to be in format <algorithm>:<checksum>")
    };
    if ["sha3_", "sha512_", "blake2", "sm3", "ripemd"].iter().any(|family| algorithm.starts_with(family))
        || algorithm.contains(|letter: char| letter.is_ascii_uppercase())
    {
        decline!("it does not hash with {algorithm}");
    } else if !digest::ALGORITHMS.contains(&algorithm) {
        fail!("Could not hash with algorithm '{algorithm}'. Available algorithms: {}", digest::ALGORITHMS.join(", "));
    }
    let digest = if digest.contains("://") { listed_digest(task, digest, temp_file)? } else { digest.to_owned() };
    let digest = digest.to_lowercase().replace(|mark: char| !mark.is_alphanumeric(), "");
    if digest.is_empty() || !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        fail!("The checksum format is invalid");
    }
    Ok(Some((algorithm, digest)))
}

fn listed_digest(task: &Task, list: &str, temp_file: &Path) -> Result<String> {
    let response = Call::new(task, list)?.send(temp_file)?;
    if response.status != 200 {
        fail!("Request failed"; "status_code" => response.status, "response" => response.message, "url" => list);
    }
    let (text, name) = (files::read_text(temp_file).unwrap_or_default(), Url::split(task.args.text("url")).file_name());
    let mut entries = text.lines().filter_map(|line| line.split_once(' '));
    let own = entries.find(|(_, file)| file.trim_start_matches([' ', '*', '.', '/']) == name).map(|(digest, _)| digest);
    match own.or(Some(text.trim()).filter(|alone| !alone.contains(char::is_whitespace))) {
        Some(digest) => Ok(digest.to_owned()),
        None => fail!("Unable to find a checksum for file '{name}' in '{list}'"),
    }
}
