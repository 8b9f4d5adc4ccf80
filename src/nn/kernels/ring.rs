//! How kernels see a tensor: a few of its rows at a time, in a buffer that wraps around.

use super::Lanes;

/// The layout of a tensor whose rows are `[channel][column]`, and take turns in a small buffer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ring {
    pub height: usize,
    pub channels: usize,
    pub width: usize,
    /// From one channel to the next. What lies past the width is junk, and is never read.
    pub stride: usize,
    /// The rows that are held at once.
    pub capacity: usize,
}

impl Ring {
    /// A tensor that is all there, without gaps.
    pub fn whole([height, channels, width]: [usize; 3]) -> Self {
        Self { height, channels, width, stride: width, capacity: height }
    }

    pub fn len(&self) -> usize {
        self.capacity * self.row_len()
    }

    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.channels * self.stride
    }

    #[inline(always)]
    pub fn row_start(&self, y: usize) -> usize {
        y % self.capacity * self.row_len()
    }

    /// Rows past the end repeat the last one.
    #[inline(always)]
    pub fn row<'a>(&self, buffer: &'a [Lanes], y: usize) -> &'a [Lanes] {
        &buffer[self.row_start(y.min(self.height - 1))..][..self.row_len()]
    }

    #[inline(always)]
    pub fn row_mut<'a>(&self, buffer: &'a mut [Lanes], y: usize) -> &'a mut [Lanes] {
        &mut buffer[self.row_start(y)..][..self.row_len()]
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
