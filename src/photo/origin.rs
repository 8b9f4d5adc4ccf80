//! What a photo remembers of its file, so that a copy can be like it.

use image::metadata::Orientation;

use crate::geometry::Size;

#[derive(Clone)]
pub(crate) struct Origin {
    /// What was applied to make it upright.
    pub orientation: Orientation,
    pub quality: Quality,
}

impl Default for Origin {
    fn default() -> Self {
        Self { orientation: Orientation::NoTransforms, quality: Quality::Unknown }
    }
}

#[derive(Clone)]
pub(crate) enum Quality {
    Unknown,
    /// Stored in a format that need not compress, and compressed.
    Compressed,
    /// With loss, by some other codec than JPEG.
    #[allow(dead_code, reason = "only optional formats have it")]
    Lossy,
    Jpeg(Box<JpegQuality>),
}

#[derive(Clone)]
pub(crate) struct JpegQuality {
    /// The quantization tables, row by row.
    pub luma: [u16; 64],
    pub chroma: [u16; 64],
    /// The pixels that share one sample of colour.
    pub chroma_step: Size,
}
