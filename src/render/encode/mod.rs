//! Photos to file contents. Only pixels and the colour profile are written: no EXIF, GPS, XMP,
//! thumbnail or second picture. [`Metadata`](super::Metadata) adds what is asked for.

mod animation;
mod jpeg;
mod npy;
mod tiff;
mod webp;

use std::fmt::Display;
use std::path::Path;

use image::codecs::bmp::BmpEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageFormat};

pub(crate) use animation::Animation;

use crate::decode::{Container, Encoded};
use crate::photo::Quality;
use crate::{Error, Photo, Result};

/// Within a few percent of the smallest, in a fraction of its time.
const DEFLATE_LEVEL: u8 = 4;

/// A file format to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// PNG.
    Png,
    /// JPEG. Transparency is laid over white.
    Jpeg,
    /// WebP, without loss unless a quality is given or [the photo's own file](encode_with) had loss.
    WebP,
    /// TIFF.
    Tiff,
    /// BMP, which is written without a colour profile.
    Bmp,
    /// numpy's `.npy`: uint8 RGB, height x width x 3.
    Npy,
    /// numpy's `.npy`: [pre-whitened](crate::prewhiten) float32 RGB.
    WhitenedNpy,
    /// GIF, in 256 colours and without a colour profile.
    Gif,
}

impl Format {
    /// The format that a path's extension names, in any case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        use Format::{Bmp, Gif, Jpeg, Npy, Png, Tiff, WebP};
        match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "jpeg" => Some(Jpeg),
            "tiff" => Some(Tiff),
            usual => [Png, Jpeg, WebP, Tiff, Bmp, Npy, Gif]
                .into_iter()
                .find(|each| each.extension() == usual),
        }
    }

    /// Its usual extension, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::WebP => "webp",
            Self::Tiff => "tif",
            Self::Bmp => "bmp",
            Self::Npy | Self::WhitenedNpy => "npy",
            Self::Gif => "gif",
        }
    }

    /// An image's own format, or else the one that suits it best.
    pub(crate) fn nearest_to(image: &Encoded) -> Self {
        match image.container() {
            Container::Jpeg => Self::Jpeg,
            Container::Tiff => Self::Tiff,
            Container::Common(ImageFormat::WebP) => Self::WebP,
            Container::Common(ImageFormat::Bmp) => Self::Bmp,
            Container::Common(ImageFormat::Gif) => Self::Gif,
            Container::Png | Container::Common(_) => Self::Png,
            #[allow(unreachable_patterns, reason = "the others are features")]
            _ => {
                if image.has_alpha() {
                    Self::Png
                } else {
                    Self::Jpeg
                }
            }
        }
    }

    pub(crate) fn holds_frames(self) -> bool {
        matches!(self, Self::Png | Self::WebP | Self::Tiff | Self::Gif)
    }

    /// A side of the image, for a format that stores it in 16 bits.
    fn short_side(self, side: u32) -> Result<u16> {
        side.try_into().map_err(|_| self.failure("a side is over 65535 pixels"))
    }

    pub(super) fn failure(self, cause: impl Display) -> Error {
        error!(UnsupportedFormat, "this image cannot be written as {}: {cause}", self.extension())
    }
}

/// How to [`encode_with`]. Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct EncodeOptions {
    /// A JPEG's, a WebP's or a video's quality, from 1 to 100, in place of one like the input's.
    pub quality: Option<u8>,
}

impl EncodeOptions {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(quality) = self.quality {
            ensure!(
                (1..=100).contains(&quality),
                InvalidOption,
                "a quality is from 1 to 100, not {quality}"
            );
        }
        Ok(())
    }
}

/// The contents of an image file. Its only metadata is the colour profile. A JPEG is of quality
/// 95, and a TIFF is uncompressed.
pub fn encode(photo: &Photo, format: Format) -> Result<Vec<u8>> {
    encode_like(photo, &Quality::Unknown, format, &EncodeOptions::default())
}

/// Like [`encode`], but compressed as the photo's own file was, so of about its size and quality.
pub fn encode_with(photo: &Photo, format: Format, options: &EncodeOptions) -> Result<Vec<u8>> {
    options.check()?;
    encode_like(photo, &photo.origin.quality, format, options)
}

fn encode_like(
    photo: &Photo,
    source: &Quality,
    format: Format,
    options: &EncodeOptions,
) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let written = match format {
        Format::Png => {
            let level = CompressionType::Level(DEFLATE_LEVEL);
            write(PngEncoder::new_with_quality(&mut file, level, FilterType::Adaptive), photo)
        }
        Format::WebP => return webp::still(photo, source, options.quality),
        Format::Bmp => write(BmpEncoder::new(&mut file), photo),
        Format::Jpeg => return jpeg::encode(photo, source, options.quality),
        Format::Tiff => return tiff::encode([Ok(photo)], !matches!(source, Quality::Unknown)),
        Format::Gif => return animation::still_gif(photo),
        Format::Npy => return npy::of_bytes(photo),
        Format::WhitenedNpy => return npy::whitened(photo),
    };
    written.map_err(|cause| format.failure(cause))?;
    Ok(file)
}

fn write(mut encoder: impl ImageEncoder, photo: &Photo) -> image::ImageResult<()> {
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    if let Some(profile) = profile_of(photo) {
        // The only error is a format that holds no profile.
        let _ = encoder.set_icc_profile(profile.to_vec());
    }
    let colours = [L8, La8, Rgb8, Rgba8][photo.order.channels() - 1];
    encoder.write_image(&photo.data, photo.width, photo.height, colours)
}

/// Unless it no longer describes the pixels, as a CMYK one would not.
fn profile_of(photo: &Photo) -> Option<&[u8]> {
    let space = if photo.order.channels() < 3 { b"GRAY" } else { b"RGB " };
    photo.profile.as_deref().filter(|profile| profile.get(16..20) == Some(space))
}
