//! From products to a tensor's rows, with the bias and perhaps PReLU.

use super::lines::{SPAN, output_line};
use super::{Block, PANEL, VECTORS};
use crate::simd::{Convolution, Lanes, Places};

pub(super) struct TransformOutput<'a, const N: usize, const M: usize> {
    pub products: &'a Block<N>,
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
    fn run<S: Places<N>>(self, s: S) {
        // Two copies, so that neither has a branch among its registers.
        match self.slopes {
            Some(slopes) => self.run_with(s, Some(slopes)),
            None => self.run_with(s, None),
        }
    }
}

impl<const N: usize, const M: usize> TransformOutput<'_, N, M> {
    #[inline(always)]
    fn run_with<S: Places<N>>(self, s: S, slopes: Option<&[f32]>) {
        let Self { products, tiles, output, rows, stride, bias, .. } = self;
        assert!(tiles <= VECTORS * N && (1..=PANEL).contains(&bias.len()));
        let reach = (bias.len() - 1) * stride + tiles * M;
        assert!(rows.iter().all(|row| row + reach <= output.len()));
        for channel in 0..bias.len() {
            for vector in 0..tiles.div_ceil(N) {
                let mut half = [[s.splat(0.0); SPAN]; M];
                for x in 0..M + 2 {
                    let mut line = [s.splat(0.0); SPAN];
                    for y in 0..M + 2 {
                        line[y] = s.load_together(&products.0[y * (M + 2) + x][channel][vector]);
                    }
                    if x == 1 {
                        // Position (1, 1) reaches every output with weight 1.
                        line[1] = s.add(line[1], s.splat(bias[channel]));
                    }
                    let line = output_line::<S, M>(s, line);
                    for y in 0..M {
                        half[y][x] = line[y];
                    }
                }
                for y in 0..M {
                    let mut line = output_line::<S, M>(s, half[y]);
                    for x in 0..M {
                        if let Some(slopes) = slopes {
                            line[x] = s.prelu(line[x], s.splat(slopes[channel]));
                        }
                        for place in 0..N {
                            // A spare place repeats the last tile.
                            let tile = (vector * N + place).min(tiles - 1);
                            let at = rows[y] + channel * stride + tile * M + x;
                            // SAFETY: it is less than `reach` past the row's start.
                            s.store_place(line[x], place, unsafe { output.get_unchecked_mut(at) });
                        }
                    }
                }
            }
        }
    }
}
