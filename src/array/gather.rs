//! Reading and writing at listed positions.

use std::ops::{Deref, DerefMut};

use super::base::buffer_for;
use super::walk::walk;
use super::{Array, ArrayBase, ArrayView, Index, Layout, Operand, Order, Result};

/// What [`take`](ArrayBase::take) and [`pick`](ArrayBase::pick) do with an index outside the axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutOfRange {
    /// Take it modulo the length.
    Wrap,
    /// Move it to the nearer end. A negative index becomes 0.
    Clip,
    /// Return an error. A negative index counts from the end.
    Refuse,
}

impl OutOfRange {
    #[inline]
    pub(super) fn resolve(self, index: i64, layout: &Layout, axis: usize) -> Result<isize> {
        let len = layout.shape[axis] as i64;
        let position = match self {
            _ if (0..len).contains(&index) => index,
            Self::Wrap if len > 0 => index.rem_euclid(len),
            Self::Clip if len > 0 => index.clamp(0, len - 1),
            Self::Refuse if (-len..0).contains(&index) => index + len,
            _ => return Err(layout.out_of_range(index, axis)),
        };
        Ok(position as isize)
    }
}

/// The layouts that spread indices or values over a result.
impl Layout {
    pub(super) fn spread_for_take(
        &self,
        axis: usize,
        indices: &[i64],
        mode: OutOfRange,
    ) -> Result<Self> {
        let mut shape = self.shape.clone();
        shape[axis] = indices.len();
        for &index in indices {
            mode.resolve(index, self, axis)?;
        }
        let mut spread = Layout::packed(&shape[axis..=axis]);
        spread.shape.resize(shape.len() - axis, 1);
        spread.strides.resize(shape.len() - axis, 0);
        spread.broadcast(&shape)
    }

    pub(super) fn spread_for_pick(&self, axis: usize, mut indices: ArrayView<i64>) -> Result<Self> {
        if indices.ndim() + 1 == self.shape.len() {
            indices = indices.expand(axis as isize)?;
        }
        let mut shape = self.shape.clone();
        shape[axis] = 1;
        indices.layout.broadcast(&shape)
    }

    /// Broadcast, or if the shapes differ only by axes of length 1, reshaped.
    pub(super) fn fitted_to(&self, shape: &[usize]) -> Result<Self> {
        self.broadcast(shape).or_else(|mismatch| {
            let long = |side: &&usize| **side != 1;
            let alike = shape.iter().filter(long).eq(self.shape.iter().filter(long));
            if alike { self.reshaped(shape) } else { Err(mismatch) }
        })
    }
}

impl<T: Copy, S: Deref<Target = [T]>> ArrayBase<S> {
    /// A copy of a selection. Unlike [`slice`](Self::slice), it accepts [`Index::List`].
    pub fn gather(&self, indices: &[Index]) -> Result<Array<T>> {
        let selection = self.layout.select(indices)?;
        let layout = Layout::packed(selection.shape());
        let mut data = buffer_for(&layout)?;
        data.extend(selection.offsets().into_iter().map(|at| self.data[at]));
        Ok(ArrayBase { data, layout })
    }

    /// The listed positions along one axis, with all of the other axes.
    pub fn take(&self, axis: isize, indices: &[i64], mode: OutOfRange) -> Result<Array<T>> {
        let axis = self.layout.axis(axis)?;
        self.read_along(axis, indices, &self.layout.spread_for_take(axis, indices, mode)?, mode)
    }

    /// One element for each position on the other axes; `axis` stays, with length 1.
    ///
    /// `indices` has this array's shape without `axis`, or broadcasts to the result's shape.
    pub fn pick(
        &self,
        axis: isize,
        indices: impl Operand<i64>,
        mode: OutOfRange,
    ) -> Result<Array<T>> {
        let axis = self.layout.axis(axis)?;
        let indices = indices.as_view();
        self.read_along(
            axis,
            indices.data,
            &self.layout.spread_for_pick(axis, indices.view())?,
            mode,
        )
    }

    /// For each position of `spread`, the element at its index along `axis`.
    fn read_along(
        &self,
        axis: usize,
        indices: &[i64],
        spread: &Layout,
        mode: OutOfRange,
    ) -> Result<Array<T>> {
        let layout = Layout::new(spread.shape(), Order::RowMajor)?;
        let mut data = buffer_for(&layout)?;
        let mut outcome = Ok(());
        let mut lanes = Layout { shape: spread.shape.clone(), ..self.layout.clone() };
        let stride = std::mem::take(&mut lanes.strides[axis]);
        walk([&lanes, spread], |[lanes, at]| {
            for (lane, at) in lanes.offsets().zip(at.offsets()) {
                match mode.resolve(indices[at], &self.layout, axis) {
                    Ok(index) => data.push(self.data[lane.wrapping_add_signed(index * stride)]),
                    Err(error) => outcome = Err(error),
                }
            }
        });
        outcome.map(|()| ArrayBase { data, layout })
    }
}

impl<T: Copy, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// Sets a selection (`&[]` is everything) from a scalar, or from an array that broadcasts to
    /// it. An array also fits if the shapes differ only by axes of length 1, as `[10]` and
    /// `[1, 10, 1]` do.
    pub fn assign(&mut self, indices: &[Index], values: impl Operand<T>) -> Result<()> {
        let selection = self.layout.select(indices)?;
        let values = values.as_view();
        let spread = values.layout.fitted_to(selection.shape())?;
        let values = ArrayBase { data: values.data, layout: spread };
        if let Some(layout) = selection.layout() {
            let mut target = ArrayBase { data: &mut *self.data, layout: layout.clone() };
            return target.zip_in_place(&values, |_, value| value);
        }
        for (at, value) in selection.offsets().into_iter().zip(values.to_vec()) {
            self.data[at] = value;
        }
        Ok(())
    }
}
