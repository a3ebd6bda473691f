//! One task on one host, in a look ahead.

use understudy_compat::{Dict, Value, dict};

use super::Assignment;
use super::outcome::{FactsKind, Outcome};
use crate::plan::{Foresight, unknown};
use crate::vars::{Facts, INCLUDED, SET};

impl Assignment<'_> {
    /// Runs what only builds variables and groups. The rest is taken to succeed, with an unknown result.
    pub(super) fn foresee(&self, foresight: &Foresight) -> Outcome {
        let task = self.task();
        let watch = foresight.watch.as_ref().filter(|watch| watch.host == *self.host.name);
        let is_followed =
            task.is_include() || matches!(task.builtin(), Some("set_fact" | "include_vars" | "add_host" | "group_by"));
        let is_gathering = matches!(task.builtin(), Some("gather_facts" | "setup"));
        if !(is_followed || is_gathering || task.register.is_some() || watch.is_some()) {
            return Outcome::default();
        }
        let Ok(mut variables) = self.variables() else { return self.undecided(foresight) };
        if let Some(watch) = watch {
            watch.observe(&variables, || {
                format!("In the play '{}', from the task '{}' on", self.scope.name, self.info.title)
            });
        }
        let outcome = if is_followed {
            Some(self.with_variables(&mut variables)).filter(|outcome| !outcome.is_trouble())
        } else {
            self.without_action(&variables).ok().flatten().filter(|_| task.looping.is_none())
        };
        let mut outcome = outcome.unwrap_or_else(|| self.undecided(foresight));
        if is_gathering && outcome.is_unknown {
            let mut facts = Dict::new();
            Facts::mark_gathered(&mut facts);
            outcome.values.insert("ansible_facts", facts);
        }
        if let Some(watch) = watch {
            let defines = |part: &&Outcome| {
                part.values.get("ansible_facts").is_some_and(|facts| facts.get(&watch.name).is_some())
            };
            match outcome.parts().iter().find(defines) {
                Some(part) if part.facts == FactsKind::Included => watch.note_setter(INCLUDED, task),
                _ if outcome.parts().iter().any(|part| defines(&part))
                    || task.register == Some(watch.name.as_str().into()) =>
                {
                    watch.note_setter(SET, task)
                }
                _ => {}
            }
        }
        outcome
    }

    fn undecided(&self, foresight: &Foresight) -> Outcome {
        let task = self.task();
        let mut outcome = Outcome { is_unknown: true, ..Outcome::default() };
        match task.builtin() {
            Some("set_fact") => {
                let names = task.args.keys().filter(|name| name.as_str() != Some("cacheable"));
                outcome.values = dict! { "ansible_facts" => names.map(|name| (name, unknown())).collect::<Dict>() };
                outcome.facts = FactsKind::Set;
            }
            Some("add_host" | "group_by") => {
                let written =
                    ["groups", "group", "groupname", "key", "parents"].iter().filter_map(|name| task.args.get(name));
                let written = written.flat_map(Value::one_or_many).map(Value::to_string);
                for groups in written {
                    let names: Vec<_> =
                        if groups.contains("{{") { vec![&*groups] } else { groups.split(',').collect() };
                    names.iter().for_each(|name| foresight.leave_undecided(name.trim(), &task.place));
                }
            }
            _ => {}
        }
        outcome
    }
}
