//! Other arrangements of the same elements. Nothing here copies.

use std::ops::{Deref, DerefMut};

use super::layout::from_either_end;
use super::{ArrayBase, ArrayError, ArrayView, ArrayViewMut, Index, Result};

/// The methods that take `self` work alike on arrays and views. To keep the array, start from
/// [`view`](Self::view): `a.view().transpose()`.
impl<T: Copy, S: Deref<Target = [T]>> ArrayBase<S> {
    /// A view of a selection. An [`Index::List`] needs [`gather`](Self::gather) instead.
    pub fn slice(&self, indices: &[Index]) -> Result<ArrayView<'_, T>> {
        self.view().into_slice(indices)
    }

    /// Like [`slice`](Self::slice), keeping the kind of array and a view's lifetime.
    pub fn into_slice(self, indices: &[Index]) -> Result<Self> {
        let selection = self.layout.select(indices)?;
        let layout = selection.layout().ok_or_else(|| self.layout.needs_copy())?.clone();
        Ok(Self { layout, ..self })
    }

    /// Reverses the order of the axes.
    pub fn transpose(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// Reorders the axes: new axis `i` is old axis `axes[i]`.
    pub fn permute(self, axes: &[isize]) -> Result<Self> {
        if axes.len() != self.ndim() {
            return Err(ArrayError::WrongRank { expected: axes.len(), shape: self.shape().into() });
        }
        let axes = self.layout.distinct_axes(axes)?;
        Ok(Self { layout: self.layout.with_axes(axes.into_iter()), ..self })
    }

    /// Gives the row-major sequence of elements a new shape. Where the strides forbid that, the
    /// error is [`ArrayError::NeedsCopy`], and [`to_owned`](Self::to_owned) makes it possible.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.reshaped(shape)?, ..self })
    }

    /// Drops every axis of length 1.
    pub fn squeeze(self) -> Self {
        let kept = (0..self.ndim()).filter(|&axis| self.shape()[axis] != 1);
        Self { layout: self.layout.with_axes(kept), ..self }
    }

    /// Drops one axis, which must have length 1.
    pub fn squeeze_axis(self, axis: isize) -> Result<Self> {
        let dropped = self.layout.axis(axis)?;
        if self.shape()[dropped] != 1 {
            return Err(ArrayError::bad_axis(axis, self.shape()));
        }
        let kept = (0..self.ndim()).filter(|&axis| axis != dropped);
        Ok(Self { layout: self.layout.with_axes(kept), ..self })
    }

    /// Adds an axis of length 1, which becomes axis `axis` of the result.
    pub fn expand(mut self, axis: isize) -> Result<Self> {
        let at = from_either_end(axis, self.ndim() + 1)
            .ok_or_else(|| ArrayError::bad_axis(axis, self.shape()))?;
        self.layout.shape.insert(at, 1);
        self.layout.strides.insert(at, 0);
        Ok(self)
    }

    /// A view that repeats the elements to fill a larger shape.
    pub fn broadcast(&self, shape: &[usize]) -> Result<ArrayView<'_, T>> {
        if shape.len() < self.ndim() {
            return Err(ArrayError::mismatch(self.shape(), shape));
        }
        Ok(ArrayBase { data: &self.data, layout: self.layout.broadcast(shape)? })
    }
}

impl<T: Copy, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// A mutable view of a selection.
    pub fn slice_mut(&mut self, indices: &[Index]) -> Result<ArrayViewMut<'_, T>> {
        self.view_mut().into_slice(indices)
    }
}
