//! The model and the detector, as Python sees them.

use std::path::PathBuf;

use mtcnn::render::{self, Mark};
use mtcnn::report::Record;
use mtcnn::{Cancel, Detection, Face, FaceSize, Photo, PixelOrder, Result};
use numpy::ndarray::ArrayView3;
use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{array_of, pixel_order, raised, raised_for};
use crate::options::Options;
use crate::pools::{interruptibly, pool};
use crate::render::{MarkRow, Masks, mark};

#[pyclass(frozen, module = "mtcnn_native._native")]
pub struct Model(mtcnn::Model);

#[pymethods]
impl Model {
    /// From three ONNX files' contents, or built in.
    #[new]
    fn new(files: Option<[Vec<u8>; 3]>) -> PyResult<Self> {
        let Some(files) = files else {
            return mtcnn::Model::try_built_in().map(Self).map_err(raised);
        };
        mtcnn::Model::from_onnx(files.each_ref().map(Vec::as_slice)).map(Self).map_err(raised)
    }

    fn files(&self) -> [Vec<u8>; 3] {
        self.0.to_onnx()
    }

    #[staticmethod]
    fn read(folder: PathBuf) -> PyResult<[Vec<u8>; 3]> {
        Ok(mtcnn::Model::load(folder).map_err(raised)?.to_onnx())
    }
}

/// Corners, confidence, keypoints and rotation.
pub type FaceRow = ([f32; 4], f32, [[f32; 2]; 5], Option<u16>);
/// The faces, the width and height, and the warnings.
type Found = (Vec<FaceRow>, (u32, u32), Vec<String>);

pub fn row_of(face: &Face) -> FaceRow {
    let points = face.keypoints.to_array().map(|point| [point.x, point.y]);
    (face.bbox.corners(), face.confidence, points, face.rotation)
}

#[derive(FromPyObject)]
enum Source<'py> {
    Array(PyReadonlyArray3<'py, u8>),
    Encoded(Bound<'py, pyo3::types::PyBytes>),
    Path(PathBuf),
}

/// A source, in a form that can leave the interpreter.
enum Image<'a> {
    Array(ArrayView3<'a, u8>, PixelOrder),
    Encoded(&'a [u8]),
    Path(&'a PathBuf),
}

impl Source<'_> {
    fn image(&self, bgr: bool) -> Image<'_> {
        match self {
            Self::Array(array) => {
                let view = array.as_array();
                Image::Array(view, pixel_order(view.dim().2, bgr))
            }
            Self::Encoded(bytes) => Image::Encoded(bytes.as_bytes()),
            Self::Path(path) => Image::Path(path),
        }
    }
}

impl Image<'_> {
    fn detect(&self, detector: &mtcnn::Detector) -> Result<Detection> {
        match self {
            Self::Array(view, order) => detector.detect_array(*view, *order),
            Self::Encoded(bytes) => detector.detect_bytes(bytes),
            Self::Path(path) => detector.detect_path(path),
        }
    }

    /// An array's colours stay in the order in which they come.
    fn load(&self, detector: &mtcnn::Detector) -> Result<Photo> {
        match self {
            Self::Array(view, _) => Photo::from_array(*view, pixel_order(view.dim().2, false)),
            Self::Encoded(bytes) => detector.load_bytes(bytes),
            Self::Path(path) => detector.load(path),
        }
    }
}

#[pyclass(frozen, module = "mtcnn_native._native")]
pub struct Detector {
    pub detector: mtcnn::Detector,
    pub threads: usize,
}

impl Detector {
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mtcnn::Detector) -> T + Send,
    ) -> PyResult<T> {
        let cancel = Cancel::new();
        interruptibly(py, self.threads, &cancel, || work(&self.detector.until(&cancel)))
    }
}

#[pymethods]
impl Detector {
    #[new]
    fn new(model: &Model, options: Options, for_anonymizing: bool) -> PyResult<Self> {
        let builder =
            mtcnn::Detector::builder().model(model.0.clone()).for_anonymizing(for_anonymizing);
        let detector = options.apply_to(builder)?.build().map_err(raised)?;
        #[cfg(feature = "gpu")]
        if let Some(device) = detector.device().filter(|device| device.is_software()) {
            let message = format!(
                "{} is a software adapter, and far slower than the CPU back end",
                device.name()
            );
            Python::attach(|py| py.import("warnings")?.call_method1("warn", (message,)).map(drop))?;
        }
        Ok(Self { detector, threads: options.threads.unwrap_or(0) })
    }

    /// The smallest face in pixels, the scale factor and the thresholds, as they are in use.
    fn search(&self) -> (Option<f64>, f64, [f32; 3]) {
        let min_face = match self.detector.min_face() {
            FaceSize::Pixels(pixels) => Some(pixels),
            _ => None,
        };
        (min_face, self.detector.scale_factor(), self.detector.thresholds())
    }

    fn threads(&self, py: Python) -> PyResult<usize> {
        Ok(pool(py, self.threads)?.current_num_threads())
    }

    /// In parallel. Each source comes with whether it is BGR, and its place in the caller's list.
    fn detect(
        &self,
        py: Python,
        sources: Vec<(Source, bool, Option<usize>)>,
    ) -> PyResult<Vec<Found>> {
        let images: Vec<Image> =
            sources.iter().map(|(source, bgr, _)| source.image(*bgr)).collect();
        let outcomes: Vec<Result<Detection>> = self.run(py, |detector| {
            images.par_iter().with_max_len(1).map(|image| image.detect(detector)).collect()
        })?;
        let mut found = Vec::new();
        for (outcome, (.., item)) in outcomes.into_iter().zip(&sources) {
            let detection = outcome.map_err(|error| raised_for(*item, error))?;
            let faces = detection.iter().map(row_of).collect();
            found.push((faces, (detection.width, detection.height), detection.warnings));
        }
        Ok(found)
    }

    fn load<'py>(
        &self,
        py: Python<'py>,
        source: Source,
    ) -> PyResult<(Bound<'py, PyArray3<u8>>, Vec<String>)> {
        let image = source.image(false);
        let mut photo = self.run(py, |detector| image.load(detector))?.map_err(raised)?;
        photo.restore_brightness();
        let warnings = photo.warnings().to_vec();
        Ok((array_of(py, photo)?, warnings))
    }

    /// The copy, the warnings, and how many faces it was given or found.
    fn anonymize<'py>(
        &self,
        py: Python<'py>,
        source: Source,
        bgr: bool,
        faces: Option<Vec<MarkRow>>,
        masks: Masks,
    ) -> PyResult<(Bound<'py, PyArray3<u8>>, Vec<String>, usize)> {
        let options = masks.options()?;
        let image = source.image(bgr);
        let hidden = self.run(py, |detector| {
            let mut photo = image.load(detector)?;
            let marks: Vec<Mark> = match (&faces, &image) {
                (Some(faces), _) => faces.iter().map(mark).collect(),
                (None, Image::Array(..)) => {
                    image.detect(detector)?.iter().map(Mark::from).collect()
                }
                (None, _) => detector.detect_photo(&photo)?.iter().map(Mark::from).collect(),
            };
            render::anonymize(&mut photo, &marks, &options).map(|()| (photo, marks.len()))
        })?;
        let (photo, count) = hidden.map_err(raised)?;
        let warnings = photo.warnings().to_vec();
        Ok((array_of(py, photo)?, warnings, count))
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
