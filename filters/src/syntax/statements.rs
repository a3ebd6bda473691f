//! The grammar of statements.

use std::sync::Arc;

use itertools::Itertools;
use understudy_compat::Text;

use super::expressions::constant_named;
use super::lexer::Token;
use super::parser::Parser;
use super::{Action, Argument, Block, Expr, ForLoop, Lookahead, Macro, Statement, Target};
use crate::error::{Error, Result};

const MAX_BLOCKS: usize = 128;

impl Parser<'_> {
    /// Statements up to a tag that starts with one of `ends`, whose name is left as the next token.
    pub(super) fn statements(&mut self, ends: &[&str]) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        loop {
            let line = self.line();
            let action = match self.next() {
                Token::Text(text) => Action::Text(text.replace('\n', self.newline).into()),
                Token::OutputStart => {
                    let expr = self.tuple(Self::expression)?;
                    self.expect_token(Token::OutputEnd).map(|()| Action::Emit(expr))?
                }
                Token::StatementStart if ends.iter().any(|end| self.sees(end)) => return Ok(body),
                Token::StatementStart => {
                    let action = self.statement(ends)?;
                    self.expect_token(Token::StatementEnd).map(|()| action)?
                }
                _ if ends.is_empty() => return Ok(body),
                _ => return Err(self.unclosed("Unexpected end of template.", ends)),
            };
            body.push(Statement { line, action });
        }
    }

    fn unclosed(&self, problem: &str, ends: &[&str]) -> Error {
        let Some(open) = self.open.last() else { return Error::syntax(problem) };
        let ends = ends.iter().map(|end| format!("'{end}'")).join(" or ");
        Error::syntax(format_args!(
            "{problem} Jinja was looking for the following tags: {ends}. \
             The innermost block that needs to be closed is '{open}'."
        ))
    }

    /// The end of a tag, which may have a colon as in Python, and the statements after it.
    fn branch(&mut self, ends: &[&str]) -> Result<Vec<Statement>> {
        self.eat(":");
        self.expect_token(Token::StatementEnd)?;
        self.statements(ends)
    }

    fn body(&mut self, end: &str) -> Result<Vec<Statement>> {
        let body = self.branch(&[end])?;
        self.expect(end).map(|()| body)
    }

    fn statement(&mut self, ends: &[&str]) -> Result<Action> {
        let Token::Name(name) = *self.peek() else { return Err(Error::syntax("tag name expected")) };
        let parse: fn(&mut Self) -> Result<Action> = match name {
            "if" => Self::branches,
            "for" => Self::for_loop,
            "set" => Self::set,
            "with" => Self::with,
            "block" => Self::block,
            "extends" => Self::extends,
            "include" => Self::include,
            "import" => Self::import,
            "from" => Self::import_names,
            "macro" => Self::define,
            "call" => Self::call_block,
            "print" => Self::print,
            "filter" => |this| this.capture(true, "endfilter").map(Action::Emit),
            "autoescape" => |this| Ok(Action::AutoEscape(this.expression()?, this.body("endautoescape")?)),
            "do" => |this| this.tuple(Self::expression).map(Action::Do),
            "break" => |this| this.within_loop(Action::Break),
            "continue" => |this| this.within_loop(Action::Continue),
            _ => return Err(self.unclosed(&format!("Encountered unknown tag '{name}'."), ends)),
        };
        if self.open.len() > MAX_BLOCKS {
            return Err(super::too_complex(MAX_BLOCKS, "nested blocks"));
        }
        if matches!(name, "include" | "import" | "from" | "block") {
            self.lookahead = Lookahead::All;
        }
        self.next();
        self.open.push(name);
        parse(self).inspect(|_| _ = self.open.pop())
    }

    fn within_loop(&self, action: Action) -> Result<Action> {
        match self.open.iter().rfind(|open| matches!(**open, "for" | "macro" | "call" | "block")) {
            Some(&"for") => Ok(action),
            _ => Err(Error::syntax("'break' or 'continue' outside a loop")),
        }
    }

    fn branches(&mut self) -> Result<Action> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("elif") {
            branches.push((self.tuple(Self::or)?, self.branch(&["elif", "else", "endif"])?));
        }
        Ok(Action::If { branches, otherwise: self.otherwise("endif")? })
    }

    fn otherwise(&mut self, end: &str) -> Result<Vec<Statement>> {
        if self.eat("else") { self.body(end) } else { self.expect(end).map(|()| Vec::new()) }
    }

    fn for_loop(&mut self) -> Result<Action> {
        let target = self.targets(false)?;
        self.expect("in")?;
        let (items, filter) = (self.tuple(Self::or)?, self.eat("if").then(|| self.expression()).transpose()?);
        let (recursive, outer) = (self.eat("recursive"), std::mem::take(&mut self.lookahead));
        let body = self.branch(&["endfor", "else"])?;
        let lookahead = std::mem::replace(&mut self.lookahead, outer);
        let otherwise = self.otherwise("endfor")?;
        Ok(Action::For(Arc::new(ForLoop { target, items, filter, recursive, lookahead, body, otherwise })))
    }

    fn assignable_name(&mut self) -> Result<Text> {
        match self.name()? {
            name if constant_named(&name).is_some() => Err(Error::syntax(format_args!("can't assign to '{name}'"))),
            name => Ok(name),
        }
    }

    fn target(&mut self, takes_attributes: bool) -> Result<Target> {
        if self.eat("(") {
            let inner = if self.sees(")") { Target::Unpack(Vec::new()) } else { self.targets(false)? };
            return self.expect(")").map(|()| inner);
        }
        let name = self.assignable_name()?;
        if takes_attributes && self.eat(".") {
            return Ok(Target::Attribute(Expr::Name(name), self.name()?));
        }
        if name.as_str() == "loop" && self.open.contains(&"for") {
            return Err(Error::syntax("Can't assign to special loop variable in for-loop target"));
        }
        Ok(Target::Name(name))
    }

    fn targets(&mut self, takes_attributes: bool) -> Result<Target> {
        let first = self.target(takes_attributes)?;
        if !self.sees(",") {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.eat(",") && !self.ends_tuple() {
            all.push(self.target(takes_attributes)?);
        }
        Ok(Target::Unpack(all))
    }

    fn set(&mut self) -> Result<Action> {
        let target = self.targets(true)?;
        let value = if self.eat("=") { self.tuple(Self::expression)? } else { self.capture(false, "endset")? };
        Ok(Action::Set(target, value))
    }

    /// Filters, and the body that they are applied to.
    fn capture(&mut self, starts_with_filter: bool, end: &str) -> Result<Expr> {
        let mut expr = self.sibling(|this| {
            let mut expr = Expr::Capture(Vec::new());
            if starts_with_filter {
                expr = this.filter(expr)?;
            }
            while this.eat("|") {
                expr = this.filter(expr)?;
            }
            Ok(expr)
        })?;
        let mut innermost = &mut expr;
        while let Expr::Apply(input, ..) | Expr::Shared(input, _) = innermost {
            innermost = input;
        }
        *innermost = Expr::Capture(self.body(end)?);
        Ok(expr)
    }

    /// Items with commas between them, up to the end of the tag.
    fn up_to_end<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while *self.peek() != Token::StatementEnd {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn with(&mut self) -> Result<Action> {
        let assignments = self.up_to_end(|this| {
            let target = this.targets(false)?;
            this.expect("=")?;
            Ok((target, this.expression()?))
        })?;
        Ok(Action::With(assignments, self.body("endwith")?))
    }

    fn print(&mut self) -> Result<Action> {
        let line = self.line();
        let each = self.up_to_end(|this| Ok(Statement { line, action: Action::Emit(this.expression()?) }))?;
        Ok(Action::With(Vec::new(), each))
    }

    fn block(&mut self) -> Result<Action> {
        let (name, scoped, required) = (self.name()?, self.eat("scoped"), self.eat("required"));
        let body = self.body("endblock")?;
        self.eat(&name);
        if required && !body.iter().all(|it| matches!(&it.action, Action::Text(text) if text.trim().is_empty())) {
            return Err(Error::syntax("Required blocks can only contain comments or whitespace"));
        } else if self.blocks.iter().any(|block| block.name == name) {
            return Err(Error::syntax(format_args!("block '{name}' defined twice")));
        }
        let block = Arc::new(Block { name, scoped, required, body });
        self.blocks.push(block.clone());
        Ok(Action::Block(block))
    }

    fn extends(&mut self) -> Result<Action> {
        if self.open.iter().any(|open| !matches!(*open, "if" | "extends")) {
            return Err(Error::syntax("cannot use extend from a non top-level scope"));
        }
        self.expression().map(Action::Extends)
    }

    /// `with context` or `without context`.
    fn context(&mut self) -> Option<bool> {
        ["with", "without"].into_iter().find(|word| self.eat_pair(word, "context")).map(|word| word == "with")
    }

    fn include(&mut self) -> Result<Action> {
        let (name, ignore_missing) = (self.expression()?, self.eat_pair("ignore", "missing"));
        Ok(Action::Include { name, ignore_missing, with_context: self.context().unwrap_or(true) })
    }

    fn import(&mut self) -> Result<Action> {
        let name = self.expression()?;
        self.expect("as")?;
        let bindings = vec![(self.assignable_name()?, None)];
        Ok(Action::Import { name, bindings, with_context: self.context().unwrap_or(false) })
    }

    fn import_names(&mut self) -> Result<Action> {
        let (name, mut bindings) = (self.expression()?, Vec::new());
        self.expect("import")?;
        loop {
            if let Some(with_context) = self.context() {
                return Ok(Action::Import { name, bindings, with_context });
            }
            let export = self.assignable_name()?;
            if export.starts_with('_') {
                return Err(Error::syntax("names starting with an underline can not be imported"));
            }
            bindings.push((if self.eat("as") { self.assignable_name()? } else { export.clone() }, Some(export)));
            if !self.eat(",") {
                return Ok(Action::Import { name, bindings, with_context: self.context().unwrap_or(false) });
            }
        }
    }

    fn parameters(&mut self) -> Result<Vec<(Text, Option<Expr>)>> {
        self.expect("(")?;
        let parameters = self
            .listed(")", |this| Ok((this.assignable_name()?, this.eat("=").then(|| this.expression()).transpose()?)))?;
        if !parameters.is_sorted_by_key(|(_, default)| default.is_some()) {
            return Err(Error::syntax("non-default argument follows default argument"));
        } else if let Some(name) = parameters.iter().map(|(name, _)| name).duplicates().next() {
            return Err(Error::syntax(format_args!("duplicate argument '{name}' in a macro")));
        }
        Ok(parameters)
    }

    fn definition(&mut self, name: Text, parameters: Vec<(Text, Option<Expr>)>, end: &str) -> Result<Expr> {
        let outer = std::mem::take(&mut self.reads);
        let body = self.body(end)?;
        let mut takes = self.reads;
        self.reads.varargs |= outer.varargs;
        self.reads.kwargs |= outer.kwargs;
        self.reads.caller |= outer.caller;
        let parameter = |name: &str| parameters.iter().find(|(own, _)| own.as_str() == name);
        takes.varargs &= parameter("varargs").is_none();
        takes.kwargs &= parameter("kwargs").is_none();
        if takes.caller && parameter("caller").is_some_and(|(_, default)| default.is_none()) {
            return Err(Error::syntax("the special \"caller\" argument must be omitted or be given a default"));
        }
        Ok(Expr::Macro(Arc::new(Macro { name, parameters, body, takes })))
    }

    fn define(&mut self) -> Result<Action> {
        let (name, parameters) = (self.assignable_name()?, self.parameters()?);
        Ok(Action::Set(Target::Name(name.clone()), self.definition(name, parameters, "endmacro")?))
    }

    fn call_block(&mut self) -> Result<Action> {
        let parameters = if self.sees("(") { self.parameters()? } else { Vec::new() };
        let mut call = self.expression()?;
        let (Expr::Call(_, arguments) | Expr::Method(_, _, arguments)) = &mut call else {
            return Err(Error::syntax("expected call"));
        };
        arguments.push(Argument::Named("caller".into(), self.definition("caller".into(), parameters, "endcall")?));
        Ok(Action::Emit(call))
    }
}
