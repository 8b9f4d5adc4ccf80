//! Photos to file contents. Only pixels and the colour profile are written: no EXIF, GPS, XMP,
//! thumbnail or second picture.

use std::io::Cursor;
use std::path::Path;

use image::codecs::bmp::BmpEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::tiff::TiffEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ExtendedColorType, ImageEncoder};

use crate::array::{Array, ArrayView, Order};
use crate::{Photo, Result, prewhiten};

const JPEG_QUALITY: u8 = 95;

/// A file format to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// PNG.
    Png,
    /// JPEG at quality 95. Transparency is laid over white.
    Jpeg,
    /// Lossless WebP.
    WebP,
    /// Uncompressed TIFF.
    Tiff,
    /// BMP, which is written without a colour profile.
    Bmp,
    /// numpy's `.npy`: uint8 RGB, height x width x 3.
    Npy,
    /// numpy's `.npy`: [pre-whitened](crate::prewhiten) float32 RGB, as FaceNet takes it.
    WhitenedNpy,
}

impl Format {
    /// The format that a path's extension names, in any case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Some(match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "webp" => Self::WebP,
            "tif" | "tiff" => Self::Tiff,
            "bmp" => Self::Bmp,
            "npy" => Self::Npy,
            _ => return None,
        })
    }
}

/// The contents of an image file. Its only metadata is the colour profile.
pub fn encode(photo: &Photo, format: Format) -> Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    match format {
        Format::Png => write(PngEncoder::new(&mut file), photo),
        Format::Jpeg if photo.has_alpha() => return encode(&over_white(photo), format),
        Format::Jpeg => write(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY), photo),
        Format::WebP => write(WebPEncoder::new_lossless(&mut file), photo),
        Format::Tiff if photo.order.channels() == 2 => {
            let rgba = photo.clone().into_image().into_rgba8();
            return encode(&Photo::new(photo.width, photo.height, 4, rgba.into_raw()), format);
        }
        Format::Tiff => write(TiffEncoder::new(&mut file), photo),
        Format::Bmp => write(BmpEncoder::new(&mut file), photo),
        Format::Npy => return Ok(npy("|u1", photo, rgb(photo)?.into_vec())),
        Format::WhitenedNpy => {
            let values = prewhiten(&rgb(photo)?.view()).into_vec();
            return Ok(npy("<f4", photo, values.into_iter().flat_map(f32::to_le_bytes).collect()));
        }
    }
    .map_err(|cause| {
        error!(UnsupportedFormat, "this image cannot be written as {format:?}: {cause}")
    })?;
    Ok(file.into_inner())
}

fn write(mut encoder: impl ImageEncoder, photo: &Photo) -> image::ImageResult<()> {
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    let channels = photo.order.channels();
    // A CMYK profile, say, no longer describes the pixels.
    let space = if channels < 3 { b"GRAY" } else { b"RGB " };
    if let Some(profile) =
        photo.profile.as_ref().filter(|profile| profile.get(16..20) == Some(space))
    {
        // The only error is a format that holds no profile.
        let _ = encoder.set_icc_profile(profile.clone());
    }
    encoder.write_image(
        &photo.data,
        photo.width,
        photo.height,
        [L8, La8, Rgb8, Rgba8][channels - 1],
    )
}

fn over_white(photo: &Photo) -> Photo {
    let colours = photo.order.channels() - 1;
    let data = photo.data.chunks_exact(colours + 1).flat_map(|pixel| {
        let alpha = u16::from(pixel[colours]);
        pixel[..colours]
            .iter()
            .map(move |&value| 255 - ((u16::from(255 - value) * alpha + 127) / 255) as u8)
    });
    Photo {
        profile: photo.profile.clone(),
        ..Photo::new(photo.width, photo.height, colours, data.collect())
    }
}

fn rgb(photo: &Photo) -> Result<Array<u8>> {
    let shape = [photo.height as usize, photo.width as usize, photo.order.channels()];
    let colours = photo.order.colours().map(|channel| channel as i64);
    Ok(ArrayView::from_buffer(&shape, Order::RowMajor, &photo.data[..])?.take(
        -1,
        &colours,
        crate::array::OutOfRange::Refuse,
    )?)
}

fn npy(element: &str, photo: &Photo, data: Vec<u8>) -> Vec<u8> {
    const PREAMBLE: &[u8] = b"\x93NUMPY\x01\x00\x76\x00";
    let (height, width) = (photo.height, photo.width);
    let header = format!(
        "{{'descr': '{element}', 'fortran_order': False, 'shape': ({height}, {width}, 3), }}"
    );
    // The preamble gives the header's length as 0x76, which puts the data at byte 128.
    [PREAMBLE, format!("{header:117}\n").as_bytes(), &data].concat()
}
