//! The memory that a run of a network works in.

use super::kernels::Ring;
use super::step::Scratch;
use crate::Result;
use crate::array::{ArrayView, Order};
use crate::simd::Lanes;

/// Room for the usual networks. Pages cost nothing until they are used, but moving them does.
const RESERVED_LANES: usize = 1 << 16;

/// Buffers that grow to the largest job and are then reused.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The input and every step's output, end to end.
    pub(super) rings: Vec<Lanes>,
    pub(super) progress: Vec<Progress>,
    pub(super) scratch: Scratch,
    pub(super) output: Vec<Lanes>,
}

/// Where a ring is, and how many calls have added to it.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub ring: Ring,
    pub start: usize,
    pub calls: usize,
}

pub(super) fn grow(buffer: &mut Vec<Lanes>, len: usize) {
    if buffer.len() < len {
        buffer.reserve(len.max(RESERVED_LANES) - buffer.len());
        buffer.resize(len, Lanes::ZERO);
    }
}

/// The tensor at the start of a buffer.
pub(super) fn view_of(buffer: &[Lanes], shape: [usize; 3]) -> Result<ArrayView<'_, Lanes>> {
    Ok(ArrayView::from_buffer(&shape, Order::RowMajor, &buffer[..shape.iter().product()])?)
}
