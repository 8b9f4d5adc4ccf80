//! One small matrix product for each position in a tile.

use super::lines::SPAN;
use super::{Block, DEPTH, TILES};
use crate::backend::cpu::kernels::accumulate;
use crate::backend::cpu::kernels::panels::{PanelKernel, numbers_at, room, run_panel};
use crate::simd::{Channels, Convolver, Lanes};

/// For one panel.
pub(super) struct Multiply<'a, const N: usize> {
    /// In vectors.
    pub inputs: usize,
    pub values: &'a [Block<N>],
    /// `[position][input][place in the panel]`
    pub weights: &'a [f32],
    pub products: &'a mut [Block<N>; N],
}

impl<const N: usize> Multiply<'_, N> {
    pub fn run(self, isa: impl Convolver<N>, tiles: usize, outputs: usize) {
        match tiles {
            3 => run_panel(isa, outputs, Product::<N, 3>(self)),
            2 => run_panel(isa, outputs, Product::<N, 2>(self)),
            _ => run_panel(isa, outputs, Product::<N, 1>(self)),
        }
    }
}

/// Sums `T` tiles at a time.
struct Product<'a, const N: usize, const T: usize>(Multiply<'a, N>);

impl<const N: usize, const T: usize> PanelKernel<N> for Product<'_, N, T> {
    #[inline(always)]
    fn run<S: Channels<N>, const C: usize>(self, s: S) {
        // A constant length unrolls the first layer's very short sums.
        match self.0.inputs {
            3 if N == 1 => self.run_with::<S, C>(s, 3),
            inputs => self.run_with::<S, C>(s, inputs),
        }
    }
}

impl<const N: usize, const T: usize> Product<'_, N, T> {
    #[inline(always)]
    fn run_with<S: Channels<N>, const C: usize>(self, s: S, inputs: usize) {
        let Multiply { values, weights, products, .. } = self.0;
        let per_input = N * room(N);
        let positions = (weights.len() / (inputs * per_input)).min(SPAN * SPAN);
        let blocks = inputs / DEPTH;
        let rest = inputs % DEPTH;
        assert!(inputs <= values.len() * DEPTH && C * N <= room(N));
        let mut at = 0;
        for position in 0..positions {
            let mut sums = [[s.splat(0.0); C]; T];
            // SAFETY: `values` holds every input, as asserted. Each position takes the weights of
            // `inputs` vectors, and `positions` was counted from their length.
            unsafe {
                for block in 0..blocks {
                    for tiles in &values.get_unchecked(block).0[position] {
                        add_vector(s, &mut sums, tiles, weights, at);
                        at += per_input;
                    }
                }
                for i in 0..rest {
                    let tiles = &values.get_unchecked(blocks).0[position][i];
                    add_vector(s, &mut sums, tiles, weights, at);
                    at += per_input;
                }
            }
            for c in 0..C {
                for tile in 0..T {
                    s.stash(sums[tile][c], &mut products[c / DEPTH].0[position][c % DEPTH][tile]);
                }
            }
        }
    }
}

/// # Safety
/// From `at`, `weights` must have a panel's room for each of the vector's channels.
#[inline(always)]
unsafe fn add_vector<S: Channels<N>, const N: usize, const T: usize, const C: usize>(
    s: S,
    sums: &mut [[S::V; C]; T],
    tiles: &[[Lanes; N]; TILES],
    weights: &[f32],
    at: usize,
) {
    for channel in 0..N {
        let mut values = [s.splat(0.0); T];
        for tile in 0..T {
            values[tile] = s.repeat_stashed(&tiles[tile], channel);
        }
        // SAFETY: the caller's promise.
        let weights = unsafe { numbers_at(weights, at + channel * room(N)) };
        accumulate(s, sums, values, weights);
    }
}
