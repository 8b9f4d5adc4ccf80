use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::progressive::Progressive;
use super::{Input, Photo, Stored, corrupt, exif_orientation, partial_warning, read_all};
use crate::Result;

/// A progressive file with more than this is rewritten first, so that they are never all held.
const MOST_COEFFICIENT_BYTES: usize = 24 << 20;

/// The default limit on a side would refuse panoramas.
fn options(strict: bool) -> DecoderOptions {
    DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(strict)
}

pub(super) fn size(input: &mut dyn Input) -> Result<[u32; 2]> {
    let mut decoder = JpegDecoder::new_with_options(input, options(false));
    decoder.decode_headers().map_err(corrupt)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Ok([width as u32, height as u32])
}

pub(super) fn decode(input: &mut dyn Input) -> Result<Stored> {
    let mut bytes = read_all(input)?;
    let large =
        Progressive::parse(&bytes).filter(|file| file.coefficient_bytes() > MOST_COEFFICIENT_BYTES);
    if let Some(baseline) = large.and_then(Progressive::into_baseline) {
        bytes = baseline;
    }
    // Only strict mode reports damage, and only lenient mode gets past it.
    decode_with(&bytes, options(true)).or_else(|damage| {
        let (mut photo, orientation) = decode_with(&bytes, options(false)).map_err(corrupt)?;
        photo.warnings.push(partial_warning(damage));
        Ok((photo, orientation))
    })
}

fn decode_with(
    bytes: &[u8],
    options: DecoderOptions,
) -> std::result::Result<Stored, zune_jpeg::errors::DecodeErrors> {
    // Stray bytes between headers are common and harmless, so headers are always read leniently.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers()?;
    let grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colours = if grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let data = decoder.decode()?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut photo = Photo::new(width as u32, height as u32, colours.num_components(), data);
    photo.profile = decoder.icc_profile();
    Ok((photo, exif_orientation(decoder.exif().map(Vec::as_slice))))
}
