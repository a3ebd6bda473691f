//! `community.general.pamd`, for removing a rule.

use std::path::Path;

use understudy_compat::dict;

use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::{off, path, text, texts};
use crate::task::{Module, Outcome, Task, decline, fail};

const TYPES: &[&str] = &["account", "-account", "auth", "-auth", "password", "-password", "session", "-session"];

pub(super) const MODULE: Module = Module::new(
    "pamd",
    run,
    &[
        text("name").required(),
        text("type").required().choices(TYPES),
        text("control").required(),
        text("module_path").required(),
        text("state").default("updated").choices(&[
            "absent",
            "after",
            "args_absent",
            "args_present",
            "before",
            "updated",
        ]),
        path("path").default("/etc/pam.d"),
        off("backup"),
        // Removing a rule uses none of these.
        text("new_type").choices(TYPES),
        text("new_control"),
        text("new_module_path"),
        texts("module_arguments"),
    ],
);

/// The second line of a file that the module has written. A later run replaces it.
const STAMP: &str = "# Updated by Ansible";

struct Rule<'a> {
    kind: &'a str,
    control: &'a str,
    module: &'a str,
    arguments: Vec<&'a str>,
}

impl<'a> Rule<'a> {
    /// `None` unless the line is a rule in the common syntax, with at most one bracketed word after its control.
    fn parse(line: &'a str) -> Option<Rule<'a>> {
        let (kind, rest) = line.trim().split_once([' ', '\t']).filter(|(kind, _)| TYPES.contains(kind))?;
        let rest = rest.trim_start();
        let (control, rest) =
            rest.split_at(if rest.starts_with('[') { rest.find(']')? + 1 } else { rest.find([' ', '\t'])? });
        let mut words = rest.split_whitespace();
        let has_simple_brackets = match words.clone().filter(|word| word.contains(['[', ']'])).collect::<Vec<_>>()[..] {
            [] => true,
            [word] => word.ends_with(']') && !control.starts_with('['),
            _ => false,
        };
        let is_plain = is_control(control) && rest.starts_with([' ', '\t']) && has_simple_brackets;
        Some(Rule { kind, control, module: words.next().filter(|_| is_plain)?, arguments: words.collect() })
    }

    fn render(&self) -> String {
        format!("{:<11}{}", self.kind, [&[self.control, self.module], &self.arguments[..]].concat().join(" "))
    }
}

fn is_control(control: &str) -> bool {
    const COMMON_RESULTS: &str = "success default ignore new_authtok_reqd module_unknown user_unknown authinfo_unavail";
    let is_choice = |choice: &str| {
        choice.split_once('=').is_some_and(|(result, action)| {
            COMMON_RESULTS.split(' ').any(|known| known == result)
                && (["ignore", "bad", "die", "ok", "done", "reset"].contains(&action) || action.parse::<u8>().is_ok())
        })
    };
    match control.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(choices) => choices.split(' ').all(is_choice),
        None => ["required", "requisite", "sufficient", "optional", "include", "substack"].contains(&control),
    }
}

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    if args.text("state") != "absent" {
        decline!("it implements only state=absent");
    }
    let file = Path::new(args.text("path")).join(args.text("name"));
    let Some(old) = config_file::read_any_newline(&file)? else { fail!("There is no file {}.", file.display()) };
    let unwanted = ["type", "control", "module_path"].map(|name| args.text(name));
    let (mut lines, mut removed) = (Vec::new(), 0_u32);
    for line in old.lines() {
        match Rule::parse(line) {
            _ if line.starts_with('#') || line.starts_with("@include") || line.trim().is_empty() => {
                lines.push(line.into())
            }
            Some(rule) if [rule.kind, rule.control, rule.module] == unwanted => removed += 1,
            Some(rule) => lines.push(rule.render()),
            None => decline!("the file has a line in a rare syntax"),
        }
    }
    if removed > 0 && (lines.len() < 2 || args.flag("backup") && fs::is_symlink(&file)) {
        decline!("hardly any of the file would be left, or the backup would be of a link");
    }
    let mut backup = None;
    if removed > 0 && !task.check_mode {
        let stamp = format!("{STAMP} - {}", chrono::Local::now().format("%Y-%m-%dT%H:%M:%S%.6f"));
        lines.splice(1..1 + usize::from(lines[1].starts_with(STAMP)), [stamp]);
        backup = config_file::replace(task, files::real_path(&file), &config_file::join(lines))?;
    }
    Ok(dict! { "changed" => removed > 0, "change_count" => removed, "backupdest" => backup.unwrap_or_default() })
}
