//! What every layer of the engine needs: errors, locations, warnings, cancellation and settings.
//!
//! This crate is part of `understudy-engine`, which re-exports what is public. The rest may change in any release.

pub mod config;
pub mod control;
pub mod error;
pub mod interrupt;
pub mod notice;
pub mod options;
pub mod prompt;
pub mod saved;
pub mod setting;
pub mod settings;
pub mod threads;
