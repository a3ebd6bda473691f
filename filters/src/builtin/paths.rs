//! Filters on paths, as Python's `os.path` and `ntpath` treat their text.

use std::path::Path;

use understudy_compat::Value;
use understudy_compat::pattern::Pattern;

use super::Filters;
use crate::call::Call;
use crate::error::{Error, Result, fail};
use crate::trace;

pub(super) const FILTERS: Filters = &[
    ("basename", |call| Ok(basename(call.bare()?.str()?).into())),
    ("dirname", |call| Ok(split(call.bare()?.str()?, &['/']).0.into())),
    ("splitext", split_extension),
    ("normpath", |call| Ok(normalize(call.bare()?.str()?).into())),
    ("path_join", path_join),
    ("commonpath", common_path),
    ("relpath", relative_path),
    ("realpath", real_path),
    ("expanduser", expand_user),
    ("expandvars", expand_variables),
    ("fileglob", file_glob),
    ("win_basename", |call| Ok(split(split_drive(call)?.1, &['/', '\\']).1.into())),
    ("win_dirname", |call| split_drive(call).map(|(drive, rest)| [drive, split(rest, &['/', '\\']).0].concat().into())),
    ("win_splitdrive", |call| split_drive(call).map(|(drive, rest)| Value::tuple([drive.into(), rest.into()]))),
];

fn split<'a>(path: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (head, tail) = path.split_at(path.rfind(separators).map_or(0, |at| at + 1));
    (Some(head.trim_end_matches(separators)).filter(|head| !head.is_empty()).unwrap_or(head), tail)
}

pub(super) fn basename(path: &str) -> &str {
    split(path, &['/']).1
}

fn split_drive<'a>(call: &Call<'a>) -> Result<(&'a str, &'a str)> {
    let path = call.bare()?.str()?;
    Ok(path.split_at(
        Pattern::new(r"^(?:.:|[\\/]{2}[^\\/]+[\\/][^\\/]*)")?.search(path).map_or(0, |found| found.range().end),
    ))
}

fn split_extension(call: &Call) -> Result<Value> {
    let path = call.bare()?.str()?;
    let name = basename(path).trim_start_matches('.');
    let (stem, extension) = path.split_at(path.len() - name.rfind('.').map_or(0, |at| name.len() - at));
    Ok(Value::tuple([stem.into(), extension.into()]))
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|step| !matches!(*step, "" | "."))
}

fn normalize(path: &str) -> String {
    let root = match path.len() - path.trim_start_matches('/').len() {
        0 => "",
        2 => "//",
        _ => "/",
    };
    let mut kept = Vec::new();
    for step in steps(path) {
        if step != ".." || (root.is_empty() && kept.last().is_none_or(|last| *last == "..")) {
            kept.push(step);
        } else {
            kept.pop();
        }
    }
    if root.is_empty() && kept.is_empty() { ".".into() } else { root.to_owned() + &kept.join("/") }
}

fn absolute(path: &str) -> Result<String> {
    Ok(normalize(&std::env::current_dir().map_err(Error::other)?.join(path).to_string_lossy()))
}

fn texts<'a>(call: &Call<'a>) -> Result<Vec<&'a str>> {
    let all = call
        .bare()?
        .input
        .as_list()
        .filter(|parts| !parts.is_empty())
        .and_then(|parts| parts.iter().map(Value::as_str).collect());
    all.ok_or_else(|| {
        Error::other(format_args!(
            "|{} expects a sequence of strings, got {} instead.",
            call.name,
            call.input.type_name()
        ))
    })
}

fn path_join(call: &Call) -> Result<Value> {
    if call.input.as_str().is_some() {
        return Ok(call.input.clone());
    } else if call.input.as_list().is_none() {
        fail!("|path_join expects string or sequence, got {} instead.", call.input.type_name());
    }
    Ok(texts(call)?.iter().collect::<std::path::PathBuf>().as_path().into())
}

fn shared_steps(a: &str, b: &str) -> usize {
    steps(a).zip(steps(b)).take_while(|(a, b)| a == b).count()
}

fn common_path(call: &Call) -> Result<Value> {
    let paths = texts(call)?;
    let is_absolute = paths[0].starts_with('/');
    if paths.iter().any(|path| path.starts_with('/') != is_absolute) {
        fail!("Can't mix absolute and relative paths");
    }
    let shared = paths.iter().map(|path| shared_steps(path, paths[0])).min().unwrap_or(0);
    Ok(format!("{}{}", if is_absolute { "/" } else { "" }, steps(paths[0]).take(shared).collect::<Vec<_>>().join("/"))
        .into())
}

fn relative_path(call: &Call) -> Result<Value> {
    let (path, start) = (absolute(call.str()?)?, absolute(call.bind(["start"])?[0].str_or(".")?)?);
    let shared = shared_steps(&path, &start);
    Ok(normalize(
        &steps(&start).skip(shared).map(|_| "..").chain(steps(&path).skip(shared)).collect::<Vec<_>>().join("/"),
    )
    .into())
}

/// Links are resolved as far as the path exists.
fn real_path(call: &Call) -> Result<Value> {
    trace::mark_impure();
    let path = std::env::current_dir().map_err(Error::other)?.join(call.bare()?.str()?);
    let resolved =
        path.ancestors().find_map(|known| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?)));
    Ok(normalize(&resolved.unwrap_or(path).to_string_lossy()).into())
}

fn expand_user(call: &Call) -> Result<Value> {
    let path = call.bare()?.str()?;
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let home = first.strip_prefix('~').and_then(|user| {
        if user.is_empty() {
            return Some(std::env::home_dir()?.to_string_lossy().into_owned());
        }
        let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
        Some(accounts.lines().find(|line| line.split(':').next() == Some(user))?.split(':').nth(5)?.to_owned())
    });
    Ok(home.map_or(path.into(), |home| (home + rest).into()))
}

fn expand_variables(call: &Call) -> Result<Value> {
    let (text, mut out, mut end) = (call.bare()?.str()?, String::new(), 0);
    for found in Pattern::new(r"(?a)\$(?:(\w+)|\{([^}]*)\})")?.find_all(text) {
        out += &text[end..found.range().start];
        out += found.groups().flatten().find_map(|name| std::env::var(name).ok()).as_deref().unwrap_or(found.as_str());
        end = found.range().end;
    }
    Ok((out + &text[end..]).into())
}

fn file_glob(call: &Call) -> Result<Value> {
    trace::mark_impure();
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(call.bare()?.str()?, options).map_err(Error::other)?;
    Ok(found.flatten().filter(|path| path.is_file()).map(|path| Value::from(Path::new(&path))).collect())
}
