//! One small matrix product for each position in a tile.

use super::lines::SPAN;
use super::{Block, PANEL};
use crate::backend::cpu::kernels::accumulate;
use crate::simd::{Isa, Kernel, Simd};

/// `weights` is one panel's, `[position][input]`.
pub(super) fn multiply(
    isa: Isa,
    tiles: usize,
    inputs: usize,
    outputs: usize,
    values: &[Block],
    weights: &[[f32; PANEL]],
    products: &mut Block,
) {
    match (tiles, outputs) {
        (3, ..=2) => isa.run(Product::<3, 2> { inputs, values, weights, products }),
        (3, _) => isa.run(Product::<3, PANEL> { inputs, values, weights, products }),
        (2, _) => isa.run(Product::<2, PANEL> { inputs, values, weights, products }),
        _ => isa.run(Product::<1, PANEL> { inputs, values, weights, products }),
    }
}

/// `T` tiles by `C` output channels.
struct Product<'a, const T: usize, const C: usize> {
    inputs: usize,
    values: &'a [Block],
    weights: &'a [[f32; PANEL]],
    products: &'a mut Block,
}

impl<const T: usize, const C: usize> Kernel for Product<'_, T, C> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        // A constant length unrolls the first layer's very short sums.
        match self.inputs {
            3 => self.run_with(s, 3),
            inputs => self.run_with(s, inputs),
        }
    }
}

impl<const T: usize, const C: usize> Product<'_, T, C> {
    #[inline(always)]
    fn run_with<S: Simd>(self, s: S, inputs: usize) {
        let Self { values, weights, products, .. } = self;
        let positions = (weights.len() / inputs).min(SPAN * SPAN);
        let blocks = inputs / PANEL;
        let rest = inputs % PANEL;
        assert!(inputs <= values.len() * PANEL);
        let mut weights = weights.as_ptr();
        for position in 0..positions {
            let mut sums = [[s.splat(0.0); C]; T];
            // SAFETY: `values` holds every input, as asserted. Each position takes `inputs`
            // weights, and `positions` was counted from their length.
            unsafe {
                for block in 0..blocks {
                    let values = &values.get_unchecked(block).0[position];
                    for i in 0..PANEL {
                        accumulate(s, &mut sums, &values[i], &(*weights).each_ref());
                        weights = weights.add(1);
                    }
                }
                for i in 0..rest {
                    accumulate(
                        s,
                        &mut sums,
                        &values.get_unchecked(blocks).0[position][i],
                        &(*weights).each_ref(),
                    );
                    weights = weights.add(1);
                }
            }
            for channel in 0..C {
                for tile in 0..T {
                    s.store(sums[tile][channel], &mut products.0[position][channel][tile]);
                }
            }
        }
    }
}
