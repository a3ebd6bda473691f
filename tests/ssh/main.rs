//! Connections and `become`, against a real sshd, sudo and su.

#[macro_use]
mod machine;

mod ahead;
mod escalation;
mod hosts;
mod login;
