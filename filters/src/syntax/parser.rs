//! The parser's place among the tokens, and what it has learned of the template so far.

use std::sync::Arc;

use understudy_compat::Text;

use super::lexer::Token;
use super::{Block, Lookahead, Plugin, Syntax, Template};
use crate::builtin::Callee;
use crate::error::{Error, Result};
use crate::trace;

/// The special names that a macro's body reads, which decide what it may be given.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SpecialNames {
    pub varargs: bool,
    pub kwargs: bool,
    pub caller: bool,
}

#[derive(Default)]
pub(super) struct Parser<'a> {
    /// The tokens that are left, the next one last.
    tokens: Vec<(Token<'a>, u32)>,
    pub newline: &'a str,
    pub blocks: Vec<Arc<Block>>,
    pub callees: Vec<Callee>,
    pub lookups: Vec<Plugin>,
    pub mutates: bool,
    pub reads: SpecialNames,
    /// Of the innermost loop.
    pub lookahead: Lookahead,
    /// The names of the statements that are open.
    pub open: Vec<&'a str>,
    /// How many levels of the tree lie above what is parsed next.
    pub depth: usize,
    /// The most levels that the expression under way has anywhere.
    pub deepest: usize,
}

pub(super) fn parse(mut tokens: Vec<(Token, u32)>, syntax: &Syntax) -> Result<Template> {
    tokens.reverse();
    let mut parser = Parser { tokens, newline: &syntax.newline, ..Parser::default() };
    let body = trace::observe(|| parser.statements(&[])).0.map_err(|error| error.at_line(parser.line()))?;
    let Parser { blocks, callees, lookups, mutates, .. } = parser;
    let (callees, indirect) = callees.into_iter().partition::<Vec<_>, _>(|callee| !callee.is_indirect);
    Ok(Template {
        body,
        blocks,
        syntax: syntax.clone(),
        lone_variable: None,
        trailing_newlines: 0,
        mutates,
        named: callees.iter().chain(&indirect).map(Callee::plugin).chain(lookups).collect(),
        plugins: callees.into_iter().filter(|callee| !callee.is_native()).collect(),
        memos: Default::default(),
    })
}

impl<'a> Parser<'a> {
    pub(super) fn line(&self) -> u32 {
        self.tokens.last().map_or(1, |(_, line)| *line)
    }

    pub(super) fn peek_at(&self, ahead: usize) -> &Token<'a> {
        self.tokens.iter().rev().nth(ahead).map_or(&Token::End, |(token, _)| token)
    }

    pub(super) fn peek(&self) -> &Token<'a> {
        self.peek_at(0)
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        self.tokens.pop_if(|(token, _)| *token != Token::End).map_or(Token::End, |(token, _)| token)
    }

    /// Whether this name or symbol is so many tokens ahead.
    pub(super) fn sees_at(&self, ahead: usize, word: &str) -> bool {
        matches!(self.peek_at(ahead), Token::Name(next) | Token::Symbol(next) if *next == word)
    }

    pub(super) fn sees(&self, word: &str) -> bool {
        self.sees_at(0, word)
    }

    pub(super) fn eat(&mut self, word: &str) -> bool {
        self.sees(word).then(|| self.next()).is_some()
    }

    pub(super) fn eat_pair(&mut self, first: &str, second: &str) -> bool {
        self.sees_at(1, second) && self.eat(first) && self.eat(second)
    }

    pub(super) fn unexpected(&self, expected: impl std::fmt::Display) -> Error {
        match self.peek() {
            Token::End => Error::syntax(format_args!("unexpected end of template, expected {expected}.")),
            found => Error::syntax(format_args!("expected token {expected}, got {found}")),
        }
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(Token::Name(word))) }
    }

    pub(super) fn expect_token(&mut self, token: Token) -> Result<()> {
        if *self.peek() != token {
            return Err(self.unexpected(token));
        }
        self.next();
        Ok(())
    }

    pub(super) fn name(&mut self) -> Result<Text> {
        let Token::Name(name) = *self.peek() else { return Err(self.unexpected("'name'")) };
        self.next();
        Ok(name.into())
    }

    /// Items with commas between them, and perhaps after them, through the closing bracket.
    pub(super) fn listed<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.sees(close) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }
}
