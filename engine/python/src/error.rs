//! Why a plugin gave no result.

use understudy_transport::CallError;

/// Why a plugin gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BridgeError {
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

impl From<CallError> for BridgeError {
    fn from(error: CallError) -> BridgeError {
        match error {
            CallError::Unreachable(message) | CallError::Refused(_, message) => BridgeError::Unreachable(message),
            CallError::Failed(message) => BridgeError::Failed(message),
        }
    }
}

impl From<BridgeError> for CallError {
    fn from(error: BridgeError) -> CallError {
        match error {
            BridgeError::Unreachable(message) => CallError::Unreachable(message),
            other => CallError::Failed(other.to_string()),
        }
    }
}
