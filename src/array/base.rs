//! The array type: making one, and reading its elements.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::walk::walk;
use super::{ArrayError, Element, Layout, Order, Result};

/// A buffer and a [`Layout`]. Use it through [`Array`], [`ArrayView`] and [`ArrayViewMut`].
#[derive(Clone)]
pub struct ArrayBase<S> {
    pub(super) data: S,
    pub(super) layout: Layout,
}

/// An array that owns its elements.
pub type Array<T> = ArrayBase<Vec<T>>;
/// A view of another array's elements.
pub type ArrayView<'a, T> = ArrayBase<&'a [T]>;
/// A view through which elements can be changed.
pub type ArrayViewMut<'a, T> = ArrayBase<&'a mut [T]>;
/// A view where one was possible, and otherwise a copy.
pub type CowArray<'a, T> = ArrayBase<Cow<'a, [T]>>;

/// The right-hand side of an operation: a scalar, or a reference to an array.
pub trait Operand<T> {
    /// The operand as a view. A scalar has no axes.
    fn as_view(&self) -> ArrayView<'_, T>;
}

impl<T: Element> Operand<T> for T {
    fn as_view(&self) -> ArrayView<'_, T> {
        ArrayBase { data: std::slice::from_ref(self), layout: Layout::packed(&[]) }
    }
}

impl<T: Copy, S: Deref<Target = [T]>> Operand<T> for &ArrayBase<S> {
    fn as_view(&self) -> ArrayView<'_, T> {
        self.view()
    }
}

/// Room for an array's elements, or an error where allocating it would abort.
pub(super) fn buffer_for<T>(layout: &Layout) -> Result<Vec<T>> {
    let mut data = Vec::new();
    data.try_reserve_exact(layout.len()).map_err(|_| ArrayError::overflow(layout.shape()))?;
    Ok(data)
}

impl<T: Copy> Array<T> {
    /// An array of row-major values.
    pub fn from_vec(shape: &[usize], values: Vec<T>) -> Result<Self> {
        Self::from_buffer(shape, Order::RowMajor, values)
    }

    /// An array with one value throughout.
    pub fn full(shape: &[usize], value: T) -> Result<Self> {
        let layout = Layout::new(shape, Order::RowMajor)?;
        let mut data = buffer_for(&layout)?;
        data.resize(layout.len(), value);
        Ok(Self { data, layout })
    }

    /// An array of zeros, or of `false`.
    pub fn zeros(shape: &[usize]) -> Result<Self>
    where
        T: Default,
    {
        Self::full(shape, T::default())
    }

    /// An array with no axes and one element.
    pub fn scalar(value: T) -> Self {
        Self { data: vec![value], layout: Layout::packed(&[]) }
    }

    /// The elements in row-major order, without a copy if they already are.
    pub fn into_vec(self) -> Vec<T> {
        if self.data.len() == self.len() && self.is_contiguous() {
            self.data
        } else {
            self.to_vec()
        }
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(data: Vec<T>) -> Self {
        Self { layout: Layout::packed(&[data.len()]), data }
    }
}

impl<'a, T> From<&'a [T]> for ArrayView<'a, T> {
    fn from(data: &'a [T]) -> Self {
        Self { layout: Layout::packed(&[data.len()]), data }
    }
}

impl<T: Copy, S: Deref<Target = [T]>> ArrayBase<S> {
    /// An array over a vector, a slice or a mutable slice that has exactly the shape's elements.
    pub fn from_buffer(shape: &[usize], order: Order, data: S) -> Result<Self> {
        let layout = Layout::new(shape, order)?;
        if layout.len() != data.len() {
            return Err(ArrayError::mismatch(shape, &[data.len()]));
        }
        Ok(Self { data, layout })
    }

    /// The shape, strides and offset.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether some axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are row-major with no gaps. [`Layout::is_contiguous`] takes an order.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous(Order::RowMajor)
    }

    /// The element at a position, if there is one.
    pub fn get(&self, position: &[usize]) -> Option<T> {
        self.layout.locate(position).map(|offset| self.data[offset])
    }

    /// The elements, if they are [contiguous](Self::is_contiguous).
    pub fn as_slice(&self) -> Option<&[T]> {
        self.contiguous_range().map(|range| &self.data[range])
    }

    /// A view of the whole array.
    pub fn view(&self) -> ArrayView<'_, T> {
        ArrayBase { data: &self.data, layout: self.layout.clone() }
    }

    /// Calls `visit` on each element, in row-major order.
    pub fn for_each(&self, mut visit: impl FnMut(T)) {
        walk([&self.layout], |[run]| run.offsets().for_each(|at| visit(self.data[at])));
    }

    /// The elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.collect(|value| value)
    }

    /// A row-major copy.
    pub fn to_owned(&self) -> Array<T> {
        ArrayBase { data: self.to_vec(), layout: Layout::packed(self.shape()) }
    }

    pub(super) fn collect<U>(&self, mut f: impl FnMut(T) -> U) -> Vec<U> {
        let data = &*self.data;
        let mut out = Vec::with_capacity(self.len());
        walk([&self.layout], |[run]| match run.stride {
            1 => out.extend(data[run.range()].iter().map(|&value| f(value))),
            _ => out.extend(run.offsets().map(|at| f(data[at]))),
        });
        out
    }

    fn contiguous_range(&self) -> Option<std::ops::Range<usize>> {
        let start = if self.is_empty() { 0 } else { self.layout.offset };
        self.is_contiguous().then(|| start..start + self.len())
    }
}

impl<T: Copy, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// A mutable view of the whole array.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayBase { data: &mut self.data, layout: self.layout.clone() }
    }

    /// The element at a position, if there is one.
    pub fn get_mut(&mut self, position: &[usize]) -> Option<&mut T> {
        self.layout.locate(position).map(|offset| &mut self.data[offset])
    }

    /// The elements, if they are [contiguous](Self::is_contiguous).
    pub fn as_slice_mut(&mut self) -> Option<&mut [T]> {
        self.contiguous_range().map(|range| &mut self.data[range])
    }
}

impl<T, S, R> PartialEq<ArrayBase<R>> for ArrayBase<S>
where
    T: Copy + PartialEq,
    S: Deref<Target = [T]>,
    R: Deref<Target = [T]>,
{
    fn eq(&self, other: &ArrayBase<R>) -> bool {
        let mut equal = self.shape() == other.shape();
        if equal {
            walk([&self.layout, &other.layout], |[a, b]| {
                equal &= a.offsets().zip(b.offsets()).all(|(a, b)| self.data[a] == other.data[b]);
            });
        }
        equal
    }
}

impl<T: Copy + fmt::Debug, S: Deref<Target = [T]>> fmt::Debug for ArrayBase<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array{:?} {:?}", self.shape(), self.to_vec())
    }
}
