//! What a template needs from the program around it.

use understudy_compat::{Dict, Value};

use crate::{Error, ErrorKind, Templar};

/// The variables and plugins that a template sees.
pub trait Scope {
    /// A variable as it was written. Templates in it are resolved when it is read.
    fn variable(&self, name: &str) -> Option<Value>;

    /// Runs a lookup. `wantlist`, `errors` and `allow_unsafe` are dealt with by the caller.
    fn lookup(&self, _templar: &Templar, name: &str, _terms: &[Value], _options: &Dict) -> Result<Vec<Value>, Error> {
        Err(Error::new(ErrorKind::Usage, format!("lookup plugin ({name}) not found")))
    }

    /// Runs a user's filter on `args[0]`. `None` if there is no such plugin.
    fn plugin_filter(&self, _name: &str, _args: &[Value], _kwargs: &Dict) -> Option<Result<Value, Error>> {
        None
    }

    /// Runs a user's test on `args[0]`. `None` if there is no such plugin.
    fn plugin_test(&self, _name: &str, _args: &[Value], _kwargs: &Dict) -> Option<Result<Value, Error>> {
        None
    }

    /// Whether a user's plugin may define this filter or test. If none can, a template that names it is refused.
    fn may_have_plugin(&self, _name: &str, _is_test: bool) -> bool {
        true
    }

    /// Whether a user's plugin may define a filter or a test in place of the builtin of this name.
    fn may_override(&self, _name: &str, _is_test: bool) -> bool {
        false
    }

    /// Every read of the clock or of unseeded randomness passes here, so that it can be recorded and replayed.
    fn impure(&self, _source: &str, produce: &mut dyn FnMut() -> Result<Value, Error>) -> Result<Value, Error> {
        produce()
    }

    /// Every test of a file passes here, for the same reason.
    fn test_file(
        &self,
        _test: &str,
        _path: &str,
        look: &mut dyn FnMut() -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        look()
    }

    /// Whether this template is a secret, such as a password that happens to hold `{{`. No error quotes it.
    fn is_secret(&self, _template: &str) -> bool {
        false
    }

    /// Tells the user of something that is not an error.
    fn warn(&self, _message: &str) {}

    /// Whether braces within a condition's strings, or a lookup's, are a template.
    fn allows_embedded_templates(&self) -> bool {
        true
    }

    /// Hears of a condition whose result is of the type `kind` and not a boolean. An error fails the condition.
    fn loose_condition(&self, _condition: &Value, _kind: &str) -> Result<(), Error> {
        Ok(())
    }
}

/// Plain variables, with no lookups or plugins.
impl Scope for Dict {
    fn variable(&self, name: &str) -> Option<Value> {
        self.get(name).cloned()
    }
}
