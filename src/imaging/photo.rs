//! A decoded image.

use std::path::Path;

use image::{DynamicImage, ImageBuffer};

use super::decode::{self, Encoded};
use super::{PixelOrder, Pixels};
use crate::Result;
use crate::error::InFile;

/// An upright 8-bit image, with its colour profile and what the decoder had to say about it.
#[derive(Clone, PartialEq)]
pub struct Photo {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Never one of the blue-first orders.
    pub(crate) order: PixelOrder,
    pub(crate) data: Vec<u8>,
    pub(crate) profile: Option<Vec<u8>>,
    pub(crate) warnings: Vec<String>,
}

impl Photo {
    /// The default limit on width times height. [`Detector::load`](crate::Detector::load) applies
    /// a detector's own.
    pub const DEFAULT_MAX_PIXELS: u64 = 1 << 28;

    /// Decodes a file. Its content, not its name, tells the format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Encoded::open(path, Self::DEFAULT_MAX_PIXELS).and_then(Encoded::decode).in_file(path)
    }

    /// Decodes the contents of an image file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Encoded::from_bytes(bytes, Self::DEFAULT_MAX_PIXELS)?.decode()
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The pixels: grey or RGB, with or without alpha.
    pub fn pixels(&self) -> Pixels<'_> {
        Pixels::new(&self.data, self.width, self.height, self.order).expect(WHOLE)
    }

    /// Damage that did not stop the decoding, such as a missing end.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pixels as the `image` crate's type, without a copy.
    pub fn into_image(self) -> DynamicImage {
        let Self { width, height, data, .. } = self;
        let image = match self.order.channels() {
            1 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageLuma8),
            2 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageLumaA8),
            3 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgb8),
            _ => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgba8),
        };
        image.expect(WHOLE)
    }

    pub(crate) fn new(width: u32, height: u32, channels: usize, mut data: Vec<u8>) -> Self {
        use PixelOrder::{Gray, GrayAlpha, Rgb, Rgba};
        let order = [Gray, GrayAlpha, Rgb, Rgba][channels - 1];
        data.truncate(width as usize * height as usize * channels);
        data.shrink_to_fit();
        Self { width, height, order, data, profile: None, warnings: Vec::new() }
    }

    pub(crate) fn has_alpha(&self) -> bool {
        self.order.channels().is_multiple_of(2)
    }
}

const WHOLE: &str = "a photo's data is exactly its pixels";

impl From<DynamicImage> for Photo {
    fn from(image: DynamicImage) -> Self {
        let (width, height, color) = (image.width(), image.height(), image.color());
        decode::narrowed(width, height, color, image.into_bytes())
    }
}

/// Copies the pixels, putting red first.
impl From<Pixels<'_>> for Photo {
    fn from(pixels: Pixels) -> Self {
        let (channels, rows) = (pixels.order().channels(), 0..pixels.size()[1]);
        let mut data = rows.map(|y| pixels.row(y)).collect::<Vec<_>>().concat();
        if pixels.order().colours()[0] == 2 {
            data.chunks_exact_mut(channels).for_each(|pixel| pixel.swap(0, 2));
        }
        Self::new(pixels.width(), pixels.height(), channels, data)
    }
}

impl std::fmt::Debug for Photo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Photo").field(&self.pixels()).field(&self.warnings).finish()
    }
}
