//! Thread pools that survive `fork`.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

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
