//! How kernels see a tensor: a few of its rows at a time, in a buffer that wraps around.
//!
//! Padding is kept here, so no kernel knows of it: writers see the tensor itself, and readers a
//! larger one with zeros around it.

use std::ops::Range;

use crate::simd::Lanes;

/// The layout of a tensor whose rows are `[channel][column]`, and take turns in a small buffer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ring {
    pub height: usize,
    pub channels: usize,
    pub width: usize,
    /// 0 or 1. With 1, each line has a zero at either end, and a spare row of zeros comes last.
    pub padding: usize,
    /// From one channel to the next. What lies past the padded width is junk, and is never read.
    pub stride: usize,
    /// The rows that are held at once.
    pub capacity: usize,
}

impl Ring {
    /// A tensor that is all there, without gaps.
    pub fn whole([height, channels, width]: [usize; 3]) -> Self {
        Self { height, channels, width, padding: 0, stride: width, capacity: height }
    }

    pub fn len(&self) -> usize {
        (self.capacity + self.padding) * self.row_len()
    }

    #[inline(always)]
    pub fn padded_width(&self) -> usize {
        self.width + 2 * self.padding
    }

    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.channels * self.stride
    }

    /// For a reader, row `y` of the padded tensor. Without padding, rows past the end repeat the
    /// last one.
    #[inline(always)]
    pub fn row<'a>(&self, buffer: &'a [Lanes], y: usize) -> &'a [Lanes] {
        let slot = if self.padding == 0 {
            y.min(self.height - 1) % self.capacity
        } else if (1..=self.height).contains(&y) {
            (y - 1) % self.capacity
        } else {
            self.capacity
        };
        &buffer[slot * self.row_len()..][..self.row_len()]
    }

    /// For a writer, where the first value of the tensor's row `y` goes.
    #[inline(always)]
    pub fn row_start(&self, y: usize) -> usize {
        y % self.capacity * self.row_len() + self.padding
    }

    #[inline(always)]
    pub fn row_mut<'a>(&self, buffer: &'a mut [Lanes], y: usize) -> &'a mut [Lanes] {
        &mut buffer[self.row_start(y)..][..self.row_len()]
    }

    /// Before the first read.
    pub fn zero_spare_row(&self, buffer: &mut [Lanes]) {
        buffer[self.capacity * self.row_len()..self.len()].fill(Lanes::ZERO);
    }

    /// After rows are written, since a writer may leave junk past their width.
    pub fn zero_sides(&self, buffer: &mut [Lanes], rows: Range<usize>) {
        if self.padding == 0 {
            return;
        }
        for y in rows {
            let row = &mut buffer[self.row_start(y) - 1..][..self.row_len()];
            for line in row.chunks_exact_mut(self.stride) {
                line[0] = Lanes::ZERO;
                line[self.width + 1] = Lanes::ZERO;
            }
        }
    }
}

/// One call's work: the output rows from `top` on, as many as the kernel makes at once.
pub(crate) struct Band<'a> {
    pub input: &'a [Lanes],
    pub from: Ring,
    pub output: &'a mut [Lanes],
    pub to: Ring,
    pub top: usize,
}
