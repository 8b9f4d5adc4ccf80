//! 3x3 convolution of stride 2, with its bias and PReLU. Values and weights are read in place.

use std::sync::Arc;

use super::{Band, accumulate};
use crate::network::Layer;
use crate::simd::{Isa, Kernel, Lanes, Simd};

const KERNEL: usize = 3;
const TAPS: usize = KERNEL * KERNEL;
const STRIDE: usize = 2;
/// Three columns by four channels, with their operands, fill 16 registers.
const COLUMNS: usize = 3;
const CHANNELS: usize = 4;

pub(crate) struct Strided {
    layer: Arc<Layer>,
}

impl Strided {
    pub fn new(layer: &Arc<Layer>) -> Self {
        Self { layer: layer.clone() }
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Makes one row.
    pub fn run(&self, isa: Isa, band: Band) {
        if band.to.width < COLUMNS {
            isa.run(Job::<1> { layer: &self.layer, band });
        } else {
            isa.run(Job::<COLUMNS> { layer: &self.layer, band });
        }
    }
}

/// Sums `P` columns at a time.
struct Job<'a, const P: usize> {
    layer: &'a Layer,
    band: Band<'a>,
}

impl<const P: usize> Kernel for Job<'_, P> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { layer, band: Band { input, from, output, to, top } } = self;
        let mut rows = [input; KERNEL];
        for y in 0..KERNEL {
            rows[y] = from.row(input, STRIDE * top + y);
        }
        let output = to.row_mut(output, top);
        let kernels = layer.flat_weights().as_chunks::<TAPS>().0;
        assert!(STRIDE * (to.width - 1) + KERNEL <= from.stride);

        for left in (0..to.width).step_by(P) {
            // The last block overlaps the one before.
            let left = left.min(to.width - P);
            for first in (0..to.channels).step_by(CHANNELS) {
                let mut weights = [kernels; CHANNELS];
                let mut sums = [[s.splat(0.0); CHANNELS]; P];
                for c in 0..CHANNELS {
                    let channel = (first + c).min(to.channels - 1);
                    weights[c] = &kernels[channel * from.channels..][..from.channels];
                    for p in 0..P {
                        sums[p][c] = s.splat(layer.bias[channel]);
                    }
                }
                for i in 0..from.channels {
                    // SAFETY: each row has `from.channels` lines of `from.stride` values, which as
                    // asserted reach past the last column's kernel. `weights` were cut to length.
                    unsafe {
                        add_input(s, &mut sums, &rows, i * from.stride + STRIDE * left, &weights, i)
                    };
                }
                for c in 0..CHANNELS {
                    let channel = first + c;
                    if channel < to.channels {
                        let slope = s.splat(layer.slopes[channel]);
                        let targets = &mut output[channel * to.stride + left..][..P];
                        for p in 0..P {
                            s.store(s.prelu(sums[p][c], slope), &mut targets[p]);
                        }
                    }
                }
            }
        }
    }
}

/// Adds one input channel's nine taps.
///
/// # Safety
/// Every row must hold the kernels of `P` columns from `start`, and every weight list `input`.
#[inline(always)]
unsafe fn add_input<S: Simd, const P: usize>(
    s: S,
    sums: &mut [[S::V; CHANNELS]; P],
    rows: &[&[Lanes]; KERNEL],
    start: usize,
    weights: &[&[[f32; TAPS]]; CHANNELS],
    input: usize,
) {
    for y in 0..KERNEL {
        for x in 0..KERNEL {
            let mut values = [&Lanes::ZERO; P];
            for p in 0..P {
                // SAFETY: the caller's promise.
                values[p] = unsafe { rows[y].get_unchecked(start + STRIDE * p + x) };
            }
            let mut taps = [&0.0; CHANNELS];
            for c in 0..CHANNELS {
                // SAFETY: the caller's promise.
                taps[c] = unsafe { &weights[c].get_unchecked(input)[y * KERNEL + x] };
            }
            accumulate(s, sums, &values, &taps);
        }
    }
}
