//! The native half of `mtcnn_native`. The Python half checks arguments and shapes the results.

mod convert;
mod detector;
mod options;
mod pools;
mod render;
mod tracker;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mtcnn::internal::run_command(arguments))
}

/// Everything under a path that gets a record from `mtcnn detect`.
#[pyfunction]
fn find_photos(py: Python, path: PathBuf) -> Vec<OsString> {
    let listing = py.detach(|| mtcnn::find_photos(path));
    let unreachable = listing.errors.iter().filter_map(|error| error.cause().path.clone());
    listing.photos.into_iter().chain(unreachable).map(Into::into).collect()
}

#[pyfunction]
fn is_skipped(name: PathBuf, contents: Option<&[u8]>) -> bool {
    !mtcnn::batch::is_listed(name, contents)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("KEYPOINTS", mtcnn::report::NamedPoints::NAMES)?;
    module.add_class::<detector::Model>()?;
    module.add_class::<detector::Detector>()?;
    module.add_class::<tracker::Tracker>()?;
    module.add_function(wrap_pyfunction!(render::draw, module)?)?;
    module.add_function(wrap_pyfunction!(render::measure, module)?)?;
    module.add_function(wrap_pyfunction!(render::save, module)?)?;
    module.add_function(wrap_pyfunction!(render::crop, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(find_photos, module)?)?;
    module.add_function(wrap_pyfunction!(is_skipped, module)?)
}
