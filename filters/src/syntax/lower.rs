//! From minijinja's borrowed syntax tree to our owned one, with filters and tests resolved.

use std::sync::Arc;

use itertools::Itertools;
use minijinja::machinery::{Span, ast};
use minijinja::value::ValueKind;
use understudy_compat::{Text, Value};

use super::{Action, Argument, Block, Expr, ForLoop, Macro, Statement, Syntax, Target, Template};
use crate::builtin::Callee;
use crate::error::{Error, Result};
use crate::memo::Memo;
use crate::python::{Comparison, Operator, methods};
use crate::trace;

#[derive(Default)]
struct Lowering<'a> {
    source: &'a str,
    newline: &'a str,
    blocks: Vec<Arc<Block>>,
    plugins: Vec<Callee>,
    mutates: bool,
    reads_varargs: bool,
    reads_kwargs: bool,
    /// The body of a filter block, until the filter that takes it is reached.
    captured: Option<Expr>,
}

pub(super) fn template(parsed: &ast::Stmt, source: &str, syntax: Syntax) -> Result<Template> {
    let mut lowering = Lowering { source, newline: &syntax.newline, ..Lowering::default() };
    let top = if let ast::Stmt::Template(top) = parsed { &top.children } else { std::slice::from_ref(parsed) };
    let body = trace::observe(|| lowering.body(top)).0?;
    let Lowering { blocks, plugins, mutates, .. } = lowering;
    Ok(Template {
        body,
        blocks,
        syntax,
        lone_variable: None,
        trailing_newlines: 0,
        mutates,
        plugins,
        memos: Default::default(),
    })
}

fn name_of(expr: &ast::Expr) -> Result<Text> {
    if let ast::Expr::Var(var) = expr { Ok(var.id.into()) } else { Err(Error::syntax("expected a name")) }
}

impl Lowering<'_> {
    fn body(&mut self, statements: &[ast::Stmt]) -> Result<Vec<Statement>> {
        trace::check_stack()?;
        let each = statements.iter().map(|statement| self.statement(statement));
        each.map(|lowered| lowered.map(|(span, action)| Statement { line: span.start_line as _, action })).collect()
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Result<(Span, Action)> {
        use ast::Stmt;
        Ok(match statement {
            Stmt::Template(it) => (it.span(), Action::With(Vec::new(), self.body(&it.children)?)),
            Stmt::EmitRaw(it) => (it.span(), Action::Text(it.raw.replace('\n', self.newline).into())),
            Stmt::EmitExpr(it) => (it.span(), Action::Emit(self.expr(&it.expr)?)),
            Stmt::IfCond(it) => (it.span(), self.branches(it)?),
            Stmt::ForLoop(it) => (it.span(), self.for_loop(it)?),
            Stmt::WithBlock(it) => {
                let each = it.assignments.iter().map(|(target, value)| Ok((self.target(target)?, self.expr(value)?)));
                (it.span(), Action::With(each.collect::<Result<_>>()?, self.body(&it.body)?))
            }
            Stmt::Set(it) => (it.span(), Action::Set(self.target(&it.target)?, self.expr(&it.expr)?)),
            Stmt::SetBlock(it) => {
                (it.span(), Action::Set(self.target(&it.target)?, self.capture(&it.body, it.filter.as_ref())?))
            }
            Stmt::FilterBlock(it) => (it.span(), Action::Emit(self.capture(&it.body, Some(&it.filter))?)),
            Stmt::AutoEscape(it) => (it.span(), Action::AutoEscape(self.expr(&it.enabled)?, self.body(&it.body)?)),
            Stmt::Block(it) => {
                let block = Arc::new(Block { name: it.name.into(), required: it.required, body: self.body(&it.body)? });
                self.blocks.push(block.clone());
                (it.span(), Action::Block(block))
            }
            Stmt::Extends(it) => (it.span(), Action::Extends(self.expr(&it.name)?)),
            Stmt::Include(it) => {
                let (ignore_missing, with_context) = (it.ignore_missing, !self.ends_in_context(it.span(), "without"));
                (it.span(), Action::Include { name: self.expr(&it.name)?, ignore_missing, with_context })
            }
            Stmt::Import(it) => (it.span(), self.import(&it.expr, vec![(name_of(&it.name)?, None)], it.span())?),
            Stmt::FromImport(it) => {
                let each = it
                    .names
                    .iter()
                    .map(|(name, alias)| Ok((name_of(alias.as_ref().unwrap_or(name))?, Some(name_of(name)?))));
                (it.span(), self.import(&it.expr, each.collect::<Result<_>>()?, it.span())?)
            }
            Stmt::Macro(it) => (it.span(), Action::Set(Target::Name(it.name.into()), self.definition(it)?)),
            Stmt::CallBlock(it) => {
                let caller = Argument::Named("caller".into(), self.definition(&it.macro_decl)?);
                (it.span(), Action::Emit(self.call(&it.call, Some(caller))?))
            }
            Stmt::Do(it) => (it.span(), Action::Set(Target::Name("".into()), self.call(&it.call, None)?)),
            Stmt::Break(it) => (it.span(), Action::Break),
            Stmt::Continue(it) => (it.span(), Action::Continue),
        })
    }

    fn branches(&mut self, mut branch: &ast::IfCond) -> Result<Action> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.expr(&branch.expr)?, self.body(&branch.true_body)?));
            match &branch.false_body[..] {
                [ast::Stmt::IfCond(next)] => branch = next,
                otherwise => return Ok(Action::If { branches, otherwise: self.body(otherwise)? }),
            }
        }
    }

    fn for_loop(&mut self, it: &ast::ForLoop) -> Result<Action> {
        Ok(Action::For(Arc::new(ForLoop {
            target: self.target(&it.target)?,
            items: self.expr(&it.iter)?,
            filter: it.filter_expr.as_ref().map(|filter| self.expr(filter)).transpose()?,
            recursive: it.recursive,
            body: self.body(&it.body)?,
            otherwise: self.body(&it.else_body)?,
        })))
    }

    /// The parser skips `with context` and `without context`, so they are read from the source.
    fn ends_in_context(&self, span: Span, word: &str) -> bool {
        let tag = self.source.get(span.start_offset as usize..span.end_offset as usize).unwrap_or_default();
        tag.split_whitespace().rev().take(2).eq(["context", word])
    }

    fn import(&mut self, name: &ast::Expr, bindings: Vec<(Text, Option<Text>)>, span: Span) -> Result<Action> {
        Ok(Action::Import { name: self.expr(name)?, bindings, with_context: self.ends_in_context(span, "with") })
    }

    fn capture(&mut self, body: &[ast::Stmt], filter: Option<&ast::Expr>) -> Result<Expr> {
        let captured = Expr::Capture(self.body(body)?);
        let Some(filter) = filter else { return Ok(captured) };
        self.captured = Some(captured);
        self.unshared(filter)
    }

    fn definition(&mut self, it: &ast::Macro) -> Result<Expr> {
        let first_default = it.args.len().saturating_sub(it.defaults.len());
        let mut parameters = Vec::new();
        for (index, name) in it.args.iter().enumerate() {
            let default = index.checked_sub(first_default).and_then(|index| it.defaults.get(index));
            parameters.push((name_of(name)?, default.map(|default| self.expr(default)).transpose()?));
        }
        let outer = (std::mem::take(&mut self.reads_varargs), std::mem::take(&mut self.reads_kwargs));
        let body = self.body(&it.body)?;
        let (takes_varargs, takes_kwargs) = (self.reads_varargs, self.reads_kwargs);
        (self.reads_varargs, self.reads_kwargs) = outer;
        Ok(Expr::Macro(Arc::new(Macro { name: it.name.into(), parameters, body, takes_varargs, takes_kwargs })))
    }

    fn target(&mut self, target: &ast::Expr) -> Result<Target> {
        Ok(match target {
            ast::Expr::GetAttr(it) => Target::Attribute(self.expr(&it.expr)?, it.name.into()),
            ast::Expr::List(it) => Target::Unpack(it.items.iter().map(|it| self.target(it)).collect::<Result<_>>()?),
            name => Target::Name(name_of(name)?),
        })
    }

    fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let lowered = self.unshared(expr)?;
        let is_chain = matches!(&lowered, Expr::Apply(input, ..) if matches!(**input, Expr::Apply(..)));
        Ok(if is_chain { Expr::Shared(lowered.into(), Memo::default()) } else { lowered })
    }

    fn all(&mut self, items: &[ast::Expr]) -> Result<Vec<Expr>> {
        items.iter().map(|item| self.expr(item)).collect()
    }

    /// What is left out is `None`.
    fn operands<const N: usize>(&mut self, operands: [Option<&ast::Expr>; N]) -> Result<Box<[Expr; N]>> {
        let mut lowered: Box<[Expr; N]> = Box::new(std::array::from_fn(|_| Expr::Constant(Value::None)));
        for (slot, operand) in lowered.iter_mut().zip(operands) {
            if let Some(operand) = operand {
                *slot = self.expr(operand)?;
            }
        }
        Ok(lowered)
    }

    fn unshared(&mut self, expr: &ast::Expr) -> Result<Expr> {
        trace::check_stack()?;
        match expr {
            ast::Expr::Const(it) => constant(&it.value).map(Expr::Constant),
            ast::Expr::Var(it) => {
                self.reads_varargs |= it.id == "varargs";
                self.reads_kwargs |= it.id == "kwargs";
                Ok(Expr::Name(it.id.into()))
            }
            ast::Expr::List(it) => self.all(&it.items).map(Expr::List),
            ast::Expr::Tuple(it) => self.all(&it.items).map(Expr::Tuple),
            ast::Expr::Map(it) => Ok(Expr::Dict(self.all(&it.keys)?.into_iter().zip(self.all(&it.values)?).collect())),
            ast::Expr::GetAttr(it) => self.expr(&it.expr).map(|owner| Expr::Attribute(owner.into(), it.name.into())),
            ast::Expr::GetItem(it) => self.operands([Some(&it.expr), Some(&it.subscript_expr)]).map(Expr::Item),
            ast::Expr::Slice(it) => {
                self.operands([Some(&it.expr), it.start.as_ref(), it.stop.as_ref(), it.step.as_ref()]).map(Expr::Slice)
            }
            ast::Expr::UnaryOp(it) => self.expr(&it.expr).map(|operand| match it.op {
                ast::UnaryOpKind::Not => Expr::Not(operand.into()),
                ast::UnaryOpKind::Neg => Expr::Negate(operand.into()),
            }),
            ast::Expr::BinOp(it) => self.operands([Some(&it.left), Some(&it.right)]).map(|both| binary(&it.op, both)),
            ast::Expr::Compare(it) => self.comparisons(it),
            ast::Expr::IfExpr(it) => self.choice(it),
            ast::Expr::Filter(it) => self.apply(it.expr.as_ref(), Callee::filter(it.name), &it.args),
            ast::Expr::Test(it) => self.apply(Some(&it.expr), Callee::test(it.name), &it.args),
            ast::Expr::Call(it) => self.call(it, None),
        }
    }

    fn choice(&mut self, it: &ast::IfExpr) -> Result<Expr> {
        let mut parts = self.operands([Some(&it.test_expr), Some(&it.true_expr), it.false_expr.as_ref()])?;
        if it.false_expr.is_none() {
            parts[2] = Expr::Constant(Value::Undefined(Text::default()));
        }
        Ok(Expr::Choice(parts))
    }

    fn comparisons(&mut self, it: &ast::Compare) -> Result<Expr> {
        use ast::CompareOpKind as Kind;
        let links = it.ops.iter().map(|link| {
            let comparison = match link.op {
                Kind::Eq => Comparison::Equal,
                Kind::Ne => Comparison::NotEqual,
                Kind::Lt => Comparison::Less,
                Kind::Lte => Comparison::AtMost,
                Kind::Gt => Comparison::Greater,
                Kind::Gte => Comparison::AtLeast,
                Kind::In => Comparison::In,
                Kind::NotIn => Comparison::NotIn,
            };
            Ok((comparison, self.expr(&link.expr)?))
        });
        let links = links.collect::<Result<_>>()?;
        Ok(Expr::Compare(self.expr(&it.expr)?.into(), links))
    }

    fn apply(&mut self, input: Option<&ast::Expr>, callee: Callee, arguments: &[ast::CallArg]) -> Result<Expr> {
        let is_constant = |argument: &ast::CallArg| {
            matches!(argument, ast::CallArg::Pos(ast::Expr::Const(_)) | ast::CallArg::Kwarg(_, ast::Expr::Const(_)))
        };
        let input = match input {
            Some(input) if arguments.iter().all(is_constant) => self.unshared(input)?,
            // What comes before a filter with a variable argument may be the same for all hosts.
            Some(input) => self.expr(input)?,
            None => self.captured.take().ok_or_else(|| Error::syntax("a filter has no input"))?,
        };
        self.plugins.extend((!callee.is_native()).then(|| callee.clone()));
        Ok(Expr::Apply(input.into(), callee, self.arguments(arguments)?))
    }

    fn call(&mut self, call: &ast::Call, extra: Option<Argument>) -> Result<Expr> {
        let mut arguments = self.arguments(&call.args)?;
        arguments.extend(extra);
        let ast::Expr::GetAttr(method) = &call.expr else {
            return Ok(Expr::Call(self.expr(&call.expr)?.into(), arguments));
        };
        self.mutates |= methods::is_mutating(method.name);
        Ok(Expr::Method(self.expr(&method.expr)?.into(), method.name.into(), arguments))
    }

    fn arguments(&mut self, arguments: &[ast::CallArg]) -> Result<Vec<Argument>> {
        let names =
            arguments.iter().filter_map(|it| if let ast::CallArg::Kwarg(name, _) = it { Some(name) } else { None });
        if let Some(name) = names.duplicates().next() {
            return Err(Error::syntax(format_args!("keyword argument repeated: {name}")));
        }
        let each = arguments.iter().map(|argument| match argument {
            ast::CallArg::Pos(value) => self.expr(value).map(Argument::Positional),
            ast::CallArg::Kwarg(name, value) => Ok(Argument::Named((*name).into(), self.expr(value)?)),
            ast::CallArg::PosSplat(values) => self.expr(values).map(Argument::Spread),
            ast::CallArg::KwargSplat(values) => self.expr(values).map(Argument::SpreadNamed),
        });
        each.collect()
    }
}

fn binary(kind: &ast::BinOpKind, operands: Box<[Expr; 2]>) -> Expr {
    use ast::BinOpKind as Kind;
    let compare = |comparison, [left, right]: [Expr; 2]| Expr::Compare(left.into(), vec![(comparison, right)]);
    let operator = match kind {
        Kind::ScAnd => return Expr::And(operands),
        Kind::ScOr => return Expr::Or(operands),
        Kind::Eq => return compare(Comparison::Equal, *operands),
        Kind::Ne => return compare(Comparison::NotEqual, *operands),
        Kind::Lt => return compare(Comparison::Less, *operands),
        Kind::Lte => return compare(Comparison::AtMost, *operands),
        Kind::Gt => return compare(Comparison::Greater, *operands),
        Kind::Gte => return compare(Comparison::AtLeast, *operands),
        Kind::In => return compare(Comparison::In, *operands),
        Kind::Add => Operator::Add,
        Kind::Sub => Operator::Subtract,
        Kind::Mul => Operator::Multiply,
        Kind::Div => Operator::Divide,
        Kind::FloorDiv => Operator::FloorDivide,
        Kind::Rem => Operator::Modulo,
        Kind::Pow => Operator::Power,
        Kind::Concat => Operator::Concatenate,
    };
    Expr::Binary(operator, operands)
}

fn constant(value: &minijinja::Value) -> Result<Value> {
    let too_large = |_| Error::syntax("a number does not fit in 128 bits");
    Ok(match value.kind() {
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number if value.is_integer() => Value::Int(value.clone().try_into().map_err(too_large)?),
        ValueKind::Number => Value::Float(value.clone().try_into().map_err(too_large)?),
        _ => value.as_str().into(),
    })
}
