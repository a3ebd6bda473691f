//! A host's state within its batch.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum HostState {
    InPlay(Failures),
    /// `meta: end_role` is skipping the rest of a role.
    LeavingRole(Failures),
    /// By `meta: end_host` and the like, or because it failed in an earlier play.
    Ended(Failures),
    /// `meta: clear_host_errors` brings it back, as `Ended` if it was that too.
    Unreachable {
        failures: Failures,
        has_ended: bool,
    },
}

/// The failures that no `rescue` or `always` has taken up yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failures {
    None,
    /// `any_errors_fatal` can add one to a host that has already failed, which then skips the `rescue` too.
    Pending(u32),
    /// By `meta: clear_host_errors`. The host still waits for the next `rescue` or `always`.
    Cleared,
}

impl HostState {
    pub fn new(has_failed_before: bool, is_unreachable: bool) -> HostState {
        match (is_unreachable, has_failed_before) {
            (true, has_ended) => HostState::Unreachable { failures: Failures::None, has_ended },
            (false, true) => HostState::Ended(Failures::None),
            (false, false) => HostState::InPlay(Failures::None),
        }
    }

    pub fn failures(mut self) -> Failures {
        *self.failures_mut()
    }

    fn failures_mut(&mut self) -> &mut Failures {
        let (HostState::InPlay(failures)
        | HostState::LeavingRole(failures)
        | HostState::Ended(failures)
        | HostState::Unreachable { failures, .. }) = self;
        failures
    }

    /// Whether it takes part in the next task.
    pub fn is_active(self) -> bool {
        self == HostState::InPlay(Failures::None)
    }

    pub fn has_failed(self) -> bool {
        matches!(self.failures(), Failures::Pending(_))
    }

    pub fn is_unreachable(self) -> bool {
        matches!(self, HostState::Unreachable { .. })
    }

    pub fn fail(&mut self) {
        *self.failures_mut() = Failures::Pending(match self.failures() {
            Failures::None => 1,
            Failures::Cleared => 2,
            Failures::Pending(count) => count.saturating_add(1),
        });
    }

    /// A `rescue` or an `always` takes up one failure. Returns the failures that the host had, if it enters the section.
    pub fn take_failure(&mut self) -> Option<Failures> {
        let (HostState::InPlay(failures) | HostState::LeavingRole(failures)) = self else { return None };
        let left = match *failures {
            Failures::None => return None,
            Failures::Pending(count @ 2..) => Failures::Pending(count - 1),
            Failures::Pending(_) | Failures::Cleared => Failures::None,
        };
        Some(std::mem::replace(failures, left))
    }

    /// Outside a block, all that failed within it counts as one failure.
    pub fn leave_block(&mut self) {
        if let Failures::Pending(count) = self.failures_mut() {
            *count = 1;
        }
    }

    pub fn skip_rest_of_role(&mut self) {
        if let HostState::InPlay(failures) = *self {
            *self = HostState::LeavingRole(failures);
        }
    }

    pub fn leave_role(&mut self) {
        if let HostState::LeavingRole(failures) = *self {
            *self = HostState::InPlay(failures);
        }
        self.leave_block();
    }

    pub fn end(&mut self) {
        *self = HostState::Ended(self.failures());
    }

    pub fn lose(&mut self) {
        *self = HostState::Unreachable { failures: self.failures(), has_ended: matches!(self, HostState::Ended(_)) };
    }

    pub fn clear_errors(&mut self) {
        if let HostState::Unreachable { failures, has_ended } = *self {
            *self = if has_ended { HostState::Ended(failures) } else { HostState::InPlay(failures) };
        }
        if self.has_failed() {
            *self.failures_mut() = Failures::Cleared;
        }
    }
}
