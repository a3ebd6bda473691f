//! Why a host gave no result.

/// How the message starts for a call that was cut off.
pub const LOST_IN_CALL: &str = "Lost the connection to the host, and the task may or may not have run";

/// Why a call gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// The host could not be reached, or was lost.
    #[error("{0}")]
    Unreachable(String),
    /// The host answered, but the module could not be started there.
    #[error("{0}")]
    Failed(String),
}
