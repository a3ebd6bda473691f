//! Python connection plugins.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use understudy_compat::{Dict, Value, dict};

use super::{Bridge, BridgeError};

/// A connection that a plugin holds in the side process.
pub(crate) struct PluginConnection {
    bridge: Arc<Bridge>,
    number: Value,
}

impl PluginConnection {
    /// `variables` are those that the plugin's options read, and `context` the fields of its play context.
    pub(crate) fn open(bridge: &Arc<Bridge>, name: &str, variables: Value, context: Dict) -> Result<Self, BridgeError> {
        let arguments = dict! { "name" => name, "variables" => variables, "context" => context };
        let number = bridge.call(&format!("the connection plugin '{name}'"), "connect", arguments, None)?;
        Ok(PluginConnection { bridge: bridge.clone(), number })
    }

    /// Puts `file` on the host, if given, and runs `command`. Returns its output and its errors.
    pub(crate) fn run(&self, command: &str, file: Option<(&str, &[u8])>) -> Result<(String, String), BridgeError> {
        let (path, content) = file.map(|(path, content)| (path, BASE64_STANDARD.encode(content))).unzip();
        let arguments = dict! { "number" => &self.number, "command" => command, "path" => path, "content" => content };
        let printed = self.bridge.call("a connection plugin", "run_command", arguments, None)?;
        let stream = |name| printed.get(name).map(Value::to_string).unwrap_or_default();
        Ok((stream("stdout"), stream("stderr")))
    }
}

impl Drop for PluginConnection {
    fn drop(&mut self) {
        let _ = self.bridge.call("a connection plugin", "disconnect", dict! { "number" => &self.number }, None);
    }
}
