//! PReLU and a maximum pool of stride 2, in one pass over a convolution's raw output.

use super::simd::pooled_prelu;
use super::{Isa, Kernel, Lanes, Simd, Tensors};
use crate::array::{ArrayView, ArrayViewMut};

pub(crate) struct Pool {
    window: usize,
    slopes: Vec<f32>,
}

impl Pool {
    pub fn new(window: usize, slopes: &[f32]) -> Self {
        Self { window, slopes: slopes.to_vec() }
    }

    pub fn window(&self) -> usize {
        self.window
    }

    pub fn run(&self, isa: Isa, input: ArrayView<Lanes>, mut output: ArrayViewMut<Lanes>) {
        let (slopes, tensors) = (&self.slopes[..], Tensors::of(&input, &mut output));
        match self.window {
            2 => isa.run(Job::<2, 4> { slopes, tensors }),
            _ => isa.run(Job::<3, 9> { slopes, tensors }),
        }
    }
}

struct Job<'a, const SIDE: usize, const AREA: usize> {
    slopes: &'a [f32],
    tensors: Tensors<'a>,
}

impl<const SIDE: usize, const AREA: usize> Kernel for Job<'_, SIDE, AREA> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Tensors { input, input_shape: [height, width, _], output, output_shape } = self.tensors;
        let (channels, columns) = (self.slopes.len(), output_shape[1]);
        for (row, targets) in output.chunks_exact_mut(columns * channels).enumerate() {
            for (column, target) in targets.chunks_exact_mut(channels).enumerate() {
                let mut sources = [input; AREA];
                for i in 0..AREA {
                    // A window that hangs over the edge repeats its last row or column.
                    let y = (2 * row + i / SIDE).min(height - 1);
                    let x = (2 * column + i % SIDE).min(width - 1);
                    sources[i] = &input[(y * width + x) * channels..][..channels];
                }
                for channel in 0..channels {
                    let mut window = [s.splat(0.0); AREA];
                    for i in 0..AREA {
                        window[i] = s.load(&sources[i][channel]);
                    }
                    s.store(pooled_prelu(s, window, self.slopes[channel]), &mut target[channel]);
                }
            }
        }
    }
}
