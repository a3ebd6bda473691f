//! What `--diff` shows.

use similar::TextDiff;
use understudy_compat::rules::Rule;
use understudy_compat::{Value, json};

use super::{Colour, Screen};
use crate::event::Report;

/// A module's `diff` is one, or a list.
pub(super) fn show(screen: &mut Screen, report: &Report) {
    let diffs = report.values.get("diff").unwrap_or(&Value::None);
    let text: String = diffs.one_or_many().iter().map(|diff| render(diff, screen.diff_context)).collect();
    for line in text.split_terminator('\n') {
        let colour = match line.as_bytes().first() {
            Some(b'+') => Colour::Ok,
            Some(b'-') => Colour::Failed,
            Some(b'@') => Colour::Skipped,
            _ => Colour::Plain,
        };
        screen.line(colour, if report.rules.has(Rule::ConsoleOutput) { line.trim_end_matches('\r') } else { line });
    }
}

fn render(diff: &Value, context: usize) -> String {
    let mut text = String::new();
    for (side, name) in [("dst", "destination"), ("src", "source")] {
        if diff.get(&format!("{side}_binary")).is_some() {
            text += &format!("diff skipped: {name} file appears to be binary\n");
        }
        if let Some(limit) = diff.get(&format!("{side}_larger")) {
            text += &format!("diff skipped: {name} file size is greater than {limit}\n");
        }
    }
    if let Some((before, after)) = diff.get("before").map(content).zip(diff.get("after").map(content)) {
        let header = |side: &str| {
            diff.get(&format!("{side}_header")).map_or_else(|| side.to_owned(), |name| format!("{side}: {name}"))
        };
        let lines = TextDiff::from_lines(&before, &after);
        let hunks =
            lines.unified_diff().context_radius(context).header(&header("before"), &header("after")).to_string();
        if !hunks.is_empty() {
            text += &(hunks + "\n");
        }
    }
    text + &diff.get("prepared").map(Value::to_string).unwrap_or_default()
}

fn content(side: &Value) -> String {
    match side {
        Value::Dict(_) => json::dump(side, &json::Style { ascii: true, ..json::Style::nice() }) + "\n",
        Value::None => String::new(),
        _ => side.to_string(),
    }
}
