use png::{BitDepth, Decoder, DecodingError, InterlaceInfo, Limits, Reader, Transformations};

use super::depth::{from_16_bit_rows, from_16_bits};
use super::{Input, Photo, Stored, corrupt, exif_orientation, partial_warning, salvage};
use crate::Result;

pub(super) fn size(input: &mut dyn Input) -> Result<[u32; 2]> {
    Ok(Decoder::new(input).read_header_info().map_err(corrupt)?.size().into())
}

pub(super) fn decode(input: &mut dyn Input) -> Result<Stored> {
    // The limit covers metadata and row buffers, not the pixels.
    let mut decoder = Decoder::new_with_limits(input, Limits { bytes: 256 << 20 });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let mut reader = decoder.read_info().map_err(corrupt)?;
    let ((width, height), (color, _)) = (reader.info().size(), reader.output_color_type());
    let mut data =
        vec![0; reader.output_buffer_size().ok_or_else(|| corrupt("its size overflows"))?];
    let outcome = read_rows(&mut reader, &mut data);
    let mut warnings = salvage(outcome, &data)?;
    // Some programs put the orientation after the pixels.
    if warnings.is_empty() {
        warnings.extend(reader.finish().err().map(partial_warning));
    }
    let profile = reader.info().icc_profile.as_deref().map(<[u8]>::to_vec);
    let photo = Photo { profile, warnings, ..Photo::new(width, height, color.samples(), data) };
    Ok((photo, exif_orientation(reader.info().exif_metadata.as_deref())))
}

fn read_rows(
    reader: &mut Reader<&mut dyn Input>,
    data: &mut [u8],
) -> std::result::Result<(), DecodingError> {
    let (color, depth) = reader.output_color_type();
    let (stride, channels) = (data.len() / reader.info().height as usize, color.samples());
    match (reader.info().interlaced, depth) {
        (false, BitDepth::Sixteen) => from_16_bit_rows(data, channels, u16::from_be_bytes, |row| {
            Ok(reader.read_row(row)?.map_or(0, |_| stride))
        }),
        (false, _) => reader.next_frame(data).map(drop),
        (true, _) => {
            let outcome = read_passes(reader, data, stride, channels as u8 * depth as u8);
            if depth == BitDepth::Sixteen {
                from_16_bits(data, channels, u16::from_be_bytes);
            }
            outcome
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
