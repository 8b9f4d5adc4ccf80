use std::path::PathBuf;

use mtcnn::render::AnonymizeOptions;
use mtcnn::{Detection, FaceSize, Prewhiten, Result, Select, internal};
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

    fn thresholds(&self, eager: bool) -> [f32; 3] {
        if eager { AnonymizeOptions::thresholds_for(&self.0) } else { self.0.thresholds() }
    }
}

#[derive(FromPyObject)]
struct Options {
    min_face_size: String,
    max_face_size: Option<String>,
    min_confidence: f32,
    scale_factor: f64,
    prewhiten: String,
    select: String,
    any_rotation: bool,
    max_pixels: u64,
    threads: Option<usize>,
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
    fn new(model: &Model, thresholds: [f32; 3], options: Options) -> PyResult<Self> {
        let size = |text: &str| text.parse::<FaceSize>().map_err(raised);
        let modes =
            [("auto", Prewhiten::Auto), ("always", Prewhiten::Always), ("never", Prewhiten::Never)];
        let selections = [
            ("all", Select::All),
            ("largest", Select::Largest),
            ("confident", Select::Confident),
            ("center", Select::Center),
        ];
        let mut builder = mtcnn::Detector::builder()
            .model(model.0.clone())
            .thresholds(thresholds)
            .min_face(size(&options.min_face_size)?)
            .min_confidence(options.min_confidence)
            .scale_factor(options.scale_factor)
            .prewhiten(chosen("prewhiten", &options.prewhiten, &modes)?)
            .select(chosen("select", &options.select, &selections)?)
            .any_rotation(options.any_rotation)
            .max_pixels(options.max_pixels);
        if let Some(largest) = &options.max_face_size {
            builder = builder.max_face(size(largest)?);
        }
        Ok(Self {
            detector: builder.build().map_err(raised)?,
            threads: options.threads.unwrap_or(0),
        })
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
        self.run(py, |detector| internal::record(detector, &name, contents))
    }
}
