//! The public face of the cascade.

mod builder;
mod face;
mod options;
mod preset;

use std::path::Path;
use std::sync::Arc;

use image::DynamicImage;
use ndarray::ArrayView3;
use rayon::ThreadPool;

pub use builder::DetectorBuilder;
pub use face::{Detection, Face};
pub use options::{Backend, FaceSize, Select};

#[cfg(feature = "cli")]
pub(crate) use builder::thread_pool;
pub(crate) use options::Options;
pub(crate) use preset::Preset;

use crate::cascade::{Cascade, FaceSizes, Pyramid, Timings, merge_turns};
use crate::error::InFile;
use crate::geometry::{Size, Turn};
use crate::imaging::decode::Encoded;
use crate::imaging::{Halvings, Scaling, View};
use crate::simd::Isa;
use crate::{Model, Photo, PixelOrder, Pixels, Result};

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
    isa: Isa,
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
        Ok(Detection { warnings: photo.warnings.clone(), ..self.detect_pixels(photo.pixels())? })
    }

    /// Detects in an image as it is. `image::open` does not apply EXIF orientation; [`Photo`] does.
    pub fn detect_image(&self, image: &DynamicImage) -> Result<Detection> {
        Pixels::of_image(image, |pixels| self.detect_pixels(pixels))
    }

    /// Detects in a `[height, width, channels]` view. It is copied only if its rows have gaps.
    pub fn detect_array(&self, array: ArrayView3<u8>, order: PixelOrder) -> Result<Detection> {
        Pixels::of_array(array, order, |pixels| self.detect_pixels(pixels))
    }

    /// Detects in borrowed pixels, without copying them.
    pub fn detect_pixels(&self, pixels: Pixels) -> Result<Detection> {
        let pyramid = self.pyramid(pixels.size().into())?;
        let mut timings = Timings { photos: 1, ..Timings::default() };
        let faces = if pyramid.scales.is_empty() {
            Vec::new()
        } else {
            self.in_pool(|| self.find(pixels, &pyramid, &mut timings))?
        };
        Ok(Detection {
            width: pixels.width(),
            height: pixels.height(),
            faces,
            warnings: Vec::new(),
            timings,
        })
    }

    /// Decodes a file within this detector's pixel limit, to detect in it and then use its pixels.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Photo> {
        let path = path.as_ref();
        self.in_pool(|| Encoded::open(path, self.options.max_pixels)?.decode()).in_file(path)
    }

    pub(crate) fn detect_encoded(&self, encoded: Result<Encoded>) -> Result<Detection> {
        self.in_pool(|| Ok(self.decode_and_detect(encoded?)?.1))
    }

    pub(crate) fn decode_and_detect(&self, encoded: Encoded) -> Result<(Photo, Detection)> {
        self.pyramid(encoded.size().into())?;
        self.cascade.prepare_in_background();
        let mut decode = Timings::default().decode;
        let photo = decode.time(|| encoded.decode())?;
        let mut detection = self.detect_photo(&photo)?;
        detection.timings.decode = decode;
        Ok((photo, detection))
    }

    fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    fn pyramid(&self, size: Size) -> Result<Pyramid> {
        let Options { min_face, max_face, scale_factor, max_pixels: limit, .. } = self.options;
        let Size { width, height } = size;
        ensure!(
            width as u64 * height as u64 <= limit,
            TooLarge,
            "{width}x{height} is over the limit of {limit} pixels"
        );
        let faces = FaceSizes {
            smallest: min_face.pixels(size.shorter_side()),
            largest: max_face.map_or(f64::INFINITY, |face| face.pixels(size.shorter_side())),
        };
        let sweep = self.model.scheme().sweep();
        Pyramid::new(size, faces, sweep, scale_factor, limit.max(Photo::DEFAULT_MAX_PIXELS))
    }

    fn find(&self, pixels: Pixels, pyramid: &Pyramid, timings: &mut Timings) -> Result<Vec<Face>> {
        let (halvings, scaling) = timings.prepare.time(|| {
            rayon::join(
                || Halvings::new(pixels, self.isa),
                || Scaling::choose(pixels, self.options.prewhiten),
            )
        });
        let oversampling = self.model.scheme().oversampling();
        let turns = if self.options.any_rotation { &Turn::ALL[..] } else { &Turn::ALL[..1] };
        let mut by_turn = Vec::new();
        for &turn in turns {
            let image = View { halvings: &halvings, scaling, turn, oversampling };
            by_turn.push((turn, self.cascade.run(&image, pyramid, timings)?));
        }
        let size = pixels.size().map(|side| side as f32);
        let faces =
            merge_turns(&by_turn, pixels.size().into())?.into_iter().filter_map(|(turn, found)| {
                Face::inside(size, found, self.options.any_rotation.then_some(turn))
            });
        let confident = faces.filter(|face| face.confidence >= self.options.min_confidence);
        Ok(self
            .options
            .select
            .apply(confident.collect(), size, |face| (face.bbox, face.confidence)))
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
