//! `blockinfile`

use std::ops::Range;

use understudy_compat::dict;

use crate::common::attributes;
use crate::common::byte_pattern::BytePattern;
use crate::common::edit::{self, TextFile, splice};
use crate::spec::{Rule, off, text};
use crate::task::{Module, Outcome, Result, Task, fail};

pub(super) const MODULE: Module = Module::new(
    "blockinfile",
    run,
    &[
        text("state").default("present").choices(&["absent", "present"]),
        text("marker").default("# {mark} ANSIBLE MANAGED BLOCK"),
        text("block").default("").aliases(&["content"]),
        text("insertafter"),
        text("insertbefore"),
        off("create"),
        text("encoding").unlisted(),
        text("marker_begin").default("BEGIN"),
        text("marker_end").default("END"),
        off("append_newline"),
        off("prepend_newline"),
    ],
)
.sharing(&[edit::PARAMS, attributes::PARAMS])
.rules(&[Rule::Exclusive(&["insertbefore", "insertafter"])]);

fn run(task: &Task) -> Outcome {
    let (args, file) = (&task.args, TextFile::open(task)?);
    let is_wanted = args.text("state") == "present";
    match file.content {
        None if !args.flag("create") => fail!("Path {} does not exist !", file.path; "rc" => 257),
        None if !is_wanted => {
            return Ok(dict! { "changed" => false, "msg" => format!("File {} not present", file.path) });
        }
        _ => {}
    }
    let [begin, end] =
        ["marker_begin", "marker_end"].map(|mark| args.text("marker").replace("{mark}", args.text(mark)) + "\n");
    let lines = split_lines(file.text());
    let place = place(task, &lines, [&begin, &end])?;
    let (before, after) = (&lines[..place.start], &lines[place.end..]);

    let body = args.non_empty("block").filter(|_| is_wanted).map(|body| body.strip_suffix('\n').unwrap_or(body));
    let block = body.map(|body| format!("{begin}{body}\n{end}")).unwrap_or_default();
    let margin = |switch, neighbour: Option<&&str>| {
        if is_wanted && args.flag(switch) && neighbour.is_some_and(|line| *line != "\n") { "\n" } else { "" }
    };
    let padded = [margin("prepend_newline", before.last()), &block, margin("append_newline", after.first())].concat();
    let text = splice(before, &padded, after);

    let message = match &file.content {
        None => Some("File created"),
        Some(old) if *old == text => None,
        Some(_) => Some(if body.is_some() { "Block inserted" } else { "Block removed" }),
    };
    let mut saved = file.save(message.map(|message| (text, message.into())))?;
    if let Some(backup) = saved.backup {
        saved.result.insert("backup_file", backup);
    }
    Ok(saved.result)
}

/// The lines, each with its ending. Unlike `lineinfile`, this module also ends a line at a lone carriage return.
fn split_lines(text: &str) -> Vec<&str> {
    let ends =
        text.match_indices(['\r', '\n']).map(|(at, _)| at + 1).filter(|end| !text[end - 1..].starts_with("\r\n"));
    let mut start = 0;
    ends.chain([text.len()])
        .map(|end| &text[std::mem::replace(&mut start, end)..end])
        .filter(|line| !line.is_empty())
        .collect()
}

/// The lines of the old block, or the empty range where a new one goes.
fn place(task: &Task, lines: &[&str], markers: [&str; 2]) -> Result<Range<usize>> {
    if let [Some(begin), Some(end)] = markers.map(|marker| lines.iter().rposition(|line| *line == marker)) {
        return Ok(begin.min(end)..begin.max(end) + 1);
    }
    let index = match (task.args.optional("insertafter"), task.args.optional("insertbefore")) {
        (None, Some("BOF")) => Some(0),
        (Some("EOF"), _) | (None, None) => None,
        (Some(after), _) => anchor(after, lines, |(_, end)| end)?.map(|index| index + 1),
        (None, Some(before)) => anchor(before, lines, |(start, _)| start)?,
    };
    let index = index.unwrap_or(lines.len()).min(lines.len());
    Ok(index..index)
}

/// The last line that matches, or for a pattern that starts with `(?m)`, the line at one `edge` of its first match.
fn anchor(source: &str, lines: &[&str], edge: fn((usize, usize)) -> usize) -> Result<Option<usize>> {
    let pattern = BytePattern::new(source)?;
    let flags = source.strip_prefix("(?").and_then(|rest| rest.split_once(')')).map_or("", |(flags, _)| flags);
    if !(flags.contains('m') && flags.bytes().all(|flag| flag.is_ascii_alphabetic())) {
        return Ok(lines.iter().rposition(|line| pattern.is_match(line)));
    }
    Ok(pattern.line_numbers(&lines.concat()).map(edge))
}
