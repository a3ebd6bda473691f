//! Waiting for a yes, from the terminal or from `understudy approve`.

use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::some_of;
use understudy_base::prompt;
use understudy_compat::Text;
use understudy_compat::shell::quote;

use super::{POLL_INTERVAL, Steering};
use crate::journal::identity;
use crate::journal::signals::Signal;
use crate::scheduler::Hold;
use crate::scheduler::rules::RolloutRules;

pub(super) fn check_possible(rules: &RolloutRules, has_journal: bool) -> Result<()> {
    match rules.plays.iter().find(|rule| rule.approve.is_some()) {
        Some(rule) if !has_journal && !prompt::is_interactive() => {
            let error = Error::new(
                Kind::Options,
                "this rule waits for an approval, but the run has neither a terminal nor a journal",
            );
            Err(error.at(&rule.location).hint("add --journal FILE, and approve with `understudy approve FILE`"))
        }
        _ => Ok(()),
    }
}

impl Steering<'_> {
    pub(super) fn await_approval(&self, hosts: &[Text]) -> Result<(), Hold> {
        let mut is_asking = prompt::is_interactive();
        let command =
            self.journal.map(|journal| format!("understudy approve {}", quote(&journal.path().to_string_lossy())));
        let how = match command {
            Some(command) if is_asking => format!("Answer yes or no, or run: {command}"),
            Some(command) => format!("To go on, run: {command}"),
            None => "Answer yes or no.".into(),
        };
        if is_asking {
            prompt::discard_typed();
        }
        self.say(format!("Waiting for approval after {}.\n{how}", some_of(hosts)));
        let approver = loop {
            self.check_stop()?;
            if let Some(sender) = self.journal.and_then(|journal| journal.take_signal(Signal::Approve)) {
                break sender;
            } else if !is_asking {
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            match prompt::line_within(POLL_INTERVAL)?.map(|line| (line.is_empty(), line.trim().to_lowercase())) {
                None => {}
                // The terminal has closed, and `understudy approve` is still possible.
                Some((true, _)) if self.journal.is_some() => is_asking = false,
                Some((true, _)) => return Err(Hold::Stopped),
                Some((_, answer)) if matches!(&*answer, "y" | "yes") => break identity(),
                Some((_, answer)) if matches!(&*answer, "n" | "no") => {
                    return Err(Hold::Refused(format!("The approval after {} was refused.", some_of(hosts))));
                }
                Some(_) => self.say("Answer yes or no.".into()),
            }
        };
        self.say(format!("Approved by {approver}."));
        Ok(self.journal.iter().try_for_each(|journal| journal.approve(hosts, approver.clone()))?)
    }
}
