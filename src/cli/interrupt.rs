//! Ctrl-C.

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
}
