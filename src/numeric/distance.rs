//! Distances between vectors.

use super::{Result, row_mask, same_shape};
use crate::array::{Array, ArrayView, Float};

fn row_norms<T: Float>(rows: &ArrayView<T>) -> Result<Array<T>> {
    Ok(rows.along(&[-1])?.keep_axes().l2_norm())
}

/// Each row divided by its L2 norm. A row of zeros stays zero.
pub fn l2_normalize<T: Float>(rows: &ArrayView<T>, epsilon: T) -> Result<Array<T>> {
    Ok(rows / &row_norms(rows)?.maximum(epsilon)?)
}

/// The L2 distance between each row of `a` and the same row of `b`.
pub fn l2_distance<T: Float>(a: &ArrayView<T>, b: &ArrayView<T>) -> Result<Array<T>> {
    same_shape(a.shape(), b.shape())?;
    Ok((a - b).along(&[-1])?.l2_norm())
}

/// The gradient of each row's [`l2_distance`] with respect to `a`. For `b`, negate it.
pub fn l2_distance_gradient<T: Float>(
    a: &ArrayView<T>,
    b: &ArrayView<T>,
    epsilon: T,
) -> Result<Array<T>> {
    same_shape(a.shape(), b.shape())?;
    l2_normalize(&(a - b).view(), epsilon)
}

/// Minus the cosine between each row of `labels` and of `predictions`, times the row's `mask`.
///
/// A mask with a value for each output is an error, since a cosine does not split by output.
pub fn cosine_proximity<T: Float>(
    labels: &ArrayView<T>,
    predictions: &ArrayView<T>,
    mask: Option<&ArrayView<T>>,
    epsilon: T,
) -> Result<Array<T>> {
    same_shape(labels.shape(), predictions.shape())?;
    let products = l2_normalize(labels, epsilon)? * &l2_normalize(predictions, epsilon)?;
    Ok(-masked(products, mask)?.along(&[-1])?.sum())
}

/// The gradient of each row's [`cosine_proximity`] with respect to `predictions`.
pub fn cosine_proximity_gradient<T: Float>(
    labels: &ArrayView<T>,
    predictions: &ArrayView<T>,
    mask: Option<&ArrayView<T>>,
    epsilon: T,
) -> Result<Array<T>> {
    same_shape(labels.shape(), predictions.shape())?;
    let target = l2_normalize(labels, epsilon)?;
    let norms = row_norms(predictions)?;
    let divisors = norms.maximum(epsilon)?;
    let direction = predictions / &divisors;
    let mut cosines = (&target * &direction).along(&[-1])?.keep_axes().sum();
    // Below the floor the divisor is a constant, so its term drops out.
    cosines
        .zip_in_place(&norms, |cosine, norm| if norm < epsilon { T::default() } else { cosine })?;
    masked((direction * &cosines - &target) / &divisors, mask)
}

fn masked<T: Float>(values: Array<T>, mask: Option<&ArrayView<T>>) -> Result<Array<T>> {
    let Some(mask) = mask else { return Ok(values) };
    let column = row_mask(mask, values.shape())?;
    Ok(values * &column)
}
