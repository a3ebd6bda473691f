//! `find`

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use understudy_compat::pattern::{Pattern, fnmatch};
use understudy_compat::{Dict, Value, dict};

use crate::arguments::Args;
use crate::host::{accounts, clock, describe_error, digest, files, fs, mode};
use crate::spec::{Kind, int, off, on, param, path, text, texts};
use crate::task::{Module, Outcome, Result, Stop, Task, compile, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "find",
    run,
    &[
        path("paths").list().required().aliases(&["name", "path"]),
        texts("patterns").default("").aliases(&["pattern"]),
        texts("excludes").aliases(&["exclude"]),
        text("contains"),
        off("read_whole_file"),
        text("file_type").default("file").choices(&["any", "directory", "file", "link"]),
        text("age"),
        text("age_stamp").default("mtime").choices(&["atime", "ctime", "mtime"]),
        text("size"),
        off("recurse"),
        off("hidden"),
        off("follow"),
        off("get_checksum"),
        text("checksum_algorithm").choices(digest::ALGORITHMS).aliases(&["checksum", "checksum_algo"]).unlisted(),
        off("use_regex"),
        int("depth"),
        param("mode", Kind::Raw),
        on("exact_mode"),
        text("encoding").declined(),
        int("limit"),
    ],
)
.on_any_host();

enum Name<'a> {
    Glob(&'a str),
    Pattern(Pattern),
}

struct Criteria<'a> {
    args: &'a Args,
    names: Vec<Name<'a>>,
    excluded: Vec<Name<'a>>,
    content: Option<Pattern>,
    /// At least this much, or if negative, at most.
    age: Option<f64>,
    size: Option<f64>,
    mode: Option<u32>,
}

#[derive(Default)]
struct Found {
    files: Vec<Dict>,
    examined: usize,
    skipped: Dict,
    owners: HashMap<(u32, u32), Dict>,
}

fn run(task: &Task) -> Outcome {
    let (criteria, mut found) = (Criteria::of(&task.args)?, Found::default());
    let limit = match task.args.int("limit") {
        Some(limit @ ..=0) => fail!("limit cannot be {limit} (use None for unlimited)"),
        limit => limit.map_or(usize::MAX, |limit| limit as usize),
    };
    let mut message = "All paths examined";
    for top in task.args.texts("paths") {
        if fs::is_dir(top) {
            found.search(task, &criteria, top, limit)?;
        } else {
            let problem = format!("'{top}' is not a directory");
            task.warn(format!("Skipped '{top}' path due to this access issue: {problem}\n"));
            found.skipped.insert(top, problem);
            message = "Not all paths examined, check warnings for details";
        }
    }
    Ok(dict! {
        "msg" => if found.files.len() == limit { "Limit of matches reached" } else { message },
        "changed" => false,
        "matched" => found.files.len(),
        "files" => found.files,
        "examined" => found.examined,
        "skipped_paths" => found.skipped,
    })
}

impl Found {
    /// Looks at each folder's files, then at its folders, and then goes into those.
    fn search(&mut self, task: &Task, criteria: &Criteria, top: &str, limit: usize) -> Result<()> {
        let args = &task.args;
        let deepest = args.int("depth").filter(|depth| *depth != 0).unwrap_or(i64::MAX);
        let mut pending = vec![(Path::new(top).components().collect::<PathBuf>(), 1)];
        while let Some((folder, depth)) = pending.pop().filter(|_| self.files.len() < limit) {
            task.check_deadline()?;
            let entries = fs::read_dir(&folder).map_err(|error| {
                self.skipped.insert(folder.as_path(), format!("{}: '{}'", describe_error(&error), folder.display()))
            });
            let (folders, others): (Vec<_>, Vec<_>) = entries.into_iter().flatten().partition(|path| fs::is_dir(path));
            self.examined += folders.len() + others.len();
            if depth > deepest {
                continue;
            }
            for path in others.iter().chain(&folders) {
                if let Ok(status) = fs::symlink_metadata(path)
                    && self.files.len() < limit
                    && criteria.accept(path, &status)
                    && criteria.accept_content(path)?
                {
                    self.add(args, path, &status);
                }
            }
            let entered = folders
                .into_iter()
                .rev()
                .filter(|path| args.flag("recurse") && (args.flag("follow") || !fs::is_symlink(path)));
            pending.extend(entered.map(|path| (path, depth + 1)));
        }
        Ok(())
    }

    fn add(&mut self, args: &Args, path: &Path, status: &fs::Metadata) {
        let mut file = dict! { "path" => path.strip_prefix(".").unwrap_or(path) };
        file.update(&files::status(status));
        if args.is_newer {
            file.update(&dict! { "blocks" => status.blocks, "disk_usage_bytes" => status.blocks.saturating_mul(512) });
        }
        file.update(self.owners.entry((status.uid, status.gid)).or_insert_with(|| {
            dict! {
                "pw_name" => accounts::user_with_id(status.uid).map(|user| user.name).unwrap_or_default(),
                "gr_name" => accounts::group_with_id(status.gid).map(|group| group.name).unwrap_or_default(),
            }
        }));
        if args.flag("get_checksum") && status.is_file() {
            file.insert("checksum", digest::of_file(args.optional("checksum_algorithm").unwrap_or("sha1"), path).ok());
        }
        self.files.push(file);
    }
}

impl<'a> Criteria<'a> {
    fn of(args: &'a Args) -> Result<Self> {
        let name =
            |source| if args.flag("use_regex") { compile(source).map(Name::Pattern) } else { Ok(Name::Glob(source)) };
        let names = |key| args.texts(key).into_iter().map(name).collect::<Result<Vec<_>>>();
        let amount = |key: &str, units: [(char, f64); 5]| {
            let parse = |given: &str| {
                let lower = given.to_lowercase();
                let (digits, scale) = units
                    .iter()
                    .find_map(|(unit, scale)| Some((lower.strip_suffix(*unit)?, *scale)))
                    .unwrap_or((&lower, 1.0));
                let number = digits
                    .parse::<i64>()
                    .map_err(|_| Stop::failed(format!("failed to process {key}")).with(key, given))?;
                Ok(number as f64 * scale)
            };
            args.optional(key).map(parse).transpose()
        };
        let mode = match args.get("mode").filter(|mode| mode.is_truthy()) {
            None => None,
            Some(mode @ Value::Str(_)) => Some(mode::resolve(mode, 0, false).map_err(Stop::failed)?),
            Some(other) => fail!(
                "argument 'mode' is not a string and conversion is not allowed, value is of type {}",
                other.type_name()
            ),
        };
        Ok(Criteria {
            args,
            names: names("patterns")?,
            excluded: names("excludes")?,
            content: args.optional("contains").map(compile).transpose()?,
            age: amount("age", [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0), ('w', 604_800.0)])?,
            size: amount(
                "size",
                [('b', 0), ('k', 1), ('m', 2), ('g', 3), ('t', 4)].map(|(unit, power)| (unit, 1024_f64.powi(power))),
            )?,
            mode,
        })
    }

    fn accept(&self, path: &Path, status: &fs::Metadata) -> bool {
        let (args, name) = (self.args, path.file_name().unwrap_or_default().to_string_lossy());
        let fits = |test: &Name| match test {
            Name::Glob(glob) => fnmatch(glob, &name),
            Name::Pattern(pattern) => pattern.matches_start(&name),
        };
        let within = |bound: Option<f64>, amount: f64| {
            bound.is_none_or(|bound| if bound < 0.0 { amount <= -bound } else { amount >= bound })
        };
        let stamp = match args.text("age_stamp") {
            "atime" => files::seconds(status.atime),
            "ctime" => files::seconds(status.ctime),
            _ => files::seconds(status.mtime),
        };
        let bits = status.mode & 0o7777;
        (args.flag("hidden") || !name.starts_with('.'))
            && (self.names.is_empty() || self.names.iter().any(fits))
            && !self.excluded.iter().any(fits)
            && within(self.age, clock::now() - stamp)
            && (!status.is_file() || within(self.size, status.size as f64))
            && self.mode.is_none_or(|mode| if args.flag("exact_mode") { bits == mode } else { bits & mode != 0 })
            && match args.text("file_type") {
                "file" => status.is_file(),
                "directory" => status.is_dir(),
                "link" => status.is_symlink(),
                _ => true,
            }
    }

    fn accept_content(&self, path: &Path) -> Result<bool> {
        let Some(pattern) = self.content.as_ref().filter(|_| self.args.text("file_type") == "file") else {
            return Ok(true);
        };
        let Ok(mut file) = fs::open(path).map(BufReader::new) else { return Ok(false) };
        let is_whole = self.args.flag("read_whole_file");
        loop {
            let mut text = String::new();
            match if is_whole { file.read_to_string(&mut text) } else { file.read_line(&mut text) } {
                Err(_) => decline!("{} is not UTF-8", path.display()),
                Ok(_) if is_whole => return Ok(pattern.is_match(&files::unix_endings(&text))),
                Ok(0) => return Ok(false),
                Ok(_) if files::unix_endings(&text).split_inclusive('\n').any(|line| pattern.matches_start(line)) => {
                    return Ok(true);
                }
                Ok(_) => {}
            }
        }
    }
}
