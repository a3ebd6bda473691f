//! Settings, and the compiled templates of a run.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use understudy_compat::rules::{Rule, Rules};

use foldhash::HashMap;
use itertools::Itertools;

use crate::error::Result;
use crate::memo::ContainerMemos;
use crate::syntax::{self, Plugin, Syntax, Template};

const CACHE_LIMIT: usize = 50_000;

/// The settings that bear on templating.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Ansible's `jinja2_native`.
    pub native: bool,
    /// Whether a user's plugin wins over our `lib_utils` filter of the same name.
    pub python_lib_utils: bool,
}

/// How a template file is read. What is `None` is as Ansible's `template` module has it.
#[derive(Clone, Debug, Default)]
pub struct FileOptions {
    /// The file's name, for errors.
    pub name: String,
    /// The folders in which `include`, `import` and `extends` look.
    pub search_path: Vec<PathBuf>,
    /// Whether the newline after a block tag is dropped.
    pub trim_blocks: Option<bool>,
    /// Whether the spaces before a block tag are dropped.
    pub lstrip_blocks: Option<bool>,
    /// What ends a line of output.
    pub newline_sequence: Option<String>,
    /// What stands for `{%`.
    pub block_start: Option<String>,
    /// What stands for `%}`.
    pub block_end: Option<String>,
    /// What stands for `{{`.
    pub variable_start: Option<String>,
    /// What stands for `}}`.
    pub variable_end: Option<String>,
    /// What stands for `{#`.
    pub comment_start: Option<String>,
    /// What stands for `#}`.
    pub comment_end: Option<String>,
    /// Whether output that looks like a list, a dict or a bool becomes one.
    pub convert_data: bool,
    /// Whether output keeps its type, as under `jinja2_native`.
    pub native: bool,
}

type Cache = RwLock<HashMap<Box<str>, Arc<Template>>>;

/// Compiles each template once, and remembers costly results. A run has one, shared by its threads.
#[derive(Default)]
pub struct Templates {
    settings: Settings,
    rules: Rules,
    pub(crate) containers: ContainerMemos,
    inline: Cache,
    expressions: Cache,
    conditions: Cache,
    files: RwLock<HashMap<Syntax, Arc<Cache>>>,
}

impl Templates {
    /// An empty cache.
    pub fn new(settings: Settings) -> Templates {
        Templates { settings, ..Templates::default() }
    }

    /// An empty cache, for templates that follow `rules`.
    pub fn with_rules(mut settings: Settings, rules: Rules) -> Templates {
        settings.native &= !rules.has(Rule::NativeTypes);
        Templates { settings, rules, ..Templates::default() }
    }

    /// The rules of newer releases of Ansible that its templates follow.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The filters, tests and literal lookups that a template names, each once and sorted. Nothing is evaluated.
    pub fn plugins_in(&self, source: &str) -> Result<Vec<Plugin>> {
        self.inline(source).map(named)
    }

    /// As [`Templates::plugins_in`], for a bare expression such as a condition.
    pub fn plugins_in_expression(&self, source: &str) -> Result<Vec<Plugin>> {
        self.condition(source).map(named)
    }

    /// As [`Templates::plugins_in`], for the text of a template file. The files that it includes are not read.
    pub fn plugins_in_file(&self, source: &str, options: &FileOptions) -> Result<Vec<Plugin>> {
        self.file(source, &Syntax::of_file(options)).map(named)
    }

    pub(crate) fn inline(&self, source: &str) -> Result<Arc<Template>> {
        cached(&self.inline, source, || syntax::compile(source, &Syntax::new(true)))
    }

    pub(crate) fn expression(&self, source: &str) -> Result<Arc<Template>> {
        cached(&self.expressions, source, || syntax::compile_expression(source, &Syntax::new(true)))
    }

    /// Unlike in `{{ }}`, a backslash in a condition's strings is an escape.
    pub(crate) fn condition(&self, source: &str) -> Result<Arc<Template>> {
        cached(&self.conditions, source, || {
            // Ansible puts it in an `if` tag, which may end in a colon.
            syntax::compile_expression(source.trim_end().strip_suffix(':').unwrap_or(source), &Syntax::new(false))
        })
    }

    pub(crate) fn file(&self, source: &str, syntax: &Syntax) -> Result<Arc<Template>> {
        let cache =
            self.files.write().unwrap_or_else(PoisonError::into_inner).entry(syntax.clone()).or_default().clone();
        cached(&cache, source, || syntax::compile(source, syntax))
    }
}

fn named(template: Arc<Template>) -> Vec<Plugin> {
    template.named.iter().sorted().dedup().cloned().collect()
}

fn cached(cache: &Cache, source: &str, compile: impl FnOnce() -> Result<Template>) -> Result<Arc<Template>> {
    if let Some(known) = cache.read().unwrap_or_else(PoisonError::into_inner).get(source) {
        return Ok(known.clone());
    }
    let template = Arc::new(compile()?);
    let mut cache = cache.write().unwrap_or_else(PoisonError::into_inner);
    if cache.len() >= CACHE_LIMIT {
        cache.clear();
    }
    Ok(cache.entry(source.into()).or_insert(template).clone())
}
