//! Direct convolution with any kernel, which covers dense layers too. These hold most of a model's
//! weights, so they are read where they lie: packing them would be most of a short run's time.

use std::array::from_ref;
use std::sync::Arc;

use super::{Band, accumulate};
use crate::network::Layer;
use crate::simd::{Isa, Kernel, Lanes, Simd};

pub(crate) struct Direct {
    layer: Arc<Layer>,
}

impl Direct {
    /// PReLU is applied unless the layer has a pool, which then does it.
    pub fn new(layer: &Arc<Layer>) -> Self {
        Self { layer: layer.clone() }
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Makes one row.
    pub fn run(&self, isa: Isa, band: Band, patch: &mut Vec<Lanes>) {
        // With fewer columns, it takes more channels to keep the multipliers busy.
        match band.to.width {
            ..3 => isa.run(Job::<1, 8> { layer: &self.layer, band, patch }),
            _ => isa.run(Job::<3, 4> { layer: &self.layer, band, patch }),
        }
    }
}

/// Sums `P` columns by `C` channels at a time.
struct Job<'a, const P: usize, const C: usize> {
    layer: &'a Layer,
    band: Band<'a>,
    patch: &'a mut Vec<Lanes>,
}

impl<const P: usize, const C: usize> Kernel for Job<'_, P, C> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { layer, band, patch } = self;
        let to = band.to;
        let weights = layer.flat_weights();
        let len = weights.len() / to.channels;
        patch.resize(patch.len().max(len * P), Lanes::ZERO);
        let patch = &mut patch.as_chunks_mut::<P>().0[..len];
        for left in (0..to.width).step_by(P) {
            // The last block overlaps the one before.
            let left = left.min(to.width - P);
            gather(&band, layer.kernel(), left, patch);
            let output = to.row_mut(band.output, band.top);
            for first in (0..to.channels).step_by(C) {
                let mut rows = [weights; C];
                for c in 0..C {
                    rows[c] = &weights[(first + c).min(to.channels - 1) * len..][..len];
                }
                let sums = multiply(s, patch, rows);
                for c in 0..C {
                    let channel = first + c;
                    if channel < to.channels {
                        for p in 0..P {
                            let mut value = s.add(sums[p][c], s.splat(layer.bias[channel]));
                            if layer.pool.is_none() {
                                value = s.prelu(value, s.splat(layer.slopes[channel]));
                            }
                            s.store(value, &mut output[channel * to.stride + left + p]);
                        }
                    }
                }
            }
        }
    }
}

/// The values under `P` adjacent kernels, in the weights' order: `[input][row][column]`.
#[inline(always)]
fn gather<const P: usize>(band: &Band, kernel: usize, left: usize, patch: &mut [[Lanes; P]]) {
    for y in 0..kernel {
        let lines = band.from.row(band.input, band.top + y).chunks_exact(band.from.stride);
        for (line, taps) in lines.zip(patch.chunks_exact_mut(kernel * kernel)) {
            for x in 0..kernel {
                taps[y * kernel + x].copy_from_slice(&line[left + x..][..P]);
            }
        }
    }
}

#[inline(always)]
fn multiply<S: Simd, const P: usize, const C: usize>(
    s: S,
    patch: &[[Lanes; P]],
    rows: [&[f32]; C],
) -> [[S::V; C]; P] {
    assert!(rows.iter().all(|row| row.len() == patch.len()));
    let mut sums = [[s.splat(0.0); C]; P];
    let next_rows = rows[C - 1].as_ptr_range().end;
    for i in 0..patch.len() {
        // Rows are too short for the CPU to get ahead of them by itself.
        s.prefetch(next_rows.wrapping_add(i * C));
        let mut weights = [&[0.0]; C];
        for c in 0..C {
            // SAFETY: every row is as long as the patch.
            weights[c] = from_ref(unsafe { rows[c].get_unchecked(i) });
        }
        let mut values = [s.splat(0.0); P];
        for p in 0..P {
            values[p] = s.load(&patch[i][p]);
        }
        accumulate(s, &mut sums, values, weights);
    }
    sums
}
