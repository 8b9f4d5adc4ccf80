//! Thread pools that survive `fork`, and work on them that Ctrl-C can end.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use mtcnn::Cancel;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How often a wait lets Python look at its signals.
const GLANCE: Duration = Duration::from_millis(50);

/// The process and the thread count.
type Key = (u32, usize);

/// A child inherits its parent's entries but not their threads, so
/// those are never used, and never dropped.
static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

/// Zero threads means all cores. Holding the interpreter keeps a fork from copying a held lock.
pub fn pool(_held: Python, threads: usize) -> PyResult<Arc<ThreadPool>> {
    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = pools.iter().find(|(other, _)| *other == key) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(
        pool.map_err(|cause| PyOSError::new_err(format!("cannot start threads: {cause}")))?,
    );
    pools.push((key, pool.clone()));
    Ok(pool)
}

/// Runs `work` with the interpreter released. If a signal's handler raises, `cancel` is given.
pub fn interruptibly<T: Send>(
    py: Python,
    threads: usize,
    cancel: &Cancel,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let pool = pool(py, threads)?;
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match receiver.recv_timeout(GLANCE) {
                    Ok(result) => return Ok(result),
                    // The scope passes the panic on.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyOSError::new_err("it panicked"));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.cancel())?
                    }
                }
            }
        })
    })
}
