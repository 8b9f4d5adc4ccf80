//! How kernels see a tensor: a few of its rows at a time, in a buffer that wraps around.
//!
//! Padding is kept here, so no kernel knows of it: writers see the tensor itself, and readers a
//! larger one with zeros around it.

use std::ops::Range;

use super::Pace;
use crate::geometry::Size;
use crate::simd::LANES;

/// The layout of a tensor whose rows are `[image][column][channel]`, and take turns in a small
/// buffer. A spare row of zeros comes last.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ring {
    pub images: usize,
    pub size: Size,
    /// The floats in a pixel.
    pub pitch: usize,
    /// The floats in a line, which is one image's part of a row. They are whole vectors.
    pub line: usize,
    padding: usize,
    /// The rows that are held at once.
    capacity: usize,
}

impl Ring {
    /// The smallest that serves a writer and a reader of these paces.
    pub(in crate::backend::cpu) fn new(
        images: usize,
        size: Size,
        pitch: usize,
        writer: Pace,
        reader: Pace,
    ) -> Self {
        let padding = reader.padding;
        // Rows come several at a time, so more may be held than the reader asked for.
        let held = |call: usize| {
            let first = (call * reader.advance).saturating_sub(padding);
            reader
                .rows_needed(call)
                .min(size.height)
                .next_multiple_of(writer.made)
                .saturating_sub(first)
        };
        let written = size.width.next_multiple_of(writer.tile) + 2 * padding;
        // Tiles overlap by two columns.
        let read = (size.width + 2 * padding).saturating_sub(2).next_multiple_of(reader.tile) + 2;
        let columns = if reader.tile > 1 { written.max(read) } else { written };
        // A pixel that does not fill its last vector is read and written as if it did.
        let slack = if pitch.is_multiple_of(LANES) { 0 } else { LANES };
        let line = (columns * pitch + slack).next_multiple_of(LANES);
        let capacity = (0..=writer.made).map(held).fold(0, usize::max);
        Self { images, size, pitch, line, padding, capacity }
    }

    pub fn len(&self) -> usize {
        (self.capacity + 1) * self.row_len()
    }

    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.images * self.line
    }

    /// For a reader, where row `y` of the padded tensor starts. Rows past its end are zeros.
    #[inline(always)]
    pub fn read_at(&self, y: usize) -> usize {
        let inside = y.checked_sub(self.padding).filter(|&y| y < self.size.height);
        inside.map_or(self.capacity, |y| y % self.capacity) * self.row_len()
    }

    /// For a writer, where the first value of the tensor's row `y` goes.
    #[inline(always)]
    pub fn write_at(&self, y: usize) -> usize {
        y % self.capacity * self.row_len() + self.padding * self.pitch
    }

    /// Before the first read.
    pub fn zero_spare_row(&self, buffer: &mut [f32]) {
        buffer[self.capacity * self.row_len()..self.len()].fill(0.0);
    }

    /// After rows are written, since a writer may leave junk past their width.
    pub fn zero_sides(&self, buffer: &mut [f32], rows: Range<usize>) {
        let left = self.padding * self.pitch;
        let right = left + self.size.width * self.pitch;
        for y in rows.start..rows.end.min(self.size.height) {
            let row = &mut buffer[self.write_at(y) - left..][..self.row_len()];
            for line in row.chunks_exact_mut(self.line) {
                line[..left].fill(0.0);
                line[right..].fill(0.0);
            }
        }
    }
}

/// One call's work: the output rows from `top` on, as many as the kernel makes at once.
pub(crate) struct Band<'a> {
    pub input: &'a [f32],
    pub from: Ring,
    pub output: &'a mut [f32],
    pub to: Ring,
    pub top: usize,
}
