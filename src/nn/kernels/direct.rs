//! Direct convolution with any kernel, which covers dense layers too.

use super::simd::accumulate;
use super::{Band, Isa, Kernel, Simd};
use crate::nn::Layer;

/// Output channels summed at once. A dense layer has one position, so it needs more channels to
/// keep the multipliers busy.
const CONVOLUTION_PANEL: usize = 4;
const DENSE_PANEL: usize = 8;
const COLUMNS: usize = 3;

pub(crate) struct Direct {
    kernel: usize,
    dense: bool,
    /// `[panel][kernel row][kernel column][input][channel in the panel]`
    weights: Vec<f32>,
    bias: Vec<f32>,
    slopes: Option<Vec<f32>>,
}

impl Direct {
    pub fn pack(layer: &Layer, dense: bool, with_prelu: bool) -> Self {
        let panel = if dense { DENSE_PANEL } else { CONVOLUTION_PANEL };
        let (inputs, taps) = (layer.inputs(), layer.kernel().pow(2));
        let mut weights = vec![0.0; layer.outputs().next_multiple_of(panel) * taps * inputs];
        for (output, kernels) in layer.flat_weights().chunks(inputs * taps).enumerate() {
            let packed = &mut weights[output / panel * panel * taps * inputs + output % panel..];
            for (input, kernel) in kernels.chunks(taps).enumerate() {
                for (tap, &weight) in kernel.iter().enumerate() {
                    packed[(tap * inputs + input) * panel] = weight;
                }
            }
        }
        let slopes = with_prelu.then(|| layer.slopes.clone());
        Self { kernel: layer.kernel(), dense, weights, bias: layer.bias.clone(), slopes }
    }

    pub fn kernel(&self) -> usize {
        self.kernel
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Makes one row.
    pub fn run(&self, isa: Isa, band: Band) {
        match (self.dense, band.to.width) {
            (true, _) => isa.run(Job::<1, DENSE_PANEL> { layer: self, band }),
            (_, ..COLUMNS) => isa.run(Job::<1, CONVOLUTION_PANEL> { layer: self, band }),
            _ => isa.run(Job::<COLUMNS, CONVOLUTION_PANEL> { layer: self, band }),
        }
    }
}

/// Sums `P` columns by `C` channels at a time.
struct Job<'a, const P: usize, const C: usize> {
    layer: &'a Direct,
    band: Band<'a>,
}

impl<const P: usize, const C: usize> Kernel for Job<'_, P, C> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let (layer, Band { input, from, output, to, top }) = (self.layer, self.band);
        let (kernel, output) = (layer.kernel, to.row_mut(output, top));
        let panels = layer.weights.as_chunks::<C>().0.chunks_exact(kernel * kernel * from.channels);
        for (panel, weights) in panels.enumerate() {
            for left in (0..to.width).step_by(P) {
                // The last block overlaps the one before.
                let (left, mut sums) = (left.min(to.width - P), [[s.splat(0.0); C]; P]);
                for (y, weights) in weights.chunks_exact(kernel * from.channels).enumerate() {
                    let row = from.row(input, top + y);
                    for (x, weights) in (left..).zip(weights.chunks_exact(from.channels)) {
                        for (values, weights) in row.chunks_exact(from.stride).zip(weights) {
                            accumulate(s, &mut sums, &values[x..x + P], weights);
                        }
                    }
                }
                for c in 0..C {
                    let channel = panel * C + c;
                    if channel < to.channels {
                        for p in 0..P {
                            let mut value = s.add(sums[p][c], s.splat(layer.bias[channel]));
                            if let Some(slopes) = &layer.slopes {
                                value = s.prelu(value, s.splat(slopes[channel]));
                            }
                            s.store(value, &mut output[channel * to.stride + left + p]);
                        }
                    }
                }
            }
        }
    }
}
