//! Small routines for comparing embeddings and fitting small models, on [`crate::array`].
//!
//! A row is the last axis. Whatever divides by a norm or a deviation floors it at `epsilon`.
//!
//! ```
//! use mtcnn::{array::Array, numeric};
//!
//! let a = Array::from_vec(&[1, 2], vec![3.0_f32, 4.0])?;
//! let unit = numeric::l2_normalize(&a.view(), 1e-8)?;
//! assert_eq!(numeric::l2_distance(&a.view(), &unit.view())?.to_vec(), [4.0]);
//! # Ok::<(), mtcnn::array::ArrayError>(())
//! ```

mod amsgrad;
mod distance;
mod stats;

pub use amsgrad::AmsGrad;
pub use distance::{
    cosine_proximity, cosine_proximity_gradient, l2_distance, l2_distance_gradient, l2_normalize,
};
pub use stats::{MeanStdStats, MinMaxStats};

use crate::array::{ArrayError, ArrayView};

type Result<T> = std::result::Result<T, ArrayError>;

fn same_shape(left: &[usize], right: &[usize]) -> Result<()> {
    if left == right {
        return Ok(());
    }
    Err(ArrayError::ShapeMismatch { left: left.to_vec(), right: right.to_vec() })
}

/// A mask of one value a row, with or without a last axis of length 1, as a column.
fn row_mask<'a, T: Copy>(mask: &ArrayView<'a, T>, shape: &[usize]) -> Result<ArrayView<'a, T>> {
    let rows = &shape[..shape.len().saturating_sub(1)];
    if mask.shape() == rows {
        return mask.clone().expand(-1);
    }
    same_shape(mask.shape(), &[rows, &[1]].concat())?;
    Ok(mask.clone())
}
