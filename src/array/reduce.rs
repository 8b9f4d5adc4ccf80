//! Reductions, over everything or along axes.

use std::ops::Deref;

use super::element::{Arithmetic, Root, is_nan, larger, smaller};
use super::layout::Dims;
use super::walk::walk;
use super::{Array, ArrayBase, ArrayError, ArrayView, Element, Float, Layout, Number, Result};

/// Which standard deviation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deviation {
    /// Divides by n.
    Population,
    /// Divides by n - 1.
    Sample,
}

/// An array with some axes marked for reduction, from [`ArrayBase::along`].
///
/// Indices that it returns count through the marked axes in row-major order.
#[derive(Clone)]
pub struct Along<'a, T> {
    source: ArrayView<'a, T>,
    axes: Dims<usize>,
    keep_axes: bool,
}

/// Independent accumulators let the compiler use vector instructions.
const ACCUMULATORS: usize = 32;

#[inline]
fn fold_unordered<T: Copy, A: Copy>(
    values: &[T],
    start: A,
    term: impl Fn(T) -> A,
    merge: impl Fn(A, A) -> A,
) -> A {
    let (blocks, rest) = values.as_chunks::<ACCUMULATORS>();
    let mut total = start;
    if !blocks.is_empty() {
        let mut partial = [start; ACCUMULATORS];
        for block in blocks {
            for (partial, &value) in partial.iter_mut().zip(block) {
                *partial = merge(*partial, term(value));
            }
        }
        // Seeing how they are combined makes the compiler shuffle them inside the loop.
        let partial = std::hint::black_box(partial);
        let (quads, _) = partial.as_chunks::<4>();
        let quad = quads[1..].iter().fold(quads[0], |a, b| [0, 1, 2, 3].map(|i| merge(a[i], b[i])));
        total = quad.into_iter().fold(total, &merge);
    }
    rest.iter().fold(total, |total, &value| merge(total, term(value)))
}

/// Summing halves keeps the rounding error logarithmic in the length.
fn pairwise_sum<T: Copy, A: Number>(values: &[T], term: impl Fn(T) -> A + Copy) -> A {
    if values.len() <= 128 * ACCUMULATORS {
        return fold_unordered(values, A::default(), term, A::plus);
    }
    let (front, back) = values.split_at((values.len() / 2).next_multiple_of(ACCUMULATORS));
    pairwise_sum(front, term).plus(pairwise_sum(back, term))
}

impl<T: Element> Along<'_, T> {
    /// Keeps the reduced axes in the result, with length 1.
    pub fn keep_axes(self) -> Self {
        Self { keep_axes: true, ..self }
    }

    /// The sums. An empty sum is 0.
    pub fn sum(&self) -> Array<T::Sum> {
        self.finish(self.sum_of(T::to_sum))
    }

    /// The means. An empty mean is NaN.
    pub fn mean(&self) -> Array<T::Real> {
        self.finish(self.means())
    }

    /// The standard deviations, NaN where there are too few elements.
    pub fn std(&self, kind: Deviation) -> Array<T::Real> {
        let square = |value: T, mean: T::Real| {
            let difference = value.to_real().minus(mean);
            difference.times(difference)
        };
        let mut states = self.means().map(|mean| (mean, T::Real::default()));
        self.fold(
            &mut states,
            |(mean, sum), value| (mean, sum.plus(square(value, mean))),
            |(mean, sum), run| (mean, sum.plus(pairwise_sum(run, |value| square(value, mean)))),
        );
        let count = self.count().saturating_sub(usize::from(kind == Deviation::Sample));
        self.finish(states.map(|(_, sum)| sum.over(T::Real::from_f64(count as f64)).root()))
    }

    /// The square roots of the sums of squares.
    pub fn l2_norm(&self) -> Array<T::Real> {
        self.finish(self.sum_of(|value| value.to_real().times(value.to_real())).sqrt())
    }

    /// The smallest elements. NaN wins.
    pub fn min(&self) -> Result<Array<T>> {
        self.extreme(smaller)
    }

    /// The largest elements. NaN wins.
    pub fn max(&self) -> Result<Array<T>> {
        self.extreme(larger)
    }

    /// Where the first smallest element is, or the first NaN.
    pub fn argmin(&self) -> Result<Array<i64>> {
        self.position_of(self.extremes(smaller)?)
    }

    /// Where the first largest element is, or the first NaN.
    pub fn argmax(&self) -> Result<Array<i64>> {
        self.position_of(self.extremes(larger)?)
    }

    fn count(&self) -> usize {
        self.axes.iter().map(|&axis| self.source.shape()[axis]).product()
    }

    fn reduced_shape(&self) -> Dims<usize> {
        let mut shape = self.source.layout.shape.clone();
        self.axes.iter().for_each(|&axis| shape[axis] = 1);
        shape
    }

    /// One state for each result, with the reduced axes kept.
    pub(super) fn states<A: Copy>(&self, start: A) -> Array<A> {
        let layout = Layout::packed(&self.reduced_shape());
        ArrayBase { data: vec![start; layout.len()], layout }
    }

    pub(super) fn finish<A: Copy>(&self, mut result: Array<A>) -> Array<A> {
        if !self.keep_axes {
            let kept = (0..result.ndim()).filter(|axis| !self.axes.contains(axis));
            result.layout = result.layout.with_axes(kept);
        }
        result
    }

    /// Feeds each state its elements in row-major order: by `run` where they are adjacent.
    pub(super) fn fold<A: Copy>(
        &self,
        states: &mut Array<A>,
        step: impl Fn(A, T) -> A,
        run: impl Fn(A, &[T]) -> A,
    ) {
        let mut spread =
            Layout { shape: self.source.layout.shape.clone(), ..states.layout.clone() };
        self.axes.iter().for_each(|&axis| spread.strides[axis] = 0);
        let states = &mut states.data;
        let values = self.source.data;
        walk([&spread, &self.source.layout], |[s, v]| match (s.stride, v.stride) {
            (0, 1) => states[s.start] = run(states[s.start], &values[v.range()]),
            (1, 1) => {
                let pairs = states[s.range()].iter_mut().zip(&values[v.range()]);
                pairs.for_each(|(state, &value)| *state = step(*state, value));
            }
            (0, _) => {
                let mut offsets = v.offsets();
                let mut block = [T::default(); 256];
                for _ in 0..v.len.div_ceil(block.len()) {
                    let copies = block.iter_mut().zip(&mut offsets);
                    let len = copies.map(|(slot, at)| *slot = values[at]).fold(0, |n, ()| n + 1);
                    states[s.start] = run(states[s.start], &block[..len]);
                }
            }
            _ => s.offsets().zip(v.offsets()).for_each(|(s, v)| {
                states[s] = step(states[s], values[v]);
            }),
        });
    }

    fn sum_of<A: Number>(&self, term: impl Fn(T) -> A + Copy) -> Array<A> {
        let mut sums = self.states(A::default());
        self.fold(&mut sums, |sum, v| sum.plus(term(v)), |sum, v| sum.plus(pairwise_sum(v, term)));
        sums
    }

    fn means(&self) -> Array<T::Real> {
        self.sum_of(T::to_real) / T::Real::from_f64(self.count() as f64)
    }

    fn extreme(&self, better: impl Fn(T, T) -> T + Copy) -> Result<Array<T>> {
        Ok(self.finish(self.extremes(better)?))
    }

    fn extremes(&self, better: impl Fn(T, T) -> T + Copy) -> Result<Array<T>> {
        if self.count() == 0 {
            return Err(ArrayError::Empty { shape: self.source.shape().to_vec() });
        }
        let firsts = Layout { shape: self.reduced_shape(), ..self.source.layout.clone() };
        let mut best = ArrayBase { data: self.source.data, layout: firsts }.to_owned();
        self.fold(&mut best, better, |best, run| fold_unordered(run, best, |v| v, better));
        Ok(best)
    }

    fn position_of(&self, targets: Array<T>) -> Result<Array<i64>> {
        let is = |target: T, value: T| (value == target) | is_nan(value);
        let mut states = targets.map(|target| (target, 0, false));
        self.fold(
            &mut states,
            |(target, passed, found), value| {
                let found = found | is(target, value);
                (target, passed + usize::from(!found), found)
            },
            |(target, passed, found), run| {
                if found {
                    return (target, passed, found);
                }
                let at = run.iter().position(|&value| is(target, value));
                (target, passed + at.unwrap_or(run.len()), at.is_some())
            },
        );
        Ok(self.finish(states.map(|(_, passed, _)| passed as i64)))
    }
}

impl<T: Element, S: Deref<Target = [T]>> ArrayBase<S> {
    /// Marks axes for a reduction or a search: `a.along(&[0])?.keep_axes().mean()`.
    pub fn along(&self, axes: &[isize]) -> Result<Along<'_, T>> {
        Ok(Along { source: self.view(), axes: self.layout.distinct_axes(axes)?, keep_axes: false })
    }

    pub(super) fn along_all(&self) -> Along<'_, T> {
        Along { source: self.view(), axes: (0..self.ndim()).collect(), keep_axes: true }
    }

    fn in_memory_order(&self) -> Along<'_, T> {
        Along {
            source: self.view().transpose_if(self.layout.prefers_columns()),
            ..self.along_all()
        }
    }

    /// The sum of all elements.
    pub fn sum(&self) -> T::Sum {
        self.in_memory_order().sum().data[0]
    }

    /// The mean of all elements, NaN if there are none.
    pub fn mean(&self) -> T::Real {
        self.in_memory_order().mean().data[0]
    }

    /// The standard deviation of all elements, NaN if there are too few.
    pub fn std(&self, kind: Deviation) -> T::Real {
        self.in_memory_order().std(kind).data[0]
    }

    /// The square root of the sum of all squares.
    pub fn l2_norm(&self) -> T::Real {
        self.in_memory_order().l2_norm().data[0]
    }

    /// The smallest element. NaN wins.
    pub fn min(&self) -> Result<T> {
        Ok(self.in_memory_order().min()?.data[0])
    }

    /// The largest element. NaN wins.
    pub fn max(&self) -> Result<T> {
        Ok(self.in_memory_order().max()?.data[0])
    }

    /// The row-major index of the first smallest element, or of the first NaN.
    pub fn argmin(&self) -> Result<usize> {
        Ok(self.along_all().argmin()?.data[0] as usize)
    }

    /// The row-major index of the first largest element, or of the first NaN.
    pub fn argmax(&self) -> Result<usize> {
        Ok(self.along_all().argmax()?.data[0] as usize)
    }
}
