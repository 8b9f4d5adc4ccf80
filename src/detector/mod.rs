//! The public face of the cascade.

mod builder;
mod face;
mod options;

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

use crate::cascade::{Cascade, Pyramid, Timings, merge_turns};
use crate::error::InFile;
use crate::geometry::Turn;
use crate::imaging::decode::Encoded;
use crate::imaging::{Halvings, Sampler, Scaling};
use crate::nn::{Isa, Stage};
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
        let (pyramid, mut timings) =
            (self.pyramid(pixels.size())?, Timings { photos: 1, ..Timings::default() });
        let has_levels = pyramid.levels(pixels.size()).next().is_some();
        let faces = if has_levels {
            self.in_pool(|| self.find(pixels, &pyramid, &mut timings))?
        } else {
            Vec::new()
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
        self.pyramid(encoded.size())?;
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

    fn pyramid(&self, size: [usize; 2]) -> Result<Pyramid> {
        let (options, [width, height]) = (&self.options, size);
        let (limit, shorter) = (options.max_pixels, width.min(height));
        ensure!(
            width as u64 * height as u64 <= limit,
            TooLarge,
            "{width}x{height} is over the limit of {limit} pixels"
        );
        let largest = options.max_face.map_or(f64::INFINITY, |face| face.pixels(shorter));
        let faces = [options.min_face.pixels(shorter), largest];
        Pyramid::new(size, faces, options.scale_factor, limit.max(Photo::DEFAULT_MAX_PIXELS))
    }

    fn find(&self, pixels: Pixels, pyramid: &Pyramid, timings: &mut Timings) -> Result<Vec<Face>> {
        let (halvings, scaling) = timings.prepare.time(|| {
            rayon::join(
                || Halvings::new(pixels, self.isa),
                || Scaling::choose(pixels, self.options.prewhiten),
            )
        });
        let mut by_turn = Vec::new();
        for &turn in &Turn::ALL[..if self.options.any_rotation { 4 } else { 1 }] {
            let image = Sampler { halvings: &halvings, scaling, turn, isa: self.isa };
            by_turn.push((turn, self.cascade.run(&image, pyramid, timings)?));
            for (_, level) in pyramid.levels(image.size()) {
                timings.pyramid_pixels += level[0] * level[1];
                timings.multiply_adds[0] += self.model.network(Stage::Propose).multiply_adds(level);
            }
        }
        for (stage, crops) in
            [(Stage::Refine, timings.refine_crops), (Stage::Output, timings.output_crops)]
        {
            let each = self.model.network(stage).multiply_adds([stage.input_size(); 2]);
            timings.multiply_adds[stage as usize] = each * crops as u64;
        }
        let size = pixels.size().map(|side| side as f32);
        let faces =
            merge_turns(&by_turn, pixels.size())?.into_iter().filter_map(|(turn, found)| {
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
