//! `slurp`

use std::io::{ErrorKind, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use understudy_compat::{binary, dict};

use crate::host::{describe_error, fs};
use crate::spec::{on, path};
use crate::task::{Module, Outcome, Task, fail};

const MAX_SIZE: usize = 128 << 20;

pub(super) const MODULE: Module =
    Module::new("slurp", run, &[path("src").required().aliases(&["path"]), on("armor").unlisted()]).on_any_host();

fn run(task: &Task) -> Outcome {
    let (source, mut content) = (task.args.text("src"), Vec::new());
    match fs::open(source).and_then(|file| file.take(MAX_SIZE as u64 + 1).read_to_end(&mut content)) {
        Ok(..=MAX_SIZE) if !task.args.flag("armor") => {
            Ok(dict! { "content" => binary::to_text(&content), "source" => source, "encoding" => "utf-8" })
        }
        Ok(..=MAX_SIZE) => {
            Ok(dict! { "content" => BASE64_STANDARD.encode(content), "source" => source, "encoding" => "base64" })
        }
        Ok(_) => fail!("{source} is over slurp's limit of {} MiB. Use fetch instead.", MAX_SIZE >> 20),
        Err(error) => {
            let mut message = match error.kind() {
                ErrorKind::NotFound => format!("file not found: {source}"),
                ErrorKind::PermissionDenied => format!("file is not readable: {source}"),
                ErrorKind::IsADirectory => format!("source is a directory and must be a file: {source}"),
                _ => format!("unable to slurp file: {}: '{source}'", describe_error(&error)),
            };
            if task.args.is_newer {
                message[..1].make_ascii_uppercase();
            }
            fail!("{message}")
        }
    }
}
