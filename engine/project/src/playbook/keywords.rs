//! Which keywords each part of a playbook takes.

use understudy_base::error::Result;

use crate::files::Spanned;

macro_rules! inherited {
    ($($variant:ident $name:literal,)*) => {
        /// Keywords with one value, which a task takes from the nearest enclosing part that sets it.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Inherited { $($variant,)* }

        impl Inherited {
            pub fn named(name: &str) -> Option<Inherited> {
                match name { $($name => Some(Inherited::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Inherited::$variant => $name,)* }
            }
        }
    };
}

inherited! {
    AnyErrorsFatal "any_errors_fatal",
    Become "become",
    BecomeExe "become_exe",
    BecomeFlags "become_flags",
    BecomeMethod "become_method",
    BecomeUser "become_user",
    CheckMode "check_mode",
    Connection "connection",
    DelegateFacts "delegate_facts",
    DelegateTo "delegate_to",
    Diff "diff",
    IgnoreErrors "ignore_errors",
    IgnoreUnreachable "ignore_unreachable",
    NoLog "no_log",
    Notify "notify",
    Port "port",
    RemoteUser "remote_user",
    RunOnce "run_once",
    Throttle "throttle",
    Timeout "timeout",
}

/// A set of keywords, as lists that are shared between the parts.
#[derive(Clone, Copy)]
pub struct Keywords {
    /// Ansible's name for the part.
    pub owner: &'static str,
    lists: &'static [&'static [&'static str]],
}

#[rustfmt::skip]
const EVERYWHERE: &[&str] = &[
    "name", "vars", "tags", "collections", "environment", "module_defaults", "debugger", "any_errors_fatal", "become",
    "become_exe", "become_flags", "become_method", "become_user", "check_mode", "connection", "diff", "ignore_errors",
    "ignore_unreachable", "no_log", "port", "remote_user", "run_once", "throttle", "timeout",
];
const BELOW_PLAY: &[&str] = &["when", "delegate_to", "delegate_facts"];
#[rustfmt::skip]
const OF_TASKS: &[&str] = &[
    "action", "local_action", "args", "async", "poll", "changed_when", "failed_when", "until", "retries", "delay",
    "loop", "loop_control", "notify", "register", "static",
];
#[rustfmt::skip]
const OF_PLAYS: &[&str] = &[
    "hosts", "user", "gather_facts", "gather_subset", "gather_timeout", "fact_path", "vars_files", "vars_prompt",
    "roles", "handlers", "pre_tasks", "tasks", "post_tasks", "force_handlers", "max_fail_percentage", "serial",
    "strategy", "order", "validate_argspec",
];
#[rustfmt::skip]
const OF_INCLUDES: &[&str] = &[
    "action", "args", "collections", "debugger", "ignore_errors", "loop", "loop_control", "name", "no_log", "register",
    "run_once", "tags", "timeout", "vars", "when", "listen", "static",
];

pub const PLAY: Keywords = Keywords { owner: "Play", lists: &[EVERYWHERE, OF_PLAYS] };
pub const PLAYBOOK_IMPORT: Keywords = Keywords { owner: "PlaybookInclude", lists: &[EVERYWHERE, &["when", "static"]] };
pub const ROLE: Keywords = Keywords { owner: "Role", lists: &[EVERYWHERE, BELOW_PLAY, &["role"]] };
pub const BLOCK: Keywords =
    Keywords { owner: "Block", lists: &[EVERYWHERE, BELOW_PLAY, &["block", "rescue", "always", "notify"]] };
pub const TASK: Keywords = Keywords { owner: "Task", lists: &[EVERYWHERE, BELOW_PLAY, OF_TASKS] };
pub const HANDLER: Keywords = Keywords { owner: "Handler", lists: &[EVERYWHERE, BELOW_PLAY, OF_TASKS, &["listen"]] };
pub const TASK_INCLUDE: Keywords = Keywords { owner: "TaskInclude", lists: &[OF_INCLUDES] };
pub const ROLE_INCLUDE: Keywords = Keywords { owner: "IncludeRole", lists: &[OF_INCLUDES] };
pub const LOOP_CONTROL: Keywords = Keywords {
    owner: "LoopControl",
    lists: &[&["loop_var", "index_var", "label", "pause", "extended", "extended_allitems", "break_when"]],
};
pub const ROLE_METADATA: Keywords = Keywords {
    owner: "RoleMetadata",
    lists: &[EVERYWHERE, &["allow_duplicates", "dependencies", "galaxy_info", "argument_specs"]],
};
pub const PROMPT: Keywords = Keywords {
    owner: "vars_prompt entry",
    lists: &[&["name", "prompt", "default", "private", "confirm", "encrypt", "salt_size", "salt", "unsafe"]],
};

impl Keywords {
    pub const fn new(owner: &'static str, lists: &'static [&'static [&'static str]]) -> Keywords {
        Keywords { owner, lists }
    }

    pub fn all(self) -> impl Iterator<Item = &'static str> {
        self.lists.iter().flat_map(|list| list.iter().copied())
    }

    pub fn contains(self, name: &str) -> bool {
        self.all().any(|known| known == name)
    }

    /// Refuses a mapping with a key that is not in the set, unless `is_excused` says that it is no keyword.
    pub fn check(self, mapping: &Spanned, is_excused: impl Fn(&str) -> bool) -> Result<()> {
        let not_mapping = || mapping.error(format!("a {} must be a dictionary of keywords", self.owner));
        for (key, _) in mapping.entries().ok_or_else(not_mapping)? {
            if !key.as_str().is_some_and(|name| self.contains(name) || is_excused(name)) {
                let name = key.value().to_string();
                let problem = format!("'{name}' is not a valid attribute for a {}", self.owner);
                return Err(key.error(problem).suggest(&name, self.all()));
            }
        }
        Ok(())
    }
}
