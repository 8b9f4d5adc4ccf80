//! The numbers that a product multiplies: floats, or 16-bit integers with a scale.
//!
//! Each piece of an input is scaled by its own largest value as it is read. So a model needs no
//! calibration, no value is ever clipped, and no crop's result depends on the others in its batch.

use std::ops::{Add, Sub};

use super::Buffer;
use super::buffer::Factors;
use crate::simd::{Factor, LANES, Lanes, Simd, rounded};

/// An input's integers reach this, over the root of the number of terms in a sum. That shares a
/// sum's 31 bits so that inputs and weights lose about as much.
const INPUT_RANGE: f32 = 120_000.0;
const LARGEST: f32 = i16::MAX as f32;
/// A little under what an `i32` holds, since the limits are worked out in floats.
const LARGEST_SUM: f32 = 2.1e9;
/// Fainter values than this are scaled as if they reached it, so that the scale is finite.
const FAINTEST: f32 = 1e-20;

/// The size of the weights that make one output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Magnitude {
    pub largest: f32,
    /// Of their absolute values.
    pub total: f32,
}

pub(crate) trait Number: Factor + Add<Output = Self> + Sub<Output = Self> {
    fn buffer(factors: &mut Factors) -> &mut Buffer<Self>;

    /// What to multiply the weights of sums of so many terms by, so that none can overflow.
    fn weight_scale(weights: Magnitude, terms: usize) -> f32;

    fn from_scaled(weight: f32) -> Self;

    /// Writes the lines end to end, with any integers up to `limit`. Returns what a unit of them
    /// stands for. `largest` is of their absolute values.
    fn convert<'a, S: Simd>(
        s: S,
        lines: impl Iterator<Item = &'a [Lanes]>,
        largest: f32,
        limit: f32,
        target: &mut [Self],
    ) -> f32;
}

impl Number for f32 {
    fn buffer(factors: &mut Factors) -> &mut Buffer<Self> {
        &mut factors.floats
    }

    fn weight_scale(_: Magnitude, _: usize) -> f32 {
        1.0
    }

    fn from_scaled(weight: f32) -> Self {
        weight
    }

    #[inline(always)]
    fn convert<'a, S: Simd>(
        _: S,
        lines: impl Iterator<Item = &'a [Lanes]>,
        _: f32,
        _: f32,
        mut target: &mut [Self],
    ) -> f32 {
        for line in lines {
            let own = target.split_off_mut(..line.len() * LANES).expect("the caller sized it");
            own.copy_from_slice(line.as_flattened());
        }
        1.0
    }
}

impl Number for i16 {
    fn buffer(factors: &mut Factors) -> &mut Buffer<Self> {
        &mut factors.integers
    }

    fn weight_scale(weights: Magnitude, terms: usize) -> f32 {
        // Rounding may add a half to each.
        let total = LARGEST_SUM / input_limit(terms) - terms as f32 / 2.0;
        f32::min(LARGEST / weights.largest.max(FAINTEST), total / weights.total.max(FAINTEST))
    }

    fn from_scaled(weight: f32) -> Self {
        rounded(weight)
    }

    #[inline(always)]
    fn convert<'a, S: Simd>(
        s: S,
        lines: impl Iterator<Item = &'a [Lanes]>,
        largest: f32,
        limit: f32,
        mut target: &mut [Self],
    ) -> f32 {
        let largest = largest.max(FAINTEST);
        let scale = s.splat(limit / largest);
        for line in lines {
            let own = target.split_off_mut(..line.len() * LANES).expect("the caller sized it");
            let (pairs, odd) = line.as_chunks::<2>();
            let (targets, last) = own.as_chunks_mut();
            for ([a, b], target) in pairs.iter().zip(targets) {
                *target = s.rounded([s.mul(s.load(a), scale), s.mul(s.load(b), scale)]);
            }
            if let [values] = odd {
                last.copy_from_slice(&s.rounded([s.mul(s.load(values), scale); 2])[..LANES]);
            }
        }
        largest / limit
    }
}

/// The largest integer among the inputs to sums of so many terms.
pub(super) fn input_limit(terms: usize) -> f32 {
    (INPUT_RANGE / (terms as f32).sqrt()).min(LARGEST).floor()
}

/// Of the absolute values.
#[inline(always)]
pub(super) fn largest_in<'a, S: Simd>(s: S, lines: impl Iterator<Item = &'a [Lanes]>) -> f32 {
    // Several, so that no step waits for the one before.
    let mut largest = [s.splat(0.0); 4];
    for line in lines {
        let (fours, rest) = line.as_chunks::<4>();
        for four in fours {
            for i in 0..4 {
                largest[i] = s.max(largest[i], s.abs(s.load(&four[i])));
            }
        }
        for values in rest {
            largest[0] = s.max(largest[0], s.abs(s.load(values)));
        }
    }
    s.largest(s.max(s.max(largest[0], largest[1]), s.max(largest[2], largest[3])))
}
