//! Only the interface of templating, so that the engine type-checks. The evaluator replaces this file whole.
#![allow(unused)]
use understudy_compat::*;
#[derive(Clone, Debug)]
pub struct Error;
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}
pub enum ErrorKind {
    Undefined,
    Syntax,
    Lookup,
    Other,
}
impl Error {
    pub fn new(k: ErrorKind, m: impl Into<String>) -> Self {
        todo!()
    }
    pub fn is_undefined(&self) -> bool {
        todo!()
    }
}
pub struct Templates;
impl Templates {
    pub fn new(s: Settings) -> Self {
        todo!()
    }
}
#[derive(Default)]
pub struct Settings {
    pub native: bool,
    pub python_lib_utils: bool,
    pub x: bool,
}
pub trait Scope {
    fn variable(&self, n: &str) -> Option<Value>;
    fn lookup(&self, t: &Templar, n: &str, x: &[Value], o: &Dict) -> Result<Vec<Value>, Error> {
        todo!()
    }
    fn plugin_filter(&self, n: &str, a: &[Value], k: &Dict) -> Option<Result<Value, Error>> {
        todo!()
    }
    fn plugin_test(&self, n: &str, a: &[Value], k: &Dict) -> Option<Result<Value, Error>> {
        todo!()
    }
    fn warn(&self, m: &str) {}
}
pub struct Templar<'a>(&'a dyn Scope, std::cell::RefCell<Vec<Value>>);
impl<'a> Templar<'a> {
    pub fn new(t: &'a Templates, s: &'a dyn Scope) -> Self {
        todo!()
    }
    pub fn template(&self, v: &Value) -> Result<Value, Error> {
        todo!()
    }
    pub fn template_lenient(&self, v: &Value) -> Result<Value, Error> {
        todo!()
    }
    pub fn variable(&self, v: &str) -> Result<Option<Value>, Error> {
        todo!()
    }
    pub fn expression(&self, v: &str) -> Result<Value, Error> {
        todo!()
    }
    pub fn condition(&self, v: &Value) -> Result<bool, Error> {
        todo!()
    }
}
pub fn combine(a: &Dict, b: &Dict, r: bool) -> Dict {
    todo!()
}
