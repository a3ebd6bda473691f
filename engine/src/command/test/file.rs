//! The test file. `docs/testing.md` describes the format, which users' files depend on.

use std::path::{Path, PathBuf};

use understudy_base::config::absolute;
use understudy_base::error::{Location, Result};
use understudy_compat::rules::Release;
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::{Files, Spanned};
use understudy_project::playbook::keywords::Keywords;

use super::expected::Expected;
use crate::mock::rules::Rules;
use crate::mock::systems::{self, System};

const VERSION: i64 = 1;
/// The system of a role's test that names neither one nor an inventory.
const DEFAULT_SYSTEM: &str = "debian-13";
const SET_UP: &[&str] = &[
    "playbook",
    "role",
    "inventory",
    "os",
    "ansible",
    "config",
    "rollout",
    "vars",
    "inventory_vars",
    "tags",
    "skip_tags",
    "check",
    "mock",
];
pub(super) const FILE: Keywords = Keywords::new("test file", &[SET_UP, &["version", "tests"]]);
pub(super) const TEST: Keywords = Keywords::new("test", &[SET_UP, &["name", "expect"]]);

pub(crate) struct Test {
    pub name: String,
    pub location: Location,
    /// An environment variable that its paths need, and that is not set.
    pub lacks: Option<String>,
    pub playbook: Source,
    /// The folder that stands for the playbook's.
    pub folder: PathBuf,
    /// With none, each system has a host of its name.
    pub inventory: Option<Source>,
    pub systems: Vec<&'static System>,
    /// With none, the environment and the configuration choose.
    pub release: Option<Release>,
    pub config: Option<PathBuf>,
    pub rollout: Option<PathBuf>,
    pub variables: Dict,
    pub inventory_variables: Dict,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub check: bool,
    pub rules: Rules,
    pub expected: Expected,
}

pub(crate) enum Source {
    File(PathBuf),
    Inline(Spanned),
}

pub(crate) fn read(files: &Files, file: &Path) -> Result<Vec<Test>> {
    let document = files.document(file)?;
    FILE.check(&document, |_| false)?;
    document.check_version(VERSION)?;
    let listed = document.get("tests").ok_or_else(|| document.error("a test file needs `tests`"))?;
    let mut tests = Vec::new();
    for own in listed.list_of("`tests`", "tests")? {
        let Some(named) = own.get("ansible").or(document.get("ansible")) else {
            tests.extend(for_each_system(files, &own, &document)?);
            continue;
        };
        let releases = releases(&named)?;
        for (name, release) in &releases {
            let label = if releases.len() > 1 { format!(" [{name}]") } else { String::new() };
            let under =
                |test: Test| Test { name: format!("{}{label}", test.name), release: Some(release.clone()), ..test };
            tests.extend(for_each_system(files, &own, &document)?.into_iter().map(under));
        }
    }
    Ok(tests)
}

fn for_each_system(files: &Files, own: &Spanned, shared: &Spanned) -> Result<Vec<Test>> {
    let test = Test::read(files, own, shared, None)?;
    if test.inventory.is_none() || test.systems.len() < 2 {
        return Ok(vec![test]);
    }
    // The hosts are given, so they have each system in turn.
    test.systems.into_iter().map(|system| Test::read(files, own, shared, Some(system))).collect()
}

/// Each with the name that it was given by.
fn releases(source: &Spanned) -> Result<Vec<(String, Release)>> {
    let release = |given: &Value| {
        let name = match given {
            // YAML reads 2.20 as the number 2.2.
            Value::Float(number) if format!("{number:.2}").parse() == Ok(*number) => format!("{number:.2}"),
            other => other.to_string(),
        };
        let unknown =
            || source.error(format!("understudy cannot stand in for ansible-core {given}")).hint("use 2.18 to 2.22");
        Release::parse(&name).map(|release| (name, release)).ok_or_else(unknown)
    };
    match source.value() {
        given if given.is_truthy() => given.one_or_many().iter().map(release).collect(),
        _ => Err(source.error("`ansible` names no release")),
    }
}

fn system(name: &Value, source: &Spanned) -> Result<&'static System> {
    let (name, known) = (name.to_string(), Vec::from_iter(systems::all().iter().map(|system| &*system.name)));
    let unknown = || source.error(format!("there is no system '{name}'")).hint(format!("use {}", known.join(", ")));
    systems::all().iter().find(|system| system.name == name).ok_or_else(unknown)
}

impl Test {
    fn read(files: &Files, own: &Spanned, shared: &Spanned, only: Option<&'static System>) -> Result<Test> {
        TEST.check(own, |_| false)?;
        let given = |key| own.get(key).or(shared.get(key));
        let is_inline = |given: &Spanned| {
            given.items().is_some()
                || given.entries().is_some()
                || given.as_str().is_some_and(|text| text.contains('\n'))
        };
        let written = |key| given(key).filter(|given| !is_inline(given)).map(|given| given.value().to_string());
        let path = |name: &str| absolute(name, own.file.parent());
        let source = |given: Spanned| match is_inline(&given) {
            true => Source::Inline(given),
            false => Source::File(path(&given.value().to_string())),
        };
        let unset = |name: String| shellexpand::env(&name).err().map(|error| error.var_name);
        let rules = |part: &Spanned| match part.get("mock") {
            Some(given) => {
                given.as_str().map_or_else(|| Rules::read(&given), |name| Rules::of_file(&files.document(&path(name))?))
            }
            None => Ok(Rules::default()),
        };
        let merged = |key| {
            let mut variables = Dict::new();
            for given in [shared, own].iter().filter_map(|part| part.get(key)) {
                variables
                    .update(given.value().as_dict().ok_or_else(|| given.error(format!("`{key}` must be a mapping")))?);
            }
            Result::<Dict>::Ok(variables)
        };
        let words = |key| {
            given(key).map_or_else(Vec::new, |it| it.value().one_or_many().iter().map(Value::to_string).collect())
        };

        let chooser = [own, shared].into_iter().find(|part| part.get("playbook").or(part.get("role")).is_some());
        let mut project = None;
        let (playbook, is_role) = match chooser.map(|part| (part.get("playbook"), part.get("role"))) {
            Some((Some(_), Some(role))) => return Err(role.error("a test takes a `playbook` or a `role`, not both")),
            Some((Some(playbook), _)) => (source(playbook), false),
            Some((_, Some(role))) => {
                let folder = path(role.as_str().ok_or_else(|| role.error("`role` is the path of a role's folder"))?);
                // A role in `roles`, or beside the test, is found first by its bare name, which `role_name` and titles then have.
                let roles = folder.parent().filter(|parent| parent.ends_with("roles"));
                let beside = folder.parent().filter(|parent| Some(*parent) == own.file.parent());
                project = roles.and_then(Path::parent).or(beside).map(Path::to_owned);
                let name = folder.file_name().filter(|_| project.is_some()).map_or(folder.as_path(), Path::new);
                let play = dict! { "hosts" => "all", "roles" => vec![dict! { "role" => name }] };
                (Source::Inline(Spanned::from_value(&vec![play].into(), &role.location())), true)
            }
            _ => return Err(own.error("a test needs a `playbook` or a `role`, of its own or of its file")),
        };
        let file = if let Source::File(file) = &playbook { file.as_path() } else { &own.file };
        let folder = project.unwrap_or_else(|| file.parent().unwrap_or(file).into());
        let inventory = given("inventory").map(source);
        let systems = match (only, given("os")) {
            (Some(system), _) => vec![system],
            (_, Some(os)) if !os.value().is_truthy() => return Err(os.error("`os` names no system")),
            (_, Some(os)) => os.value().one_or_many().iter().map(|name| system(name, &os)).collect::<Result<_>>()?,
            _ if is_role && inventory.is_none() => vec![system(&DEFAULT_SYSTEM.into(), own)?],
            _ => Vec::new(),
        };
        let mut rules = rules(own)?.over(rules(shared)?);
        let hosts = |system: &System| if inventory.is_some() { "all".into() } else { system.name.clone() };
        rules.systems = systems.iter().map(|system| (hosts(system), *system)).collect();
        let name = own.get("name").ok_or_else(|| own.error("a test needs a `name`"))?.value().to_string();
        let check = |given: Spanned| given.value().to_switch().ok_or_else(|| given.error("`check` is true or false"));
        Ok(Test {
            name: only.map_or_else(|| name.clone(), |system| format!("{name} [{}]", system.name)),
            location: own.location(),
            lacks: ["playbook", "role", "inventory", "config", "rollout"]
                .into_iter()
                .filter_map(written)
                .find_map(unset),
            playbook,
            folder,
            inventory,
            systems,
            release: None,
            config: written("config").as_deref().map(path),
            rollout: written("rollout").as_deref().map(path),
            variables: merged("vars")?,
            inventory_variables: merged("inventory_vars")?,
            tags: words("tags"),
            skip_tags: words("skip_tags"),
            check: given("check").map(check).transpose()?.unwrap_or(false),
            rules,
            expected: own.get("expect").map(|given| Expected::read(&given)).transpose()?.unwrap_or_default(),
        })
    }
}
