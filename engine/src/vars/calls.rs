//! The one way back up from variables: a template may call a lookup, which reads variables in turn.

use understudy_compat::{Dict, Value};
use understudy_filters::{Error, Templar};
use understudy_project::playbook::Task;

use super::Variables;

pub(crate) type Read = Result<Value, Error>;

/// The source of `is exists` and its kin, whose terms are the test and the path.
pub(crate) const FILE_TEST: &str = "file_test";

/// One read of something that may differ from run to run.
pub(crate) struct ExternalRead<'a> {
    /// Empty where no host's variables are in play.
    pub host: &'a str,
    pub task: Option<&'a Task>,
    /// A lookup's short name, or `random`, `now` and the like.
    pub source: &'a str,
    pub terms: &'a [Value],
    /// The variables of the template that reads, if one does.
    pub variables: Option<&'a Variables<'a>>,
    pub is_lookup: bool,
}

/// What templates call that is not in their variables. The executor implements it.
pub(crate) trait TemplateCalls: Send + Sync {
    fn lookup(
        &self,
        variables: &Variables,
        templar: &Templar,
        name: &str,
        terms: &[Value],
        options: &Dict,
    ) -> Result<Vec<Value>, Error>;

    /// The short names of the lookups that need no Python.
    fn native_lookups(&self) -> Vec<&'static str>;

    /// Reads something that may differ from run to run. `live` does so, unless a record or a mock answers.
    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read;

    /// Fails if Python filters and tests must not run.
    fn check_plugins_allowed(&self) -> Result<(), Error>;
}
