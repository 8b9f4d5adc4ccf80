//! Index specifications, and what they select from a layout.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::layout::{Dims, check_size, from_either_end};
use super::walk::walk;
use super::{ArrayError, Layout, Order, Result};

/// What to take from one axis. Negative positions count from the end.
///
/// Integers, ranges and vectors convert: `&[2.into(), (1..).into(), Index::All]`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Index {
    /// One position. The axis is dropped.
    Point(isize),
    /// Python's `start:end:step`, clamped to the axis.
    Interval {
        /// The first position, or the end that `step` leads away from.
        start: Option<isize>,
        /// The position to stop before, or past the end that `step` leads to.
        end: Option<isize>,
        /// Not zero. Negative runs backwards.
        step: isize,
    },
    /// The whole axis.
    All,
    /// A new axis of length 1. It uses up no axis of the source.
    NewAxis,
    /// These positions, in this order. Several lists select every combination, as `numpy.ix_`.
    List(Vec<isize>),
}

impl Index {
    /// `Index::interval(1, None, 2)` is Python's `1::2`.
    pub fn interval(
        start: impl Into<Option<isize>>,
        end: impl Into<Option<isize>>,
        step: isize,
    ) -> Self {
        Self::Interval { start: start.into(), end: end.into(), step }
    }
}

macro_rules! index_from {
    ($($type:ty: $value:pat => $index:expr;)*) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Self { $index }
        }
    )*};
}
index_from! {
    isize: position => Self::Point(position);
    Vec<isize>: positions => Self::List(positions);
    Range<isize>: range => Self::interval(range.start, range.end, 1);
    RangeFrom<isize>: range => Self::interval(range.start, None, 1);
    RangeTo<isize>: range => Self::interval(None, range.end, 1);
    RangeFull: _ => Self::All;
}

/// What a list of [`Index`]es selects, worked out without any elements.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    /// A listed axis has the list's length here, and stride 0.
    strided: Layout,
    /// Each listed axis of the result, with the distance to each of its positions.
    lists: Vec<(usize, Vec<isize>)>,
    starts: Dims<usize>,
}

impl Selection {
    /// The shape of the result.
    pub fn shape(&self) -> &[usize] {
        self.strided.shape()
    }

    /// The strides and offset of the result, unless a list makes it uneven.
    pub fn layout(&self) -> Option<&Layout> {
        self.lists.is_empty().then_some(&self.strided)
    }

    /// The first position taken on each axis of the source.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// Whether the result is a row-major view with no gaps.
    pub fn is_contiguous(&self) -> bool {
        self.layout().is_some_and(|layout| layout.is_contiguous(Order::RowMajor))
    }

    /// Where each selected element lies in the source's buffer, in row-major order.
    pub fn offsets(&self) -> Vec<usize> {
        let mut offsets = Vec::with_capacity(self.strided.len());
        walk([&self.strided], |[run]| offsets.extend(run.offsets()));
        for (axis, distances) in &self.lists {
            let inner: usize = self.shape()[axis + 1..].iter().product();
            for (block, &distance) in offsets.chunks_mut(inner.max(1)).zip(distances.iter().cycle())
            {
                block.iter_mut().for_each(|at| *at = at.wrapping_add_signed(distance));
            }
        }
        offsets
    }
}

impl Layout {
    /// Resolves index specifications. Missing trailing ones mean [`Index::All`].
    pub fn select(&self, indices: &[Index]) -> Result<Selection> {
        let count = indices.iter().filter(|index| **index != Index::NewAxis).count();
        let Some(missing) = self.shape.len().checked_sub(count) else {
            return Err(ArrayError::TooManyIndices { count, shape: self.shape.to_vec() });
        };
        let mut axes: Dims<(usize, isize)> = Dims::new();
        let mut offset = self.offset;
        let mut lists = Vec::new();
        let mut starts = Dims::new();
        for index in indices.iter().chain(std::iter::repeat_n(&Index::All, missing)) {
            let axis = starts.len();
            let start = match index {
                Index::NewAxis => {
                    axes.push((1, 0));
                    continue;
                }
                Index::All => {
                    axes.push((self.shape[axis], self.strides[axis]));
                    0
                }
                Index::Point(position) => self.position(*position, axis)?,
                &Index::Interval { start, end, step } => {
                    let (first, len) = clamp_interval(start, end, step, self.shape[axis])?;
                    axes.push((len, self.strides[axis] * if len > 1 { step } else { 1 }));
                    first
                }
                Index::List(positions) => {
                    let first = positions.first().map_or(Ok(0), |&p| self.position(p, axis))?;
                    let distances = positions.iter().map(|&p| {
                        Ok((self.position(p, axis)? as isize - first as isize) * self.strides[axis])
                    });
                    lists.push((axes.len(), distances.collect::<Result<_>>()?));
                    axes.push((positions.len(), 0));
                    first
                }
            };
            offset = offset.wrapping_add_signed(start as isize * self.strides[axis]);
            starts.push(start);
        }
        let (shape, strides): (Dims<usize>, _) = axes.into_iter().unzip();
        check_size(&shape)?;
        Ok(Selection { strided: Layout { shape, strides, offset }, lists, starts })
    }

    fn position(&self, position: isize, axis: usize) -> Result<usize> {
        from_either_end(position, self.shape[axis])
            .ok_or_else(|| self.out_of_range(position as i64, axis))
    }

    pub(super) fn out_of_range(&self, index: i64, axis: usize) -> ArrayError {
        ArrayError::IndexOutOfRange { index, axis, shape: self.shape.to_vec() }
    }
}

/// The first position and the number of positions.
fn clamp_interval(
    start: Option<isize>,
    end: Option<isize>,
    step: isize,
    len: usize,
) -> Result<(usize, usize)> {
    let len = len as isize;
    let (from, to) = match step {
        0 => return Err(ArrayError::ZeroStep),
        1.. => (0, len),
        _ => (len - 1, -1),
    };
    let clamp = |p: isize| (if p < 0 { p + len } else { p }).clamp(from.min(to), from.max(to));
    let first = start.map_or(from, clamp);
    let end = end.map_or(to, clamp);
    let span = ((end - first) * step.signum()).max(0) as usize;
    Ok((if span == 0 { 0 } else { first as usize }, span.div_ceil(step.unsigned_abs())))
}
