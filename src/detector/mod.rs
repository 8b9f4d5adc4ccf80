//! The public face of the cascade.

mod builder;
mod face;
mod options;
mod preset;
mod seam;
mod search;
mod turns;
mod variants;

use std::sync::Arc;

use ndarray::ArrayView3;
use rayon::ThreadPool;

pub use builder::DetectorBuilder;
pub use face::{Detection, Face};
pub use options::{Backend, FaceSize, Select};

pub(crate) use options::Options;
pub(crate) use preset::Preset;

use crate::cascade::{Cascade, Start};
use crate::geometry::Size;
use crate::photo::check_pixel_limit;
use crate::simd::Isa;
use crate::{BoundingBox, Cancel, Model, Photo, PixelOrder, Pixels, Result, Yuv};

/// Finds faces. It is `Send + Sync` and cheap to clone, so build one and share it.
///
/// Results are the same at any number of threads.
#[derive(Clone)]
pub struct Detector {
    cascade: Arc<Cascade>,
    pub(crate) model: Model,
    pub(crate) options: Options,
    /// `None` is whichever rayon pool the caller is in.
    pub(crate) pool: Option<Arc<ThreadPool>>,
    pub(crate) cancel: Cancel,
    isa: Isa,
    /// What it was built from.
    choices: Arc<DetectorBuilder>,
}

impl Detector {
    /// A detector with the built-in weights and the default options.
    pub fn new() -> Self {
        Self::builder().build().expect("the defaults are valid")
    }

    /// Starts from the defaults, to change some.
    pub fn builder() -> DetectorBuilder {
        DetectorBuilder::default()
    }

    /// This detector, but failing with [`Error::Cancelled`](crate::Error::Cancelled) within
    /// milliseconds of the signal. A file that is being decoded is decoded to its end first.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let hurried = mtcnn::Detector::new().until(&mtcnn::Cancel::after(Duration::ZERO));
    /// assert_eq!(hurried.detect_path("assets/astronaut.png").unwrap_err().kind(), "cancelled");
    /// ```
    pub fn until(&self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self.clone() }
    }

    /// The thresholds of P and R and the final confidence, as chosen or as the model has them.
    pub fn thresholds(&self) -> [f32; 3] {
        self.options.thresholds
    }

    /// The smallest face that it looks for, as chosen or as the model has it.
    pub fn min_face(&self) -> FaceSize {
        self.options.min_face
    }

    /// The step between the pyramid's levels, as chosen or as the model has it.
    pub fn scale_factor(&self) -> f64 {
        self.options.scale_factor
    }

    /// The GPU that it runs on.
    #[cfg(feature = "gpu")]
    pub fn device(&self) -> Option<&crate::array::Device> {
        match &self.cascade.runner {
            crate::backend::Runner::Device(gpu) => Some(&gpu.device),
            crate::backend::Runner::Host(_) => None,
        }
    }

    /// Detects in a decoded photo, and passes on its warnings.
    pub fn detect_photo(&self, photo: &Photo) -> Result<Detection> {
        self.completed(photo, self.detect_pixels(photo.pixels())?)
    }

    /// With what a photo's file adds to a search of its pixels.
    pub(crate) fn completed(&self, photo: &Photo, mut detection: Detection) -> Result<Detection> {
        if self.options.is_for_hiding && self.options.select == Select::All && photo.wraps() {
            self.add_faces_on_the_seam(photo, &mut detection.faces)?;
        }
        Ok(Detection { warnings: photo.warnings.clone(), ..detection })
    }

    /// Detects in a `[height, width, channels]` view. It is copied only if its rows have gaps.
    pub fn detect_array(&self, array: ArrayView3<u8>, order: PixelOrder) -> Result<Detection> {
        let (height, width, _) = array.dim();
        check_pixel_limit(Size { width, height }, self.options.max_pixels)?;
        Pixels::of_array(array, order, |pixels| self.detect_pixels(pixels))
    }

    /// Detects in borrowed pixels, without copying them.
    pub fn detect_pixels(&self, pixels: Pixels) -> Result<Detection> {
        Ok(self.detect_together(&[pixels])?.swap_remove(0))
    }

    /// Detects in an NV12 or I420 frame, through a copy in RGB.
    pub fn detect_yuv(&self, frame: Yuv) -> Result<Detection> {
        self.check_size(frame.size())?;
        self.detect_pixels(Photo::from(frame).pixels())
    }

    /// Looks only at these places, with R and O, which costs a small part of a search. A box may
    /// be a fifth of its size away from its face. The faces are taken to be upright.
    pub fn detect_near(&self, pixels: Pixels, boxes: &[BoundingBox]) -> Result<Detection> {
        check_pixel_limit(pixels.size(), self.options.max_pixels)?;
        Ok(self.run(&[(pixels, Start::Boxes(boxes))])?.swap_remove(0))
    }

    pub(crate) fn unchosen_options(&self) -> Vec<&'static str> {
        self.choices.unchosen(&self.model)
    }

    /// Lets a spare thread pack the weights while the caller decodes.
    pub(crate) fn prepare_in_background(&self) {
        self.cascade.prepare_in_background();
    }

    pub(crate) fn check_size(&self, size: Size) -> Result<()> {
        self.pyramid(size).map(drop)
    }

    pub(crate) fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl Default for Detector {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Detector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Detector").field(&self.options).finish()
    }
}
