//! A page's samples, interleaved and narrowed to 8 bits or left packed in fewer.

use tiff::TiffResult;
use tiff::decoder::ChunkType;

use super::Decoder;
use crate::decode::depth::{from_16_bit_rows, from_16_bits, from_floats};
use crate::geometry::Size;

/// How the decoder gives a page's samples.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub size: Size,
    pub channels: usize,
    pub bits: usize,
    pub is_planar: bool,
}

impl Layout {
    pub fn stride(self) -> usize {
        (self.size.width * self.channels * self.bits).div_ceil(8)
    }
}

/// `data` has room for the samples at their own depth. Strips are narrowed one by one where they
/// can be, so that most of that room is never touched. Returns how much they were brightened too.
pub(super) fn read(
    decoder: &mut Decoder,
    layout: Layout,
    data: &mut [u8],
) -> (f32, TiffResult<()>) {
    let is_in_rows = !layout.is_planar && decoder.get_chunk_type() == ChunkType::Strip;
    match layout.bits {
        ..=8 if !layout.is_planar => (1.0, decoder.read_image_bytes(data)),
        16 if is_in_rows => read_16_bit_strips(decoder, layout, data),
        32 if is_in_rows && layout.channels > 2 => (1.0, read_float_strips(decoder, layout, data)),
        _ => {
            let outcome = read_chunks(decoder, layout, data);
            match layout.bits {
                16 => return (from_16_bits(data, layout.channels, u16::from_ne_bytes), outcome),
                32 => narrow_floats(data, layout.channels, f32::from_ne_bytes),
                64 => {
                    narrow_floats(data, layout.channels, |bytes| f64::from_ne_bytes(bytes) as f32)
                }
                _ => {}
            }
            (1.0, outcome)
        }
    }
}

fn read_16_bit_strips(
    decoder: &mut Decoder,
    layout: Layout,
    data: &mut [u8],
) -> (f32, TiffResult<()>) {
    let mut strips = 0..;
    from_16_bit_rows(data, layout.channels, u16::from_ne_bytes, |rows| {
        let count = decoder.strip_count()?;
        let Some(strip) = strips.next().filter(|&strip| strip < count) else { return Ok(0) };
        decoder.read_chunk_bytes(strip, rows)?;
        Ok(layout.stride() * decoder.chunk_data_dimensions(strip).1 as usize)
    })
}

fn read_float_strips(decoder: &mut Decoder, layout: Layout, data: &mut [u8]) -> TiffResult<()> {
    let narrow_len = data.len() / 4;
    let mut done = 0;
    let outcome = (0..decoder.strip_count()?).try_for_each(|strip| {
        decoder.read_chunk_bytes(strip, &mut data[done..])?;
        let len = layout.stride() * decoder.chunk_data_dimensions(strip).1 as usize;
        from_floats(&mut data[done..done + len]);
        done += len / 4;
        Ok(())
    });
    // After an error, what follows is stale floats.
    data[done..narrow_len].fill(0);
    outcome
}

/// Any strips or tiles, of one plane or of several, at a whole number of bytes a sample.
fn read_chunks(decoder: &mut Decoder, layout: Layout, data: &mut [u8]) -> TiffResult<()> {
    let Layout { size, channels, bits, is_planar } = layout;
    let (width, height) = decoder.chunk_dimensions();
    let chunk = Size::new(width, height);
    let planes = if is_planar { channels } else { 1 };
    let pixel_len = channels * bits / 8;
    let part_len = pixel_len / planes;
    let mut buffer = Vec::new();
    let mut index = 0;
    for plane in 0..planes {
        for top in (0..size.height).step_by(chunk.height) {
            for left in (0..size.width).step_by(chunk.width) {
                let (width, height) = decoder.chunk_data_dimensions(index);
                buffer.resize(Size::new(width, height).area() * part_len, 0);
                decoder.read_chunk_bytes(index, &mut buffer)?;
                index += 1;
                for (y, row) in
                    (top..size.height).zip(buffer.chunks_exact(width as usize * part_len))
                {
                    let pixels =
                        data[y * layout.stride()..][..layout.stride()].chunks_exact_mut(pixel_len);
                    for (pixel, part) in pixels.skip(left).zip(row.chunks_exact(part_len)) {
                        pixel[plane * part_len..][..part_len].copy_from_slice(part);
                    }
                }
            }
        }
    }
    Ok(())
}

/// White is 1. But instruments and Pillow store counts as grey floats, so where most are over
/// that, white is 255 or the highest one.
fn narrow_floats<const N: usize>(data: &mut [u8], channels: usize, read: impl Fn([u8; N]) -> f32) {
    let count = data.len() / N;
    let values =
        data.as_chunks().0.iter().map(|&bytes| read(bytes)).filter(|value| value.is_finite());
    let are_counts =
        channels == 1 && values.clone().filter(|&value| value > 2.0).count() > count / 8;
    let white = if are_counts { values.fold(255.0, f32::max) } else { 1.0 };
    for index in 0..count {
        data[index] = (read(data.as_chunks().0[index]) * 255.0 / white + 0.5) as u8;
    }
}
