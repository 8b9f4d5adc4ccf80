//! A photo's EXIF, IPTC and XMP, without anything that shows or locates a face.

mod attach;
mod exif_fields;
mod iptc;
mod xmp;

use std::fmt;

use super::Format;
use crate::decode::Embedded;
use crate::photo::Panorama;
use crate::{Photo, Result};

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
        let embedded = Embedded::in_file(file);
        let mut metadata = Self::default();
        if embedded.is_damaged {
            metadata.losses.push("its metadata is damaged, and was not kept");
        }

        let exif = exif_fields::read(file, embedded.exif);
        let all_fields = || exif.iter().flat_map(exif::Exif::fields);
        metadata.fields =
            all_fields().filter(|field| exif_fields::is_carried(field)).cloned().collect();
        metadata.dpi = attach::dpi_of(file).or_else(|| exif_fields::dpi(exif.as_ref()?));

        if let Some(packet) = embedded.xmp {
            metadata.xmp = xmp::without_faces(&packet);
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
        if self.is_empty() {
            return Ok(file);
        }
        attach::attach(self, file, format).map_err(|cause| format.failure(cause))
    }

    /// Without it, a 360-degree photo's copy would be shown flat.
    pub(crate) fn add_projection_of(&mut self, photo: &Photo) {
        if self.xmp.is_none() {
            self.xmp = photo.origin.panorama.as_ref().map(Panorama::to_xmp);
        }
    }

    /// A crop of such a photo is a flat one.
    pub(crate) fn remove_projection(&mut self) {
        self.xmp = self.xmp.as_deref().and_then(xmp::without_projection);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dpi.is_none() && !self.has_text()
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
            _ => (!self.is_empty()).then_some("the output's format holds no metadata"),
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
