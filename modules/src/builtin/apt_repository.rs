//! `apt_repository`

use std::collections::BTreeMap;
use std::path::Path;

use understudy_compat::{Dict, dict};

use super::apt;
use crate::common::attributes::Attributes;
use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::{Kind, int, on, param, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, compile, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "apt_repository",
    run,
    &[
        text("repo").required(),
        text("state").default("present").choices(&["absent", "present"]),
        text("filename"),
        param("mode", Kind::Raw),
        on("update_cache").aliases(&["update-cache"]),
        int("update_cache_retries").default("5"),
        int("update_cache_retry_max_delay").default("12"),
        on("install_python_apt"),
        // These two are for PPAs.
        on("validate_certs"),
        text("codename"),
    ],
);

const MAIN_LIST: &str = "/etc/apt/sources.list";
const FOLDER: &str = "/etc/apt/sources.list.d/";

#[derive(Clone, PartialEq)]
struct Line {
    is_enabled: bool,
    /// A source with single spaces, or any other text.
    content: String,
    comment: String,
}

type Lists = BTreeMap<String, Vec<Line>>;

impl Line {
    fn parse(line: &str) -> Line {
        let disabled = line.trim().strip_prefix('#');
        let rest = disabled.unwrap_or(line.trim());
        let (content, comment) = rest.split_once('#').filter(|(content, _)| !content.is_empty()).unwrap_or((rest, ""));
        let words: Vec<_> = content.split_whitespace().collect();
        let content = if is_source(content) { words.join(" ") } else { content.trim().into() };
        Line { is_enabled: disabled.is_none(), content, comment: comment.trim().into() }
    }

    fn render(&self) -> String {
        let comment = if self.comment.is_empty() { String::new() } else { format!(" # {}", self.comment) };
        format!("{}{}{comment}", if self.is_enabled { "" } else { "# " }, self.content)
    }
}

fn is_source(text: &str) -> bool {
    matches!(text.split_whitespace().next(), Some("deb" | "deb-src"))
}

fn render(lines: &[Line]) -> String {
    config_file::join(lines.iter().map(Line::render))
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["repo"])?;
    let (args, given) = (&task.args, task.args.text("repo"));
    let source = Line { comment: String::new(), ..Line::parse(given) };
    if given.starts_with("ppa:") {
        decline!("it does not ask Launchpad about a PPA");
    } else if !source.is_enabled || !is_source(&source.content) {
        fail!("repo must start with deb, deb-src or ppa:, and it is '{given}'.");
    }
    let default_name = default_name(&source.content)?;
    let before = read_lists(task)?;
    let mut after = before.clone();
    let added_to = match args.text("state") {
        "absent" => remove(&mut after, &source).map(|()| None)?,
        _ => add(&mut after, source, args.optional("filename").unwrap_or(&default_name))?,
    };

    let changed = before != after;
    if changed && !task.check_mode {
        if after.keys().any(fs::is_symlink) {
            decline!("one of apt's lists is a link");
        }
        added_to.iter().try_for_each(|file| config_file::require_label(task, file))?;
        let updates = || args.flag("update_cache").then(|| apt::update_lists(task)).transpose();
        if let Err(stop) = save(task, &after, added_to.as_deref()).and_then(|()| updates()) {
            // A source that cannot be read would break every later update.
            let _ = added_to.filter(|file| !before.contains_key(file)).map(fs::remove_file);
            let _ = save(task, &before, None);
            return Err(stop);
        }
    }
    let only_in = |one: &Lists, other: &Lists| {
        let is_only =
            |(file, lines): &(&String, &Vec<Line>)| !lines.is_empty() && other.get(*file).is_none_or(Vec::is_empty);
        one.iter().filter(is_only).map(|(file, _)| file.clone()).collect::<Vec<_>>()
    };
    let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
    let diffs: Vec<_> =
        added.iter().chain(&removed).filter(|_| task.diff).map(|it| diff(it, &before, &after)).collect();
    Ok(dict! {
        "changed" => changed, "repo" => given, "state" => args.text("state"), "diff" => diffs,
        "sources_added" => added, "sources_removed" => removed,
    })
}

fn diff(file: &str, before: &Lists, after: &Lists) -> Dict {
    let side = |(side, lists): (&str, &Lists)| {
        let text = lists.get(file).map(|lines| render(lines)).unwrap_or_default();
        let header = if text.is_empty() { "/dev/null" } else { file };
        [(format!("{side}_header"), header.to_owned()), (side.to_owned(), text)]
    };
    [("before", before), ("after", after)].into_iter().flat_map(side).collect()
}

/// The words of the source's address, without its scheme and login. It declines a source that apt could not read.
fn default_name(source: &str) -> Result<String> {
    let shape = compile(r"^\S+ (?:\[[^\]]+\] )?([^\s\[\]]+) (?:\S*/|\S*[^\s/] .+)$")?;
    let Some(address) = shape.search(source).and_then(|found| found.group(1)) else {
        decline!("releases of Ansible differ on a source without an address, a suite or a component")
    };
    let address = compile(r"\w+://")?.split(address, 0).into_iter().flatten().collect::<String>();
    let place = address.split_once('@').map_or(address.as_str(), |(_, place)| place);
    let words = place.split(|mark: char| !mark.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Ok(words.collect::<Vec<_>>().join("_"))
}

fn read_lists(task: &Task) -> Result<Lists> {
    let Ok(config) = task.tool("apt-config") else { decline!("this host has no apt") };
    let places = config.args(["shell", "F", "Dir::Etc::sourcelist/f", "D", "Dir::Etc::sourceparts/d"]).run()?.stdout;
    if places != format!("F='{MAIN_LIST}'\nD='{FOLDER}'\n") && !fs::is_simulated() {
        decline!("apt keeps its lists in another place");
    }
    let names = files::names_in(FOLDER).into_iter().filter(|name| name.ends_with(".list") && !name.starts_with('.'));
    let mut lists = Lists::new();
    for file in names.map(|name| format!("{FOLDER}{name}")).chain([MAIN_LIST.into()]) {
        if let Some(text) = config_file::read_any_newline(&file)? {
            lists.insert(file, text.lines().map(Line::parse).collect());
        }
    }
    Ok(lists)
}

/// Enables the source wherever it is, or else adds it to a file, which it returns.
fn add(lists: &mut Lists, source: Line, name: &str) -> Result<Option<String>> {
    let mut known = lists.values_mut().flatten().filter(|line| line.content == source.content).peekable();
    if known.peek().is_some() {
        known.for_each(|line| line.is_enabled = true);
        return Ok(None);
    } else if name.is_empty() || name.starts_with('.') || name.contains('/') {
        decline!("filename is not the name of a visible file");
    }
    let file = format!("{FOLDER}{name}.list");
    lists.entry(file.clone()).or_default().push(source);
    Ok(Some(file))
}

fn remove(lists: &mut Lists, source: &Line) -> Result<()> {
    for lines in lists.values_mut() {
        let count = lines.len();
        lines.retain(|line| !line.is_enabled || line.content != source.content);
        if count > lines.len() + 1 {
            decline!("a list has the source twice");
        }
    }
    Ok(())
}

/// As in Ansible, a change tidies the spaces of every list, and removes the empty ones.
fn save(task: &Task, lists: &Lists, added_to: Option<&str>) -> Result<()> {
    let with_mode = Attributes::of(task);
    for (file, lines) in lists {
        let text = render(lines);
        if lines.is_empty() && fs::exists(file) {
            fs::remove_file(file).or_fail("Could not remove the file", file)?;
        } else if !lines.is_empty() && files::read_text(file).as_ref() != Some(&text) {
            let attributes = if added_to == Some(file) { with_mode.clone() } else { with_mode.with_mode(None) };
            fs::create_dir_all(files::folder_of(file.as_ref())).or_fail("Could not make the folder", file)?;
            config_file::replace_with(&attributes, Path::new(file), &text)?;
        }
    }
    Ok(())
}
