//! Ctrl-C, and `kill`. Both let a job take its temporary files and its ffmpeg with it.

use std::sync::LazyLock;
use std::time::Duration;

use mtcnn::Cancel;

use super::Status;

/// How long a job gets to close its outputs. One that is stuck on a full pipe never would.
const GRACE: Duration = Duration::from_secs(2);

pub(super) static INTERRUPT: LazyLock<Cancel> = LazyLock::new(Cancel::new);

pub(super) fn watch() {
    // This leaves an ignored signal alone, as a shell's background job expects. Where it fails,
    // Ctrl-C still ends the run, and resuming repairs the rest.
    let _ = ctrlc::try_set_handler(|| {
        INTERRUPT.cancel();
        std::thread::sleep(GRACE);
        std::process::exit(Status::Interrupted as i32);
    });
    #[cfg(unix)]
    termination::watch();
}

/// After `kill`, the process ends by that signal, as its sender expects.
pub(super) fn end_if_terminated() {
    #[cfg(unix)]
    termination::end();
}

#[cfg(unix)]
mod termination {
    use std::sync::atomic::{AtomicBool, Ordering};

    use signal_hook::consts::SIGTERM;
    use signal_hook::iterator::Signals;

    use super::{GRACE, INTERRUPT};

    static IS_ASKED_FOR: AtomicBool = AtomicBool::new(false);

    pub fn watch() {
        let Ok(mut signals) = Signals::new([SIGTERM]) else { return };
        std::thread::spawn(move || {
            signals.forever().next();
            IS_ASKED_FOR.store(true, Ordering::SeqCst);
            INTERRUPT.cancel();
            std::thread::sleep(GRACE);
            end();
        });
    }

    pub fn end() {
        if IS_ASKED_FOR.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(SIGTERM);
        }
    }
}
