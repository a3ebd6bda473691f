//! Why a host gave no result.

/// How the message starts for a call that was cut off.
pub const LOST_IN_CALL: &str = "Lost the connection to the host, and the task may or may not have run";

/// Why a call gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// The host could not be reached, or was lost.
    #[error("{0}")]
    Unreachable(String),
    /// The host could not be reached, for a reason that bears on whether to try again.
    #[error("{1}")]
    Refused(Refusal, String),
    /// The host answered, but the module could not be started there.
    #[error("{0}")]
    Failed(String),
}

/// What a host turned down.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// A login by password. Another try could lock the account.
    Password,
    /// One more session on a connection, since its `MaxSessions` is used up.
    Channel,
}

impl CallError {
    pub fn is_unreachable(&self) -> bool {
        !matches!(self, CallError::Failed(_))
    }
}
