//! PNG, through the `png` crate.

use png::{BitDepth, Decoder, DecodingError, Info, InterlaceInfo, Limits, Reader, Transformations};

use super::{Header, Input, Stored, corrupt, orientation, partial_warning, salvage};
use crate::decode::depth::{from_16_bit_rows, from_16_bits};
use crate::{Photo, Result};

/// Deflate shrinks by at most 1,032 times, and a pixel takes at least a bit.
pub(super) const MOST_PIXELS_PER_BYTE: u64 = 1032 * 8;
const MOST_TEXT_BYTES: usize = 4 << 20;
/// ImageMagick's and ExifTool's keywords for an Exif block in hexadecimal.
const EXIF_KEYWORDS: [&str; 2] = ["Raw profile type exif", "Raw profile type APP1"];
const XMP_KEYWORD: &str = "XML:com.adobe.xmp";

pub(super) fn header(input: &mut dyn Input) -> Result<Header> {
    let size = Decoder::new(input).read_header_info().map_err(corrupt)?.size();
    Ok(Header::new(size, Some(MOST_PIXELS_PER_BYTE)))
}

pub(super) fn decode(input: &mut dyn Input) -> Result<Stored> {
    // The limit covers metadata and row buffers, not the pixels.
    let mut decoder = Decoder::new_with_limits(input, Limits { bytes: 256 << 20 });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(corrupt)?;
    let (width, height) = reader.info().size();
    let (color, _) = reader.output_color_type();
    let mut data =
        vec![0; reader.output_buffer_size().ok_or_else(|| corrupt("its size overflows"))?];
    let (brightening, outcome) = read_rows(&mut reader, &mut data);
    let mut warnings = salvage(outcome, &data)?;
    // Some programs put the orientation after the pixels.
    if warnings.is_empty() {
        warnings.extend(reader.finish().err().map(partial_warning));
    }
    let profile = reader.info().icc_profile.as_deref().map(<[u8]>::to_vec);
    let mut photo = Photo { profile, warnings, ..Photo::new(width, height, color.samples(), data) };
    photo.origin.brightening = brightening;
    let info = reader.info();
    let exif = info.exif_metadata.as_deref().map(<[u8]>::to_vec).or_else(|| exif_in_text(info));
    let xmp = text_of(info, XMP_KEYWORD).map(String::into_bytes);
    Ok((photo, orientation::from_metadata(exif.as_deref(), xmp.as_deref())))
}

fn exif_in_text(info: &Info) -> Option<Vec<u8>> {
    let text = EXIF_KEYWORDS.into_iter().find_map(|keyword| text_of(info, keyword))?;
    // The block's name and its length come first.
    hex::decode(text.split_whitespace().skip(2).collect::<String>()).ok()
}

/// From any of the three kinds of text chunk.
fn text_of(info: &Info, keyword: &str) -> Option<String> {
    if let Some(chunk) = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword)
    {
        return Some(chunk.text.clone());
    }
    if let Some(chunk) = info.compressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword) {
        let mut chunk = chunk.clone();
        return chunk
            .decompress_text_with_limit(MOST_TEXT_BYTES)
            .and_then(|()| chunk.get_text())
            .ok();
    }
    let mut chunk = info.utf8_text.iter().find(|chunk| chunk.keyword == keyword)?.clone();
    chunk.decompress_text_with_limit(MOST_TEXT_BYTES).and_then(|()| chunk.get_text()).ok()
}

/// Returns how much they were brightened, and whether they were all there.
fn read_rows(
    reader: &mut Reader<&mut dyn Input>,
    data: &mut [u8],
) -> (f32, std::result::Result<(), DecodingError>) {
    let (color, depth) = reader.output_color_type();
    let stride = data.len() / reader.info().height as usize;
    let channels = color.samples();
    match (reader.info().interlaced, depth) {
        (false, BitDepth::Sixteen) => from_16_bit_rows(data, channels, u16::from_be_bytes, |row| {
            Ok(reader.read_row(row)?.map_or(0, |_| stride))
        }),
        (false, _) => (1.0, reader.next_frame(data).map(drop)),
        (true, _) => {
            let outcome = read_passes(reader, data, stride, channels as u8 * depth as u8);
            let is_deep = depth == BitDepth::Sixteen;
            (if is_deep { from_16_bits(data, channels, u16::from_be_bytes) } else { 1.0 }, outcome)
        }
    }
}

fn read_passes(
    reader: &mut Reader<&mut dyn Input>,
    data: &mut [u8],
    stride: usize,
    bits: u8,
) -> std::result::Result<(), DecodingError> {
    while let Some(row) = reader.next_interlaced_row()? {
        // Early passes fill the gaps around them, so a cut-off file is blurred and not sparse.
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            png::splat_interlaced_row(data, stride, row.data(), pass, bits);
        }
    }
    Ok(())
}
