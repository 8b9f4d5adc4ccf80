//! The model and the detector, as Python sees them.

use std::path::PathBuf;

use mtcnn::report::Record;
use mtcnn::{Detection, DetectorBuilder, Result};
use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::convert::{array_of, chosen, pixel_order, raised};
use crate::pools::pool;

#[pyclass(frozen, module = "mtcnn_native._native")]
pub struct Model(mtcnn::Model);

#[pymethods]
impl Model {
    /// From three ONNX files' contents, or built in.
    #[new]
    fn new(files: Option<[Vec<u8>; 3]>) -> PyResult<Self> {
        let Some(files) = files else { return Ok(Self(mtcnn::Model::built_in())) };
        mtcnn::Model::from_onnx(files.each_ref().map(Vec::as_slice)).map(Self).map_err(raised)
    }

    #[staticmethod]
    fn read(folder: PathBuf) -> PyResult<[Vec<u8>; 3]> {
        Ok(mtcnn::Model::load(folder).map_err(raised)?.to_onnx())
    }
}

/// `None` leaves the library's default.
#[derive(FromPyObject)]
struct Options {
    min_face_size: Option<String>,
    max_face_size: Option<String>,
    threshold: Option<f32>,
    threshold_pnet: Option<f32>,
    threshold_rnet: Option<f32>,
    threshold_onet: Option<f32>,
    min_confidence: Option<f32>,
    scale_factor: Option<f64>,
    prewhiten: Option<String>,
    select: Option<String>,
    any_rotation: bool,
    max_pixels: Option<u64>,
    threads: Option<usize>,
}

impl Options {
    fn apply_to(&self, mut builder: DetectorBuilder) -> PyResult<DetectorBuilder> {
        let size = |text: &str| text.parse::<mtcnn::FaceSize>().map_err(raised);
        if let Some(text) = &self.min_face_size {
            builder = builder.min_face(size(text)?);
        }
        if let Some(text) = &self.max_face_size {
            builder = builder.max_face(size(text)?);
        }
        if let Some(confidence) = self.threshold {
            builder = builder.threshold(confidence);
        }
        if let Some(confidence) = self.min_confidence {
            builder = builder.min_confidence(confidence);
        }
        if let Some(factor) = self.scale_factor {
            builder = builder.scale_factor(factor);
        }
        if let Some(name) = &self.prewhiten {
            builder = builder.prewhiten(chosen("prewhiten", name)?);
        }
        if let Some(name) = &self.select {
            builder = builder.select(chosen("select", name)?);
        }
        if let Some(pixels) = self.max_pixels {
            builder = builder.max_pixels(pixels);
        }
        let given = [self.threshold_pnet, self.threshold_rnet, self.threshold_onet];
        if given.iter().any(Option::is_some) {
            let defaults = builder.clone().build().map_err(raised)?.thresholds();
            builder = builder
                .thresholds(std::array::from_fn(|stage| given[stage].unwrap_or(defaults[stage])));
        }
        Ok(builder.any_rotation(self.any_rotation))
    }
}

/// Corners, confidence, keypoints and rotation.
type FaceRow = ([f32; 4], f32, [[f32; 2]; 5], Option<u16>);
/// The faces and the warnings.
type Found = (Vec<FaceRow>, Vec<String>);

#[pyclass(frozen, module = "mtcnn_native._native")]
pub struct Detector {
    detector: mtcnn::Detector,
    threads: usize,
}

impl Detector {
    /// Runs with the interpreter released, on this process's threads.
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mtcnn::Detector) -> T + Send,
    ) -> PyResult<T> {
        let pool = pool(py, self.threads)?;
        Ok(py.detach(|| pool.install(|| work(&self.detector))))
    }

    fn find(
        &self,
        py: Python,
        work: impl FnOnce(&mtcnn::Detector) -> Result<Detection> + Send,
    ) -> PyResult<Found> {
        let detection = self.run(py, work)?.map_err(raised)?;
        let rows = detection.iter().map(|face| {
            let points = face.keypoints.to_array().map(|point| [point.x, point.y]);
            (face.bbox.corners(), face.confidence, points, face.rotation)
        });
        Ok((rows.collect(), detection.warnings))
    }
}

#[pymethods]
impl Detector {
    #[new]
    fn new(model: &Model, options: Options, for_anonymizing: bool) -> PyResult<Self> {
        let builder =
            mtcnn::Detector::builder().model(model.0.clone()).for_anonymizing(for_anonymizing);
        let detector = options.apply_to(builder)?.build().map_err(raised)?;
        Ok(Self { detector, threads: options.threads.unwrap_or(0) })
    }

    fn detect_path(&self, py: Python, path: PathBuf) -> PyResult<Found> {
        self.find(py, |detector| detector.detect_path(path))
    }

    fn detect_bytes(&self, py: Python, contents: &[u8]) -> PyResult<Found> {
        self.find(py, |detector| detector.detect_bytes(contents))
    }

    fn detect_array(&self, py: Python, array: PyReadonlyArray3<u8>, bgr: bool) -> PyResult<Found> {
        let view = array.as_array();
        self.find(py, |detector| detector.detect_array(view, pixel_order(view.dim().2, bgr)))
    }

    fn load<'py>(
        &self,
        py: Python<'py>,
        path: PathBuf,
    ) -> PyResult<(Bound<'py, PyArray3<u8>>, Vec<String>)> {
        let photo = self.run(py, |detector| detector.load(path))?.map_err(raised)?;
        let warnings = photo.warnings().to_vec();
        Ok((array_of(py, photo)?, warnings))
    }

    /// The command's JSON record for a local file, or for contents that were read elsewhere.
    fn record(&self, py: Python, name: PathBuf, contents: Option<&[u8]>) -> PyResult<String> {
        let outcome = self.run(py, |detector| match contents {
            Some(bytes) => detector.detect_bytes(bytes),
            None => detector.detect_path(&name),
        })?;
        Ok(Record::new(name, outcome).to_string())
    }
}
