//! From a tensor's rows to transformed tiles.

use super::lines::{SPAN, input_line};
use super::{Block, PANEL, VECTORS};
use crate::backend::cpu::kernels::Ring;
use crate::simd::{Convolution, Lanes, Places};

pub(super) struct TransformInput<'a, const N: usize, const M: usize> {
    pub sources: [&'a [Lanes]; SPAN],
    pub from: Ring,
    pub left: usize,
    pub tiles: usize,
    pub values: &'a mut [Block<N>],
}

impl<const N: usize, const M: usize> Convolution<N> for TransformInput<'_, N, M> {
    #[inline(always)]
    fn run<S: Places<N>>(self, s: S) {
        let Self { sources, from, left, tiles, values } = self;
        let width = from.padded_width();
        assert!(tiles <= VECTORS * N && left + (tiles - 1) * M < width && width <= from.stride);
        assert!(sources.iter().all(|row| row.len() == from.row_len()));
        for channel in 0..from.channels {
            let block = &mut values[channel / PANEL];
            for vector in 0..tiles.div_ceil(N) {
                let mut starts = [0; N];
                let mut lasts = [0; N];
                for place in 0..N {
                    // A spare place repeats the last tile.
                    let corner = left + (vector * N + place).min(tiles - 1) * M;
                    starts[place] = channel * from.stride + corner;
                    lasts[place] = width - 1 - corner;
                }
                // Channels are too far apart for the CPU to foresee the next one.
                for y in 0..M + 2 {
                    let next = sources[y].as_ptr().wrapping_add(starts[0] + from.stride);
                    for line in 1..=2 * N {
                        s.prefetch(next.wrapping_add(2 * line));
                    }
                }
                // SAFETY: as asserted, each row has this channel, and `lasts` more columns of it.
                unsafe {
                    // The usual case is apart, so that its offsets are constants.
                    if lasts[N - 1] > M {
                        transform::<S, N, M>(
                            s,
                            &sources,
                            starts,
                            [M + 1; N],
                            block,
                            channel % PANEL,
                            vector,
                        );
                    } else {
                        transform::<S, N, M>(
                            s,
                            &sources,
                            starts,
                            lasts,
                            block,
                            channel % PANEL,
                            vector,
                        );
                    }
                }
            }
        }
    }
}

/// A tile that hangs over the edge repeats its last column.
///
/// # Safety
/// For each place, its start plus its last column must lie inside every source.
#[inline(always)]
unsafe fn transform<S: Places<N>, const N: usize, const M: usize>(
    s: S,
    sources: &[&[Lanes]; SPAN],
    starts: [usize; N],
    lasts: [usize; N],
    block: &mut Block<N>,
    channel: usize,
    vector: usize,
) {
    let mut half = [[s.splat(0.0); SPAN]; SPAN];
    for x in 0..M + 2 {
        let mut line = [s.splat(0.0); SPAN];
        for y in 0..M + 2 {
            let mut values = [&Lanes::ZERO; N];
            for place in 0..N {
                let at = starts[place] + x.min(lasts[place]);
                // SAFETY: the caller's promise.
                values[place] = unsafe { sources[y].get_unchecked(at) };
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
            s.store_together(line[x], &mut block.0[y * (M + 2) + x][channel][vector]);
        }
    }
}
