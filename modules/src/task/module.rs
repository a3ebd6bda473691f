//! A native module's declaration.

use super::{Outcome, Task};
use crate::spec::{Param, Rule, Spec};

/// A native module: its name, its argument spec and its entry point.
#[derive(Clone, Copy)]
pub(crate) struct Module {
    pub name: &'static str,
    pub run: fn(&Task) -> Outcome,
    pub spec: Spec,
    pub supports_check_mode: bool,
    /// Whether it declines for its arguments alone, so that a background job is sure to be served.
    pub serves_any_host: bool,
}

impl Module {
    pub const fn new(name: &'static str, run: fn(&Task) -> Outcome, params: &'static [Param]) -> Module {
        let spec = Spec { params, shared: &[], rules: &[], called_as: None };
        Module { name, run, spec, supports_check_mode: true, serves_any_host: false }
    }

    pub const fn sharing(self, shared: &'static [&'static [Param]]) -> Module {
        Module { spec: Spec { shared, ..self.spec }, ..self }
    }

    pub const fn rules(self, rules: &'static [Rule]) -> Module {
        Module { spec: Spec { rules, ..self.spec }, ..self }
    }

    pub const fn called_as(self, name: &'static str) -> Module {
        Module { spec: Spec { called_as: Some(name), ..self.spec }, ..self }
    }

    pub const fn without_check_mode(self) -> Module {
        Module { supports_check_mode: false, ..self }
    }

    pub const fn on_any_host(self) -> Module {
        Module { serves_any_host: true, ..self }
    }
}
