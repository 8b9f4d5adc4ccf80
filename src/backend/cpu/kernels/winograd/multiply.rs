//! One small matrix product for each position in a tile.

use super::lines::SPAN;
use super::{Block, PANEL};
use crate::backend::cpu::kernels::accumulate;
use crate::simd::{Convolution, Convolver, Lanes, Places};

/// It makes `N` panels at once, since a wider vector must be used more often to repay its load.
pub(super) struct Multiply<'a, const N: usize> {
    pub inputs: usize,
    pub values: &'a [Block<N>],
    /// For each panel, `[position][input]`.
    pub weights: [&'a [[f32; PANEL]]; N],
    pub products: &'a mut [Block<N>; N],
}

impl<const N: usize> Multiply<'_, N> {
    /// Only the first `outputs` channels are needed.
    pub fn run(self, isa: impl Convolver<N>, vectors: usize, outputs: usize) {
        match (vectors, outputs) {
            (3, ..=2) => isa.convolve(Product::<N, 3, 2>(self)),
            (3, _) => isa.convolve(Product::<N, 3, PANEL>(self)),
            (2, _) => isa.convolve(Product::<N, 2, PANEL>(self)),
            _ => isa.convolve(Product::<N, 1, PANEL>(self)),
        }
    }
}

/// `T` vectors of tiles by `C` channels of each panel.
struct Product<'a, const N: usize, const T: usize, const C: usize>(Multiply<'a, N>);

impl<const N: usize, const T: usize, const C: usize> Convolution<N> for Product<'_, N, T, C> {
    #[inline(always)]
    fn run<S: Places<N>>(self, s: S) {
        // A constant length unrolls the first layer's very short sums.
        match self.0.inputs {
            3 => self.run_with(s, 3),
            inputs => self.run_with(s, inputs),
        }
    }
}

impl<const N: usize, const T: usize, const C: usize> Product<'_, N, T, C> {
    #[inline(always)]
    fn run_with<S: Places<N>>(self, s: S, inputs: usize) {
        let Multiply { values, weights, products, .. } = self.0;
        let positions = (weights[0].len() / inputs).min(SPAN * SPAN);
        let blocks = inputs / PANEL;
        let rest = inputs % PANEL;
        assert!(inputs <= values.len() * PANEL);
        assert!(weights.iter().all(|panel| panel.len() == weights[0].len()));
        for position in 0..positions {
            let mut sums = [[[s.splat(0.0); C]; T]; N];
            let mut at = position * inputs;
            // SAFETY: `values` holds every input, as asserted. Each position takes `inputs`
            // weights, and `positions` was counted from their length.
            unsafe {
                for block in 0..blocks {
                    let values = &values.get_unchecked(block).0[position];
                    for i in 0..PANEL {
                        Self::add_input(s, &mut sums, &values[i], weights, at + i);
                    }
                    at += PANEL;
                }
                for i in 0..rest {
                    let values = &values.get_unchecked(blocks).0[position];
                    Self::add_input(s, &mut sums, &values[i], weights, at + i);
                }
            }
            for panel in 0..N {
                let targets = &mut products[panel].0[position];
                for channel in 0..C {
                    for vector in 0..T {
                        let sum = sums[panel][vector][channel];
                        s.store_together(sum, &mut targets[channel][vector]);
                    }
                }
            }
        }
    }

    /// # Safety
    /// `at` must lie inside every panel's weights.
    #[inline(always)]
    unsafe fn add_input<S: Places<N>>(
        s: S,
        sums: &mut [[[S::V; C]; T]; N],
        vectors: &[[Lanes; N]],
        weights: [&[[f32; PANEL]]; N],
        at: usize,
    ) {
        let mut values = [s.splat(0.0); T];
        for vector in 0..T {
            values[vector] = s.load_together(&vectors[vector]);
        }
        for panel in 0..N {
            // SAFETY: the caller's promise.
            let weights = unsafe { weights[panel].get_unchecked(at) };
            accumulate(s, &mut sums[panel], values, &weights.each_ref());
        }
    }
}
