//! Statistics of each column, gathered over batches of shape `[rows, columns]`.

use super::{Result, row_mask, same_shape};
use crate::array::{Array, ArrayError, ArrayView, Condition, Deviation, Float, OutOfRange};

/// The rows whose mask is not zero.
fn chosen_rows<T: Float>(batch: &ArrayView<T>, mask: Option<&ArrayView<T>>) -> Result<Array<T>> {
    if batch.ndim() != 2 {
        return Err(ArrayError::WrongRank { expected: 2, shape: batch.shape().to_vec() });
    }
    let Some(mask) = mask else { return Ok(batch.to_owned()) };
    let rows = row_mask(mask, batch.shape())?.indices_where(Condition::NotEqual(0.0, 0.0));
    batch.take(0, &rows.iter().map(|&row| row as i64).collect::<Vec<_>>(), OutOfRange::Refuse)
}

/// The running minimum and maximum of each column. The getters give `None` until a row is seen.
#[derive(Debug, Clone, Default)]
pub struct MinMaxStats<T: Float> {
    bounds: Option<(Array<T>, Array<T>)>,
}

impl<T: Float> MinMaxStats<T> {
    /// Statistics of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in a `[rows, columns]` batch, leaving out the rows whose `mask` is zero.
    pub fn add(&mut self, batch: &ArrayView<T>, mask: Option<&ArrayView<T>>) -> Result<()> {
        let rows = chosen_rows(batch, mask)?;
        if rows.shape()[0] == 0 {
            return Ok(());
        }
        let low = rows.along(&[0])?.min()?;
        let high = rows.along(&[0])?.max()?;
        let (min, max) = self.bounds.get_or_insert_with(|| (low.clone(), high.clone()));
        same_shape(min.shape(), low.shape())?;
        min.minimum_in_place(&low)?;
        max.maximum_in_place(&high)
    }

    /// Each column's minimum.
    pub fn min(&self) -> Option<&Array<T>> {
        self.bounds.as_ref().map(|(min, _)| min)
    }

    /// Each column's maximum.
    pub fn max(&self) -> Option<&Array<T>> {
        self.bounds.as_ref().map(|(_, max)| max)
    }

    /// Each column's maximum less its minimum, and at least `epsilon`.
    pub fn range(&self, epsilon: T) -> Option<Array<T>> {
        self.bounds.as_ref().and_then(|(min, max)| (max - min).maximum(epsilon).ok())
    }
}

/// The running mean and deviation of each column. The getters give `None` until a row is seen.
#[derive(Debug, Clone, Default)]
pub struct MeanStdStats<T: Float> {
    count: usize,
    mean_and_variance: Option<(Array<T>, Array<T>)>,
}

impl<T: Float> MeanStdStats<T> {
    /// Statistics of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in a `[rows, columns]` batch, leaving out the rows whose `mask` is zero.
    pub fn add(&mut self, batch: &ArrayView<T>, mask: Option<&ArrayView<T>>) -> Result<()> {
        let rows = chosen_rows(batch, mask)?;
        let added = rows.shape()[0];
        if added == 0 {
            return Ok(());
        }
        let mut mean = rows.along(&[0])?.mean();
        let std = rows.along(&[0])?.std(Deviation::Population);
        let mut variance = &std * &std;
        if let Some((old_mean, old_variance)) = &self.mean_and_variance {
            same_shape(old_mean.shape(), mean.shape())?;
            // Pooling by the shift of the means avoids the cancellation of a sum of squares.
            let share = added as f64 / (self.count + added) as f64;
            let new = T::from_f64(share);
            let old = T::from_f64(1.0 - share);
            let shift = &mean - old_mean;
            variance = variance * new + &(old_variance * old) + &(&shift * &shift * new * old);
            mean = shift * new + old_mean;
        }
        self.count += added;
        self.mean_and_variance = Some((mean, variance));
        Ok(())
    }

    /// The number of rows seen.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each column's mean.
    pub fn mean(&self) -> Option<&Array<T>> {
        self.mean_and_variance.as_ref().map(|(mean, _)| mean)
    }

    /// Each column's population standard deviation, and at least `epsilon`.
    pub fn std(&self, epsilon: T) -> Option<Array<T>> {
        let (_, variance) = self.mean_and_variance.as_ref()?;
        variance.sqrt().maximum(epsilon).ok()
    }
}
