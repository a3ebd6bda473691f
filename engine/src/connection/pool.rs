//! The sessions of one login. There is one, unless calls overlap, as they do when many hosts delegate to one.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::session::Session;
use crate::host::CallError;

/// Most calls end sooner than a new SSH connection would open.
const WAIT_FOR_BUSY: Duration = Duration::from_millis(100);
/// A host may have lost power in this time, without a word. A call that was sent cannot be sent again, so we ask first.
const LONG_REST: Duration = Duration::from_secs(2);

pub(super) struct Pool {
    state: Mutex<State>,
    changed: Condvar,
    /// Whether sessions cost so much that they are opened one at a time, and only after a wait.
    is_costly: bool,
}

#[derive(Default)]
struct State {
    /// Each with the time since when.
    idle: Vec<(Instant, Session)>,
    busy: usize,
    is_opening: bool,
    /// The last failure to open. All who were waiting by then share it.
    failure: Option<(Instant, CallError)>,
}

impl Pool {
    pub(super) fn new(is_costly: bool) -> Pool {
        Pool { state: Mutex::default(), changed: Condvar::new(), is_costly }
    }

    /// Opens the first session, unless a call has got there first. A failure is not kept: the host may yet come up.
    pub(super) fn open_ahead(&self, open: &dyn Fn() -> Result<Session, CallError>) {
        let mut state = self.state.lock();
        if state.idle.is_empty() && state.busy == 0 && !state.is_opening && state.failure.is_none() {
            let opened = self.open(&mut state, open).ok().filter(|session| !session.was_refused());
            state.idle.extend(opened.map(|session| (Instant::now(), session)));
        }
    }

    /// See [`Session::dismiss`].
    pub(super) fn dismiss(&self, is_meant: &dyn Fn(&str) -> bool) {
        self.state.lock().idle.iter_mut().for_each(|(_, session)| session.dismiss(is_meant));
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
            state.idle.push((Instant::now(), session));
        }
        drop(state);
        self.changed.notify_all();
        outcome
    }

    fn borrow(&self, open: &dyn Fn() -> Result<Session, CallError>) -> Result<Session, CallError> {
        let asked = Instant::now();
        let mut state = self.state.lock();
        loop {
            if let Some((since, mut session)) = state.idle.pop() {
                state.busy += 1;
                let if_alive = || session.is_alive(self.is_costly && since.elapsed() > LONG_REST).then_some(session);
                if let Some(session) = MutexGuard::unlocked(&mut state, if_alive) {
                    return Ok(session);
                }
                state.busy -= 1;
                continue;
            }
            let has_waited = state.busy == 0 || asked.elapsed() >= WAIT_FOR_BUSY;
            match &state.failure {
                // The host took one connection and refuses a second, so wait for the first.
                Some((at, _)) if *at >= asked && state.busy > 0 => {}
                Some((at, error)) if *at >= asked => return Err(error.clone()),
                _ if !self.is_costly || (has_waited && !state.is_opening) => {
                    let opened = self.open(&mut state, open);
                    let Ok(session) = opened.map_err(|error| state.failure = Some((Instant::now(), error))) else {
                        continue;
                    };
                    state.busy += 1;
                    return Ok(session);
                }
                _ => {}
            }
            self.changed.wait_for(&mut state, WAIT_FOR_BUSY / 2);
        }
    }
}
