//! `lineinfile`

use understudy_compat::dict;

use crate::common::attributes;
use crate::common::byte_pattern::BytePattern;
use crate::common::edit::{self, TextFile, splice};
use crate::spec::{Rule, off, text};
use crate::task::{Module, Outcome, Result, Task, fail};

pub(super) const MODULE: Module = Module::new(
    "lineinfile",
    run,
    &[
        text("state").default("present").choices(&["absent", "present"]),
        text("regexp").aliases(&["regex"]),
        text("search_string"),
        text("line").aliases(&["value"]),
        text("insertafter"),
        text("insertbefore"),
        off("backrefs"),
        off("create"),
        off("firstmatch"),
        text("encoding").unlisted(),
    ],
)
.sharing(&[edit::PARAMS, attributes::PARAMS])
.rules(&[
    Rule::Exclusive(&["insertbefore", "insertafter"]),
    Rule::Exclusive(&["regexp", "search_string"]),
    Rule::Exclusive(&["backrefs", "search_string"]),
]);

/// How the task picks out lines, other than by their whole text.
enum Selector<'a> {
    Pattern(BytePattern),
    Part(&'a str),
}

impl Selector<'_> {
    fn picks(&self, line: &str) -> bool {
        match self {
            Selector::Pattern(pattern) => pattern.is_match(line),
            Selector::Part(part) => line.contains(part),
        }
    }
}

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    for (name, noun, advice) in [
        (
            "regexp",
            "regular expression",
            " If this is desired, use '^' to match every line in the file and avoid this warning.",
        ),
        ("search_string", "search string", ""),
    ] {
        if args.optional(name) == Some("") {
            task.warn(format!(
                "The {noun} is an empty string, which will match every line in the file. This may have unintended \
                 consequences, such as replacing the last line in the file rather than appending.{advice}"
            ));
        }
    }
    let file = TextFile::open(task)?.with_unix_endings(reads_text(task));
    let regexp = args.optional("regexp").map(|source| pattern(task, source)).transpose()?;
    let selector = regexp.map(Selector::Pattern).or(args.optional("search_string").map(Selector::Part));
    let (edit, found) = match (args.text("state"), args.optional("line")) {
        ("absent", None) if selector.is_none() => {
            fail!("one of line, search_string, or regexp is required with state=absent")
        }
        ("absent", _) if file.content.is_none() => {
            return Ok(dict! { "changed" => false, "msg" => "file not present" });
        }
        ("absent", line) => {
            let goes = |old: &&str| selector.as_ref().map_or(Some(bare(old)) == line, |selector| selector.picks(old));
            let (gone, kept): (Vec<_>, Vec<_>) = file.lines().into_iter().partition(goes);
            ((!gone.is_empty()).then(|| (kept.concat(), format!("{} line(s) removed", gone.len()))), Some(gone.len()))
        }
        _ if args.flag("backrefs") && !args.has("regexp") => fail!("regexp is required with backrefs=true"),
        (_, None) => fail!("line is required with state=present"),
        _ if file.content.is_none() && !args.flag("create") => {
            fail!("Destination {} does not exist !", file.path; "rc" => 257)
        }
        (_, Some(line)) => (ensure_line(task, &file.lines(), selector.as_ref(), line)?, None),
    };
    let mut saved = file.save(edit)?;
    saved.result.insert("backup", saved.backup.unwrap_or_default());
    if let Some(found) = found {
        saved.result.insert("found", found);
    }
    Ok(saved.result)
}

/// The releases of Ansible that have `encoding` read and match text, and the older ones bytes.
fn reads_text(task: &Task) -> bool {
    task.args.is_newer || task.args.has("encoding")
}

fn pattern(task: &Task, source: &str) -> Result<BytePattern> {
    if reads_text(task) { BytePattern::over_text(source) } else { BytePattern::new(source) }
}

fn bare(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

fn ensure_line(
    task: &Task,
    lines: &[&str],
    selector: Option<&Selector>,
    line: &str,
) -> Result<Option<(String, String)>> {
    let args = &task.args;
    let position = |picks: &dyn Fn(&str) -> bool| match args.flag("firstmatch") {
        true => lines.iter().position(|line| picks(line)),
        false => lines.iter().rposition(|line| picks(line)),
    };
    let replace = |index: usize, new: &str| {
        let new = format!("{}\n", new.strip_suffix('\n').unwrap_or(new));
        Ok((lines[index] != new).then(|| (splice(&lines[..index], &new, &lines[index + 1..]), "line replaced".into())))
    };
    match (selector, selector.and_then(|selector| position(&|line| selector.picks(line)))) {
        (Some(Selector::Pattern(pattern)), Some(index)) if args.flag("backrefs") => {
            return replace(index, &pattern.expand(lines[index], line)?.unwrap_or_default());
        }
        (_, Some(index)) => return replace(index, line),
        _ => {}
    }

    let (after, before) = (args.non_empty("insertafter"), args.non_empty("insertbefore"));
    let anchor = after.filter(|after| *after != "EOF").or(before).filter(|anchor| *anchor != "BOF");
    let anchor = anchor
        .map(|source| pattern(task, source))
        .transpose()?
        .and_then(|pattern| position(&|old| bare(old) != line && pattern.is_match(old)));
    // With `firstmatch`, Ansible looks no further than the anchor.
    let searched = anchor.filter(|_| args.flag("firstmatch")).unwrap_or(lines.len());
    if let Some(index) = lines[..searched].iter().rposition(|old| bare(old) == line) {
        return replace(index, line);
    }
    let index = match anchor {
        _ if args.flag("backrefs") => return Ok(None),
        None if after.or(before) == Some("BOF") => 0,
        None => lines.len(),
        Some(index) if after.is_none() => index,
        Some(index) if lines.get(index + 1).is_some_and(|next| bare(next) == line) => return Ok(None),
        Some(index) => index + 1,
    };
    Ok(Some((splice(&lines[..index], &format!("{line}\n"), &lines[index..]), "line added".into())))
}
