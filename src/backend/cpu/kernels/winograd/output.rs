//! From products to a tensor's rows, with the bias and perhaps PReLU.

use super::lines::{SPAN, output_line};
use super::{Block, DEPTH, TILES};
use crate::simd::{Channels, Convolution, Lanes};

/// For one panel.
pub(super) struct TransformOutput<'a, const N: usize, const M: usize> {
    pub products: &'a [Block<N>; N],
    pub tiles: usize,
    pub output: &'a mut [Lanes],
    /// Where in `output` the rows of the first channel's first tile start.
    pub rows: [usize; M],
    pub stride: usize,
    pub bias: &'a [f32],
    pub slopes: Option<&'a [f32]>,
}

impl<const N: usize, const M: usize> Convolution<N> for TransformOutput<'_, N, M> {
    #[inline(always)]
    fn run<S: Channels<N>>(self, s: S) {
        // Two copies, so that neither has a branch among its registers.
        match self.slopes {
            Some(slopes) => self.run_with(s, Some(slopes)),
            None => self.run_with(s, None),
        }
    }
}

impl<const N: usize, const M: usize> TransformOutput<'_, N, M> {
    #[inline(always)]
    fn run_with<S: Channels<N>>(self, s: S, slopes: Option<&[f32]>) {
        let Self { products, tiles, output, rows, stride, bias, .. } = self;
        assert!(tiles <= TILES && !bias.is_empty());
        let reach = (bias.len() - 1) * stride + tiles * M;
        assert!(rows.iter().all(|row| row + reach <= output.len()));
        for vector in 0..bias.len().div_ceil(N) {
            let block = &products[vector / DEPTH];
            let mut starts = [0; N];
            let mut biases = [0.0; N];
            let mut own_slopes = [0.0; N];
            for n in 0..N {
                // A spare channel repeats the last one.
                let channel = (vector * N + n).min(bias.len() - 1);
                starts[n] = channel * stride;
                biases[n] = bias[channel];
                if let Some(slopes) = slopes {
                    own_slopes[n] = slopes[channel];
                }
            }
            for tile in 0..tiles {
                let mut half = [[s.splat(0.0); SPAN]; M];
                for x in 0..M + 2 {
                    let mut line = [s.splat(0.0); SPAN];
                    for y in 0..M + 2 {
                        line[y] = s.load_stashed(&block.0[y * (M + 2) + x][vector % DEPTH][tile]);
                    }
                    if x == 1 {
                        // Position (1, 1) reaches every output with weight 1.
                        line[1] = s.add(line[1], s.splat_each(&biases));
                    }
                    let line = output_line::<S, M>(s, line);
                    for y in 0..M {
                        half[y][x] = line[y];
                    }
                }
                for y in 0..M {
                    let mut line = output_line::<S, M>(s, half[y]);
                    for x in 0..M {
                        if slopes.is_some() {
                            line[x] = s.prelu(line[x], s.splat_each(&own_slopes));
                        }
                        let parts = s.split(line[x]);
                        for n in 0..N {
                            let at = rows[y] + starts[n] + tile * M + x;
                            // SAFETY: it is less than `reach` past the row's start.
                            s.store_part(parts[n], unsafe { output.get_unchecked_mut(at) });
                        }
                    }
                }
            }
        }
    }
}
