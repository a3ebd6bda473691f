//! A plan for people, and for programs.

use crate::scheduler::rules::{Approve, PlayRule};
use understudy_base::notice::{printable, some_of};
use understudy_compat::{Text, Value, dict, json};

use super::PlannedPlay;
use super::plays::PlannedBatch;
use crate::report::{Colour, Screen};

const BAR_WIDTH: usize = 16;
const NAMES_WIDTH: usize = 30;
/// Of a long rollout, only the first and the last batches get a line each.
const FIRST_SHOWN: usize = 4;
const LAST_SHOWN: usize = 2;

pub(crate) fn to_json(plays: &[PlannedPlay], lock: Option<&str>) -> String {
    let batch = |batch: &PlannedBatch| dict! { "hosts" => batch.hosts.clone(), "aborts_at" => batch.aborts_at };
    let play = |play: &PlannedPlay| {
        dict! {
            "name" => &play.name,
            "file" => &*play.location.file,
            "line" => play.location.line,
            "pattern" => &play.pattern,
            "max_fail_percentage" => play.max_fail_percentage,
            "batches" => play.batches.iter().map(batch).collect::<Value>(),
            "serial" => play.serial.as_ref(),
        "window" => play.window,
        "rules" => play.rule.as_deref().map(PlayRule::to_data),
        "undecided" => play.undecided.clone(),
            "warnings" => play.warnings.clone(),
        }
    };
    let plan = dict! { "version" => 1, "lock" => lock, "plays" => plays.iter().map(play).collect::<Value>() };
    json::dump(&plan.into(), &json::Style { indent: Some(1), ..Default::default() })
}

/// What the picture of the batches does not show.
fn notes(play: &PlannedPlay) -> Vec<String> {
    let mut notes = Vec::new();
    if !play.undecided.is_empty() {
        let serial = play.serial.as_ref().map(|serial| format!("serial {serial}"));
        let threshold = play.max_fail_percentage.map(|limit| format!("max_fail_percentage {limit}"));
        notes.extend(serial.into_iter().chain(threshold).reduce(|serial, threshold| format!("{serial}; {threshold}")));
    }
    let Some(rule) = &play.rule else { return notes };
    if let Some(variable) = &rule.failure_domain {
        let domains: Vec<_> = play.domains.iter().map(|(name, size)| format!("{name} ({size})")).collect();
        notes.push(format!("one {variable} at a time: {}", some_of(&domains)));
    }
    notes.extend(rule.gate.as_ref().map(|gate| format!("gate before each batch: {}", printable(gate.command.trim()))));
    notes.extend(rule.approve.map(|approve| {
        format!("approval after {} batch", if approve == Approve::First { "the first" } else { "each" })
    }));
    notes.extend(rule.bake.map(|bake| format!("{} to bake between batches", humantime::format_duration(bake))));
    notes.extend(
        rule.on_abort.as_ref().map(|file| format!("on abort: {}", file.file_name().unwrap_or_default().display())),
    );
    notes
}

pub(crate) fn draw(screen: &mut Screen, plays: &[PlannedPlay], lock: Option<&str>) {
    lock.iter()
        .for_each(|lock| screen.line(Colour::Plain, &format!("Each host is locked as '{lock}' before any task.\n")));
    for (index, play) in plays.iter().enumerate() {
        let total: usize = play.batches.iter().map(|batch| batch.hosts.len()).sum();
        let title = format!("{:>3}  {}", index + 1, play.name);
        match &play.batches[..] {
            [] if play.undecided.is_empty() => screen.line(Colour::Faint, &format!("{title}: no hosts")),
            [] => screen.line(Colour::Plain, &title),
            [first, ..] if play.window.is_some() => {
                let window = play.window.unwrap_or_default();
                screen
                    .line(Colour::Changed, &format!("{title}: {total} hosts in a window of {window}, {}", stop(first)))
            }
            [only] if total == 1 => screen.line(Colour::Plain, &format!("{title}: {}", names(&only.hosts))),
            [only] if only.aborts_at == total => screen.line(Colour::Plain, &format!("{title}: {total} hosts at once")),
            [only] => screen.line(Colour::Plain, &format!("{title}: {total} hosts at once, {}", stop(only))),
            batches => {
                screen.line(Colour::Changed, &format!("{title}: {total} hosts in {} batches", batches.len()));
                draw_batches(screen, batches, total);
            }
        }
        notes(play).iter().for_each(|note| screen.line(Colour::Plain, &format!("     - {note}")));
        play.undecided.iter().for_each(|note| screen.line(Colour::Skipped, &format!("     ? {note}")));
        play.warnings.iter().for_each(|note| screen.line(Colour::Warning, &format!("     ! {note}")));
    }
    screen.line(Colour::Faint, "\nThe run also stops whenever a whole batch fails.");
    if plays.iter().any(|play| !play.undecided.is_empty()) {
        screen.line(Colour::Faint, "? marks what only the run can decide. `plan --connect` asks the hosts.");
    }
}

fn draw_batches(screen: &mut Screen, batches: &[PlannedBatch], total: usize) {
    let hidden =
        if batches.len() > FIRST_SHOWN + LAST_SHOWN + 1 { FIRST_SHOWN..batches.len() - LAST_SHOWN } else { 0..0 };
    let (mut before, digits) = (0, total.to_string().len());
    let mut index = 0;
    while let Some(batch) = batches.get(index) {
        let span = if hidden.contains(&index) { &batches[hidden.clone()] } else { &batches[index..=index] };
        let count: usize = span.iter().map(|batch| batch.hosts.len()).sum();
        let about = match span.iter().all(|other| other.hosts.len() == batch.hosts.len()) {
            _ if span.len() == 1 => format!("{count:>digits$}  {:NAMES_WIDTH$} {}", names(&batch.hosts), stop(batch)),
            true => format!(
                "{:>digits$}  {:NAMES_WIDTH$} {}",
                batch.hosts.len(),
                format!("in each of {} more batches", span.len()),
                stop(batch)
            ),
            false => format!("{count:>digits$}  in {} more batches", span.len()),
        };
        screen.line(Colour::Plain, &format!("     {} {about}", bar(before, count, total)));
        (before, index) = (before + count, index + span.len());
    }
}

/// Where some hosts stand among all of the play's.
fn bar(before: usize, count: usize, total: usize) -> String {
    let width = total.min(BAR_WIDTH);
    let first = before * width / total;
    let end = ((before + count) * width / total).max(first + 1);
    let cells: String = (0..width).map(|cell| if (first..end).contains(&cell) { '█' } else { '·' }).collect();
    format!("{cells:BAR_WIDTH$}")
}

fn names(hosts: &[Text]) -> String {
    match hosts {
        [first, _, .., last] if hosts.iter().map(|host| host.len() + 1).sum::<usize>() > NAMES_WIDTH => {
            format!("{first} … {last}")
        }
        _ => hosts.join(" "),
    }
}

fn stop(batch: &PlannedBatch) -> String {
    format!("stops at {} {}", batch.aborts_at, if batch.aborts_at == 1 { "failure" } else { "failures" })
}
