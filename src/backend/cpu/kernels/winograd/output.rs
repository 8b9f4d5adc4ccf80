//! From products to a tensor's rows, with the bias and perhaps PReLU.

use super::lines::{SPAN, output_line};
use super::{Block, PANEL, TILES};
use crate::simd::{Kernel, Lanes, Simd};

pub(super) struct TransformOutput<'a, const M: usize> {
    pub products: &'a Block,
    pub tiles: usize,
    pub output: &'a mut [Lanes],
    /// Where in `output` the rows of the first channel's first tile start.
    pub rows: [usize; M],
    pub stride: usize,
    pub bias: &'a [f32],
    pub slopes: Option<&'a [f32]>,
}

impl<const M: usize> Kernel for TransformOutput<'_, M> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        // Two copies, so that neither has a branch among its registers.
        match self.slopes {
            Some(slopes) => self.run_with(s, Some(slopes)),
            None => self.run_with(s, None),
        }
    }
}

impl<const M: usize> TransformOutput<'_, M> {
    #[inline(always)]
    fn run_with<S: Simd>(self, s: S, slopes: Option<&[f32]>) {
        let Self { products, tiles, output, rows, stride, bias, .. } = self;
        assert!(tiles <= TILES && (1..=PANEL).contains(&bias.len()));
        let reach = (bias.len() - 1) * stride + tiles * M;
        assert!(rows.iter().all(|row| row + reach <= output.len()));
        for channel in 0..bias.len() {
            for tile in 0..tiles {
                let mut half = [[s.splat(0.0); SPAN]; M];
                for x in 0..M + 2 {
                    let mut line = [s.splat(0.0); SPAN];
                    for y in 0..M + 2 {
                        line[y] = s.load(&products.0[y * (M + 2) + x][channel][tile]);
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
                        let at = rows[y] + channel * stride + tile * M + x;
                        // SAFETY: it is less than `reach` past the row's start.
                        s.store(line[x], unsafe { output.get_unchecked_mut(at) });
                    }
                }
            }
        }
    }
}
