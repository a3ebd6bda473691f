//! The one table of settings. Reading them, the `config` lookup, refusals and the lists in the docs all come from it.

mod core;
mod other;
mod plugins;
mod unread;

pub use self::core::*;
pub use self::other::{legacy, newer, understudy};
pub use self::plugins::{callback, docker, jsonfile, local, podman, sh, ssh, su, sudo, url};

/// Where one setting can be given. Later entries win over earlier ones, `env` over `ini`, and `variables` over both.
pub struct Setting {
    pub name: &'static str,
    pub value_type: ValueType,
    /// `(section, key)` pairs.
    pub ini: &'static [(&'static str, &'static str)],
    pub env: &'static [&'static str],
    pub variables: &'static [&'static str],
    /// As it would be written in the file; empty for none.
    pub default: &'static str,
    pub support: Support,
}

/// How a setting's text is read.
#[derive(Clone, Copy)]
pub enum ValueType {
    Text,
    Switch,
    Integer,
    List,
    Path,
    /// Paths with this separator.
    Paths(char),
}

/// What understudy does about a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    Honoured,
    /// It has no bearing on a run here.
    Harmless,
    /// It would not change the outcome and is not implemented, so giving it gets a warning.
    Ignored,
    /// It would change the outcome and is not implemented, so any value but these ends the run.
    RefusedUnless(&'static [&'static str]),
}

/// The tables of plugins, by the type and the name that the `config` lookup knows them by.
pub const OF_PLUGINS: &[(&str, &[Setting])] = &[
    ("connection ssh", ssh::ALL),
    ("connection local", local::ALL),
    ("become sudo", sudo::ALL),
    ("become su", su::ALL),
    ("shell sh", sh::ALL),
];

/// Every setting of every table.
pub fn all() -> impl Iterator<Item = &'static Setting> {
    let others = [
        ALL,
        unread::ALL,
        callback::ALL,
        docker::ALL,
        podman::ALL,
        jsonfile::ALL,
        legacy::ALL,
        newer::ALL,
        understudy::ALL,
        url::ALL,
    ];
    others.into_iter().chain(OF_PLUGINS.iter().map(|(_, table)| *table)).flatten()
}

/// Declares a constant for each `NAME Type [section.key] [ENVIRONMENT] [variables] = "default";`, and `ALL`.
macro_rules! settings {
    ($($name:ident $type:ident $(($separator:literal))? [$($section:ident . $key:ident),*] [$($env:ident),*]
        $([$($variable:ident),*])? $(= $default:literal)? $(is $support:ident)? $(refused_unless [$($allowed:literal),*])?;)*) => {
        $(pub const $name: $crate::setting::Setting = $crate::setting::Setting {
            name: stringify!($name),
            value_type: $crate::setting::ValueType::$type $(($separator))?,
            ini: &[$((stringify!($section), stringify!($key))),*],
            env: &[$(stringify!($env)),*],
            variables: &[$($(stringify!($variable)),*)?],
            default: concat!($($default)?),
            support: [$($crate::setting::Support::$support,)? $($crate::setting::Support::RefusedUnless(&[$($allowed),*]),)? $crate::setting::Support::Honoured][0],
        };)*
        pub const ALL: &[$crate::setting::Setting] = &[$($name),*];
    };
}
use settings;
