//! From a tensor's rows to transformed tiles.

use super::lines::{SPAN, input_line};
use super::{Block, DEPTH, TILES};
use crate::backend::cpu::kernels::Ring;
use crate::simd::{Channels, Convolution, Lanes};

pub(super) struct TransformInput<'a, const N: usize, const M: usize> {
    pub sources: [&'a [Lanes]; SPAN],
    pub from: Ring,
    pub left: usize,
    pub tiles: usize,
    pub values: &'a mut [Block<N>],
}

impl<const N: usize, const M: usize> Convolution<N> for TransformInput<'_, N, M> {
    #[inline(always)]
    fn run<S: Channels<N>>(self, s: S) {
        let Self { sources, from, left, tiles, values } = self;
        let width = from.padded_width();
        assert!(tiles <= TILES && left + (tiles - 1) * M < width && width <= from.stride);
        assert!(sources.iter().all(|row| row.len() == from.row_len()));
        for vector in 0..from.channels.div_ceil(N) {
            let block = &mut values[vector / DEPTH];
            let place = vector % DEPTH;
            for tile in 0..tiles {
                let corner = left + tile * M;
                let last = width - 1 - corner;
                let mut starts = [0; N];
                for n in 0..N {
                    // A spare channel repeats the last one.
                    starts[n] = (vector * N + n).min(from.channels - 1) * from.stride + corner;
                    // Channels are too far apart for the CPU to foresee the next one.
                    for y in 0..M + 2 {
                        let next = sources[y].as_ptr().wrapping_add(starts[n] + N * from.stride);
                        s.prefetch(next.wrapping_add(2));
                        s.prefetch(next.wrapping_add(4));
                    }
                }
                // SAFETY: as asserted, each row has these channels, and `last` more columns of them.
                unsafe {
                    // The usual case is apart, so that its offsets are constants.
                    if last > M {
                        transform::<S, N, M>(s, &sources, starts, M + 1, block, place, tile);
                    } else {
                        transform::<S, N, M>(s, &sources, starts, last, block, place, tile);
                    }
                }
            }
        }
    }
}

/// A tile that hangs over the edge repeats its last column.
///
/// # Safety
/// Each start plus `last` must lie inside every source.
#[inline(always)]
unsafe fn transform<S: Channels<N>, const N: usize, const M: usize>(
    s: S,
    sources: &[&[Lanes]; SPAN],
    starts: [usize; N],
    last: usize,
    block: &mut Block<N>,
    place: usize,
    tile: usize,
) {
    let mut half = [[s.splat(0.0); SPAN]; SPAN];
    for x in 0..M + 2 {
        let mut line = [s.splat(0.0); SPAN];
        for y in 0..M + 2 {
            let mut values = [&Lanes::ZERO; N];
            for n in 0..N {
                // SAFETY: the caller's promise.
                values[n] = unsafe { sources[y].get_unchecked(starts[n] + x.min(last)) };
            }
            line[y] = s.load_apart(values);
        }
        let line = input_line::<S, M>(s, line);
        for y in 0..M + 2 {
            half[y][x] = line[y];
        }
    }
    for y in 0..M + 2 {
        let line = input_line::<S, M>(s, half[y]);
        for x in 0..M + 2 {
            s.stash(line[x], &mut block.0[y * (M + 2) + x][place][tile]);
        }
    }
}
