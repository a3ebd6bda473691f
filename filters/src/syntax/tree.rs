//! A compiled template.

use std::sync::Arc;

use understudy_compat::{Text, Value};

use super::parser::SpecialNames;
use super::{Plugin, Syntax};
use crate::builtin::Callee;
use crate::eval::Conversion;
use crate::memo::Memo;
use crate::python::{Comparison, Operator};

#[derive(Debug)]
pub(crate) struct Template {
    pub body: Vec<Statement>,
    pub blocks: Vec<Arc<Block>>,
    pub syntax: Syntax,
    /// The name in a template that is `{{ name }}` and nothing else.
    pub lone_variable: Option<Text>,
    pub trailing_newlines: usize,
    /// Whether it calls a method such as `append`.
    pub mutates: bool,
    /// The filters and tests that it names and that are not native.
    pub plugins: Vec<Callee>,
    pub named: Vec<Plugin>,
    pub memos: [Memo; Conversion::COUNT],
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub line: u32,
    pub action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Text(Text),
    Emit(Expr),
    Do(Expr),
    If {
        branches: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    For(Arc<ForLoop>),
    With(Vec<(Target, Expr)>, Vec<Statement>),
    AutoEscape(Expr, Vec<Statement>),
    Set(Target, Expr),
    Block(Arc<Block>),
    Extends(Expr),
    Include {
        name: Expr,
        ignore_missing: bool,
        with_context: bool,
    },
    /// Each name to bind comes with the export that it takes, or with none for the whole module.
    Import {
        name: Expr,
        bindings: Vec<(Text, Option<Text>)>,
        with_context: bool,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub(crate) struct ForLoop {
    pub target: Target,
    pub items: Expr,
    pub filter: Option<Expr>,
    pub recursive: bool,
    pub lookahead: Lookahead,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
}

/// How many items past the current one a loop's body needs to know of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lookahead {
    #[default]
    None,
    /// For `loop.last` and `loop.nextitem`.
    One,
    /// For `loop.length` and its kin, or because `loop` is handed on.
    All,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub name: Text,
    /// Whether it sees the names of the loops and scopes around it.
    pub scoped: bool,
    pub required: bool,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) struct Macro {
    pub name: Text,
    pub parameters: Vec<(Text, Option<Expr>)>,
    pub body: Vec<Statement>,
    pub takes: SpecialNames,
}

#[derive(Debug)]
pub(crate) enum Target {
    Name(Text),
    Attribute(Expr, Text),
    Unpack(Vec<Target>),
}

#[derive(Debug)]
pub(crate) enum Expr {
    Constant(Value),
    Name(Text),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Attribute(Box<Expr>, Text),
    Item(Box<[Expr; 2]>),
    /// The sequence, the start, the stop and the step.
    Slice(Box<[Expr; 4]>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Binary(Operator, Box<[Expr; 2]>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// The test, then the two outcomes.
    Choice(Box<[Expr; 3]>),
    /// A filter or a test.
    Apply(Box<Expr>, Callee, Vec<Argument>),
    Call(Box<Expr>, Vec<Argument>),
    Method(Box<Expr>, Text, Vec<Argument>),
    /// What some statements print.
    Capture(Vec<Statement>),
    Macro(Arc<Macro>),
    /// A chain of filters, whose result other hosts may be able to use.
    Shared(Box<Expr>, Memo),
}

#[derive(Debug)]
pub(crate) enum Argument {
    Positional(Expr),
    Named(Text, Expr),
    Spread(Expr),
    SpreadNamed(Expr),
}

impl Template {
    /// Whether it is one call of `range`, and no more.
    pub(crate) fn is_lone_range(&self) -> bool {
        let [Statement { action: Action::Emit(expr), .. }] = &self.body[..] else { return false };
        let expr = if let Expr::Shared(inner, _) = expr { inner } else { expr };
        matches!(expr, Expr::Call(function, _) if matches!(&**function, Expr::Name(name) if name.as_str() == "range"))
    }
}
