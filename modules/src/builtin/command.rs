//! `command` and `shell`

use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Local};
use understudy_compat::{Dict, Value, dict, shell};

use crate::host::{describe_error, files, fs};
use crate::spec::{Param, Spec, off, on, path, switch, text, texts};
use crate::task::{Module, Outcome, Result, Stop, Task, fail};

/// The host's `ansible_shell_executable`, which the engine passes where it is not the default.
pub(super) const SHELL_SETTING: Param = text("_understudy_shell").unlisted();

pub(super) fn default_shell<'a>(task: &'a Task) -> &'a str {
    task.args.non_empty(SHELL_SETTING.name).unwrap_or("/bin/sh")
}

const PARAMS: &[Param] = &[
    text("_raw_params"),
    text("cmd").unlisted(),
    texts("argv"),
    path("chdir"),
    text("executable"),
    on("expand_argument_vars"),
    path("creates"),
    path("removes"),
    text("stdin"),
    on("stdin_add_newline"),
    on("strip_empty_ends"),
    switch("warn").unlisted(),
    SHELL_SETTING,
];

pub(super) const COMMAND: Module = Module::new("command", run, &[off("_uses_shell")])
    .sharing(&[PARAMS])
    .on_any_host()
    .called_as("ansible.legacy.command");
pub(super) const SHELL: Module =
    Module { name: "shell", spec: Spec { params: &[on("_uses_shell")], ..COMMAND.spec }, ..COMMAND };

fn run(task: &Task) -> Outcome {
    let mut result = dict! {
        "changed" => false, "stdout" => "", "stderr" => "", "rc" => Value::None, "cmd" => Value::None,
        "start" => Value::None, "end" => Value::None, "delta" => Value::None, "msg" => "",
    };
    if task.args.is_newer {
        match ["_raw_params", "cmd", "argv"]
            .into_iter()
            .filter(|name| task.args.get(name).is_some_and(Value::is_truthy))
            .count()
        {
            0 => fail!("one of the following is required: _raw_params, cmd, argv"),
            1 => {}
            _ => fail!("parameters are mutually exclusive: _raw_params|cmd|argv"),
        }
    }
    let (shown, words) = command_line(task).map_err(|stop| stop.with_defaults(result.clone()))?;
    result.insert("cmd", shown);
    let folder = task.args.non_empty("chdir").map(Path::new);
    if let Some((folder, Err(error))) = folder.map(|folder| (folder.display(), fs::metadata(folder.join(".")))) {
        let message = format!("Unable to change directory before execution: {}: b'{folder}'", describe_error(&error));
        return Err(Stop::failed(message).with_defaults(result));
    }
    let base = folder.unwrap_or(Path::new("."));
    result.update(&match reason_to_skip(task, base) {
        Some(skipped) => skipped,
        None if task.check_mode => predict(task),
        None => execute(task, &words, folder)?,
    });
    let problem =
        if task.args.is_newer { "The command exited with a non-zero return code." } else { "non-zero return code" };
    if result.is_true("rc") { Err(Stop::failed(problem).with_defaults(result)) } else { Ok(result) }
}

/// The command as the result shows it, and as it is run.
fn command_line(task: &Task) -> Result<(Value, Vec<String>)> {
    let args = &task.args;
    let line = args.non_empty("_raw_params").or(args.non_empty("cmd")).filter(|line| !line.trim().is_empty());
    let argv: Vec<String> = args.texts("argv").into_iter().map(Into::into).collect();
    if line.is_some() != argv.is_empty() {
        let problem = if line.is_some() { "only command or argv can be given, not both" } else { "no command given" };
        fail!("{problem}"; "rc" => 256);
    }
    if args.flag("_uses_shell") {
        let quoted = || argv.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ");
        let words = vec![
            args.non_empty("executable").unwrap_or(default_shell(task)).into(),
            "-c".into(),
            line.map_or_else(quoted, Into::into),
        ];
        return Ok((line.map_or_else(|| argv.into(), Value::from), words));
    }
    if let Some(executable) = args.non_empty("executable") {
        task.warn(format!(
            "As of Ansible 2.4, the parameter 'executable' is no longer supported with the 'command' module. \
             Not using '{executable}'."
        ));
    }
    let words = line.map_or(Ok(argv), shell::split).map_err(|error| Stop::failed(error).with("rc", 1))?;
    let expand =
        |word: &String| if args.flag("expand_argument_vars") { task.environment.expand(word) } else { word.clone() };
    Ok((words.iter().collect(), words.iter().map(expand).collect()))
}

fn reason_to_skip(task: &Task, base: &Path) -> Option<Dict> {
    let gates = [("creates", true, "exists"), ("removes", false, "does not exist")];
    gates.into_iter().find_map(|(name, skips_if_found, state)| {
        let pattern = task.args.non_empty(name).filter(|pattern| files::any_match(base, pattern) == skips_if_found)?;
        let verb = if task.check_mode { "Would" } else { "Did" };
        Some(dict! {
            "rc" => 0,
            "msg" => format!("{verb} not run command since '{pattern}' {state}"),
            "stdout" => format!("skipped, since {pattern} {state}"),
        })
    })
}

fn predict(task: &Task) -> Dict {
    let verdict = if task.args.has("creates") || task.args.has("removes") { "changed" } else { "skipped" };
    dict! { "rc" => 0, "msg" => "Command would have run if not in check mode", verdict => true }
}

fn execute(task: &Task, words: &[String], folder: Option<&Path>) -> Outcome {
    let ending = if task.args.flag("stdin_add_newline") { "\n" } else { "" };
    let input = task.args.non_empty("stdin").map(|input| format!("{input}{ending}")).unwrap_or_default();
    let start = Local::now();
    let output = task.program(words).in_folder(folder).input(input).run()?;
    let end = Local::now();
    let stripped: &[char] = if task.args.flag("strip_empty_ends") { &['\r', '\n'] } else { &[] };
    let show = |time: &DateTime<Local>| time.format("%Y-%m-%d %H:%M:%S.%6f").to_string();
    Ok(dict! {
        "changed" => true,
        "rc" => output.rc,
        "stdout" => output.stdout.trim_end_matches(stripped),
        "stderr" => output.stderr.trim_end_matches(stripped),
        "start" => show(&start),
        "end" => show(&end),
        "delta" => show_duration((end - start).abs().to_std().unwrap_or_default()),
    })
}

fn show_duration(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60, time.subsec_micros())
}
