//! The grammar of expressions, from the loosest binding to the tightest.

use itertools::Itertools;
use understudy_compat::{Text, Value};

use super::lexer::Token;
use super::parser::Parser;
use super::{Argument, Expr, Lookahead, Plugin, PluginKind};
use crate::builtin::Callee;
use crate::error::{Error, Result};
use crate::memo::Memo;
use crate::python::{Comparison, Operator, methods};
use crate::trace;

/// Each operator or filter of a chain is one more level of the tree.
const MAX_CHAIN: usize = 1000;

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    (">", Comparison::Greater),
    (">=", Comparison::AtLeast),
    ("in", Comparison::In),
];

/// The loosest first. Unlike in Python, `**` groups from the left.
const OPERATORS: [&[(&str, Operator)]; 4] = [
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("~", Operator::Concatenate)],
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("//", Operator::FloorDivide), ("%", Operator::Modulo)],
    &[("**", Operator::Power)],
];

const NONE: Expr = Expr::Constant(Value::None);

pub(super) fn constant_named(name: &str) -> Option<Value> {
    match name {
        "true" | "True" => Some(true.into()),
        "false" | "False" => Some(false.into()),
        "none" | "None" => Some(Value::None),
        _ => None,
    }
}

/// Marks a chain of filters as one whose result other hosts may be able to use.
fn shared(expr: Expr) -> Expr {
    let is_chain = matches!(&expr, Expr::Apply(input, ..) if matches!(**input, Expr::Apply(..)));
    if is_chain { Expr::Shared(expr.into(), Memo::default()) } else { expr }
}

fn literal_text(arguments: &[Argument], position: usize) -> Option<&str> {
    if let Argument::Positional(Expr::Constant(value)) = arguments.get(position)? { value.as_str() } else { None }
}

/// A dict's keys and items are lists here, and only the way they are written shows that `-` takes them for sets.
fn is_set(expr: &Expr) -> bool {
    match expr {
        Expr::Method(_, name, _) => matches!(name.as_str(), "keys" | "items"),
        other => matches!(other, Expr::Binary(Operator::Difference, _)),
    }
}

impl Parser<'_> {
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        self.deepest += 1;
        if self.deepest > MAX_CHAIN {
            return Err(super::too_complex(MAX_CHAIN, "operators and filters in a row"));
        }
        trace::check_stack()
    }

    /// Parses one of several expressions that stand side by side, whose depths do not add up.
    pub(super) fn sibling(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let (depth, deepest) = (self.depth, std::mem::replace(&mut self.deepest, self.depth));
        let parsed = parse(self);
        (self.depth, self.deepest) = (depth, deepest.max(self.deepest));
        parsed
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.sibling(Self::conditional)
    }

    /// One item, or a tuple without brackets.
    pub(super) fn tuple(&mut self, item: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = self.sibling(item)?;
        if !self.sees(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") && !self.ends_tuple() {
            items.push(self.sibling(item)?);
        }
        Ok(Expr::Tuple(items))
    }

    pub(super) fn ends_tuple(&self) -> bool {
        matches!(self.peek(), Token::OutputEnd | Token::StatementEnd | Token::Symbol(")"))
    }

    fn conditional(&mut self) -> Result<Expr> {
        let mut expr = self.or()?;
        while self.eat("if") {
            self.deepen()?;
            let test = self.sibling(Self::or)?;
            let otherwise =
                if self.eat("else") { self.expression()? } else { Expr::Constant(Value::Undefined(Text::default())) };
            expr = Expr::Choice([test, expr, otherwise].into());
        }
        Ok(expr)
    }

    pub(super) fn or(&mut self) -> Result<Expr> {
        let mut expr = self.and()?;
        while self.eat("or") {
            self.deepen()?;
            expr = Expr::Or([expr, self.sibling(Self::and)?].into());
        }
        Ok(expr)
    }

    fn and(&mut self) -> Result<Expr> {
        let mut expr = self.not()?;
        while self.eat("and") {
            self.deepen()?;
            expr = Expr::And([expr, self.sibling(Self::not)?].into());
        }
        Ok(expr)
    }

    fn not(&mut self) -> Result<Expr> {
        if self.eat("not") {
            self.deepen()?;
            return Ok(Expr::Not(self.not()?.into()));
        }
        let (first, mut links) = (self.arithmetic(0)?, Vec::new());
        while let Some(comparison) = self.comparison() {
            links.push((comparison, self.sibling(|this| this.arithmetic(0))?));
        }
        Ok(if links.is_empty() { first } else { Expr::Compare(first.into(), links) })
    }

    fn comparison(&mut self) -> Option<Comparison> {
        let found = COMPARISONS.into_iter().find(|(word, _)| self.eat(word)).map(|(_, comparison)| comparison);
        found.or_else(|| self.eat_pair("not", "in").then_some(Comparison::NotIn))
    }

    /// Operands joined by the operators from `OPERATORS[loosest]` on.
    fn arithmetic(&mut self, loosest: usize) -> Result<Expr> {
        let operand = self.signed()?;
        let mut left = self.filters_and_tests(operand)?;
        loop {
            let levels = OPERATORS.iter().enumerate().skip(loosest);
            let mut all = levels.flat_map(|(level, operators)| operators.iter().map(move |it| (level, it)));
            let Some((level, &(_, operator))) = all.find(|(_, (symbol, _))| self.eat(symbol)) else { return Ok(left) };
            self.deepen()?;
            let operands = [left, self.sibling(|this| this.arithmetic(level + 1))?];
            let is_difference = operator == Operator::Subtract && operands.iter().any(is_set);
            left = Expr::Binary(if is_difference { Operator::Difference } else { operator }, operands.into());
        }
    }

    fn signed(&mut self) -> Result<Expr> {
        let is_negative = self.eat("-");
        if !is_negative && !self.eat("+") {
            return self.path();
        }
        self.deepen()?;
        let negated = Expr::Negate(self.signed()?.into());
        Ok(if is_negative { negated } else { Expr::Negate(negated.into()) })
    }

    fn filters_and_tests(&mut self, mut expr: Expr) -> Result<Expr> {
        loop {
            expr = if self.eat("|") {
                self.filter(expr)?
            } else if self.eat("is") {
                self.test(expr)?
            } else if self.eat("(") {
                self.call(shared(expr))?
            } else {
                return Ok(shared(expr));
            };
        }
    }

    fn dotted_name(&mut self) -> Result<String> {
        let mut name = self.name()?.to_string();
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?);
        }
        Ok(name)
    }

    pub(super) fn filter(&mut self, input: Expr) -> Result<Expr> {
        let callee = Callee::filter(&self.dotted_name()?);
        let arguments = if self.eat("(") { self.arguments()? } else { Vec::new() };
        self.callees.extend(callee.indirect(|position| literal_text(&arguments, position)));
        self.apply(input, callee, arguments)
    }

    fn test(&mut self, input: Expr) -> Result<Expr> {
        let is_negated = self.eat("not");
        let callee = Callee::test(&self.dotted_name()?);
        let arguments = match self.peek() {
            Token::Symbol("(") => self.expect("(").and_then(|()| self.arguments())?,
            Token::Name("else" | "or" | "and") => Vec::new(),
            Token::Name("is") => return Err(Error::syntax("You cannot chain multiple tests with is")),
            Token::Name(_) | Token::String(_) | Token::Number(_) | Token::Symbol("[" | "{") => {
                vec![Argument::Positional(self.sibling(Self::path)?)]
            }
            _ => Vec::new(),
        };
        let applied = self.apply(input, callee, arguments)?;
        Ok(if is_negated { Expr::Not(shared(applied).into()) } else { applied })
    }

    fn apply(&mut self, input: Expr, callee: Callee, arguments: Vec<Argument>) -> Result<Expr> {
        self.deepen()?;
        self.callees.push(callee.clone());
        let is_constant = |it: &Argument| {
            matches!(it, Argument::Positional(Expr::Constant(_)) | Argument::Named(_, Expr::Constant(_)))
        };
        // What comes before a filter with a variable argument may be the same for all hosts.
        let input = if arguments.iter().all(is_constant) { input } else { shared(input) };
        Ok(Expr::Apply(input.into(), callee, arguments))
    }

    /// A primary expression with its attributes, subscripts and calls.
    fn path(&mut self) -> Result<Expr> {
        let mut expr = self.primary()?;
        loop {
            expr = if self.eat("(") {
                self.call(expr)?
            } else if self.eat("[") {
                self.subscript(expr)?
            } else if self.eat(".") {
                self.deepen()?;
                match self.next() {
                    Token::Name(name) => Expr::Attribute(expr.into(), name.into()),
                    Token::Number(index @ Value::Int(_)) => Expr::Item([expr, Expr::Constant(index)].into()),
                    _ => return Err(Error::syntax("expected name or number")),
                }
            } else {
                return Ok(expr);
            };
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let line = self.line();
        Ok(match self.next() {
            Token::Name(name) => {
                if name == "loop" {
                    self.lookahead = self.lookahead.max(self.loop_use());
                }
                self.reads.varargs |= name == "varargs";
                self.reads.kwargs |= name == "kwargs";
                self.reads.caller |= name == "caller";
                constant_named(name).map_or_else(|| Expr::Name(name.into()), Expr::Constant)
            }
            Token::Number(number) => Expr::Constant(number),
            Token::String(mut text) => {
                while let Token::String(more) = self.peek() {
                    text += more;
                    self.next();
                }
                Expr::Constant(text.into())
            }
            Token::Symbol("(") if self.eat(")") => Expr::Tuple(Vec::new()),
            Token::Symbol("(") => self.tuple(Self::expression).and_then(|inner| self.expect(")").map(|()| inner))?,
            Token::Symbol("[") => Expr::List(self.listed("]", Self::expression)?),
            Token::Symbol("{") => Expr::Dict(self.listed("}", |this| {
                let key = this.expression()?;
                this.expect(":")?;
                Ok((key, this.expression()?))
            })?),
            other => return Err(Error::syntax(format_args!("unexpected {other}")).at_line(line)),
        })
    }

    /// What the use of `loop` that has just been passed asks for.
    fn loop_use(&self) -> Lookahead {
        match (self.peek(), self.peek_at(1)) {
            (Token::Symbol("."), Token::Name("last" | "nextitem")) => Lookahead::One,
            (Token::Symbol("."), Token::Name("length" | "revindex" | "revindex0")) => Lookahead::All,
            (Token::Symbol("." | "("), _) => Lookahead::None,
            _ => Lookahead::All,
        }
    }

    fn subscript(&mut self, owner: Expr) -> Result<Expr> {
        self.deepen()?;
        let bound = |this: &mut Self| if this.sees(":") || this.sees("]") { Ok(NONE) } else { this.expression() };
        if self.eat("]") {
            return Ok(Expr::Item([owner, Expr::Tuple(Vec::new())].into()));
        }
        let first = bound(self)?;
        let expr = if self.eat(":") {
            let stop = bound(self)?;
            Expr::Slice([owner, first, stop, if self.eat(":") { bound(self)? } else { NONE }].into())
        } else if self.sees(",") {
            let mut items = vec![first];
            while self.eat(",") {
                items.push(self.expression()?);
            }
            Expr::Item([owner, Expr::Tuple(items)].into())
        } else {
            Expr::Item([owner, first].into())
        };
        self.expect("]").map(|()| expr)
    }

    fn call(&mut self, function: Expr) -> Result<Expr> {
        self.deepen()?;
        let arguments = self.arguments()?;
        if let Expr::Attribute(owner, name) = function {
            self.mutates |= methods::is_mutating(&name);
            return Ok(Expr::Method(owner, name, arguments));
        }
        if matches!(&function, Expr::Name(name) if matches!(name.as_str(), "lookup" | "query" | "q")) {
            let name = literal_text(&arguments, 0);
            self.lookups.extend(name.map(|name| Plugin {
                kind: PluginKind::Lookup,
                name: name.into(),
                is_native: false,
            }));
        }
        Ok(Expr::Call(function.into(), arguments))
    }

    fn arguments(&mut self) -> Result<Vec<Argument>> {
        let arguments = self.listed(")", |this| {
            if this.eat("*") {
                this.expression().map(Argument::Spread)
            } else if this.eat("**") {
                this.expression().map(Argument::SpreadNamed)
            } else if matches!(this.peek(), Token::Name(_)) && this.sees_at(1, "=") {
                let name = this.name()?;
                this.expect("=")?;
                Ok(Argument::Named(name, this.expression()?))
            } else {
                this.expression().map(Argument::Positional)
            }
        })?;
        check_order(&arguments).map(|()| arguments)
    }
}

fn check_order(arguments: &[Argument]) -> Result<()> {
    let names = arguments.iter().filter_map(|it| if let Argument::Named(name, _) = it { Some(name) } else { None });
    if let Some(name) = names.duplicates().next() {
        return Err(Error::syntax(format_args!("keyword argument repeated: {name}")));
    }
    let is_misplaced = |pair: &[Argument]| match pair {
        [Argument::Positional(_), _] => false,
        _ => matches!(pair, [Argument::SpreadNamed(_), _] | [_, Argument::Positional(_)]),
    };
    let spreads = arguments.iter().filter(|it| matches!(it, Argument::Spread(_))).count();
    if spreads > 1 || arguments.windows(2).any(is_misplaced) {
        return Err(Error::syntax("invalid syntax for function call expression"));
    }
    Ok(())
}
