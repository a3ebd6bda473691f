//! Every native filter and test, and how a name finds one.

mod certificates;
mod encoding;
mod hashes;
pub(crate) mod html;
mod lib_utils;
mod mappings;
mod numbers;
mod options;
mod paths;
mod patterns;
mod secrets;
mod selection;
mod sequences;
mod tests;
mod text;
mod urls;
mod version;

use std::sync::LazyLock;

use foldhash::HashMap;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value};

pub use hashes::{hash_password, new_salt};
pub use mappings::{combine, combine_appending};

use crate::call::{Call, Function, Predicate};
use crate::error::{Error, Result};
use crate::{Plugin, PluginKind, Templar, python, trace};

/// Each entry has its names, with spaces between.
type Filters = &'static [(&'static str, Function)];

const FAMILIES: [Filters; 12] = [
    encoding::FILTERS,
    hashes::FILTERS,
    html::FILTERS,
    mappings::FILTERS,
    numbers::FILTERS,
    paths::FILTERS,
    patterns::FILTERS,
    secrets::FILTERS,
    selection::FILTERS,
    sequences::FILTERS,
    text::FILTERS,
    urls::FILTERS,
];

/// These are given undefined values. For the rest, one is an error.
const TOLERANT: [&str; 24] = [
    "items",
    "default",
    "d",
    "mandatory",
    "ternary",
    "type_debug",
    "extract",
    "from_yaml",
    "from_yaml_all",
    "defined",
    "undefined",
    "none",
    "string",
    "mapping",
    "number",
    "integer",
    "float",
    "boolean",
    "true",
    "false",
    "sequence",
    "sameas",
    "vault_encrypted",
    "format",
];
/// Where undefined values pass through filters and tests, only these are given one.
const ALWAYS_TOLERANT: [&str; 7] = ["default", "d", "mandatory", "ternary", "type_debug", "defined", "undefined"];
const PREFIXES: [&str; 3] = ["ansible.builtin.", "ansible.legacy.", "lib_utils_"];

fn index<F: Copy>(tables: &[&[(&'static str, F)]]) -> HashMap<&'static str, F> {
    tables.iter().copied().flatten().flat_map(|(names, run)| names.split(' ').map(|name| (name, *run))).collect()
}

static FILTERS: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| index(&FAMILIES));
static LIB_UTILS: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| index(&[lib_utils::FILTERS]));
static TESTS: LazyLock<HashMap<&str, Predicate>> = LazyLock::new(|| index(&[tests::TESTS]));

/// The names of the native filters, sorted. Those of `lib_utils` are listed without that prefix.
pub fn filter_names() -> Vec<&'static str> {
    itertools::sorted(FILTERS.keys().chain(LIB_UTILS.keys()).copied()).collect()
}

/// The names of the native tests, sorted.
pub fn test_names() -> Vec<&'static str> {
    itertools::sorted(TESTS.keys().copied()).collect()
}

/// A filter or a test that a template names.
#[derive(Clone, Debug)]
pub(crate) struct Callee {
    name: Box<str>,
    is_test: bool,
    filter: Option<Function>,
    test: Option<Predicate>,
    is_lib_utils: bool,
    is_tolerant: bool,
    options: options::Row,
    /// Whether an argument of `map` or `select` names it, so that it need not exist until there is an item for it.
    pub is_indirect: bool,
}

fn short(name: &str) -> &str {
    PREFIXES[..2].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

impl Callee {
    pub(crate) fn test(name: &str) -> Callee {
        let (test, is_tolerant) = (TESTS.get(short(name)).copied(), TOLERANT.contains(&short(name)));
        Callee {
            name: name.into(),
            is_test: true,
            filter: None,
            test,
            is_lib_utils: false,
            is_tolerant,
            options: options::Row::of(short(name)),
            is_indirect: false,
        }
    }

    /// Old playbooks write tests as filters, so a test of that name is the last resort.
    pub(crate) fn filter(name: &str) -> Callee {
        let lib_utils = LIB_UTILS.get(name.strip_prefix(PREFIXES[2]).unwrap_or(name));
        let filter = FILTERS.get(short(name)).or(lib_utils).copied();
        let is_tolerant =
            TOLERANT.contains(&short(name)) && filter.is_some() && !matches!(short(name), "string" | "float");
        Callee { is_test: false, filter, is_lib_utils: lib_utils.is_some(), is_tolerant, ..Callee::test(name) }
    }

    /// The filter or the test that this filter calls for each item, given those of its arguments that are literal text.
    pub(crate) fn indirect<'a>(&self, argument: impl Fn(usize) -> Option<&'a str>) -> Option<Callee> {
        let callee = match short(&self.name) {
            "map" => Callee::filter(argument(0)?),
            "select" | "reject" => Callee::test(argument(0)?),
            "selectattr" | "rejectattr" => Callee::test(argument(1)?),
            _ => return None,
        };
        Some(Callee { is_indirect: true, ..callee })
    }

    pub(crate) fn plugin(&self) -> Plugin {
        let kind = if self.is_test { PluginKind::Test } else { PluginKind::Filter };
        Plugin { kind, name: self.name.to_string(), is_native: self.is_native() }
    }

    pub(crate) fn is_native(&self) -> bool {
        self.filter.is_some() || self.test.is_some()
    }

    /// As in Ansible, a name must be known even in a branch that is not taken.
    pub(crate) fn check_plugin(&self, templar: &Templar) -> Result<()> {
        if templar.scope().may_have_plugin(&self.name, self.is_test) { Ok(()) } else { Err(self.unknown()) }
    }

    pub(crate) fn copies(&self) -> bool {
        short(&self.name) == "list"
    }

    /// Whether it looks at no entry of a list or a dict.
    pub(crate) fn sees_outline(&self) -> bool {
        matches!(short(&self.name), "defined" | "undefined" | "mapping" | "length" | "count")
    }

    /// Whether it has an answer for a vaulted string that cannot be decrypted.
    pub(crate) fn sees_vaults(&self, templar: &Templar) -> bool {
        if templar.has(Rule::VaultsAreText) {
            return matches!(short(&self.name), "vault_encrypted" | "unvault");
        }
        let is_about_types = self.is_test && self.is_tolerant;
        is_about_types
            || matches!(
                short(&self.name),
                "type_debug" | "unvault" | "to_yaml" | "to_nice_yaml" | "to_json" | "to_nice_json"
            )
    }

    pub(crate) fn invoke(
        &self,
        templar: &Templar,
        input: &Value,
        args: &[Value],
        named: &[(Text, Value)],
    ) -> Result<Value> {
        trace::check_stack()?;
        if !templar.has(Rule::UndefinedPassesThrough) {
            return self.run(templar, input, args, named, self.is_tolerant);
        }
        // A plugin says itself whether it takes undefined values.
        let is_tolerant = !self.is_native() || (self.is_tolerant && ALWAYS_TOLERANT.contains(&short(&self.name)));
        python::undefined_as_value(self.run(templar, input, args, named, is_tolerant))
    }

    fn run(
        &self,
        templar: &Templar,
        input: &Value,
        args: &[Value],
        named: &[(Text, Value)],
        is_tolerant: bool,
    ) -> Result<Value> {
        if !is_tolerant {
            python::defined(input)?;
            // `map('default', x)` and its kin leave the judgement to the filter that they call, if they call it.
            if !matches!(short(&self.name), "map" | "select" | "reject" | "selectattr" | "rejectattr" | "regex_replace")
            {
                args.iter()
                    .chain(named.iter().map(|(_, value)| value))
                    .try_for_each(|value| python::defined(value).map(drop))?;
            }
        }
        let call = Call { templar, name: &self.name, input, args, named };
        let is_native = if self.is_test { self.test.is_some() } else { self.filter.is_some() };
        let yields = templar.scope().may_override(&self.name, self.is_test)
            || (self.is_lib_utils && templar.templates().settings().python_lib_utils);
        if (!is_native || yields)
            && let Some(result) = self.ask_plugin(&call)
        {
            return result;
        }
        let screened = self.options.screen(&self.name, named)?;
        let call = Call { named: screened.as_deref().unwrap_or(named), ..call };
        match (self.filter, self.test) {
            (Some(run), _) => run(&call),
            (_, Some(holds)) => holds(&call).map(Value::Bool),
            _ => Err(self.unknown()),
        }
    }

    fn ask_plugin(&self, call: &Call) -> Option<Result<Value>> {
        let args: Vec<Value> = std::iter::once(call.input).chain(call.args).cloned().collect();
        let (scope, named): (_, Dict) = (call.templar.scope(), call.named.iter().cloned().collect());
        let result = if self.is_test {
            scope.plugin_test(&self.name, &args, &named)
        } else {
            scope.plugin_filter(&self.name, &args, &named)
        }?;
        trace::mark_impure();
        // A plugin may have read a host's text from a lazy mapping.
        trace::taint_if(args.iter().any(Value::holds_object) || result.as_ref().is_ok_and(Value::holds_unsafe));
        Some(result)
    }

    fn unknown(&self) -> Error {
        // `select` and `map` take any text for a name.
        if self.name.contains(|c: char| !c.is_alphanumeric() && !"_.".contains(c)) {
            return Error::syntax(format_args!(
                "TemplateSyntaxError: Could not load \"{0}\": 'invalid plugin name: ansible.builtin.{0}'",
                self.name
            ));
        }
        let (kind, names) = if self.is_test { ("test", test_names()) } else { ("filter", filter_names()) };
        let nearest = names
            .into_iter()
            .min_by_key(|name| strsim::damerau_levenshtein(name, short(&self.name)))
            .unwrap_or_default();
        Error::syntax(format_args!(
            "Could not load \"{0}\": No {kind} named '{0}' found. The nearest known one is '{nearest}'",
            self.name
        ))
    }
}
