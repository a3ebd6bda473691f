//! Ctrl-C and SIGTERM. The first lets the tasks in flight end and starts no other; the second ends the program at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{Error, Kind, Result};

const LOOK_EVERY: Duration = Duration::from_millis(50);

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

fn interruption() -> Error {
    Error::new(Kind::Interrupted, "User interrupted execution")
}

pub(crate) fn listen() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, interruption().exit_code().into(), IS_INTERRUPTED.clone())
            .and_then(|_| flag::register(signal, IS_INTERRUPTED.clone()))
            .map_err(Error::other)?;
    }
    Ok(())
}

pub(crate) fn check() -> Result<()> {
    if IS_INTERRUPTED.load(Ordering::Relaxed) { Err(interruption()) } else { Ok(()) }
}

/// Sleeps, but not past an interruption.
pub(crate) fn sleep(duration: Duration) {
    let began = Instant::now();
    while let (Some(left), Ok(())) = (duration.checked_sub(began.elapsed()), check()) {
        std::thread::sleep(left.min(LOOK_EVERY));
    }
}
