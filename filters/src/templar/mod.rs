//! Ansible's rules around Jinja: lazy variables, unsafe text, conditions, and types that survive `{{ }}`.

mod lazy;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use understudy_compat::rules::Rule;
use understudy_compat::{Flavor, Text, Value, omit};

pub(crate) use self::lazy::with_marks;

use crate::error::{Error, ErrorKind, Result, fail};
use crate::eval::{Conversion, Render};
use crate::memo::{self, Entry, Memo, Read};
use crate::python::{self, map_children};
use crate::syntax::{Syntax, Template};
use crate::{FileOptions, Scope, Templates, trace};

const SECRET_FAILED: &str =
    "a value from a vault is a template that fails, and is not shown; if it is plain text, mark it !unsafe";

const UNTRUSTED: &str = "Encountered untrusted template or expression: only text as it was written can be a condition";

/// Evaluates templates over the variables of one task and host, which must not change while it lives.
pub struct Templar<'a> {
    templates: &'a Templates,
    scope: &'a dyn Scope,
    /// Whether templates keep their types, as under `jinja2_native`.
    is_native: bool,
    /// What the evaluations under way have read. The innermost one's reads start at `innermost`.
    reads: RefCell<Vec<Read>>,
    innermost: Cell<usize>,
    /// Variables that took templating, and are sure to give the same again.
    resolved: RefCell<Vec<(Text, Entry)>>,
    resolving: RefCell<Vec<Text>>,
}

impl<'a> Templar<'a> {
    /// A templar over the variables of `scope`.
    pub fn new(templates: &'a Templates, scope: &'a dyn Scope) -> Self {
        let (reads, innermost, resolved, resolving) = Default::default();
        Templar { templates, scope, is_native: templates.settings().native, reads, innermost, resolved, resolving }
    }

    /// The scope that it reads.
    pub fn scope(&self) -> &'a dyn Scope {
        self.scope
    }

    /// The cache that it compiles into.
    pub fn templates(&self) -> &'a Templates {
        self.templates
    }

    pub(crate) fn has(&self, rule: Rule) -> bool {
        self.templates.rules().has(rule)
    }

    /// Resolves every template in a value, at any depth. Keys are left alone.
    pub fn template(&self, value: &Value) -> Result<Value> {
        python::settle(self.resolve(value, false)?).map(omit::prune)
    }

    /// As [`Templar::template`], for what a lookup is given. `omit` keeps its place for one that pairs things up.
    #[doc(hidden)]
    pub fn template_terms(&self, lookup: &str, terms: &Value) -> Result<Value> {
        match lookup.trim_start_matches("ansible.builtin.") {
            "dict" | "indexed_items" | "nested" | "subelements" | "together" => {
                python::settle(self.resolve(terms, false)?)
            }
            _ => self.template(terms),
        }
    }

    /// As [`Templar::template`], but a string that uses an undefined variable stays as it was written.
    pub fn template_lenient(&self, value: &Value) -> Result<Value> {
        python::settle(self.resolve(value, true)?).map(omit::prune)
    }

    /// A variable, templated. `None` if there is none of that name.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.read(&name.into())?.map(python::settle).transpose()
    }

    /// The value of a bare expression, with its own type.
    pub fn expression(&self, source: &str) -> Result<Value> {
        let template = self.templates.expression(source);
        template.and_then(|it| self.run(&it, Conversion::Untouched, &[])).map_err(|error| error.in_template(source))
    }

    /// One entry of `when` and its kin.
    pub fn condition(&self, condition: &Value) -> Result<bool> {
        match condition {
            Value::None => Ok(true),
            Value::Str(text) if text.trim().is_empty() && self.has(Rule::StrictConditionals) => {
                self.scope.loose_condition(condition, "empty").map(|()| true)
            }
            Value::Str(text) if text.is_empty() => Ok(true),
            Value::Str(text) => self.text_condition(text).map_err(|error| {
                let context = format!("error while evaluating conditional ({text}): ");
                let error = if error.is_undefined() { error.prefixed(&context) } else { error };
                error.prefixed(&format!("The conditional check '{text}' failed. The error was: "))
            }),
            Value::Bool(flag) => Ok(*flag),
            other => {
                self.scope.loose_condition(other, other.type_name())?;
                Ok(self.template(other)?.is_truthy())
            }
        }
    }

    /// Renders the text of a template file.
    pub fn render_file(&self, source: &str, options: &FileOptions) -> Result<Value> {
        if self.is_native && !options.native {
            // As in Ansible, the variables that such a file reads lose their types too.
            return Templar { is_native: false, ..Templar::new(self.templates, self.scope) }
                .render_file(source, options);
        }
        let conversion = match (options.native, options.convert_data) {
            (true, _) => Conversion::Native,
            (_, true) => Conversion::Collections,
            _ => Conversion::Text,
        };
        let template = self.templates.file(source, &Syntax::of_file(options));
        template.and_then(|it| self.run(&it, conversion, &options.search_path)).map_err(|error| match error.line() {
            Some(line) if error.kind() == ErrorKind::Syntax => {
                error.prefixed(&format!("template error while templating string: {}, line {line}: ", options.name))
            }
            _ => error,
        })
    }

    fn text_condition(&self, text: &Text) -> Result<bool> {
        let mut source = text.clone();
        if self.has(Rule::ConditionsAreExpressions) {
            if text.is_template() && text.starts_with("{") && text.trim_end().ends_with('}') {
                let is_lone_variable = self.templates.inline(text)?.lone_variable.is_some();
                match python::settle(self.inline(text)?)? {
                    Value::Bool(flag) => return Ok(flag),
                    Value::Str(held) if is_lone_variable || held.flavor() == Flavor::Written => source = held,
                    Value::Str(_) => fail!("{UNTRUSTED}"),
                    other => {
                        self.scope.loose_condition(&text.into(), other.type_name())?;
                        return Ok(other.is_none() || other.is_truthy());
                    }
                }
            }
            if source.is_unsafe() {
                fail!("{UNTRUSTED}");
            }
        } else if text.is_template() && self.templates.inline(text).is_ok() {
            let advice =
                "conditional statements should not include jinja2 templating delimiters such as {{ }} or {% %}";
            self.scope.warn(&format!("{advice}. Found: {text}"));
            match self.inline(text)? {
                Value::Str(rendered) if !rendered.is_empty() => source = rendered,
                other => return python::truth(&other),
            }
        }
        if source.is_unsafe() {
            fail!("Conditional is marked as unsafe, and cannot be evaluated.");
        }
        let result = self.templates.condition(&source).and_then(|it| self.run(&it, Conversion::Truth, &[]));
        let result = result.map_err(|error| error.in_template(&source))?;
        match result.as_list() {
            Some([truth, kind]) => {
                self.scope.loose_condition(&Value::Str(text.clone()), &kind.to_string()).map(|()| truth.is_truthy())
            }
            _ => Ok(result.is_truthy()),
        }
    }

    /// A vaulted string that cannot be opened stays, so that it fails only the template that uses it.
    fn resolve(&self, value: &Value, lenient: bool) -> Result<Value> {
        match value {
            _ if !value.needs_templating() => Ok(value.clone()),
            Value::Str(source) => match self.inline(source) {
                Err(error) if lenient && error.is_undefined() => Ok(value.clone()),
                Err(error) if self.scope.is_secret(source) => Err(Error::new(error.kind(), SECRET_FAILED)),
                result => result,
            },
            Value::Object(_) => Ok(python::open_placeholder(value.clone()).unwrap_or_else(|_| value.clone())),
            Value::Tuple(items) => items.iter().map(|item| self.resolve(item, lenient)).collect(),
            _ => map_children(value, |child| self.resolve(child, lenient)),
        }
    }

    fn resolve_variable(&self, raw: &Value) -> Result<Value> {
        let is_lazy = self.has(Rule::LazyContainers);
        let templated = || if is_lazy { self.template_lazily(raw) } else { self.resolve(raw, false) };
        let Some(memo) = self.templates.containers.of(raw) else { return templated() };
        if let Some((known, _)) = self.recall(&memo, |_| false) {
            return Ok(known);
        }
        let resolve = || {
            trace::add_work(memo::WORTH_KEEPING);
            Ok((templated()?, true))
        };
        self.remember(&memo, resolve).map(|(resolved, _)| resolved)
    }

    fn inline(&self, source: &str) -> Result<Value> {
        let template = self.templates.inline(source).map_err(|error| error.in_template(source))?;
        if let Some(name) = &template.lone_variable
            && let Some(raw @ (Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_))) = self.read_raw(name)
        {
            return Ok(raw);
        }
        let conversion = if self.is_native { Conversion::Native } else { Conversion::Collections };
        if self.has(Rule::StorableResults) && self.resolving.borrow().is_empty() && template.is_lone_range() {
            fail!("Type 'range' is unsupported for variable storage: add | list");
        }
        self.run(&template, conversion, &[]).map_err(|error| error.in_template(source))
    }

    fn run(&self, template: &Template, conversion: Conversion, search_path: &[PathBuf]) -> Result<Value> {
        let memo = &template.memos[conversion as usize];
        if let Some((known, _)) = self.recall(memo, |_| false) {
            return Ok(known);
        }
        let (value, _) = self.remember(memo, || {
            let value = Render::new(self, template, conversion, search_path).run()?;
            let is_data = trace::is_tainted() || (self.has(Rule::ResultsAreData) && value.needs_templating());
            Ok((if is_data { value.to_unsafe() } else { value }, true))
        })?;
        Ok(value)
    }

    /// A remembered result whose variables are unchanged, and whether it is tainted.
    pub(crate) fn recall(&self, memo: &Memo, is_shadowed: impl Fn(&str) -> bool) -> Option<(Value, bool)> {
        let entry = memo.find(self.is_native, |read| {
            !is_shadowed(&read.name)
                && match (self.scope.variable(&read.name), &read.raw) {
                    (Some(now), Some(then)) => memo::is_identical(&now, then),
                    (now, then) => now.is_none() && then.is_none(),
                }
        })?;
        entry.reads.iter().for_each(|read| self.note(&read.name, &read.raw));
        Some((entry.result.clone(), entry.tainted))
    }

    /// `compute` also says whether its result came from variables alone.
    pub(crate) fn remember(
        &self,
        memo: &Memo,
        compute: impl FnOnce() -> Result<(Value, bool)>,
    ) -> Result<(Value, bool)> {
        self.traced(compute, |(result, is_shareable), effects, reads| {
            if is_shareable && !effects.impure && effects.work >= memo::WORTH_KEEPING {
                memo.keep(Entry {
                    reads: reads.to_vec(),
                    result: result.clone(),
                    tainted: effects.tainted,
                    is_native: self.is_native,
                });
            }
            (result, effects.tainted)
        })
    }

    /// Runs `body`, then shows `finish` what it did and read. The reads count for the evaluation around it as well.
    fn traced<T, U>(
        &self,
        body: impl FnOnce() -> Result<T>,
        finish: impl FnOnce(T, trace::Effects, &[Read]) -> U,
    ) -> Result<U> {
        trace::check_stack()?;
        let start = self.reads.borrow().len();
        let outer_start = self.innermost.replace(start);
        let (result, effects) = trace::observe(body);
        self.innermost.set(outer_start);
        let mut reads = self.reads.borrow_mut();
        let finished = result.map(|value| finish(value, effects, &reads[start..]));
        for index in (start..reads.len()).rev() {
            if reads[outer_start..start].iter().any(|outer| outer.name == reads[index].name) {
                reads.swap_remove(index);
            }
        }
        finished
    }

    fn note(&self, name: &Text, raw: &Option<Value>) {
        let mut reads = self.reads.borrow_mut();
        if !reads[self.innermost.get()..].iter().any(|read| read.name == *name) {
            reads.push(Read { name: name.clone(), raw: raw.clone() });
        }
    }

    pub(crate) fn read_raw(&self, name: &Text) -> Option<Value> {
        let raw = self.scope.variable(name);
        self.note(name, &raw);
        raw
    }

    /// A variable as a template sees it: one whose own template needs an undefined variable is undefined.
    pub(crate) fn read(&self, name: &Text) -> Result<Option<Value>> {
        match self.read_raw(name) {
            // `vars` holds every variable as it was written, and Ansible 2.18 leaves it so.
            Some(raw) if raw.needs_templating() && (name.as_str() != "vars" || self.has(Rule::LazyContainers)) => {
                self.resolve_named(name, raw).map(Some)
            }
            plain => Ok(plain),
        }
    }

    /// Templates a variable, or the part of one that `name` spells the way to.
    pub(crate) fn resolve_named(&self, name: &Text, raw: Value) -> Result<Value> {
        if let Some((_, entry)) = self.resolved.borrow().iter().find(|(known, _)| known == name) {
            entry.reads.iter().for_each(|read| self.note(&read.name, &read.raw));
            return Ok(entry.result.clone());
        }
        if self.resolving.borrow().contains(name) {
            fail!("recursive loop detected in template string: {}", self.quoted(name, &raw));
        }
        self.resolving.borrow_mut().push(name.clone());
        let resolved = self.traced(
            || self.resolve_variable(&raw),
            |result, effects, reads| {
                if !effects.impure {
                    let entry = Entry {
                        reads: reads.to_vec(),
                        result: result.clone(),
                        tainted: false,
                        is_native: self.is_native,
                    };
                    self.resolved.borrow_mut().push((name.clone(), entry));
                }
                result
            },
        );
        self.resolving.borrow_mut().pop();
        match resolved {
            Err(error) if error.is_undefined() => {
                Ok(Value::Undefined(format!("{}: {error}", self.quoted(name, &raw)).into()))
            }
            other => other,
        }
    }

    /// How an error shows a variable: as it was written, unless that holds a secret.
    fn quoted(&self, name: &str, raw: &Value) -> String {
        if self.holds_secret(raw) { name.to_owned() } else { raw.to_string() }
    }

    fn holds_secret(&self, raw: &Value) -> bool {
        match raw {
            Value::Str(text) => self.scope.is_secret(text),
            Value::Dict(entries) => entries.values().any(|value| self.holds_secret(value)),
            Value::Object(object) => object.is_placeholder(),
            _ => raw.as_list().unwrap_or_default().iter().any(|item| self.holds_secret(item)),
        }
    }

    /// Reads the clock or the system's randomness, through the scope.
    pub(crate) fn impure(&self, source: &str, mut produce: impl FnMut() -> Result<Value>) -> Result<Value> {
        trace::mark_impure();
        self.scope.impure(source, &mut produce)
    }
}
