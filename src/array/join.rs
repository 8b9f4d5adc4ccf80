//! Making one array out of several.

use super::element::{Arithmetic, larger};
use super::{Array, ArrayError, ArrayView, Element, Float, Index, Result};

fn first<'a, 'b, T>(parts: &'a [ArrayView<'b, T>]) -> Result<&'a ArrayView<'b, T>> {
    parts.first().ok_or(ArrayError::Empty { shape: vec![0] })
}

/// Joins arrays end to end along an axis. Their other axes must agree.
pub fn concatenate<T: Copy + Default>(axis: isize, parts: &[ArrayView<T>]) -> Result<Array<T>> {
    let model = first(parts)?;
    let axis = model.layout.axis(axis)?;
    let mut shape = model.shape().to_vec();
    shape[axis] = 0;
    for part in parts {
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        if part.ndim() != shape.len() || !(0..shape.len()).all(agrees) {
            return Err(ArrayError::mismatch(model.shape(), part.shape()));
        }
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    let mut joined = Array::zeros(&shape)?;
    let mut start = 0;
    let mut indices = vec![Index::All; axis + 1];
    for part in parts {
        let end = start + part.shape()[axis] as isize;
        indices[axis] = (start..end).into();
        joined.assign(&indices, part)?;
        start = end;
    }
    Ok(joined)
}

/// Joins arrays of one shape along a new axis.
pub fn stack<T: Copy + Default>(axis: isize, parts: &[ArrayView<T>]) -> Result<Array<T>> {
    check_alike(parts)?;
    let expanded = parts.iter().map(|part| part.clone().expand(axis));
    concatenate(axis, &expanded.collect::<Result<Vec<_>>>()?)
}

/// The element-wise sum of arrays of one shape.
pub fn merge_sum<T: Element>(parts: &[ArrayView<T>]) -> Result<Array<T::Sum>> {
    merge(parts, T::to_sum, Arithmetic::plus)
}

/// The element-wise maximum of arrays of one shape.
pub fn merge_max<T: Element>(parts: &[ArrayView<T>]) -> Result<Array<T>> {
    merge(parts, |value| value, larger)
}

/// The element-wise mean of arrays of one shape.
pub fn merge_mean<T: Element>(parts: &[ArrayView<T>]) -> Result<Array<T::Real>> {
    Ok(merge(parts, T::to_real, Arithmetic::plus)? / T::Real::from_f64(parts.len() as f64))
}

fn check_alike<T: Copy>(parts: &[ArrayView<T>]) -> Result<()> {
    let shape = first(parts)?.shape();
    let odd = parts.iter().find(|part| part.shape() != shape);
    odd.map_or(Ok(()), |part| Err(ArrayError::mismatch(shape, part.shape())))
}

fn merge<T: Copy, A: Copy>(
    parts: &[ArrayView<T>],
    term: impl Fn(T) -> A,
    combine: impl Fn(A, A) -> A,
) -> Result<Array<A>> {
    check_alike(parts)?;
    let mut merged = parts[0].map(&term);
    for part in &parts[1..] {
        merged.zip_in_place(part, |total, value| combine(total, term(value)))?;
    }
    Ok(merged)
}
