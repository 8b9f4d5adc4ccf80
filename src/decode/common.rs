//! Formats that go through the `image` crate: WebP, GIF, BMP, PNM and plain TIFF.

use std::io::{Cursor, SeekFrom};

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{Header, Input, Stored, corrupt, orientation, read_whole, salvage};
use crate::decode::depth::narrowed;
use crate::photo::Quality;
use crate::{Error, Photo, Result};

/// LZW's longest string, over its 12 bits. A far larger canvas around small frames is refused too.
const MOST_GIF_PIXELS_PER_BYTE: u64 = 2731;
/// Run lengths give at most this.
const MOST_BMP_PIXELS_PER_BYTE: u64 = 128;
/// Four channels of 32 bits.
const MOST_BYTES_PER_PIXEL: u64 = 16;

fn refused(cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) => error!(UnsupportedFormat, "{cause}").caused_by(cause),
        _ => corrupt(&cause).caused_by(cause),
    }
}

fn decoder(
    input: &mut dyn Input,
    format: ImageFormat,
    most_pixels: u64,
) -> Result<impl ImageDecoder> {
    let mut reader = ImageReader::with_format(input, format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(most_pixels.saturating_mul(MOST_BYTES_PER_PIXEL));
    reader.limits(limits);
    reader.into_decoder().map_err(refused)
}

pub(super) fn header(input: &mut dyn Input, format: ImageFormat) -> Result<Header> {
    if format == ImageFormat::WebP && missing_from_webp(input)? > 0 {
        let size = size_of_cut_webp(input)?;
        let is_animated = is_animated_webp(input)?;
        let density =
            if is_animated { MOST_GIF_PIXELS_PER_BYTE } else { super::png::MOST_PIXELS_PER_BYTE };
        return Ok(Header::new(size, Some(density)));
    }
    // Its canvas costs it nothing, and us several copies. So it is held to a GIF's bound.
    let has_canvas = format == ImageFormat::WebP && is_animated_webp(input)?;
    let decoder = decoder(input, format, 1 << 22)?;
    let density = match format {
        _ if has_canvas => Some(MOST_GIF_PIXELS_PER_BYTE),
        ImageFormat::Gif => Some(MOST_GIF_PIXELS_PER_BYTE),
        ImageFormat::Bmp => Some(MOST_BMP_PIXELS_PER_BYTE),
        // Half of a cut-off file is worth salvaging.
        ImageFormat::Pnm if decoder.original_color_type().bits_per_pixel() == 1 => Some(16),
        ImageFormat::Pnm => Some(2),
        _ => None,
    };
    Ok(Header::new(decoder.dimensions(), density))
}

fn is_animated_webp(input: &mut dyn Input) -> Result<bool> {
    const IS_ANIMATION: u8 = 0b10;
    let mut head = [0; 21];
    input.rewind()?;
    let is_extended = input.read_exact(&mut head).is_ok() && &head[12..16] == b"VP8X";
    input.rewind()?;
    Ok(is_extended && head[20] & IS_ANIMATION != 0)
}

fn webp_quality(input: &mut dyn Input) -> Result<Quality> {
    let len = input.seek(SeekFrom::End(0))?;
    input.rewind()?;
    let Ok(mut file) = image_webp::WebPDecoder::new(input) else { return Ok(Quality::Unknown) };
    let blocks = [file.icc_profile(), file.exif_metadata(), file.xmp_metadata()];
    let metadata: usize = blocks.into_iter().flatten().flatten().map(|block| block.len()).sum();
    let (width, height) = file.dimensions();
    let bytes_per_pixel =
        len.saturating_sub(metadata as u64) as f32 / (width as f32 * height as f32);
    Ok(match (file.is_lossy(), file.is_animated()) {
        (false, _) => Quality::Unknown,
        (true, true) => Quality::Lossy,
        (true, false) => Quality::WebP { bytes_per_pixel },
    })
}

/// Its decoder would look for the metadata at the end.
fn size_of_cut_webp(input: &mut dyn Input) -> Result<(u32, u32)> {
    let mut head = [0; 30];
    if input.read_exact(&mut head).is_ok() && &head[12..16] == b"VP8X" {
        let side = |at: usize| u32::from_le_bytes([head[at], head[at + 1], head[at + 2], 0]) + 1;
        return Ok((side(24), side(27)));
    }
    input.rewind()?;
    Ok(decoder(input, ImageFormat::WebP, 1 << 22)?.dimensions())
}

pub(super) fn decode(
    input: &mut dyn Input,
    format: ImageFormat,
    most_pixels: u64,
) -> Result<Stored> {
    match format {
        ImageFormat::WebP => match missing_from_webp(input)? {
            0 => {
                let (mut photo, orientation) = decode_whole(input, format, most_pixels)?;
                photo.origin.quality = webp_quality(input)?;
                Ok((photo, orientation))
            }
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
    let mut bytes = read_whole(input, most_pixels)?;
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
    let (width, height) = decoder.dimensions();
    let color = decoder.color_type();
    let profile = decoder.icc_profile().ok().flatten();
    let exif = decoder.exif_metadata().ok().flatten();
    let xmp = decoder.xmp_metadata().ok().flatten();
    let orientation = orientation::from_metadata(exif.as_deref(), xmp.as_deref());
    let mut data = vec![0; decoder.total_bytes() as usize];
    let warnings = match decoder.read_image(&mut data) {
        Err(cause @ ImageError::Unsupported(_)) => return Err(refused(cause)),
        outcome => salvage(outcome, &data)?,
    };
    Ok((Photo { profile, warnings, ..narrowed(width, height, color, data) }, orientation))
}
