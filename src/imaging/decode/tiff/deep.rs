//! Samples of 16 and 32 bits, narrowed strip by strip so that they are never all held.

use tiff::decoder::{ChunkType, Decoder};

use crate::imaging::decode::Input;
use crate::imaging::decode::depth::{from_16_bit_rows, from_16_bits, from_floats};

pub(super) fn read_16_bits(
    decoder: &mut Decoder<&mut dyn Input>,
    data: &mut [u8],
    stride: usize,
    channels: usize,
) -> tiff::TiffResult<()> {
    if decoder.get_chunk_type() == ChunkType::Tile {
        let outcome = decoder.read_image_bytes(data);
        from_16_bits(data, channels, u16::from_ne_bytes);
        return outcome;
    }
    let mut strips = 0..decoder.strip_count()?;
    from_16_bit_rows(data, channels, u16::from_ne_bytes, |rows| {
        let Some(strip) = strips.next() else { return Ok(0) };
        decoder.read_chunk_bytes(strip, rows)?;
        Ok(stride * decoder.chunk_data_dimensions(strip).1 as usize)
    })
}

pub(super) fn read_floats(
    decoder: &mut Decoder<&mut dyn Input>,
    data: &mut [u8],
    stride: usize,
) -> tiff::TiffResult<()> {
    let (mut done, narrow_len) = (0, data.len() / 4);
    let outcome = (0..decoder.strip_count()?).try_for_each(|strip| {
        decoder.read_chunk_bytes(strip, &mut data[done..])?;
        let len = stride * decoder.chunk_data_dimensions(strip).1 as usize;
        from_floats(&mut data[done..done + len]);
        done += len / 4;
        Ok(())
    });
    // After an error, what follows is stale floats.
    data[done..narrow_len].fill(0);
    outcome
}
