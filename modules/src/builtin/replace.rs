//! `replace`

use understudy_compat::dict;
use understudy_compat::pattern::Flags;

use crate::common::attributes;
use crate::common::edit::{self, TextFile};
use crate::spec::text;
use crate::task::{Module, Outcome, Stop, Task, compile_multiline, compile_with, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "replace",
    run,
    &[
        text("regexp").required(),
        text("replace").default(""),
        text("after"),
        text("before"),
        text("encoding").default("utf-8"),
    ],
)
.sharing(&[edit::PARAMS, attributes::PARAMS]);

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    if !matches!(args.text("encoding").to_lowercase().as_str(), "utf-8" | "utf8") {
        decline!("it reads only UTF-8");
    }
    let file = TextFile::open(task)?.with_unix_endings(args.is_newer);
    let Some(old) = &file.content else { fail!("Path {} does not exist !", file.path; "rc" => 257) };

    let (after, before) = (args.text("after"), args.text("before"));
    let mut span = 0..old.len();
    if !(after.is_empty() && before.is_empty()) {
        let source = format!(
            "{after}(?P<subsection>.*{}){before}",
            if after.is_empty() || before.is_empty() { "" } else { "?" }
        );
        let bounds = compile_with(&source, Flags { dot_all: true, ..Flags::default() })?;
        let Some(section) = bounds.search(old).and_then(|found| found.span(bounds.group_index("subsection")?)) else {
            let message = format!("Pattern for before/after params did not match the given file: {source}");
            return Ok(dict! { "rc" => 0, "msg" => message, "changed" => false });
        };
        span = section;
    }
    let (section, count) = compile_multiline(args.text("regexp"))?
        .sub(args.text("replace"), &old[span.clone()], 0)
        .map_err(|error| Stop::failed(format!("Unable to process replace due to error: {error}")))?;
    let new = [&old[..span.start], &section, &old[span.end..]].concat();

    let mut saved = file.save((new != *old).then(|| (new.clone(), format!("{count} replacements made"))))?;
    saved.result.remove("diff");
    saved.result.insert("rc", 0);
    if task.diff && new != *old {
        saved.result.insert(
            "diff",
            dict! { "before_header" => file.path, "before" => old, "after_header" => file.path, "after" => new },
        );
    }
    if let Some(backup) = saved.backup {
        saved.result.insert("backup_file", backup);
    }
    Ok(saved.result)
}
