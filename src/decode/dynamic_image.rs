//! To and from the `image` crate's type.

use image::{DynamicImage, ImageBuffer};

use super::depth;
use crate::geometry::Size;
use crate::photo::check_pixel_limit;
use crate::{Detection, Detector, Photo, PixelOrder, Pixels, Result};

impl Photo {
    /// The pixels as the `image` crate's type, without a copy.
    pub fn into_image(self) -> DynamicImage {
        let Self { width, height, data, .. } = self;
        let image = match self.order.channels() {
            1 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageLuma8),
            2 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageLumaA8),
            3 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgb8),
            _ => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgba8),
        };
        image.expect("a photo's data is exactly its pixels")
    }
}

impl From<DynamicImage> for Photo {
    fn from(image: DynamicImage) -> Self {
        let width = image.width();
        let height = image.height();
        let color = image.color();
        depth::narrowed(width, height, color, image.into_bytes())
    }
}

impl Detector {
    /// Detects in an image as it is. `image::open` does not apply EXIF orientation; [`Photo`] does.
    /// It is copied only if it is not 8-bit.
    pub fn detect_image(&self, image: &DynamicImage) -> Result<Detection> {
        let (width, height) = (image.width(), image.height());
        check_pixel_limit(Size::new(width, height), self.options.max_pixels)?;
        let order = match image {
            DynamicImage::ImageLuma8(_) => PixelOrder::Gray,
            DynamicImage::ImageLumaA8(_) => PixelOrder::GrayAlpha,
            DynamicImage::ImageRgb8(_) => PixelOrder::Rgb,
            DynamicImage::ImageRgba8(_) => PixelOrder::Rgba,
            _ => return self.detect_pixels(Photo::from(image.clone()).pixels()),
        };
        let row = width as usize * order.channels();
        self.detect_pixels(Pixels::with_stride(image.as_bytes(), width, height, order, row)?)
    }
}
