//! What a photo remembers of its file, so that a copy can be like it.

use super::Panorama;
use crate::geometry::Size;

#[derive(Clone)]
pub(crate) struct Origin {
    /// The Exif orientation that was applied to make it upright.
    pub orientation: u8,
    pub quality: Quality,
    /// How many times brighter than in a viewer it was made, to keep the detail of 16 dim bits.
    pub brightening: f32,
    pub panorama: Option<Panorama>,
}

impl Default for Origin {
    fn default() -> Self {
        Self { orientation: 1, quality: Quality::Unknown, brightening: 1.0, panorama: None }
    }
}

#[derive(Clone)]
pub(crate) enum Quality {
    Unknown,
    /// Stored in a format that need not compress, and compressed.
    Compressed,
    /// With loss, by some other codec than JPEG.
    Lossy,
    Jpeg(Box<JpegQuality>),
    /// With loss.
    WebP {
        bytes_per_pixel: f32,
    },
}

#[derive(Clone)]
pub(crate) struct JpegQuality {
    /// The quantization tables, row by row.
    pub luma: [u16; 64],
    pub chroma: [u16; 64],
    /// The pixels that share one sample of colour.
    pub chroma_step: Size,
}
