//! Taking a call's result from the host, where an earlier run's call left it, before making the call anew.

use std::borrow::Cow;

use understudy_compat::{Dict, Value, dict};
use understudy_modules::agent::{RECEIPT, SHOWS_OUTPUT};
use understudy_modules::{Request, internal};
use understudy_transport::CallError;

use super::{CallRouter, command_result, helper, script_result};
use crate::remote::{Fate, HostCall, Receipt, Recovery};

impl HostCall<'_> {
    /// From here until the answer, a broken link leaves it unknown whether the call ran.
    pub(super) fn note_sent(&self) {
        self.receipt.iter().for_each(|receipt| receipt.set_fate(Fate::CutOff));
    }
}

impl CallRouter<'_> {
    pub(in crate::remote) fn run(mut self) -> Result<Dict, CallError> {
        let HostCall { request, target, .. } = self.call;
        // A download is of no use without the controller, and changes nothing on the host.
        let Some(receipt) = self.call.receipt.filter(|_| request.download.is_none()) else {
            let outcome = self.route();
            self.call.receipt.iter().for_each(|receipt| receipt.set_fate(Fate::Answered));
            return outcome;
        };
        let name = receipt.name_of(request);
        self.receipt = Some(name.clone());
        self.session.note_receipt(target, &name);
        if let Some(result) = self.recover(receipt, &name)? {
            return Ok(result);
        }
        let outcome = self.route();
        if !outcome.as_ref().is_err_and(CallError::is_unreachable) {
            receipt.set_fate(Fate::Answered);
        }
        outcome
    }

    /// Waits for the calls that an earlier run left running. `None` if this call is to be made.
    fn recover(&mut self, receipt: &Receipt, name: &str) -> Result<Option<Dict>, CallError> {
        let withheld = || CallError::Failed("its result is gone".into());
        if receipt.fate() == Fate::Withheld {
            return Err(withheld());
        } else if matches!(receipt.recovery(), Recovery::None) {
            return Ok(None);
        }
        let kept = match self.internal(&helper(internal::RECOVER, dict! { "name" => name }, None)) {
            Err(error) if error.is_unreachable() => return Err(error),
            kept => kept.unwrap_or_default(),
        };
        if let Recovery::Collect(may_rerun) = receipt.recovery() {
            if let Some(result) = self.result_of(kept) {
                receipt.set_fate(Fate::Recovered);
                return Ok(Some(result));
            } else if !may_rerun() {
                receipt.set_fate(Fate::Withheld);
                return Err(withheld());
            }
        }
        receipt.end_recovery();
        Ok(None)
    }

    /// What [`CallRouter::route`] would have made of the answer that the host kept.
    fn result_of(&self, kept: Dict) -> Option<Dict> {
        let is_command =
            matches!(self.call.module.and_then(|module| module.builtin.as_deref()), Some("raw" | "script"));
        let mut result = match kept.get("result").and_then(Value::as_dict).cloned() {
            None if kept.contains("rc") => script_result(kept),
            Some(ran) if kept.get_str("module") == Some(internal::EXEC) && self.call.module.is_some() => {
                if is_command {
                    command_result(ran)
                } else {
                    script_result(ran)
                }
            }
            result => result?,
        };
        self.report_python(&mut result, None);
        Some(result)
    }

    /// Marks a request as the one that does the call's work, unlike the looks and the tidying around it.
    pub(super) fn as_main<'r>(&self, request: &'r Request) -> Cow<'r, Request> {
        let mut request = Cow::Borrowed(request);
        if let Some(name) = &self.receipt {
            request.to_mut().args.insert(RECEIPT, name);
        }
        if self.call.on_output.is_some() {
            request.to_mut().args.insert(SHOWS_OUTPUT, true);
        }
        request
    }
}
