//! Runs Python content with the library of an installed Ansible.

mod task;

use std::sync::Arc;

pub(crate) use task::{ActionCall, TaskAccess};
use understudy_compat::{Dict, Value};

use crate::config::Config;
use crate::host::Notice;
use crate::plugins::{Catalog, Resolved};

/// Takes what connections and plugins have to tell the user.
pub(crate) type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

/// Why a plugin gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum BridgeError {
    /// The plugin met an undefined variable.
    #[error("{0}")]
    Undefined(String),
    /// An action plugin lost its host.
    #[error("{0}")]
    Unreachable(String),
    /// The plugin raised an exception, or could not be run.
    #[error("{0}")]
    Failed(String),
}

pub(crate) struct Bridge;

impl Bridge {
    pub(crate) fn new(_config: &Config, _catalog: Arc<Catalog>, _notify: Notify) -> Bridge {
        Bridge
    }

    /// `args` starts with the filter's input. `None` if there is no such filter.
    pub(crate) fn filter(
        &self,
        _name: &str,
        _collections: &[String],
        _args: &[Value],
        _kwargs: &Dict,
        _task: &dyn TaskAccess,
    ) -> Option<Result<Value, BridgeError>> {
        None
    }

    pub(crate) fn test(
        &self,
        _name: &str,
        _collections: &[String],
        _args: &[Value],
        _kwargs: &Dict,
        _task: &dyn TaskAccess,
    ) -> Option<Result<Value, BridgeError>> {
        None
    }

    pub(crate) fn lookup(
        &self,
        _name: &str,
        _collections: &[String],
        _terms: &[Value],
        _options: &Dict,
        _task: &dyn TaskAccess,
    ) -> Option<Result<Vec<Value>, BridgeError>> {
        None
    }

    /// Runs the action plugin that `Catalog::action_file` finds, which may be the library's own for a builtin.
    pub(crate) fn action(
        &self,
        _resolved: &Resolved,
        _call: &ActionCall,
        _task: &dyn TaskAccess,
    ) -> Result<Dict, BridgeError> {
        Err(BridgeError::Failed("action plugins are not built".into()))
    }
}
