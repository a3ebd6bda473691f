//! The sessions of one login. There is one, unless calls overlap, as they do when many hosts delegate to one.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use understudy_transport::CallError;

use super::session::Session;

/// Most calls end sooner than a new SSH connection would open.
const WAIT_FOR_BUSY: Duration = Duration::from_millis(100);
/// A host may have lost power in this time, without a word. A call that was sent cannot be sent again, so we ask first.
const LONG_IDLE: Duration = Duration::from_secs(2);

pub(super) struct Pool {
    state: Mutex<State>,
    changed: Condvar,
    /// Whether sessions are costly, so that they are opened one at a time, and only after a wait.
    is_remote: bool,
}

#[derive(Default)]
struct State {
    idle: Vec<Idle>,
    busy: usize,
    is_opening: bool,
    /// The last failure to open. All who were waiting by then share it.
    failure: Option<Failure>,
}

struct Idle {
    since: Instant,
    session: Session,
}

struct Failure {
    at: Instant,
    error: CallError,
}

impl Pool {
    pub(super) fn new(is_remote: bool) -> Pool {
        Pool { state: Mutex::default(), changed: Condvar::new(), is_remote }
    }

    /// Opens the first session, unless a call has got there first. A failure is not kept: the host may yet come up.
    pub(super) fn open_ahead(&self, open: &dyn Fn() -> Result<Session, CallError>) {
        let mut state = self.state.lock();
        if state.idle.is_empty() && state.busy == 0 && !state.is_opening && state.failure.is_none() {
            let opened = self.open(&mut state, open).ok().filter(|session| !session.was_refused());
            state.idle.extend(opened.map(|session| Idle { since: Instant::now(), session }));
        }
    }

    pub(super) fn for_each_idle(&self, work: &dyn Fn(&mut Session)) {
        self.state.lock().idle.iter_mut().for_each(|idle| work(&mut idle.session));
    }

    fn open(
        &self,
        state: &mut MutexGuard<State>,
        open: &dyn Fn() -> Result<Session, CallError>,
    ) -> Result<Session, CallError> {
        state.is_opening = true;
        let opened = MutexGuard::unlocked(state, open);
        state.is_opening = false;
        self.changed.notify_all();
        opened
    }

    /// Lends a session to `work`. `open` makes a new one ready for use.
    pub(super) fn with_session<T>(
        &self,
        open: &dyn Fn() -> Result<Session, CallError>,
        work: impl FnOnce(&mut Session) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let mut session = self.borrow(open)?;
        let outcome = work(&mut session);
        let mut state = self.state.lock();
        state.busy -= 1;
        if !session.is_broken {
            state.idle.push(Idle { since: Instant::now(), session });
        }
        drop(state);
        self.changed.notify_all();
        outcome
    }

    fn borrow(&self, open: &dyn Fn() -> Result<Session, CallError>) -> Result<Session, CallError> {
        let asked = Instant::now();
        let mut state = self.state.lock();
        loop {
            if let Some(session) = self.take_idle(&mut state) {
                return Ok(session);
            }
            let failure = state.failure.as_ref().filter(|failure| failure.at >= asked);
            match failure {
                Some(failure) if state.busy == 0 => return Err(failure.error.clone()),
                None if self.may_open(&state, asked) => match self.open(&mut state, open) {
                    Ok(session) => {
                        state.busy += 1;
                        return Ok(session);
                    }
                    Err(error) => state.failure = Some(Failure { at: Instant::now(), error }),
                },
                // A host may take one connection and refuse a second, so a failure also waits for the first.
                _ => _ = self.changed.wait_for(&mut state, WAIT_FOR_BUSY / 2),
            }
        }
    }

    /// The session that was used last, of those that are still alive. It counts as busy.
    fn take_idle(&self, state: &mut MutexGuard<State>) -> Option<Session> {
        while let Some(Idle { since, mut session }) = state.idle.pop() {
            state.busy += 1;
            let if_alive = || session.is_alive(self.is_remote && since.elapsed() > LONG_IDLE).then_some(session);
            if let Some(session) = MutexGuard::unlocked(state, if_alive) {
                return Some(session);
            }
            state.busy -= 1;
        }
        None
    }

    fn may_open(&self, state: &State, asked: Instant) -> bool {
        !self.is_remote || (!state.is_opening && (state.busy == 0 || asked.elapsed() >= WAIT_FOR_BUSY))
    }
}
