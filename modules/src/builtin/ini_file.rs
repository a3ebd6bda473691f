//! `community.general.ini_file`

use std::ops::Range;
use std::path::Path;

use indexmap::IndexSet;
use understudy_compat::dict;

use crate::common::attributes::{self, Attributes};
use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::{Kind, Rule, off, on, param, path, text, texts};
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "ini_file",
    run,
    &[
        path("path").required().aliases(&["dest"]),
        text("state").default("present").choices(&["absent", "present"]),
        text("section"),
        param("section_has_values", Kind::Dict).list(),
        text("option"),
        text("value"),
        texts("values"),
        on("exclusive"),
        off("no_extra_spaces"),
        off("ignore_spaces"),
        off("allow_no_value"),
        on("modify_inactive_option"),
        on("create"),
        off("backup"),
        off("follow"),
    ],
)
.sharing(&[attributes::PARAMS])
.rules(&[Rule::Exclusive(&["value", "values"])]);

const BLANKS: [char; 2] = [' ', '\t'];
const COMMENT_MARKS: [char; 2] = ['#', ';'];

/// What a line says about the task's option.
struct Mention<'a> {
    is_commented: bool,
    has_equals: bool,
    value: &'a str,
}

struct Editor<'a, 't> {
    task: &'a Task<'t>,
    option: &'a str,
    values: Vec<&'a str>,
}

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["value", "values"])?;
    let (args, path) = (&task.args, task.args.text("path"));
    let values: IndexSet<_> = args.optional("value").into_iter().chain(args.texts("values")).collect();
    let editor = Editor { task, option: args.text("option"), values: Vec::from_iter(values) };
    editor.check()?;
    let file = files::followed(Path::new(path), args.flag("follow"));
    let old = match config_file::read_any_newline(&file)? {
        None if !args.flag("create") => fail!("{} does not exist, and create is off.", file.display(); "rc" => 257),
        old => old.unwrap_or_default(),
    };
    let mut lines: Vec<_> = if old.is_empty() { vec![String::new()] } else { old.lines().map(Into::into).collect() };
    let message = editor.edit(&mut lines)?;
    let new = config_file::join(lines);

    let mut changed = message.is_some() || !old.is_empty() && !old.ends_with('\n');
    let (shown, header) = (|text| if task.diff { text } else { "" }, format!("{path} (content)"));
    let diff = dict! { "before" => shown(&old), "after" => shown(&new), "before_header" => &header, "after_header" => &header };
    let mut result = dict! { "path" => path, "msg" => message.unwrap_or("OK"), "diff" => diff };
    if changed && !task.check_mode {
        config_file::require_label(task, &file)?;
        fs::create_dir_all(files::folder_of(&file)).or_fail("Could not make the folder", &file)?;
        result
            .update(&config_file::replace(task, &file, &new)?.map(|name| ("backup_file", name)).into_iter().collect());
    }
    if !task.check_mode && fs::exists(&file) {
        changed |= Attributes::of(task).enforce(&file)?;
    }
    result.insert("changed", changed);
    Ok(result)
}

/// The lines of a section, after its header. Without a name, those before the first header.
fn body_of(lines: &[String], section: Option<&str>) -> Option<Range<usize>> {
    let opens = |line: &String, name: &str| {
        let rest = line.strip_prefix('[').and_then(|rest| rest.trim_start().strip_prefix(name.trim()));
        rest.is_some_and(|rest| rest.trim_start().starts_with(']'))
    };
    let start = section.map_or(Some(0), |name| Some(lines.iter().position(|line| opens(line, name))? + 1))?;
    Some(start..start + lines[start..].iter().take_while(|line| !line.starts_with('[')).count())
}

impl Editor<'_, '_> {
    fn flag(&self, name: &str) -> bool {
        self.task.args.flag(name)
    }

    fn is_removing(&self) -> bool {
        self.task.args.text("state") == "absent"
    }

    fn check(&self) -> Result<()> {
        let args = &self.task.args;
        if args.has("section_has_values") {
            decline!("it does not implement the argument section_has_values");
        } else if !self.is_removing() && self.values.is_empty() && !self.flag("allow_no_value") {
            fail!("Give value or values, or set allow_no_value.");
        } else if self.option.starts_with([' ', '\t', '#', ';', '[']) {
            decline!("the option starts like a comment or a header, or with a blank");
        }
        let is_aimless = if self.is_removing() { args.non_empty("section").is_none() } else { !self.values.is_empty() };
        if self.option.is_empty() && is_aimless {
            decline!("the task names no option");
        }
        Ok(())
    }

    fn mention<'l>(&self, line: &'l str) -> Option<Mention<'l>> {
        let line = line.lines().next()?.trim_start_matches(BLANKS);
        let uncommented = line.strip_prefix(COMMENT_MARKS);
        let rest = uncommented.unwrap_or(line).trim_start_matches(BLANKS).strip_prefix(self.option)?;
        let rest = rest.trim_start_matches(BLANKS);
        let value = if rest.is_empty() { rest } else { rest.strip_prefix('=')?.trim_start_matches(BLANKS) };
        let may_be_commented = self.flag("modify_inactive_option") && !self.is_removing();
        Some(Mention { is_commented: uncommented.is_some(), has_equals: !rest.is_empty(), value })
            .filter(|mention| may_be_commented || !mention.is_commented)
    }

    fn assignment(&self, value: &str) -> String {
        [self.option, if self.flag("no_extra_spaces") { "=" } else { " = " }, value].concat()
    }

    /// The lines that the option has once it is set.
    fn wanted_lines(&self) -> Vec<String> {
        match self.values[..] {
            _ if self.option.is_empty() => Vec::new(),
            [] => vec![self.option.to_owned()],
            _ => self.values.iter().map(|value| self.assignment(value)).collect(),
        }
    }

    /// Returns the result's `msg`, if anything changed.
    fn edit(&self, lines: &mut Vec<String>) -> Result<Option<&'static str>> {
        let section = self.task.args.non_empty("section");
        match body_of(lines, section) {
            None if self.is_removing() => Ok(None),
            None => {
                lines.push(format!("[{}]", section.unwrap_or_default()));
                lines.extend(self.wanted_lines());
                Ok(Some(if self.option.is_empty() { "only section added" } else { "section and option added" }))
            }
            Some(body) if self.option.is_empty() && self.is_removing() => {
                lines.drain(body.start.saturating_sub(1)..body.end);
                Ok(Some("section removed"))
            }
            Some(_) if self.option.is_empty() => Ok(None),
            Some(range) => {
                let mut body = lines[range.clone()].to_vec();
                let is_added = if self.is_removing() {
                    let goes = |mention: Mention| self.flag("exclusive") || self.values.contains(&mention.value);
                    body.retain(|line| !self.mention(line).is_some_and(goes));
                    false
                } else {
                    self.set(&mut body)?
                };
                let differs = body != lines[range.clone()];
                lines.splice(range, body);
                Ok(differs.then_some(if is_added { "option added" } else { "option changed" }))
            }
        }
    }

    /// Gives each value a line: one that has it, then under `exclusive` any of the option's, then a new one.
    /// Returns whether there is a new one.
    fn set(&self, body: &mut Vec<String>) -> Result<bool> {
        let (mut missing, mut spare) = (self.wanted_lines(), Vec::new());
        for (index, line) in body.iter_mut().enumerate() {
            let Some(mention) = self.mention(line) else { continue };
            let own = if self.values.is_empty() { self.option.to_owned() } else { self.assignment(mention.value) };
            match missing.iter().position(|wanted| *wanted == own) {
                Some(_) if self.flag("allow_no_value") && !self.values.is_empty() => {
                    decline!("releases of community.general differ on allow_no_value with a value that is set")
                }
                Some(at) => self.rewrite(line, missing.remove(at)),
                None => spare.push((index, mention.is_commented && !mention.has_equals)),
            }
        }
        if self.flag("exclusive") && !self.flag("allow_no_value") {
            if spare.iter().any(|(_, is_bare_comment)| *is_bare_comment) {
                decline!("releases of community.general differ on a comment that is only the option's name");
            }
            let reused = spare.len().min(missing.len());
            spare
                .iter()
                .zip(missing.drain(..reused))
                .for_each(|((index, _), new)| self.rewrite(&mut body[*index], new));
            spare[reused..].iter().rev().for_each(|(index, _)| drop(body.remove(*index)));
        }
        let has_content = |line: &String| !line.trim().is_empty() && !line.trim_start().starts_with(COMMENT_MARKS);
        let (end, is_added) = (body.iter().rposition(has_content).map_or(0, |last| last + 1), !missing.is_empty());
        body.splice(end..end, missing);
        Ok(is_added)
    }

    fn rewrite(&self, line: &mut String, new: String) {
        let active_value = |line| self.mention(line).filter(|it| !it.is_commented).map(|it| it.value);
        if !self.flag("ignore_spaces") || active_value(line) != active_value(&new) {
            *line = new;
        }
    }
}
