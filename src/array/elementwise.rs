//! Element-wise maths, copying and in place.

use std::ops::{Deref, DerefMut};

use super::base::buffer_for;
use super::element::{larger, smaller};
use super::layout::broadcast_shape;
use super::walk::walk;
use super::{Array, ArrayBase, ArrayView, Element, Float, Layout, Number, Operand, Result};

/// An operation on two scalars, for choosing one at run time. [`Number`] has the integer rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a / b`
    Divide,
    /// `a` modulo `b`, with the sign of `b`.
    Remainder,
    /// `b - a`
    ReverseSubtract,
    /// `b / a`
    ReverseDivide,
    /// The smaller, or NaN if either is.
    Minimum,
    /// The larger, or NaN if either is.
    Maximum,
}

/// Chooses the operation outside the loop, so that each loop is compiled for one and vectorises.
macro_rules! with_function {
    ($op:expr, $f:ident => $body:expr) => {
        with_function!($op, $f, $body,
            Add: T::plus, Subtract: T::minus, Multiply: T::times, Divide: T::over,
            Remainder: T::modulo, ReverseSubtract: |a: T, b: T| b.minus(a),
            ReverseDivide: |a: T, b: T| b.over(a), Minimum: smaller::<T>, Maximum: larger::<T>)
    };
    ($op:expr, $f:ident, $body:expr, $($variant:ident: $function:expr),*) => {
        match $op {
            $(BinaryOp::$variant => {
                let $f = $function;
                $body
            })*
        }
    };
}

impl BinaryOp {
    /// The operation on two scalars.
    pub fn apply<T: Number>(self, a: T, b: T) -> T {
        with_function!(self, f => f(a, b))
    }
}

impl<T: Copy, S: Deref<Target = [T]>> ArrayBase<S> {
    /// A new array of `f` of each element, visited in no particular order.
    pub fn map<U: Copy>(&self, f: impl Fn(T) -> U) -> Array<U> {
        let by_columns = self.layout.prefers_columns();
        let source = self.view().transpose_if(by_columns);
        let layout = Layout::packed(source.shape());
        ArrayBase { data: source.collect(f), layout }.transpose_if(by_columns)
    }

    /// A new array of `f` of each pair of elements, after broadcasting both sides.
    pub fn zip_map<R: Copy, U: Copy>(
        &self,
        other: impl Operand<R>,
        f: impl Fn(T, R) -> U,
    ) -> Result<Array<U>> {
        let other = other.as_view();
        let shape = broadcast_shape(self.shape(), other.shape())?;
        let by_columns = self.layout.prefers_columns();
        let left = self.broadcast(&shape)?.transpose_if(by_columns);
        let right = other.broadcast(&shape)?.transpose_if(by_columns);
        let layout = Layout::packed(left.shape());
        let a = left.data;
        let b = right.data;
        let mut data = buffer_for(&layout)?;
        walk([&left.layout, &right.layout], |[i, j]| match (i.stride, j.stride) {
            (1, 1) => data.extend(a[i.range()].iter().zip(&b[j.range()]).map(|(&a, &b)| f(a, b))),
            (1, 0) => {
                let b = b[j.start];
                let f = &f;
                data.extend(a[i.range()].iter().map(move |&a| f(a, b)));
            }
            _ => data.extend(i.offsets().zip(j.offsets()).map(|(i, j)| f(a[i], b[j]))),
        });
        Ok(ArrayBase { data, layout }.transpose_if(by_columns))
    }

    pub(super) fn transpose_if(self, wanted: bool) -> Self {
        if wanted { self.transpose() } else { self }
    }
}

impl<T: Copy, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// Replaces each element by `f` of it.
    pub fn map_in_place(&mut self, f: impl Fn(T) -> T) {
        let by_columns = self.layout.prefers_columns();
        let ArrayBase { data, layout } = self.view_mut().transpose_if(by_columns);
        walk([&layout], |[run]| match run.stride {
            1 => data[run.range()].iter_mut().for_each(|a| *a = f(*a)),
            _ => run.offsets().for_each(|at| data[at] = f(data[at])),
        });
    }

    /// Replaces each element by `f` of it and of `other`, which is broadcast to this shape.
    pub fn zip_in_place<R: Copy>(
        &mut self,
        other: impl Operand<R>,
        f: impl Fn(T, R) -> T,
    ) -> Result<()> {
        let other = other.as_view();
        let by_columns = self.layout.prefers_columns();
        let right: ArrayView<R> = other.broadcast(self.shape())?.transpose_if(by_columns);
        let ArrayBase { data: a, layout } = self.view_mut().transpose_if(by_columns);
        let b = right.data;
        walk([&layout, &right.layout], |[i, j]| match (i.stride, j.stride) {
            (1, 1) => a[i.range()].iter_mut().zip(&b[j.range()]).for_each(|(a, &b)| *a = f(*a, b)),
            (1, 0) => {
                let b = b[j.start];
                a[i.range()].iter_mut().for_each(|a| *a = f(*a, b));
            }
            _ => i.offsets().zip(j.offsets()).for_each(|(i, j)| a[i] = f(a[i], b[j])),
        });
        Ok(())
    }
}

impl<T: Element, S: Deref<Target = [T]>> ArrayBase<S> {
    /// The larger of each element and a scalar or broadcast array. NaN wins.
    pub fn maximum(&self, other: impl Operand<T>) -> Result<Array<T>> {
        self.zip_map(other, larger)
    }

    /// The smaller of each element and a scalar or broadcast array. NaN wins.
    pub fn minimum(&self, other: impl Operand<T>) -> Result<Array<T>> {
        self.zip_map(other, smaller)
    }
}

impl<T: Element, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// [`maximum`](Self::maximum), in place.
    pub fn maximum_in_place(&mut self, other: impl Operand<T>) -> Result<()> {
        self.zip_in_place(other, larger)
    }

    /// [`minimum`](Self::minimum), in place.
    pub fn minimum_in_place(&mut self, other: impl Operand<T>) -> Result<()> {
        self.zip_in_place(other, smaller)
    }
}

impl<T: Number, S: Deref<Target = [T]>> ArrayBase<S> {
    /// Any binary operation. It is also the fallible form of `+`, `-`, `*`, `/` and `%`.
    pub fn apply(&self, op: BinaryOp, other: impl Operand<T>) -> Result<Array<T>> {
        with_function!(op, f => self.zip_map(other, f))
    }

    /// Each element's absolute value.
    pub fn abs(&self) -> Array<T> {
        self.map(T::magnitude)
    }
}

impl<T: Number, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// [`apply`](Self::apply), in place. It is also the fallible form of `+=` and its kin.
    pub fn apply_in_place(&mut self, op: BinaryOp, other: impl Operand<T>) -> Result<()> {
        with_function!(op, f => self.zip_in_place(other, f))
    }

    /// [`abs`](Self::abs), in place.
    pub fn abs_in_place(&mut self) {
        self.map_in_place(T::magnitude);
    }

    /// Unary `-`, in place.
    pub fn negate_in_place(&mut self) {
        self.map_in_place(T::negated);
    }
}

impl<T: Float, S: Deref<Target = [T]>> ArrayBase<S> {
    /// Each element's square root.
    pub fn sqrt(&self) -> Array<T> {
        self.map(T::root)
    }
}

impl<T: Float, S: DerefMut<Target = [T]>> ArrayBase<S> {
    /// [`sqrt`](Self::sqrt), in place.
    pub fn sqrt_in_place(&mut self) {
        self.map_in_place(T::root);
    }
}
