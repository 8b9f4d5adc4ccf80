//! Direct convolution with any kernel, which covers dense layers too.

use super::simd::accumulate;
use super::{Isa, Kernel, Lanes, Simd, Tensors};
use crate::array::{ArrayView, ArrayViewMut};
use crate::nn::Layer;

/// Output channels summed at once. A dense layer has one position, so it needs more channels to
/// keep the multipliers busy.
const CONVOLUTION_PANEL: usize = 3;
const DENSE_PANEL: usize = 8;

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
        for (output, kernels) in layer.weights.to_vec().chunks(inputs * taps).enumerate() {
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

    pub fn output_side(&self, side: usize) -> usize {
        side + 1 - self.kernel
    }

    pub fn run(&self, isa: Isa, input: ArrayView<Lanes>, mut output: ArrayViewMut<Lanes>) {
        let (layer, tensors) = (self, Tensors::of(&input, &mut output));
        if self.dense {
            isa.run(Job::<1, DENSE_PANEL> { layer, tensors });
        } else {
            isa.run(Job::<3, CONVOLUTION_PANEL> { layer, tensors });
        }
    }
}

/// Sums `P` positions by `C` channels at a time.
struct Job<'a, const P: usize, const C: usize> {
    layer: &'a Direct,
    tensors: Tensors<'a>,
}

impl<const P: usize, const C: usize> Kernel for Job<'_, P, C> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Tensors { input, input_shape: [_, width, inputs], output, output_shape } = self.tensors;
        let (layer, [rows, columns, outputs]) = (self.layer, output_shape);
        // One row of the kernel reads adjacent elements, across columns and channels alike.
        let (run, positions) = (layer.kernel * inputs, rows * columns);
        let panels = layer.weights.as_chunks::<C>().0.chunks_exact(layer.kernel * run);
        for (panel, weights) in panels.enumerate() {
            for first in (0..positions).step_by(P) {
                let mut sums = [[s.splat(0.0); C]; P];
                for (y, weights) in weights.chunks_exact(run).enumerate() {
                    let mut sources = [input; P];
                    for p in 0..P {
                        let at = (first + p).min(positions - 1);
                        sources[p] =
                            &input[((at / columns + y) * width + at % columns) * inputs..][..run];
                    }
                    for i in 0..run {
                        let mut values = [s.splat(0.0); P];
                        for p in 0..P {
                            values[p] = s.load(&sources[p][i]);
                        }
                        accumulate(s, &mut sums, values, &weights[i]);
                    }
                }
                for p in 0..P {
                    for c in 0..C {
                        let channel = panel * C + c;
                        if first + p < positions && channel < outputs {
                            let mut value = s.add(sums[p][c], s.splat(layer.bias[channel]));
                            if let Some(slopes) = &layer.slopes {
                                value = s.prelu(value, s.splat(slopes[channel]));
                            }
                            s.store(value, &mut output[(first + p) * outputs + channel]);
                        }
                    }
                }
            }
        }
    }
}
