//! Ctrl-C, `kill`, and a terminal that closes. All let a job take its temporary files and its ffmpeg with it.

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

/// After `kill` or a hang-up, the process ends by that signal, as its sender expects.
pub(super) fn end_if_terminated() {
    #[cfg(unix)]
    termination::end();
}

#[cfg(unix)]
mod termination {
    use std::io::IsTerminal;
    use std::sync::OnceLock;

    use signal_hook::consts::{SIGHUP, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    use super::{GRACE, INTERRUPT};

    static RECEIVED: OnceLock<i32> = OnceLock::new();

    pub fn watch() {
        // Once SIGXFSZ is caught, a write past the limit on a file's size fails like any other.
        let hang_up = (!ignores_hang_ups()).then_some(SIGHUP);
        let Ok(mut signals) = Signals::new([SIGTERM, SIGXFSZ].into_iter().chain(hang_up)) else {
            return;
        };
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
                RECEIVED.get_or_init(|| signal);
                INTERRUPT.cancel();
                std::thread::sleep(GRACE);
                end();
            }
        });
    }

    pub fn end() {
        if let Some(&signal) = RECEIVED.get() {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }

    /// As under `nohup`. Only Linux tells. Elsewhere, `nohup` shows by taking the terminal away.
    fn ignores_hang_ups() -> bool {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        match ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
            Some(mask) => mask >> (SIGHUP - 1) & 1 == 1,
            None => !std::io::stderr().is_terminal(),
        }
    }
}
