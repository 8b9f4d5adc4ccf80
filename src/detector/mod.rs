//! The public face of the cascade.

mod builder;
mod face;
mod options;
mod preset;
mod seam;
mod search;
mod variants;

use std::path::Path;
use std::sync::Arc;

use image::DynamicImage;
use ndarray::ArrayView3;
use rayon::ThreadPool;

pub use builder::DetectorBuilder;
pub use face::{Detection, Face};
pub use options::{Backend, FaceSize, Select};

pub(crate) use options::Options;
pub(crate) use preset::Preset;

use crate::cascade::{Cascade, Phase, Start, Timings};
use crate::decode::Encoded;
use crate::error::{InFile, contain_panic};
use crate::geometry::Size;
use crate::photo::check_pixel_limit;
use crate::simd::Isa;
use crate::{BoundingBox, Cancel, Model, Photo, PixelOrder, Pixels, Result};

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

    /// Detects in an image file.
    pub fn detect_path(&self, path: impl AsRef<Path>) -> Result<Detection> {
        let path = path.as_ref();
        self.detect_encoded(Encoded::open(path, self.options.max_pixels)).in_file(path)
    }

    /// Detects in the contents of an image file.
    pub fn detect_bytes(&self, bytes: &[u8]) -> Result<Detection> {
        self.detect_encoded(Encoded::from_bytes(bytes, self.options.max_pixels))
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

    /// Detects in an image as it is. `image::open` does not apply EXIF orientation; [`Photo`] does.
    pub fn detect_image(&self, image: &DynamicImage) -> Result<Detection> {
        check_pixel_limit(Size::new(image.width(), image.height()), self.options.max_pixels)?;
        Pixels::of_image(image, |pixels| self.detect_pixels(pixels))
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

    /// Looks only at these places, with R and O, which costs a small part of a search. A box may
    /// be a fifth of its size away from its face. The faces are taken to be upright.
    pub fn detect_near(&self, pixels: Pixels, boxes: &[BoundingBox]) -> Result<Detection> {
        check_pixel_limit(pixels.size(), self.options.max_pixels)?;
        Ok(self.run(&[(pixels, Start::Boxes(boxes))])?.swap_remove(0))
    }

    /// Decodes a file within this detector's pixel limit, to detect in it and then use its pixels.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Photo> {
        let path = path.as_ref();
        self.in_pool(|| Encoded::open(path, self.options.max_pixels)?.decode()).in_file(path)
    }

    /// Like [`load`](Self::load), for the contents of a file.
    pub fn load_bytes(&self, bytes: &[u8]) -> Result<Photo> {
        self.in_pool(|| Encoded::from_bytes(bytes, self.options.max_pixels)?.decode())
    }

    pub(crate) fn unchosen_options(&self) -> Vec<&'static str> {
        self.choices.unchosen(&self.model)
    }

    /// The same choices with an earlier built-in model, if no model was chosen and one has this
    /// checksum.
    pub(crate) fn with_earlier_model(&self, checksum: &str) -> Result<Option<Self>> {
        let first = Model::v1();
        let is_earlier = first.fingerprint() == checksum && self.model.fingerprint() != checksum;
        if !self.choices.has_default_model() || !is_earlier {
            return Ok(None);
        }
        let rebuilt = DetectorBuilder::clone(&self.choices).build_with(first, self.pool.clone())?;
        Ok(Some(rebuilt.until(&self.cancel)))
    }

    fn detect_encoded(&self, encoded: Result<Encoded>) -> Result<Detection> {
        self.in_pool(|| contain_panic(|| Ok(self.decode_and_detect(encoded?)?.1)))
    }

    pub(crate) fn decode_and_detect(&self, encoded: Encoded) -> Result<(Photo, Detection)> {
        // A search that is too large is refused before the work of decoding.
        self.pyramid(encoded.size())?;
        self.cancel.check()?;
        self.cascade.prepare_in_background();
        let (photo, decode) = self.timed_decode(encoded)?;
        let mut detection = self.detect_photo(&photo)?;
        detection.timings.decode = decode;
        Ok((photo, detection))
    }

    pub(crate) fn timed_decode(&self, encoded: Encoded) -> Result<(Photo, Phase)> {
        let mut decode = Timings::start(self.options.is_timed).decode;
        let photo = decode.measure(|| encoded.decode())?;
        Ok((photo, decode))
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
