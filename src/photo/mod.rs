//! Pixels in memory: owned as a [`Photo`], or borrowed as [`Pixels`].

mod origin;
mod panorama;
mod pixels;
mod yuv;

use ndarray::ArrayView3;

pub use pixels::{PixelOrder, Pixels};
#[cfg(feature = "jobs")]
pub(crate) use yuv::Coding;
pub use yuv::{Plane, Yuv, YuvMatrix};

pub(crate) use origin::{JpegQuality, Origin, Quality};
pub(crate) use panorama::Panorama;

use crate::geometry::Size;
use crate::{Remedy, Result};

/// An upright 8-bit image, with its colour profile and what the decoder had to say about it.
#[derive(Clone)]
pub struct Photo {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// Never one of the blue-first orders.
    pub(crate) order: PixelOrder,
    pub(crate) data: Vec<u8>,
    pub(crate) profile: Option<Vec<u8>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) origin: Origin,
}

/// How a photo was stored makes no difference.
impl PartialEq for Photo {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width
            && self.height == other.height
            && self.order == other.order
            && self.data == other.data
            && self.profile == other.profile
            && self.warnings == other.warnings
    }
}

impl Photo {
    /// The default limit on width times height. [`Detector::load`](crate::Detector::load) applies
    /// a detector's own.
    pub const DEFAULT_MAX_PIXELS: u64 = 1 << 28;

    /// A copy of a `[height, width, channels]` array. One that repeats its pixels, and so may be
    /// far larger than its memory, must be within the default limit.
    pub fn from_array(array: ArrayView3<u8>, order: PixelOrder) -> Result<Self> {
        let (height, width, _) = array.dim();
        if array.strides()[..2].contains(&0) {
            check_pixel_limit(Size { width, height }, Self::DEFAULT_MAX_PIXELS)?;
        }
        Pixels::of_array(array, order, |pixels| Ok(pixels.into()))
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
        Pixels::new(&self.data, self.width, self.height, self.order).expect("it holds just those")
    }

    /// The Exif orientation, from 1 to 8, that was applied to make the stored pixels upright.
    pub fn orientation(&self) -> u8 {
        self.origin.orientation
    }

    /// Damage that did not stop the decoding, such as a missing end.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Its rows, with no padding, in the [order](Pixels::order) of its pixels.
    pub fn as_bytes(&self) -> &[u8] {
        &self.data
    }

    /// Makes it as dark as a viewer shows its file. A dim 16-bit file is brightened as it is
    /// decoded, so that its faces keep their detail. [`render`](crate::render) does this itself.
    pub fn restore_brightness(&mut self) {
        let gain = std::mem::replace(&mut self.origin.brightening, 1.0);
        if gain > 1.0 {
            let channels = self.order.channels();
            let colours = channels - usize::from(self.has_alpha());
            let samples =
                self.data.chunks_exact_mut(channels).flat_map(|pixel| &mut pixel[..colours]);
            samples.for_each(|sample| *sample = (f32::from(*sample) / gain + 0.5) as u8);
        }
    }

    pub(crate) fn new(width: u32, height: u32, channels: usize, mut data: Vec<u8>) -> Self {
        use PixelOrder::{Gray, GrayAlpha, Rgb, Rgba};
        let order = [Gray, GrayAlpha, Rgb, Rgba][channels - 1];
        data.truncate(width as usize * height as usize * channels);
        data.shrink_to_fit();
        Self {
            width,
            height,
            order,
            data,
            profile: None,
            warnings: Vec::new(),
            origin: Origin::default(),
        }
    }

    pub(crate) fn has_alpha(&self) -> bool {
        self.order.channels().is_multiple_of(2)
    }

    /// Whether its left edge meets its right one.
    pub(crate) fn wraps(&self) -> bool {
        self.origin.panorama.as_ref().is_some_and(Panorama::wraps)
    }
}

pub(crate) fn check_pixel_limit(size: Size, max_pixels: u64) -> Result<()> {
    let pixels = size.pixels();
    if pixels > max_pixels {
        let error = error!(TooLarge, "{size} is {pixels} pixels, over the limit of {max_pixels}");
        return Err(error.with_remedy(Remedy::RaisePixelLimit));
    }
    Ok(())
}

/// Copies the pixels, putting red first.
impl From<Pixels<'_>> for Photo {
    fn from(pixels: Pixels) -> Self {
        let channels = pixels.order().channels();
        let rows = 0..pixels.size().height;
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
