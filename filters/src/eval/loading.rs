//! Templates that use other templates: `include`, `import`, `extends` and blocks.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Text, Value};

use super::objects::{Callable, Namespace};
use super::{Conversion, Output, Render};
use crate::error::{Error, Result, fail};
use crate::syntax::{Action, Expr, Template};
use crate::{python, trace};

impl Render<'_> {
    /// Renders a template, and then those that it extends.
    pub(super) fn whole_template(&mut self, template: &Template, out: &mut Output) -> Result<()> {
        let outer = (std::mem::take(&mut self.blocks), self.parent_template.take(), self.top);
        self.top = self.current;
        let result = self.lineage(template, out);
        (self.blocks, self.parent_template, self.top) = outer;
        result
    }

    fn lineage(&mut self, template: &Template, out: &mut Output) -> Result<()> {
        if !self.templar.has(Rule::LateFilterNames) {
            template.plugins.iter().try_for_each(|callee| callee.check_plugin(self.templar))?;
        }
        if let Some(key) = template.syntax.loose_key.as_ref().filter(|_| self.templar.has(Rule::TypedHeaders)) {
            fail!("Syntax error in template: the override '{key}' is unknown, or its value has the wrong type");
        }
        self.frames[self.current].escapes = template.syntax.autoescape;
        self.mutates |= template.mutates;
        self.blocks.extend_from_slice(&template.blocks);
        if !template.blocks.is_empty() {
            let each = template.blocks.iter().map(|block| (&block.name, Callable::Block(block.name.clone(), 0)));
            self.set(&"self".into(), Namespace::of(each.collect()));
        }
        for statement in &template.body {
            let one = std::slice::from_ref(statement);
            match (&self.parent_template, &statement.action) {
                (None, _) => _ = self.statements(one, out)?,
                (_, Action::Text(_) | Action::Emit(_) | Action::Block(_)) => {}
                _ => _ = self.statements(one, &mut Output::new(Conversion::Text, self.templar))?,
            }
        }
        self.parent_template.take().map_or(Ok(()), |parent| self.lineage(&parent, out))
    }

    /// Renders a block's definition, `level` steps up from the most derived.
    pub(super) fn block(&mut self, name: &Text, level: usize, out: &mut Output) -> Result<()> {
        let Some(block) = self.blocks.iter().filter(|block| block.name == *name).nth(level).cloned() else {
            return Err(Error::undefined(&format!("there is no parent block called '{name}'.")));
        };
        if block.required && level == 0 {
            fail!("Required block '{name}' not found");
        }
        self.scoped(Some(self.top), |this| {
            this.set(&"super".into(), Callable::Block(name.clone(), level + 1).into());
            this.statements(&block.body, out).map(drop)
        })
    }

    pub(super) fn include(&mut self, name: &Expr, optional: bool, with_context: bool, out: &mut Output) -> Result<()> {
        let template =
            if optional { self.eval(name).and_then(|name| self.load(&name))? } else { Some(self.require(name)?) };
        let Some(template) = template else { return Ok(()) };
        self.scoped(with_context.then_some(self.current), |this| this.whole_template(&template, out))
    }

    pub(super) fn import(&mut self, name: &Expr, bindings: &[(Text, Option<Text>)], with_context: bool) -> Result<()> {
        let template = self.require(name)?;
        let exports: Dict = self.scoped(with_context.then_some(self.current), |this| {
            this.whole_template(&template, &mut Output::new(Conversion::Text, this.templar))?;
            Ok(this.frames[this.current].locals.iter().filter(|(name, _)| !name.starts_with('_')).cloned().collect())
        })?;
        for (local, export) in bindings {
            let value = match export {
                None => Namespace::of(exports.clone()),
                Some(export) => exports.get(export).cloned().unwrap_or_else(|| {
                    Value::Undefined(format!("the template does not export the requested name '{export}'").into())
                }),
            };
            self.set(local, value);
        }
        Ok(())
    }

    pub(super) fn require(&mut self, name: &Expr) -> Result<Arc<Template>> {
        let name = self.eval(name)?;
        self.load(&name)?.ok_or_else(|| Error::other(format_args!("TemplateNotFound: {name}")))
    }

    /// The first of one or more names that is a file.
    fn load(&mut self, names: &Value) -> Result<Option<Arc<Template>>> {
        trace::mark_impure();
        let playbook_dir = self.templar.scope().variable("playbook_dir").map(|dir| PathBuf::from(dir.to_string()));
        let folders = if self.search_path.is_empty() { playbook_dir.as_slice() } else { self.search_path };
        for name in names.one_or_many() {
            let name = python::text(name)?;
            let relative = Path::new(name.trim_start_matches('/'));
            if relative.components().any(|part| part == Component::ParentDir) {
                continue;
            }
            let Some(path) = folders.iter().map(|folder| folder.join(relative)).find(|path| path.is_file()) else {
                continue;
            };
            let context = format!("{}: ", path.display());
            let source = std::fs::read_to_string(&path).map_err(|error| Error::other(error).prefixed(&context))?;
            let mut syntax = self.template.syntax.clone();
            (syntax.literal_backslashes, syntax.reads_header) = (false, false);
            return self.templar.templates().file(&source, &syntax).map(Some).map_err(|error| error.prefixed(&context));
        }
        Ok(None)
    }
}
