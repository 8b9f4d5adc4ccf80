//! The tracker, as Python sees it.

use std::num::NonZero;

use mtcnn::Photo;
use numpy::PyReadonlyArray3;
use pyo3::prelude::*;

use crate::convert::{pixel_order, raised};
use crate::detector::{Detector, FaceRow, row_of};
use crate::pools::pool;

#[pyclass(module = "mtcnn_native._native")]
pub struct Tracker {
    tracker: mtcnn::video::Tracker,
    threads: usize,
}

#[pymethods]
impl Tracker {
    #[new]
    fn new(detector: &Detector, every: Option<NonZero<u32>>) -> Self {
        let mut tracker = mtcnn::video::Tracker::new(&detector.detector);
        if let Some(frames) = every {
            tracker = tracker.every(frames);
        }
        Self { tracker, threads: detector.threads }
    }

    /// Each face, its track, and whether it is filled.
    fn track(
        &mut self,
        frame: PyReadonlyArray3<u8>,
        bgr: bool,
        time: f64,
    ) -> PyResult<Vec<(FaceRow, u64, bool)>> {
        let view = frame.as_array();
        let pool = pool(frame.py(), self.threads)?;
        let faces = frame.py().detach(|| {
            let photo = Photo::from_array(view, pixel_order(view.dim().2, bgr))?;
            pool.install(|| self.tracker.track(photo.pixels(), time))
        });
        let faces = faces.map_err(raised)?;
        Ok(faces.iter().map(|each| (row_of(&each.face), each.track, each.is_filled)).collect())
    }
}
