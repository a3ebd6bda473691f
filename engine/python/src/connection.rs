//! Python connection plugins.

use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use understudy_compat::{Dict, Value, dict};
use understudy_transport::CallError;
use understudy_transport::relay::ConnectionPlugin;

use crate::bridge::Bridge;
use crate::error::BridgeError;

/// A connection that a plugin holds in the side process.
pub struct PluginConnection {
    bridge: Arc<Bridge>,
    number: Value,
    loss: OnceLock<String>,
}

impl PluginConnection {
    /// `plugin` is as `Target::connection_plugin` gives it.
    pub fn open(bridge: &Arc<Bridge>, name: &str, plugin: Dict) -> Result<Self, BridgeError> {
        let number = bridge.call(&format!("the connection plugin '{name}'"), "connect", plugin, None)?;
        Ok(PluginConnection { bridge: bridge.clone(), number, loss: OnceLock::new() })
    }

    fn call(&self, operation: &str, mut arguments: Dict) -> Result<Value, BridgeError> {
        arguments.insert("number", &self.number);
        let outcome = self.bridge.call("a connection plugin", operation, arguments, None);
        if let Err(BridgeError::Unreachable(reason)) = &outcome {
            self.loss.get_or_init(|| reason.clone());
        }
        outcome
    }
}

impl ConnectionPlugin for PluginConnection {
    fn loss(&self) -> Option<&str> {
        self.loss.get().map(String::as_str)
    }

    fn run_raw(&self, command: &str, escalation: Option<Dict>) -> Result<Dict, CallError> {
        let ran = self.call("run_raw", dict! { "command" => command, "become" => escalation })?;
        Ok(ran.as_dict().cloned().unwrap_or_default())
    }

    fn run(&self, command: &str, file: Option<(&str, &[u8])>) -> Result<(String, String), CallError> {
        let (path, content) = file.map(|(path, content)| (path, BASE64_STANDARD.encode(content))).unzip();
        let printed = self.call("run_command", dict! { "command" => command, "path" => path, "content" => content })?;
        let stream = |name| printed.get(name).map(Value::to_string).unwrap_or_default();
        Ok((stream("stdout"), stream("stderr")))
    }
}

impl Drop for PluginConnection {
    fn drop(&mut self) {
        let _ = self.call("disconnect", Dict::new());
    }
}
