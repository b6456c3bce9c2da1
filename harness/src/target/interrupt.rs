//! Ctrl-C and SIGTERM, as a request to stop in good order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_LISTENING: AtomicBool = AtomicBool::new(false);

/// From now on, SIGINT and SIGTERM don't end the process. They end every program that it runs, for
/// good, and make each campaign save its progress and return.
pub fn stop_on_signals() -> std::io::Result<()> {
    IS_LISTENING.store(true, Ordering::Relaxed);
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, REQUESTED.clone()).map(drop))
}

pub(crate) fn is_interrupted() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Waits up to a second for a signal that may be on its way.
pub(super) fn is_interrupted_soon() -> bool {
    IS_LISTENING.load(Ordering::Relaxed)
        && (0..50).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            is_interrupted()
        })
}
