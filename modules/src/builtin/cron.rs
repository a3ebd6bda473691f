//! `cron`

use std::path::{Path, PathBuf};

use understudy_compat::{Dict, dict};

use crate::common::{attributes, config_file};
use crate::host::{accounts, files, fs};
use crate::spec::{Rule, off, path, text};
use crate::task::process::Program;
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "cron",
    run,
    &[
        text("name").required(),
        text("state").default("present").choices(&["present", "absent"]),
        text("job").aliases(&["value"]),
        text("user"),
        path("cron_file"),
        text("minute").default("*"),
        text("hour").default("*"),
        text("day").default("*").aliases(&["dom"]),
        text("month").default("*"),
        text("weekday").default("*").aliases(&["dow"]),
        text("special_time").choices(&["reboot", "yearly", "annually", "monthly", "weekly", "daily", "hourly"]),
        off("disabled"),
        off("env"),
        text("insertafter"),
        text("insertbefore"),
        off("backup"),
    ],
)
.rules(&[Rule::Exclusive(&["insertafter", "insertbefore"])]);

/// The comment above a job, before the job's name.
const MARKER: &str = "#Ansible: ";
const TIMES: [&str; 5] = ["minute", "hour", "day", "month", "weekday"];

fn run(task: &Task) -> Outcome {
    check(task)?;
    let args = &task.args;
    let file = args.non_empty("cron_file").map(|name| Path::new("/etc/cron.d").join(name));
    let old = match &file {
        Some(file) => config_file::read(file)?.unwrap_or_default(),
        None => read_crontab(task)?,
    };
    let mut lines: Vec<_> = old.lines().map(str::to_owned).collect();
    if args.flag("env") {
        edit_variable(task, &mut lines)?
    } else {
        edit_job(task, &mut lines)?
    }
    let is_edited = !lines.iter().eq(old.lines());

    let header = match (&file, args.non_empty("user")) {
        (Some(file), _) => file.display().to_string(),
        (_, Some(user)) => format!("crontab for user \"{user}\""),
        _ => "crontab".into(),
    };
    let diff = |after: &str, after_header: &str| {
        dict! { "before" => &old, "before_header" => &header, "after" => after, "after_header" => after_header }
    };
    let mut result: Dict = args.non_empty("cron_file").map(|name| ("cron_file", name)).into_iter().collect();
    let is_emptied = is_edited && !args.flag("env") && lines.iter().all(|line| line.trim().is_empty());
    if let Some(file) = file.as_ref().filter(|_| is_emptied) {
        if !task.check_mode {
            back_up(task, &old)?;
            fs::remove_file(file).or_fail("Could not remove the file", file)?;
        }
        let diff = if task.diff { diff("", "/dev/null") } else { Dict::new() };
        result.update(&dict! { "changed" => true, "state" => "absent", "diff" => diff });
        return Ok(result);
    }

    // cron ignores a last line that has no newline.
    let (changed, new) = (is_edited || !old.is_empty() && !old.ends_with('\n'), render(&lines));
    if changed && !task.check_mode {
        file.iter().try_for_each(|_| attributes::require_default_labels(task))?;
        result.update(&back_up(task, &old)?.iter().map(|backup| ("backup_file", backup.as_path())).collect());
        file.as_ref().map_or_else(|| install(task, &new), |file| write(task, file, &new))?;
    }
    if changed && task.diff {
        result.insert("diff", diff(&new, &header));
    }
    let jobs: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix(MARKER)).collect();
    let assigns = |line: &&String| line.chars().take_while(|it| !it.is_whitespace()).skip(1).any(|it| it == '=');
    let variables: Vec<_> = lines.iter().filter(assigns).filter_map(|line| line.split('=').next()).collect();
    result.update(&dict! { "changed" => changed, "jobs" => jobs, "envs" => variables });
    Ok(result)
}

fn is_file_name_mark(mark: char) -> bool {
    mark.is_ascii_alphanumeric() || matches!(mark, '_' | '-')
}

fn check(task: &Task) -> Result<()> {
    config_file::require_plain_arguments(task, &["job", "value"])?;
    let (args, file) = (&task.args, task.args.non_empty("cron_file"));
    let has_anchor = args.non_empty("insertafter").or(args.non_empty("insertbefore")).is_some();
    if file == Some("/etc/crontab") {
        fail!("/etc/crontab belongs to the system. Name a file in /etc/cron.d.");
    } else if file.is_some_and(|file| !files::base_name(file).chars().all(is_file_name_mark)) {
        task.warn("cron may skip this cron_file, because its name has more than letters, digits, _ and -.");
    }
    task.tool("crontab")?;
    if args.has("special_time") && TIMES.iter().any(|field| args.text(field) != "*") {
        fail!("Give either special_time or the fields of a time.");
    } else if args.text("state") == "absent" {
        return Ok(());
    }
    match (file, args.non_empty("user"), args.optional("job")) {
        (Some(_), None, _) => fail!("A cron_file needs a user."),
        (.., None) => fail!("state=present needs a job."),
        _ if has_anchor && !args.flag("env") => fail!("insertafter and insertbefore need env."),
        (.., Some(job)) if job.trim_matches('\n').contains('\n') || args.flag("env") && job.contains('\n') => {
            decline!("the job has several lines")
        }
        _ => Ok(()),
    }
}

fn edit_variable(task: &Task, lines: &mut Vec<String>) -> Result<()> {
    let (args, name) = (&task.args, task.args.text("name"));
    let (after, before) = (args.non_empty("insertafter"), args.non_empty("insertbefore"));
    if name.contains(' ') {
        fail!("A variable's name holds no space.");
    } else if ![Some(name), after, before].into_iter().flatten().all(|name| name.chars().all(is_file_name_mark)) {
        decline!("Ansible reads this variable's name as a pattern");
    }
    let sets = |line: &str, name: &str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with('='));
    let wanted = format!("{name}=\"{}\"", args.text("job"));
    match (lines.iter().find(|line| sets(line, name)), after.or(before)) {
        _ if args.text("state") == "absent" => lines.retain(|line| !sets(line, name)),
        (Some(first), _) if *first == wanted => {}
        (Some(_), _) => lines.iter_mut().filter(|line| sets(line, name)).for_each(|line| line.clone_from(&wanted)),
        (None, None) => lines.insert(0, wanted),
        (None, Some(anchor)) => match lines.iter().position(|line| sets(line, anchor)) {
            Some(at) => lines.insert(at + usize::from(after.is_some()), wanted),
            None => fail!("The crontab does not set {anchor}."),
        },
    }
    Ok(())
}

fn job_line(task: &Task) -> String {
    let args = &task.args;
    let time = args.optional("special_time").map(|time| format!("@{time}"));
    let time = time.unwrap_or_else(|| TIMES.map(|field| args.text(field)).join(" "));
    let user = args.non_empty("cron_file").map(|_| format!(" {}", args.text("user"))).unwrap_or_default();
    format!("{}{time}{user} {}", if args.flag("disabled") { "#" } else { "" }, args.text("job").trim_matches('\n'))
}

fn edit_job(task: &Task, lines: &mut Vec<String>) -> Result<()> {
    let (marker, job) = (format!("{MARKER}{}", task.args.text("name")), job_line(task));
    let is_marker = |index: usize| lines.get(index).map(|line| line.starts_with(MARKER));
    let is_stray = |index| is_marker(index) == Some(true) && is_marker(index + 1) != Some(false);
    if (0..lines.len()).any(is_stray) || lines.iter().chain([&marker]).any(|line| line.matches(MARKER).count() > 1) {
        decline!("a job's name in the crontab has no job below it, or holds the marker");
    }
    let named: Vec<_> = (0..lines.len()).filter(|index| lines[*index] == marker).collect();
    if task.args.text("state") == "absent" {
        named.into_iter().rev().for_each(|at| drop(lines.drain(at..at + 2)));
    } else if let Some(first) = named.first() {
        if lines[first + 1] != job {
            named.into_iter().for_each(|at| lines[at + 1].clone_from(&job));
        }
    } else {
        // The same job is adopted if it has no name, which old releases of Ansible wrote as `None`.
        let name_of = |index: usize| lines[index.checked_sub(1)?].strip_prefix(MARKER);
        let twin =
            (0..lines.len()).find(|index| lines[*index] == job && matches!(name_of(*index), None | Some("None")));
        match twin.map(|at| (at, name_of(at).is_some())) {
            Some((at, true)) => lines[at - 1] = marker,
            Some((at, false)) => lines.insert(at, marker),
            None => lines.extend([marker, job]),
        }
    }
    Ok(())
}

fn render(lines: &[impl AsRef<str>]) -> String {
    let text = config_file::join(lines);
    if text.len() <= 1 { String::new() } else { format!("{}\n", text.trim_end_matches('\n')) }
}

fn crontab<'a, 't>(task: &'a Task<'t>) -> Result<Program<'a, 't>> {
    // Only root may use `-u`, even with its own name.
    let is_other = |user: &&str| fs::is_simulated() || accounts::current_user().is_none_or(|own| own.name != *user);
    Ok(task
        .tool("crontab")?
        .args(task.args.non_empty("user").filter(is_other).into_iter().flat_map(|user| ["-u", user])))
}

fn read_crontab(task: &Task) -> Result<String> {
    let listed = crontab(task)?.arg("-l").run()?;
    let is_banner = |line: &str| {
        line.starts_with("# DO NOT EDIT")
            || line.starts_with("# (") && (line.contains("installed on") || line.contains("version"))
    };
    // The status is 1 for a user who has no crontab.
    if !matches!(listed.rc, 0 | 1) {
        fail!("Could not read the crontab: {}", listed.stderr);
    } else if !config_file::is_plain(&listed.stdout) || listed.stdout.contains(char::REPLACEMENT_CHARACTER) {
        decline!("the crontab is not UTF-8, or holds control characters");
    } else if listed.stdout.lines().take(3).any(is_banner) {
        decline!("this crontab program prints a banner");
    }
    Ok(listed.stdout)
}

fn temporary(task: &Task, text: &str) -> Result<PathBuf> {
    let folder = task.environment.temp_folder();
    let file =
        fs::make_unique(&folder, ["crontab", ""], fs::create_private).or_fail("Could not make a file", folder)?;
    config_file::overwrite(&file, text).map(|()| file)
}

fn back_up(task: &Task, old: &str) -> Result<Option<PathBuf>> {
    task.args.flag("backup").then(|| temporary(task, &render(&Vec::from_iter(old.lines())))).transpose()
}

fn install(task: &Task, text: &str) -> Result<()> {
    let file = temporary(task, text)?;
    let installed = crontab(task).and_then(|crontab| crontab.arg(&file).run());
    let _ = fs::remove_file(&file);
    match installed? {
        output if output.rc == 0 => Ok(()),
        output => fail!("{}", output.stderr),
    }
}

fn write(task: &Task, file: &Path, text: &str) -> Result<()> {
    let is_new = !fs::exists(file);
    config_file::overwrite(file, text)?;
    // cron skips a file that others may write, so the umask must not decide.
    if is_new {
        fs::chmod(file, 0o644).or_fail("chmod failed", file)?;
    }
    config_file::restore_label(task, file)
}
