//! JPEG, through `zune-jpeg`.

mod segments;

use std::io::Read;

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus, ScanlineStatus};

use self::segments::Segments;
use super::progressive::Progressive;
use super::{Header, Input, Stored, corrupt, orientation, partial_warning};
use crate::photo::Quality;
use crate::{Photo, Result};

/// Each block of 8x8 takes at least a bit.
const MOST_PIXELS_PER_BYTE: u64 = 512;
/// Noise at the highest quality, in four components, takes less.
const MOST_BYTES_PER_PIXEL: u64 = 16;
const READ_AT_ONCE: u64 = 1 << 20;
const END_OF_IMAGE: &[u8] = b"\xFF\xD9";

/// A progressive file with more than this is rewritten first, so that they are never all held.
const MOST_COEFFICIENT_BYTES: usize = 24 << 20;

/// Fewer pixels than this never have that many coefficients, nor repay waking a second thread.
const LARGE: u64 = 2 << 20;
const PAGE: usize = 4096;

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// The default limit on a side would refuse panoramas.
fn options(strict: bool) -> DecoderOptions {
    DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(strict)
}

pub(super) fn header(input: &mut dyn Input) -> Result<Header> {
    Segments::read(input)?.check_supported()?;
    let mut decoder = JpegDecoder::new_with_options(input, options(false));
    decoder.decode_headers().map_err(corrupt)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Ok(Header::new((width as u32, height as u32), Some(MOST_PIXELS_PER_BYTE)))
}

pub(super) fn decode(input: &mut dyn Input, pixels: u64) -> Result<Stored> {
    let segments = Segments::read(input)?;
    let mut photo = decode_bytes(read_to_its_end(input, segments.len, pixels)?, pixels)?;
    if let Some(quality) = segments.quality() {
        photo.origin.quality = Quality::Jpeg(Box::new(quality));
    }
    Ok((photo, orientation::from_metadata(segments.exif.as_deref(), segments.xmp.as_deref())))
}

/// Leaves unread nearly all of what follows the image, such as a phone's video.
fn read_to_its_end(input: &mut dyn Input, header_len: u64, pixels: u64) -> Result<Vec<u8>> {
    let most = header_len + pixels * MOST_BYTES_PER_PIXEL + READ_AT_ONCE;
    let len = input.seek(std::io::SeekFrom::End(0))?.min(most);
    input.rewind()?;
    let mut bytes = Vec::with_capacity(len as usize);
    input.take(header_len + READ_AT_ONCE).read_to_end(&mut bytes)?;
    let mut unsearched = bytes.len().min(header_len as usize);
    while (bytes.len() as u64) < len
        && memchr::memmem::find(&bytes[unsearched..], END_OF_IMAGE).is_none()
    {
        unsearched = bytes.len().saturating_sub(1);
        if input.take(READ_AT_ONCE.min(len - bytes.len() as u64)).read_to_end(&mut bytes)? == 0 {
            break;
        }
    }
    Ok(bytes)
}

fn decode_bytes(mut bytes: Vec<u8>, pixels: u64) -> Result<Photo> {
    if pixels >= LARGE {
        let large = Progressive::parse(&bytes)
            .filter(|file| file.coefficient_bytes() > MOST_COEFFICIENT_BYTES);
        if let Some(baseline) = large.and_then(Progressive::into_baseline) {
            bytes = baseline;
        }
        if let Some(photo) = decode_with_help(&bytes) {
            return Ok(photo);
        }
    }
    // Only strict mode reports damage, and only lenient mode gets past it.
    decode_with(&bytes, options(true)).or_else(|damage| {
        let mut photo = decode_with(&bytes, options(false)).map_err(corrupt)?;
        photo.warnings.push(partial_warning(damage));
        Ok(photo)
    })
}

fn decode_with(bytes: &[u8], options: DecoderOptions) -> std::result::Result<Photo, DecodeErrors> {
    let mut decoder = after_headers(bytes, options)?;
    let data = decoder.decode()?;
    Ok(photo_of(&decoder, data))
}

/// For a sound file. Decoding cannot be shared, but a third of its time goes on first touching
/// the memory, which another thread does meanwhile.
fn decode_with_help(bytes: &[u8]) -> Option<Photo> {
    let mut decoder = after_headers(bytes, options(true)).ok()?;
    let len = decoder.output_buffer_size()?;
    let height = decoder.dimensions()?.1;
    let mut data = vec![0; len];
    let stride = len.checked_div(height)?;
    let mut scanlines = decoder.scanline_output();
    let mut read = |mut rows: &mut [u8]| {
        while !rows.is_empty() {
            let status = scanlines.read_scanlines(rows, stride).ok()?;
            let ScanlineReadStatus::RowsProcessed { rows: count @ 1.. } = status else {
                return None;
            };
            rows = &mut rows[count * stride..];
        }
        Some(())
    };
    let (top, rest) = data.split_at_mut(height / 3 * stride);
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| rest.iter_mut().step_by(PAGE).for_each(|byte| *byte = 1));
        read(top)
    })?;
    read(rest)?;
    let is_complete = matches!(scanlines.finish(), Ok(ScanlineStatus::Complete));
    drop(scanlines);
    is_complete.then(|| photo_of(&decoder, data))
}

fn after_headers(
    bytes: &[u8],
    options: DecoderOptions,
) -> std::result::Result<Decoder<'_>, DecodeErrors> {
    // Stray bytes between headers are common and harmless, so headers are always read leniently.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers()?;
    decoder.set_options(options.jpeg_set_out_colorspace(colours(&decoder)));
    Ok(decoder)
}

fn colours(decoder: &Decoder) -> ColorSpace {
    let grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    if grey { ColorSpace::Luma } else { ColorSpace::RGB }
}

fn photo_of(decoder: &Decoder, data: Vec<u8>) -> Photo {
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut photo =
        Photo::new(width as u32, height as u32, colours(decoder).num_components(), data);
    photo.profile = decoder.icc_profile();
    photo
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn decoding_with_help_gives_what_strict_decoding_does_or_nothing() {
        let mut random = Random::new(6);
        for name in ["turned_6", "grey", "cmyk", "ycck", "progressive", "progressive_422"] {
            let bytes = std::fs::read(format!("tests/data/{name}.jpg")).unwrap();
            assert_eq!(decode_with_help(&bytes), Some(decode_with(&bytes, options(true)).unwrap()));
            for case in 0..200 {
                // Past the headers, whose sizes are checked before this point.
                let mut changed = bytes.clone();
                let at = bytes.len() - 1 - random.below(1200);
                match case % 2 {
                    0 => changed.truncate(at),
                    _ => changed[at] = random.below(256) as u8,
                }
                if let Some(found) = decode_with_help(&changed) {
                    assert_eq!(
                        Some(found),
                        decode_with(&changed, options(true)).ok(),
                        "{name} at {at}"
                    );
                }
            }
        }
    }
}
