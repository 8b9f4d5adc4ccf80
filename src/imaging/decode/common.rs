//! Formats that go through the `image` crate: WebP, GIF, BMP, PNM and plain TIFF.

use std::io::{Cursor, Read, SeekFrom};

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{
    Input, Photo, Stored, corrupt, exif_orientation, narrowed, partial_warning, read_all, salvage,
};
use crate::{Error, Result};

/// Four channels of 32 bits.
const MOST_BYTES_PER_PIXEL: u64 = 16;

fn refused(cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) => error!(UnsupportedFormat, "{cause}"),
        _ => corrupt(cause),
    }
}

fn decoder(
    input: &mut dyn Input,
    format: ImageFormat,
    most_pixels: u64,
) -> Result<impl ImageDecoder> {
    let (mut reader, mut limits) = (ImageReader::with_format(input, format), Limits::no_limits());
    limits.max_alloc = Some(most_pixels.saturating_mul(MOST_BYTES_PER_PIXEL));
    reader.limits(limits);
    reader.into_decoder().map_err(refused)
}

pub(super) fn size(input: &mut dyn Input, format: ImageFormat) -> Result<[u32; 2]> {
    if format == ImageFormat::WebP && missing_from_webp(input)? > 0 {
        // Its decoder would look for the metadata at the end.
        let mut head = Vec::new();
        input.take(30).read_to_end(&mut head)?;
        if let [.., b'V', b'P', b'8', b'X', _, _, _, _, _, _, _, _, a, b, c, d, e, f] = head[..] {
            return Ok([[a, b, c, 0], [d, e, f, 0]].map(|side| u32::from_le_bytes(side) + 1));
        }
        input.rewind()?;
    }
    Ok(decoder(input, format, 1 << 22)?.dimensions().into())
}

pub(super) fn decode(
    input: &mut dyn Input,
    format: ImageFormat,
    most_pixels: u64,
) -> Result<Stored> {
    let missing = if format == ImageFormat::WebP { missing_from_webp(input)? } else { 0 };
    if missing == 0 {
        return decode_whole(input, format, most_pixels);
    }
    // The WebP decoder gives all or nothing, so it is given zeros for the lost end.
    let mut bytes = read_all(input)?;
    bytes.resize(bytes.len() + (missing + most_pixels / 8).min(most_pixels * 2) as usize, 0);
    if bytes.get(12..16) == Some(b"VP8X") {
        const HAS_EXIF_OR_XMP: u8 = 0b1100;
        bytes[20] &= !HAS_EXIF_OR_XMP;
    }
    let cut = format!("its last {missing} bytes are missing");
    let (photo, orientation) =
        decode_whole(&mut Cursor::new(bytes), format, most_pixels).map_err(|_| corrupt(&cut))?;
    Ok((Photo { warnings: vec![partial_warning(cut)], ..photo }, orientation))
}

fn missing_from_webp(input: &mut dyn Input) -> Result<u64> {
    let mut header = [[0; 4]; 2];
    input.read_exact(header.as_flattened_mut())?;
    let present = input.seek(SeekFrom::End(0))?;
    input.rewind()?;
    Ok((u64::from(u32::from_le_bytes(header[1])) + 8).saturating_sub(present))
}

fn decode_whole(input: &mut dyn Input, format: ImageFormat, most_pixels: u64) -> Result<Stored> {
    let mut decoder = decoder(input, format, most_pixels)?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let profile = decoder.icc_profile().ok().flatten();
    let orientation = match format {
        ImageFormat::Tiff => decoder.orientation().map_err(refused)?,
        _ => exif_orientation(decoder.exif_metadata().ok().flatten().as_deref()),
    };
    let mut data = vec![0; decoder.total_bytes() as usize];
    let warnings = match decoder.read_image(&mut data) {
        Err(cause @ ImageError::Unsupported(_)) => return Err(refused(cause)),
        outcome => salvage(outcome, &data)?,
    };
    if format == ImageFormat::Pnm
        && !warnings.is_empty()
        && color.bytes_per_pixel() > color.channel_count()
    {
        // The decoder stopped before it put the samples in this machine's byte order.
        data.as_chunks_mut()
            .0
            .iter_mut()
            .for_each(|pair| *pair = u16::from_be_bytes(*pair).to_ne_bytes());
    }
    Ok((Photo { profile, warnings, ..narrowed(width, height, color, data) }, orientation))
}
