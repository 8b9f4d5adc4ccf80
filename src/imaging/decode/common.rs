//! Formats that go through the `image` crate: WebP, GIF, BMP, PNM and plain TIFF.

use std::io::{Cursor, Read, SeekFrom};

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{Input, Photo, Stored, corrupt, exif_orientation, narrowed, read_all, salvage};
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
    match format {
        ImageFormat::WebP => match missing_from_webp(input)? {
            0 => decode_whole(input, format, most_pixels),
            // Zeros take more room than the coded pixels that they stand in for.
            missing => decode_padded(
                input,
                format,
                most_pixels,
                missing.min(2 * most_pixels) + most_pixels / 8,
            ),
        },
        ImageFormat::Pnm => decode_whole(input, format, most_pixels).or_else(|error| {
            input.rewind()?;
            let pixel_bytes = decoder(input, format, most_pixels)?.total_bytes();
            decode_padded(input, format, most_pixels, pixel_bytes).map_err(|_| error)
        }),
        _ => decode_whole(input, format, most_pixels),
    }
}

/// For decoders that give all or nothing: zeros replace the lost end.
fn decode_padded(
    input: &mut dyn Input,
    format: ImageFormat,
    most_pixels: u64,
    zeros: u64,
) -> Result<Stored> {
    const CUT: &str = "its end is missing";
    let mut bytes = read_all(input)?;
    bytes.resize(bytes.len() + zeros as usize, 0);
    if format == ImageFormat::WebP && bytes.get(12..16) == Some(b"VP8X") {
        const HAS_EXIF_OR_XMP: u8 = 0b1100;
        bytes[20] &= !HAS_EXIF_OR_XMP;
    }
    let (photo, orientation) =
        decode_whole(&mut Cursor::new(bytes), format, most_pixels).map_err(|_| corrupt(CUT))?;
    salvage(Err(CUT), &photo.data).map(|warnings| (Photo { warnings, ..photo }, orientation))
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
    Ok((Photo { profile, warnings, ..narrowed(width, height, color, data) }, orientation))
}
