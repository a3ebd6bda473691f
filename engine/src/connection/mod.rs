//! Live hosts: how they are reached, and what runs on them.

mod defaults;
mod target;

use std::sync::Arc;

pub use defaults::ConnectionOptions;
pub(crate) use defaults::Defaults;
pub(crate) use target::{Keywords, Target};
use understudy_compat::Dict;
use understudy_modules::Reply;

use crate::bridge::{Bridge, Notify};
use crate::config::Config;
use crate::host::{CallError, HostCall, Hosts};

pub(crate) struct LiveHosts;

impl LiveHosts {
    pub(crate) fn new(_config: &Config, _bridge: Arc<Bridge>, _notify: Notify) -> LiveHosts {
        LiveHosts
    }
}

impl Hosts for LiveHosts {
    fn call(&self, call: &HostCall) -> Result<Dict, CallError> {
        if !call.target.is_local() || call.target.becomes().is_some() {
            return Err(CallError::Failed("only the local connection without become is built".into()));
        }
        match understudy_modules::run_local(&call.request) {
            Reply::Done(result) => Ok(result),
            Reply::Declined(reason) => Err(CallError::Failed(reason)),
        }
    }
}
