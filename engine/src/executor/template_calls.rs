//! Serves the lookups and the reads that templates make.

use std::sync::Arc;

use understudy_compat::{Dict, Value};
use understudy_filters::{Error, Templar};

use crate::lookup::{self, Lookup};
use crate::runtime::Effects;
use crate::vars::{ExternalRead, Read, TemplateCalls, Variables};

pub(crate) struct RunCalls(pub Arc<dyn Effects>);

impl TemplateCalls for RunCalls {
    fn lookup(
        &self,
        variables: &Variables,
        templar: &Templar,
        name: &str,
        terms: &[Value],
        options: &Dict,
    ) -> Result<Vec<Value>, Error> {
        lookup::run(name, &Lookup { variables, templar, terms, options, is_loop: false })
    }

    fn native_lookups(&self) -> Vec<&'static str> {
        lookup::names()
    }

    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        self.0.read(reading, live)
    }

    fn check_plugins_allowed(&self) -> Result<(), Error> {
        self.0.check_plugins_allowed()
    }
}
