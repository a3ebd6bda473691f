//! Argument specs: how a module declares its arguments, as plain data.

/// All the arguments of one module.
#[derive(Clone, Copy)]
pub(crate) struct Spec {
    pub params: &'static [Param],
    /// Arguments that it shares with other modules.
    pub shared: &'static [&'static [Param]],
    pub rules: &'static [Rule],
    /// The module that Ansible's messages name, where an action calls it on the task's behalf.
    pub called_as: Option<&'static str>,
}

impl Spec {
    pub fn all_params(&self) -> impl Iterator<Item = &'static Param> {
        self.params.iter().chain(self.shared.iter().copied().flatten())
    }
}

/// A condition on several arguments.
pub(crate) enum Rule {
    /// At most one of these.
    Exclusive(&'static [&'static str]),
    /// At least one of these.
    OneOf(&'static [&'static str]),
    /// The first needs the second.
    Needs(&'static str, &'static str),
    /// An argument, a value of it, and the arguments that this value needs.
    When(&'static str, &'static str, &'static [&'static str]),
}

/// What an argument is converted to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    Bool,
    Int,
    Float,
    /// Text with `~` and variables expanded.
    Path,
    Dict,
    Raw,
}

/// One argument.
#[derive(Clone, Copy)]
pub(crate) struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub is_list: bool,
    pub aliases: &'static [&'static str],
    pub choices: &'static [&'static str],
    /// As a user would write it.
    pub default: Option<&'static str>,
    /// A variable of the environment that comes before the default.
    pub fallback: Option<&'static str>,
    pub is_required: bool,
    pub is_secret: bool,
    /// Ansible's module has it and ours does not: any value but the default declines the task.
    pub is_declined: bool,
    /// Accepted, but absent from messages and defaults: it is the engine's own, or from an older Ansible.
    pub is_unlisted: bool,
}

pub(crate) const fn param(name: &'static str, kind: Kind) -> Param {
    Param {
        name,
        kind,
        is_list: false,
        aliases: &[],
        choices: &[],
        default: None,
        fallback: None,
        is_required: false,
        is_secret: false,
        is_declined: false,
        is_unlisted: false,
    }
}

pub(crate) const fn text(name: &'static str) -> Param {
    param(name, Kind::Text)
}

pub(crate) const fn path(name: &'static str) -> Param {
    param(name, Kind::Path)
}

pub(crate) const fn int(name: &'static str) -> Param {
    param(name, Kind::Int)
}

pub(crate) const fn texts(name: &'static str) -> Param {
    text(name).list()
}

/// A switch that may be left unset.
pub(crate) const fn switch(name: &'static str) -> Param {
    param(name, Kind::Bool)
}

/// A switch that is on by default.
pub(crate) const fn on(name: &'static str) -> Param {
    switch(name).default("yes")
}

/// A switch that is off by default.
pub(crate) const fn off(name: &'static str) -> Param {
    switch(name).default("no")
}

impl Param {
    pub const fn list(self) -> Param {
        Param { is_list: true, ..self }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Param {
        Param { aliases, ..self }
    }

    pub const fn choices(self, choices: &'static [&'static str]) -> Param {
        Param { choices, ..self }
    }

    pub const fn default(self, default: &'static str) -> Param {
        Param { default: Some(default), ..self }
    }

    pub const fn fallback(self, variable: &'static str) -> Param {
        Param { fallback: Some(variable), ..self }
    }

    pub const fn required(self) -> Param {
        Param { is_required: true, ..self }
    }

    pub const fn secret(self) -> Param {
        Param { is_secret: true, ..self }
    }

    pub const fn declined(self) -> Param {
        Param { is_declined: true, ..self }
    }

    pub const fn unlisted(self) -> Param {
        Param { is_unlisted: true, ..self }
    }
}
