//! From the sums of transformed tiles to a tensor's rows.

use super::Tile;
use super::lines::{SPAN, output_line};
use crate::backend::cpu::kernels::Ring;
use crate::backend::cpu::kernels::activation::Activation;
use crate::simd::{Kernel, LANES, Simd};

pub(super) struct TransformOutput<'a, const M: usize> {
    /// `[tile][position][output]`, with room for `width` outputs.
    pub sums: &'a [f32],
    pub width: usize,
    pub tiles: &'a [Tile],
    pub units: &'a [f32],
    pub activations: &'a [Activation],
    pub output: &'a mut [f32],
    pub to: Ring,
    /// Where the tiles' rows start in `output`.
    pub targets: [usize; M],
}

impl<const M: usize> Kernel for TransformOutput<'_, M> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { sums, width, tiles, units, activations, output, to, targets } = self;
        let lowest = targets.into_iter().fold(0, usize::max);
        let all_sums = sums.chunks_exact((M + 2) * (M + 2) * width);
        for ((tile, &unit), sums) in tiles.iter().zip(units).zip(all_sums) {
            let corner = &mut output[tile.image * to.line + tile.left * to.pitch..];
            assert!(lowest + M * to.pitch <= corner.len());
            assert!(activations.len() * LANES <= width.min(to.pitch));
            for (vector, activation) in activations.iter().enumerate() {
                let mut half = [[s.splat(0.0); SPAN]; M];
                for x in 0..M + 2 {
                    let mut line = [s.splat(0.0); SPAN];
                    for y in 0..M + 2 {
                        let at = (y * (M + 2) + x) * width + vector * LANES;
                        // SAFETY: as asserted, each position's sums have this vector.
                        line[y] = s.load(unsafe { &*sums.as_ptr().add(at).cast() });
                    }
                    let line = output_line(s, line);
                    for y in 0..M {
                        half[y][x] = line[y];
                    }
                }
                let activation = activation.load(s, unit);
                for y in 0..M {
                    let line = output_line(s, half[y]);
                    for x in 0..M {
                        let at = targets[y] + x * to.pitch + vector * LANES;
                        // SAFETY: as asserted, each pixel of the tile has room for this vector.
                        let target = unsafe { &mut *corner.as_mut_ptr().add(at).cast() };
                        s.store(activation.of(s, line[x]), target);
                    }
                }
            }
        }
    }
}
