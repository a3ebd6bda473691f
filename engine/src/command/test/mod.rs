//! `understudy test`.

mod end_state;
mod expected;
mod file;
mod judge;
mod run;
#[cfg(test)]
mod schemas;
mod survey;
mod trace;
mod wanted;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use understudy_base::config::{Config, absolute};
use understudy_base::error::{Error, Location, Result};
use understudy_base::settings::Severity;
use understudy_base::threads::{STACK_SIZE, affordable};
use understudy_project::files::{Files, Secrets, search};

use super::test::file::Test;
use super::test::run::Verdict;
use crate::report;
use crate::report::{Colour, Screen, junit};

const UNREACHED_SHOWN: usize = 10;

/// Which tests to run, and how to report them.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct TestOptions {
    /// Test files, and folders to search for `*.test.yml`. With none, the working folder is searched.
    pub paths: Vec<PathBuf>,
    /// Run only the tests whose name has this in it.
    pub filter: Option<String>,
    /// Write a JUnit report here.
    pub junit: Option<PathBuf>,
    /// List every task that no test reached, not only the first few.
    pub lists_all_unreached: bool,
    /// Rewrite the snapshots of files instead of comparing with them.
    pub updates_snapshots: bool,
    /// The number of `-v`. The first prints each run, and each further one is that run's own.
    pub verbosity: u8,
}

/// Runs the tests in parallel and prints their results. Returns whether all passed.
///
/// # Errors
/// If there are none, or a test file is not well formed.
pub fn run_tests(config: &Config, options: &TestOptions) -> Result<bool> {
    let began = Instant::now();
    let mut tests = find(config, options)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Runs that are printed must not mingle.
    let threads = if options.verbosity > 0 { 1 } else { affordable(cores) };
    let snapshots = end_state::Snapshots::new(options.updates_snapshots);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build().map_err(Error::other)?;
    let verdicts: Vec<_> = pool.install(|| {
        tests
            .par_iter_mut()
            .map(|test| test.lacks.is_none().then(|| run::run(test, options.verbosity, &snapshots)))
            .collect()
    });

    let mut screen = Screen::new(config, 0);
    let mut cases = junit::Cases::default();
    for (index, (test, verdict)) in tests.iter().zip(&verdicts).enumerate() {
        if index == 0 || tests[index - 1].location.file != test.location.file {
            screen.line(Colour::Plain, &shown(&test.location.file));
        }
        let (took, ending) = show(&mut screen, test, verdict.as_ref());
        cases.add(&shown(&test.location.file), &test.name, took, ending);
    }
    let ran: Vec<_> = verdicts.iter().flatten().collect();
    show_leftovers(&mut screen, &ran, options);
    let failed = ran.iter().filter(|verdict| !verdict.problems.is_empty()).count();
    screen.line(Colour::Faint, &format!("\nFinished in {:.2} s", began.elapsed().as_secs_f64()));
    let totals = format!("{} passed, {failed} failed, {} skipped", ran.len() - failed, tests.len() - ran.len());
    screen.line(if failed > 0 { Colour::Failed } else { Colour::Ok }, &totals);
    screen.flush();
    options.junit.iter().try_for_each(|file| cases.write(file))?;
    Ok(failed == 0)
}

fn find(config: &Config, options: &TestOptions) -> Result<Vec<Test>> {
    fn walk(folder: &Path, found: &mut Vec<PathBuf>) {
        for path in search::sorted_entries(folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() && !path.is_symlink() && !name.starts_with('.') {
                walk(&path, found);
            } else if name.ends_with(".test.yml") || name.ends_with(".test.yaml") {
                found.push(path);
            }
        }
    }
    let mut found = Vec::new();
    let here = [PathBuf::from(".")];
    for path in if options.paths.is_empty() { &here[..] } else { &options.paths }
        .iter()
        .map(|path| absolute(&path.to_string_lossy(), None))
    {
        if path.is_dir() { walk(&path, &mut found) } else { found.push(path) }
    }
    let files = Files::new(Secrets::default(), report::warnings_only(config).notifier(), Severity::Refuse);
    let tests: Vec<Vec<Test>> = found.iter().map(|file| file::read(&files, file)).collect::<Result<_>>()?;
    let tests: Vec<_> = tests
        .into_iter()
        .flatten()
        .filter(|test| options.filter.as_ref().is_none_or(|part| test.name.contains(part)))
        .collect();
    if tests.is_empty() {
        return Err(Error::other("no test was found")
            .hint("test files are named *.test.yml; --filter matches part of a test's name"));
    }
    Ok(tests)
}

fn show(screen: &mut Screen, test: &Test, verdict: Option<&Verdict>) -> (std::time::Duration, junit::Ending) {
    let Some(verdict) = verdict else {
        let reason = format!("{} is not set", test.lacks.as_deref().unwrap_or_default());
        screen.line(Colour::Skipped, &format!("  skip  {} ({reason})", test.name));
        return (<_>::default(), junit::Ending::Skipped(reason));
    };
    let (colour, word) = if verdict.problems.is_empty() { (Colour::Ok, "ok  ") } else { (Colour::Failed, "FAIL") };
    screen.line(colour, &format!("  {word}  {} ({} ms)", test.name, verdict.took.as_millis()));
    let problems = verdict.problems.join("\n");
    problems.lines().for_each(|line| {
        screen.line(Colour::Plain, &format!("          {}", understudy_base::notice::printable(line)))
    });
    (verdict.took, if problems.is_empty() { junit::Ending::Passed } else { junit::Ending::Failed(problems) })
}

/// The rules that no test used, and the tasks that none reached.
fn show_leftovers(screen: &mut Screen, verdicts: &[&Verdict], options: &TestOptions) {
    let location = |location: &Location| format!("{}:{}", shown(&location.file), location.line);
    let used: HashSet<_> = verdicts
        .iter()
        .flat_map(|verdict| verdict.rules.iter().filter(|rule| !verdict.unused_rules.contains(rule)))
        .collect();
    let unused: IndexSet<_> =
        verdicts.iter().flat_map(|verdict| &verdict.unused_rules).filter(|rule| !used.contains(rule)).collect();
    if !unused.is_empty() && options.filter.is_none() {
        screen.line(Colour::Warning, "\nMock rules that never matched:");
        unused.iter().for_each(|rule| screen.line(Colour::Plain, &format!("  {}", location(rule))));
    }
    let mut tasks = IndexMap::new();
    for (location, title) in verdicts.iter().flat_map(|verdict| &verdict.tasks) {
        tasks.entry(location).or_insert(title);
    }
    let total = tasks.len();
    tasks.retain(|task, _| verdicts.iter().all(|verdict| !verdict.reached.contains(task)));
    if !tasks.is_empty() {
        screen.line(Colour::Plain, &format!("\nNo test reached {} of {total} tasks:", tasks.len()));
        let limit = if options.lists_all_unreached { usize::MAX } else { UNREACHED_SHOWN };
        tasks
            .iter()
            .take(limit)
            .for_each(|(task, title)| screen.line(Colour::Faint, &format!("  {title} ({})", location(task))));
        if tasks.len() > limit {
            screen.line(Colour::Faint, "  and more, which --unreached lists");
        }
    }
}

fn shown(file: &Path) -> String {
    file.strip_prefix(absolute(".", None)).unwrap_or(file).display().to_string()
}
