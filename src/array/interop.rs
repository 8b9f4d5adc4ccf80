//! Conversions to and from `ndarray`.

use std::borrow::Cow;

use ndarray::{Dimension, IxDyn, ShapeBuilder, StrideShape};

use super::{Array, ArrayView, ArrayViewMut, CowArray, Layout};

/// How far below the first element the lowest one lies.
fn reach_back(shape: &[usize], strides: &[isize]) -> usize {
    let backwards = shape.iter().zip(strides).filter(|(_, stride)| **stride < 0);
    backwards.map(|(side, stride)| side.saturating_sub(1) * stride.unsigned_abs()).sum()
}

/// The layout of an ndarray whose buffer starts at its lowest element.
fn layout_of(shape: &[usize], strides: &[isize]) -> Layout {
    Layout { shape: shape.into(), strides: strides.into(), offset: reach_back(shape, strides) }
}

/// Where ndarray's buffer must start, and its description of the layout.
fn describe(layout: &Layout) -> (usize, StrideShape<IxDyn>) {
    let shape = IxDyn(layout.shape());
    if layout.len() == 0 {
        return (0, shape.into());
    }
    // ndarray takes negative strides in two's complement.
    let strides: Vec<usize> = layout.strides.iter().map(|&stride| stride as usize).collect();
    (layout.offset - reach_back(&layout.shape, &layout.strides), shape.strides(IxDyn(&strides)))
}

const VALID: &str = "a layout stays inside its buffer, and a mutable one never overlaps itself";

/// Never copies.
impl<'a, T> From<ArrayView<'a, T>> for ndarray::ArrayViewD<'a, T> {
    fn from(view: ArrayView<'a, T>) -> Self {
        let (start, shape) = describe(&view.layout);
        Self::from_shape(shape, &view.data[start..]).expect(VALID)
    }
}

/// Never copies.
impl<'a, T> From<ArrayViewMut<'a, T>> for ndarray::ArrayViewMutD<'a, T> {
    fn from(view: ArrayViewMut<'a, T>) -> Self {
        let (start, shape) = describe(&view.layout);
        Self::from_shape(shape, &mut view.data[start..]).expect(VALID)
    }
}

/// Keeps the buffer. Elements move only if the array was sliced away from the buffer's start.
impl<T> From<Array<T>> for ndarray::ArrayD<T> {
    fn from(mut array: Array<T>) -> Self {
        let (start, shape) = describe(&array.layout);
        array.data.drain(..if array.layout.len() == 0 { array.data.len() } else { start });
        Self::from_shape_vec(shape, array.data).expect(VALID)
    }
}

/// Never copies.
impl<T, D: Dimension> From<ndarray::Array<T, D>> for Array<T> {
    fn from(array: ndarray::Array<T, D>) -> Self {
        let layout = layout_of(array.shape(), array.strides());
        let (data, offset) = array.into_raw_vec_and_offset();
        Self { data, layout: Layout { offset: offset.unwrap_or(0), ..layout } }
    }
}

/// Copies only a view with gaps, since the gaps may belong to someone else.
impl<'a, T: Copy, D: Dimension> From<ndarray::ArrayView<'a, T, D>> for CowArray<'a, T> {
    fn from(view: ndarray::ArrayView<'a, T, D>) -> Self {
        match view.to_slice_memory_order() {
            Some(data) => {
                Self { data: Cow::Borrowed(data), layout: layout_of(view.shape(), view.strides()) }
            }
            None => {
                Self { data: view.iter().copied().collect(), layout: Layout::packed(view.shape()) }
            }
        }
    }
}

/// Never copies, so a view with gaps is refused.
impl<'a, T, D: Dimension> TryFrom<ndarray::ArrayViewMut<'a, T, D>> for ArrayViewMut<'a, T> {
    type Error = super::ArrayError;

    fn try_from(view: ndarray::ArrayViewMut<'a, T, D>) -> super::Result<Self> {
        let layout = layout_of(view.shape(), view.strides());
        let data = view.into_slice_memory_order().ok_or_else(|| layout.needs_copy())?;
        Ok(Self { data, layout })
    }
}
