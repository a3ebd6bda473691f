//! Walks a compiled template.

mod calls;
mod expressions;
mod globals;
mod held;
mod lazy;
mod loading;
mod loops;
mod mutation;
mod objects;
mod output;
mod statements;

use std::path::PathBuf;
use std::sync::Arc;

use understudy_compat::rules::Rule;
use understudy_compat::{Text, Value};

pub(crate) use objects::{attribute_of, is_callable};
pub(crate) use output::Conversion;
use output::Output;

use crate::builtin::html;
use crate::error::Result;
use crate::syntax::{Block, Template};
use crate::{Templar, python, trace};

/// The names that one scope of a template has set.
#[derive(Default)]
struct Frame {
    locals: Vec<(Text, Value)>,
    parent: Option<usize>,
    /// An import without context sees none of the playbook's variables.
    hides_variables: bool,
    /// Whether `autoescape` is on, which in Ansible bears only on `~` and on what a macro or a block gives.
    escapes: bool,
}

/// One rendering of a template.
pub(crate) struct Render<'a> {
    templar: &'a Templar<'a>,
    template: &'a Template,
    conversion: Conversion,
    search_path: &'a [PathBuf],
    frames: Vec<Frame>,
    current: usize,
    /// The frame that a block sees, unless it is scoped.
    top: usize,
    /// The frames below this index outlive their scope, because a macro may still see them.
    pinned: usize,
    /// Variables that must stay as first read: impure ones, and our own copies in a template that mutates.
    held: Vec<(Text, Value)>,
    mutates: bool,
    /// Values that wait while more is evaluated, such as the list of a loop. A mutation reaches them too.
    operands: Vec<Value>,
    /// Counts reads of anything but a variable. An expression that did one is not shared with other hosts.
    local_reads: usize,
    /// Carries the taint into a shared expression, which is traced apart.
    has_read_unsafe: bool,
    /// Every definition of a block, the most derived first.
    blocks: Vec<Arc<Block>>,
    parent_template: Option<Arc<Template>>,
}

impl<'a> Render<'a> {
    pub(crate) fn new(
        templar: &'a Templar<'a>,
        template: &'a Template,
        conversion: Conversion,
        search_path: &'a [PathBuf],
    ) -> Render<'a> {
        Render {
            templar,
            template,
            conversion,
            search_path,
            frames: vec![Frame::default()],
            current: 0,
            top: 0,
            pinned: 0,
            held: Vec::new(),
            mutates: false,
            operands: Vec::new(),
            local_reads: 0,
            has_read_unsafe: false,
            blocks: Vec::new(),
            parent_template: None,
        }
    }

    pub(crate) fn run(mut self) -> Result<Value> {
        let mut out = Output::new(self.conversion, self.templar);
        self.whole_template(self.template, &mut out)?;
        let ends_line = out.has_text() || !self.templar.has(Rule::LoneValuesEndNoLine);
        let value = out.finish()?;
        let Some(text) = value.as_str().filter(|_| ends_line) else { return Ok(value) };
        let kept = text.len() - text.trim_end_matches('\n').len();
        Ok(match self.template.trailing_newlines.saturating_sub(kept) {
            0 => value,
            missing => format!("{text}{}", self.template.syntax.newline.repeat(missing)).into(),
        })
    }

    /// Runs `body` in a new scope inside `parent`.
    fn scoped<T>(&mut self, parent: Option<usize>, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let index = self.frames.len();
        let parent = parent.filter(|parent| *parent < index);
        let hides_variables = parent.is_none_or(|parent| self.frames[parent].hides_variables);
        let escapes = parent.is_some_and(|parent| self.frames[parent].escapes);
        self.frames.push(Frame { locals: Vec::new(), parent, hides_variables, escapes });
        let outer = std::mem::replace(&mut self.current, index);
        let result = body(self);
        self.current = outer;
        self.frames.truncate(index.max(self.pinned));
        result
    }

    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scoped(Some(self.current), body)
    }

    fn escapes(&self) -> bool {
        self.frames[self.current].escapes
    }

    /// What a part of the template printed is not escaped again where it is used.
    fn as_printed(&self, value: Value) -> Result<Value> {
        Ok(if self.escapes() { html::markup(python::text(&value)?) } else { value })
    }

    fn set(&mut self, name: &Text, value: Value) {
        let locals = &mut self.frames[self.current].locals;
        match locals.iter_mut().find(|(known, _)| known == name) {
            Some((_, slot)) => *slot = value,
            None => locals.push((name.clone(), value)),
        }
    }

    /// The frame that has set a name, and its place there.
    fn locate(&self, name: &str) -> Option<(usize, usize)> {
        std::iter::successors(Some(self.current), |frame| self.frames[*frame].parent).find_map(|frame| {
            Some((frame, self.frames[frame].locals.iter().position(|(known, _)| known.as_str() == name)?))
        })
    }

    fn name(&mut self, name: &Text) -> Result<Value> {
        if let Some((frame, place)) = self.locate(name) {
            self.local_reads += 1;
            return Ok(self.frames[frame].locals[place].1.clone());
        }
        let variable = if self.frames[self.current].hides_variables { None } else { self.variable(name)? };
        Ok(variable
            .or_else(|| globals::find(name))
            .unwrap_or_else(|| Value::Undefined(format!("'{name}' is undefined").into())))
    }

    fn variable(&mut self, name: &Text) -> Result<Option<Value>> {
        if let Some((_, value)) = self.held.iter().find(|(known, _)| known == name) {
            self.local_reads += 1;
            return Ok(Some(value.clone()));
        }
        let (value, effects) = trace::observe(|| self.templar.read(name));
        let Some(value) = value? else { return Ok(None) };
        let mut value = python::open_placeholder(value)?;
        trace::taint_if(value.holds_unsafe());
        if self.mutates {
            value = mutation::deep_copy(&value)?;
        }
        if self.mutates || effects.impure {
            self.held.push((name.clone(), value.clone()));
        }
        Ok(Some(value))
    }
}
