//! Connections and `become`, against a real sshd, sudo and su.

#[macro_use]
mod machine;

mod action_plugins;
mod ahead;
mod escalation;
mod faults;
mod hosts;
mod interrupts;
mod login;
mod loops;
mod trust;
