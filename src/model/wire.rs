//! Walks a protobuf message as it is read. prost needs the whole file in memory beside the
//! weights, and touching that memory is a fifth of a short run's time.

use std::io::{self, BufRead, ErrorKind, Read, Take};

/// A message or a field: the reader, limited to what is left of it.
pub(super) type Section<'a> = Take<&'a mut dyn BufRead>;

/// Calls `visit` with the number and contents of each field that has a length. Skips the rest.
pub(super) fn each_field(
    message: &mut Section,
    mut visit: impl FnMut(u64, &mut Section) -> io::Result<()>,
) -> io::Result<()> {
    while message.limit() > 0 {
        let key = varint(message)?;
        let number = key >> 3;
        let kind = key & 7;
        let len = match kind {
            0 => varint(message).map(|_| 0)?,
            1 => 8,
            2 => varint(message)?,
            5 => 4,
            _ => return Err(io::Error::other("a field is of no known kind")),
        };
        if number == 0 || len > message.limit() {
            return Err(io::Error::other("a field does not fit"));
        }
        let mut field: Section = Read::take(message as &mut dyn BufRead, len);
        if kind == 2 {
            visit(number, &mut field)?;
        }
        if io::copy(&mut field, &mut io::sink()).map(|_| field.limit())? > 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(())
}

pub(super) fn varint(section: &mut Section) -> io::Result<u64> {
    let mut value = 0;
    let mut byte = [0];
    for shift in (0..u64::BITS).step_by(7) {
        section.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok(value);
        }
    }
    Err(io::Error::other("a number is too long"))
}

/// A packed field, read straight into its place.
pub(super) fn floats(field: &mut Section) -> io::Result<Vec<f32>> {
    // Rounding up makes a partial float an error.
    let mut bits = vec![0_u32; (field.limit() as usize).div_ceil(size_of::<u32>())];
    field.read_exact(bytemuck::cast_slice_mut(&mut bits))?;
    Ok(bits.into_iter().map(|bits| f32::from_bits(u32::from_le(bits))).collect())
}
