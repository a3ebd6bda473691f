//! A place that differs, and how that is told.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use similar::{ChangeTag, TextDiff};
use understudy_base::error::{Location, Result};
use understudy_base::notice::some_of;
use understudy_base::setting;
use understudy_compat::rules::{Release, Rule};
use understudy_compat::{Text, Value, dict, json, redaction};
use understudy_project::project::Project;

use super::place::Place;

const MAX_SHOWN: usize = 240;
const MAX_LINES_SHOWN: usize = 5;
const NO_RULE: &str = "No one rule explains it: the playbook may read ansible_version, or two rules may each cause it";

/// What a place came to. `None` is a value that is left out.
pub(super) type Evaluated = Result<Option<Value>>;

pub(crate) struct Difference {
    pub location: Location,
    pub task: String,
    pub place: String,
    pub hosts: BTreeSet<Text>,
    /// The old value and the new, for the first host and item on which they differed.
    pub shown: [String; 2],
    pub rules: Vec<Rule>,
}

/// Types count, since `1`, `'1'` and `true` may each mean something else to a module. Errors' words do not.
pub(super) fn agree(one: &Evaluated, other: &Evaluated) -> bool {
    let written = |value: &Value| json::dump(value, &json::Style::default());
    match (one, other) {
        (Ok(one), Ok(other)) => one.as_ref().map(written) == other.as_ref().map(written),
        (one, other) => one.is_err() && other.is_err(),
    }
}

pub(super) fn shown(project: &Project, place: Place, sides: [&Evaluated; 2], is_hidden: bool) -> [String; 2] {
    let full = match (place, sides) {
        _ if is_hidden => sides.map(|side| if side.is_ok() { "(hidden by no_log)" } else { "fails" }.to_owned()),
        (Place::RenderedFile, [Ok(Some(Value::Str(old))), Ok(Some(Value::Str(new)))]) => {
            let [old, new] = [old, new].map(|text| redaction::mask(text, redaction::PLACEHOLDER));
            changed_lines(&old, &new)
        }
        _ => sides.map(|side| match side {
            Ok(Some(value)) => json::dump(value, &json::Style::default()),
            Ok(None) => "(left out)".into(),
            Err(error) => format!("fails: {}", error.message()),
        }),
    };
    full.map(|text| {
        let text = redaction::mask(&text, redaction::PLACEHOLDER).replace(&project.omit().to_string(), "<omit>");
        match text.char_indices().nth(MAX_SHOWN) {
            Some((at, _)) => format!("{}...", &text[..at]),
            None => text,
        }
    })
}

fn changed_lines(old: &str, new: &str) -> [String; 2] {
    let diff = TextDiff::from_lines(old, new);
    [ChangeTag::Delete, ChangeTag::Insert].map(|tag| {
        let lines = diff.iter_all_changes().filter(|change| change.tag() == tag).take(MAX_LINES_SHOWN).map(|change| {
            let number = change.old_index().or(change.new_index()).unwrap_or(0) + 1;
            format!("line {number}: {}", json::dump(&change.value().into(), &json::Style::default()))
        });
        Some(lines.collect::<Vec<_>>().join(", "))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| "(no other lines)".into())
    })
}

/// The files in inventory folders that only the new rules read.
pub(crate) fn of_inventory(project: &Project) -> Vec<Difference> {
    fn ini_files(folder: &Path) -> Vec<std::path::PathBuf> {
        let paths = folder.read_dir().into_iter().flatten().flatten().filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            !name.starts_with('.') && !["host_vars", "group_vars", "vars_plugins"].contains(&&*name)
        });
        let within = |entry: std::fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => ini_files(&entry.path()),
            false => Vec::from_iter(Some(entry.path()).filter(|path| path.extension().is_some_and(|end| end == "ini"))),
        };
        paths.flat_map(within).collect::<BTreeSet<_>>().into_iter().collect()
    }
    let sources = project.inventory_sources.iter().filter(|_| !project.config.is_set(&setting::INVENTORY_IGNORE_EXTS));
    let difference = |file: std::path::PathBuf| Difference {
        location: Location { file: file.into(), line: 1, column: 1 },
        task: "inventory".into(),
        place: "the whole file".into(),
        hosts: BTreeSet::new(),
        shown: ["(ignored)".into(), "(read)".into()],
        rules: vec![Rule::IniInFolders],
    };
    sources.flat_map(|source| ini_files(Path::new(source))).map(difference).collect()
}

pub(crate) struct Report {
    pub releases: [Release; 2],
    pub differences: Vec<Difference>,
    /// Where hosts dropped out of the run, so that their later tasks were not compared.
    pub failures: Vec<String>,
}

impl Report {
    fn release_names(&self) -> [String; 2] {
        self.releases.each_ref().map(|release| format!("2.{}", release.numbers()[1]))
    }

    pub fn to_text(&self) -> String {
        let ([from, to], mut text) = (self.release_names(), String::new());
        let here = std::env::current_dir().unwrap_or_default();
        for Difference { location, task, place, hosts, shown: [old, new], rules } in &self.differences {
            let file = location.file.strip_prefix(&here).unwrap_or(&location.file).display();
            let task = redaction::mask(task, redaction::PLACEHOLDER);
            _ = writeln!(text, "{file}:{}: {task}: {place}: {old} -> {new}", location.line);
            if !hosts.is_empty() {
                _ = writeln!(text, "  on:   {}", some_of(&Vec::from_iter(hosts.iter().cloned())));
            }
            for rule in rules.iter().map(|rule| rule.description()) {
                _ = writeln!(
                    text,
                    "  rule: {}. {from}: {}. {to}: {}.\n  fix:  {}.",
                    rule.name, rule.old, rule.new, rule.advice
                );
            }
            text += &if rules.is_empty() { format!("  rule: {NO_RULE}.\n\n") } else { "\n".into() };
        }
        self.failures
            .iter()
            .for_each(|failure| _ = writeln!(text, "Not compared past this failure under {from}: {failure}"));
        text + &match self.differences.len() {
            0 => format!("Nothing that ran differs between {from} and {to}.\n"),
            1 => format!("1 place differs between {from} and {to}.\n"),
            count => format!("{count} places differ between {from} and {to}.\n"),
        }
    }

    pub fn to_json(&self) -> String {
        let rule = |rule: &Rule| {
            let about = rule.description();
            dict! { "name" => about.name, "old" => about.old, "new" => about.new, "fix" => about.advice }
        };
        let difference = |it: &Difference| {
            dict! {
                "file" => &*it.location.file,
                "line" => it.location.line,
                "task" => redaction::mask(&it.task, redaction::PLACEHOLDER),
                "place" => &it.place,
                "hosts" => it.hosts.iter().collect::<Value>(),
                "old" => &it.shown[0],
                "new" => &it.shown[1],
                "rules" => it.rules.iter().map(rule).collect::<Value>(),
            }
        };
        let [from, to] = self.release_names();
        let differences: Value = self.differences.iter().map(difference).collect();
        let report = dict! {
            "version" => 1, "from" => from, "to" => to, "differences" => differences, "failures" => self.failures.clone(),
        };
        json::dump(&report.into(), &json::Style { indent: Some(2), ..json::Style::default() }) + "\n"
    }
}
