//! The sessions of one login. There is one, unless calls overlap, as they do when many hosts delegate to one.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::session::Session;
use crate::host::CallError;

/// Most calls end sooner than a new SSH connection would open.
const WAIT_FOR_BUSY: Duration = Duration::from_millis(100);

pub(super) struct Pool {
    state: Mutex<State>,
    changed: Condvar,
    /// Whether sessions cost so much that they are opened one at a time, and only after a wait.
    is_costly: bool,
}

#[derive(Default)]
struct State {
    idle: Vec<Session>,
    busy: usize,
    is_opening: bool,
    /// The last failure to open. All who were waiting by then share it.
    failure: Option<(Instant, CallError)>,
}

impl Pool {
    pub(super) fn new(is_costly: bool) -> Pool {
        Pool { state: Mutex::default(), changed: Condvar::new(), is_costly }
    }

    /// Opens the first session, unless a call has got there first.
    pub(super) fn open_ahead(&self, open: &dyn Fn() -> Result<Session, CallError>) {
        let mut state = self.state.lock();
        if state.idle.is_empty() && state.busy == 0 && !state.is_opening && state.failure.is_none() {
            let opened = self.open(&mut state, open);
            state.idle.extend(opened);
        }
    }

    /// See [`Session::dismiss`].
    pub(super) fn dismiss(&self, is_meant: &dyn Fn(&str) -> bool) {
        self.state.lock().idle.iter_mut().for_each(|session| session.dismiss(is_meant));
    }

    fn open(&self, state: &mut MutexGuard<State>, open: &dyn Fn() -> Result<Session, CallError>) -> Option<Session> {
        state.is_opening = true;
        let opened = MutexGuard::unlocked(state, open);
        state.is_opening = false;
        self.changed.notify_all();
        opened.map_err(|error| state.failure = Some((Instant::now(), error))).ok()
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
            state.idle.push(session);
        }
        drop(state);
        self.changed.notify_all();
        outcome
    }

    fn borrow(&self, open: &dyn Fn() -> Result<Session, CallError>) -> Result<Session, CallError> {
        let asked = Instant::now();
        let mut state = self.state.lock();
        loop {
            if let Some(mut session) = state.idle.pop() {
                state.busy += 1;
                if let Some(session) = MutexGuard::unlocked(&mut state, || session.is_alive().then_some(session)) {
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
                    let Some(session) = self.open(&mut state, open) else { continue };
                    state.busy += 1;
                    return Ok(session);
                }
                _ => {}
            }
            self.changed.wait_for(&mut state, WAIT_FOR_BUSY / 2);
        }
    }
}
