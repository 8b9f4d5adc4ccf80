use png::{BitDepth, Decoder, DecodingError, InterlaceInfo, Limits, Reader, Transformations};

use super::depth::from_16_bits;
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
    let ((width, height), (color, depth)) = (reader.info().size(), reader.output_color_type());
    let mut data =
        vec![0; reader.output_buffer_size().ok_or_else(|| corrupt("its size overflows"))?];
    let outcome = read_rows(&mut reader, &mut data);
    let mut warnings = salvage(outcome, &data)?;
    // Some programs put the orientation after the pixels.
    if warnings.is_empty() {
        warnings.extend(reader.finish().err().map(partial_warning));
    }
    if depth == BitDepth::Sixteen {
        from_16_bits(&mut data, color.samples(), u16::from_be_bytes);
    }
    let profile = reader.info().icc_profile.as_deref().map(<[u8]>::to_vec);
    let photo = Photo { profile, warnings, ..Photo::new(width, height, color.samples(), data) };
    Ok((photo, exif_orientation(reader.info().exif_metadata.as_deref())))
}

fn read_rows(
    reader: &mut Reader<&mut dyn Input>,
    data: &mut [u8],
) -> std::result::Result<(), DecodingError> {
    if !reader.info().interlaced {
        return reader.next_frame(data).map(drop);
    }
    let (color, depth) = reader.output_color_type();
    let (stride, bits) =
        (data.len() / reader.info().height as usize, color.samples() as u8 * depth as u8);
    while let Some(row) = reader.next_interlaced_row()? {
        // Early passes fill the gaps around them, so a cut-off file is blurred and not sparse.
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            png::splat_interlaced_row(data, stride, row.data(), pass, bits);
        }
    }
    Ok(())
}
