//! The matrix product, where most of the time goes.

use super::Number;
use super::matrix::Matrix;
use crate::simd::{Isa, Multiplier, Product};

/// The left-hand matrix, which is read in place. A row's words lie at the same offsets from its
/// start as any other's, like the pixels under a kernel that slides.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub values: &'a [T],
    pub starts: &'a [usize],
    /// Of the last words. Any before those are zeros.
    pub offsets: &'a [usize],
    /// From a group's values to the next one's.
    pub group_step: usize,
}

impl<T: Number> Matrix<T> {
    /// Writes `[row][group][output]`, with room for [`width`](Self::width) outputs.
    pub fn multiply(&self, isa: Isa, rows: Rows<T>, sums: &mut [f32]) {
        T::multiply(isa, Job { matrix: self, rows, sums });
    }
}

struct Job<'a, T> {
    matrix: &'a Matrix<T>,
    rows: Rows<'a, T>,
    sums: &'a mut [f32],
}

impl<T: Number> Product<T> for Job<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<M: Multiplier<T>>(self, m: M) {
        let Self { matrix, rows: Rows { values, starts, offsets, group_step }, sums } = self;
        let sums_step = matrix.groups * matrix.width;
        let furthest = |places: &[usize]| places.iter().copied().fold(0, usize::max);
        let last_word = furthest(starts) + furthest(offsets) + (matrix.groups - 1) * group_step;
        assert!(last_word + T::PER_WORD <= values.len() && starts.len() * sums_step <= sums.len());
        let zeros = matrix.terms.checked_sub(offsets.len() * T::PER_WORD).expect("it has as many");

        let mut weights = matrix.weights.all();
        for group in 0..matrix.groups {
            for outputs in &matrix.panels {
                let own = weights.split_off(..matrix.terms * outputs.len()).expect("it was packed");
                let mut panel = Panel {
                    values: values[group * group_step..].as_ptr(),
                    starts,
                    offsets,
                    weights: own[zeros * outputs.len()..].as_ptr(),
                    sums: sums[group * matrix.width + outputs.start..].as_mut_ptr(),
                    sums_step,
                };
                // SAFETY: as asserted, every word and sum is inside its slice, and the panel has
                // weights for at least as many registers as are summed.
                unsafe {
                    match outputs.len() / M::REGISTERS.lanes {
                        1 => panel.sum::<M, 1>(m),
                        2 => panel.sum::<M, 2>(m),
                        3 => panel.sum::<M, 3>(m),
                        4 if M::REGISTERS.across == 4 => panel.sum::<M, 4>(m),
                        _ => unreachable!("it was packed for another instruction set"),
                    }
                }
            }
        }
    }
}

/// The rows that have yet to be multiplied by one panel of weights.
struct Panel<'a, T> {
    values: *const T,
    starts: &'a [usize],
    offsets: &'a [usize],
    weights: *const T,
    sums: *mut f32,
    sums_step: usize,
}

impl<T: Number> Panel<'_, T> {
    /// # Safety
    /// The pointers must reach every row's words and sums, and `ACROSS` registers of weights for
    /// each offset.
    #[inline(always)]
    unsafe fn sum<M: Multiplier<T>, const ACROSS: usize>(&mut self, m: M) {
        // SAFETY: the caller's promise.
        unsafe {
            self.sum_blocks::<M, 6, ACROSS>(m);
            self.sum_blocks::<M, 4, ACROSS>(m);
            self.sum_blocks::<M, 3, ACROSS>(m);
            self.sum_blocks::<M, 2, ACROSS>(m);
            self.sum_blocks::<M, 1, ACROSS>(m);
        }
    }

    /// Takes `DOWN` rows at a time for as long as it can, if their sums fit in the registers.
    ///
    /// # Safety
    /// As for [`Self::sum`].
    #[inline(always)]
    unsafe fn sum_blocks<M: Multiplier<T>, const DOWN: usize, const ACROSS: usize>(
        &mut self,
        m: M,
    ) {
        if const { DOWN * ACROSS > M::REGISTERS.sums } {
            return;
        }
        let lanes = M::REGISTERS.lanes;
        while let Some((starts, others)) = self.starts.split_first_chunk::<DOWN>() {
            self.starts = others;
            let mut sums = [[m.zero(); ACROSS]; DOWN];
            // SAFETY: the caller's promise.
            unsafe {
                let mut rows = [self.values; DOWN];
                for row in 0..DOWN {
                    rows[row] = self.values.add(starts[row]);
                }
                let mut weights = self.weights;
                // The first word goes apart, so that the compiler need not add it to zeros.
                add_word(m, &mut sums, rows, self.offsets[0], weights);
                for &offset in &self.offsets[1..] {
                    weights = weights.add(ACROSS * lanes * T::PER_WORD);
                    add_word(m, &mut sums, rows, offset, weights);
                }
                for row in 0..DOWN {
                    for i in 0..ACROSS {
                        m.store_sums(sums[row][i], self.sums.add(i * lanes));
                    }
                    self.sums = self.sums.wrapping_add(self.sums_step);
                }
            }
        }
    }
}

/// # Safety
/// Each row must have a word at `offset`, and `weights` must fill `ACROSS` registers.
#[inline(always)]
unsafe fn add_word<T: Number, M: Multiplier<T>, const DOWN: usize, const ACROSS: usize>(
    m: M,
    sums: &mut [[M::V; ACROSS]; DOWN],
    rows: [*const T; DOWN],
    offset: usize,
    weights: *const T,
) {
    let mut held = [m.zero(); ACROSS];
    for row in 0..DOWN {
        // SAFETY: the caller's promise.
        let value = unsafe { m.repeat_word(rows[row].add(offset)) };
        for i in 0..ACROSS {
            if row == 0 || i >= M::REGISTERS.weights {
                // SAFETY: the caller's promise.
                held[i] =
                    unsafe { m.load_words(weights.add(i * M::REGISTERS.lanes * T::PER_WORD)) };
            }
            sums[row][i] = m.accumulate(sums[row][i], value, held[i]);
        }
    }
}
