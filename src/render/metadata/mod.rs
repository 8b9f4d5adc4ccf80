//! A photo's EXIF, IPTC and XMP, without anything that shows or locates a face.

mod attach;
mod exif_fields;
mod iptc;
mod xmp;

use std::fmt;
use std::io::Cursor;

use image::{ImageDecoder, ImageReader};

use super::Format;
use crate::Result;

/// What can be carried from a photo's file to its copy or its crops.
///
/// It never has a thumbnail, a preview, a depth map, a maker's note or a face region. It has no
/// orientation either, since what is written is upright.
///
/// ```
/// use mtcnn::render::{self, Format, Metadata};
///
/// let file = std::fs::read("assets/grace_hopper.jpg")?;
/// let copy = render::encode(&mtcnn::Photo::from_bytes(&file)?, Format::Png)?;
/// let copy = Metadata::of(&file).with_dpi(300).add_to(copy, Format::Png)?;
/// assert_eq!(Metadata::of(&copy).dpi(), Some(300));
/// # Ok::<(), mtcnn::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Metadata {
    fields: Vec<exif::Field>,
    xmp: Option<String>,
    /// Its data sets, without Photoshop's wrapping.
    iptc: Option<Vec<u8>>,
    dpi: Option<u16>,
    losses: Vec<&'static str>,
}

impl Metadata {
    /// From the contents of an image file.
    pub fn of(file: &[u8]) -> Self {
        let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().ok();
        let mut decoder = reader.and_then(|reader| reader.into_decoder().ok());
        let mut metadata = Self::default();

        let block = decoder.as_mut().and_then(|decoder| decoder.exif_metadata().ok()?);
        let exif = exif_fields::read(file, block);
        let all_fields = || exif.iter().flat_map(exif::Exif::fields);
        metadata.fields =
            all_fields().filter(|field| exif_fields::is_carried(field)).cloned().collect();
        metadata.dpi = attach::dpi_of(file).or_else(|| exif_fields::dpi(exif.as_ref()?));

        let packet = decoder.as_mut().and_then(|decoder| decoder.xmp_metadata().ok()?);
        if let Some(packet) = packet.as_deref().or_else(|| xmp::find(file)) {
            metadata.xmp = xmp::without_faces(packet);
            if metadata.xmp.is_none() {
                metadata.losses.push("its XMP is malformed, and was not kept");
            }
        }
        metadata.iptc = iptc::read(file).and_then(|sets| iptc::without_previews(&sets));
        metadata
    }

    /// The dots per inch at which it is meant to be printed.
    pub fn dpi(&self) -> Option<u16> {
        self.dpi
    }

    /// With this in place of its own.
    #[must_use]
    pub fn with_dpi(self, dpi: u16) -> Self {
        Self { dpi: Some(dpi), ..self }
    }

    /// Adds it to an image that was [encoded](super::encode) in this format, as far as the format
    /// has room: JPEG, PNG and TIFF hold all of it, WebP all but IPTC, and BMP the dots per inch.
    pub fn add_to(&self, file: Vec<u8>, format: Format) -> Result<Vec<u8>> {
        if self.dpi.is_none() && !self.has_text() {
            return Ok(file);
        }
        attach::attach(self, file, format).map_err(|cause| format.failure(cause))
    }

    /// What a file of this format will lack, in words.
    pub(crate) fn losses_in(&self, format: Format) -> Vec<&'static str> {
        let loss = match format {
            Format::Jpeg if self.xmp.as_ref().is_some_and(|xmp| !attach::fits_jpeg(xmp.len())) => {
                Some("its XMP is too long for JPEG, and was not kept")
            }
            Format::Jpeg | Format::Png | Format::Tiff => None,
            Format::WebP => self.iptc.as_ref().map(|_| "WebP holds no IPTC"),
            Format::Bmp if !self.has_text() => None,
            _ => (self.has_text() || self.dpi.is_some())
                .then_some("the output's format holds no metadata"),
        };
        self.losses.iter().copied().chain(loss).collect()
    }

    fn has_text(&self) -> bool {
        !self.fields.is_empty() || self.xmp.is_some() || self.iptc.is_some()
    }
}

impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metadata").field("dpi", &self.dpi).finish_non_exhaustive()
    }
}
