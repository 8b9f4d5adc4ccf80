//! From a tensor's rows to transformed tiles.

use super::lines::{SPAN, input_line};
use super::{Block, PANEL, TILES};
use crate::backend::cpu::kernels::Ring;
use crate::simd::{Kernel, Lanes, Simd};

pub(super) struct TransformInput<'a, const M: usize> {
    pub sources: [&'a [Lanes]; SPAN],
    pub from: Ring,
    pub left: usize,
    pub tiles: usize,
    pub values: &'a mut [Block],
}

impl<const M: usize> Kernel for TransformInput<'_, M> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { sources, from, left, tiles, values } = self;
        let width = from.padded_width();
        assert!(tiles <= TILES && left + (tiles - 1) * M < width && width <= from.stride);
        assert!(sources.iter().all(|row| row.len() == from.row_len()));
        for channel in 0..from.channels {
            let block = &mut values[channel / PANEL];
            for tile in 0..tiles {
                let corner = left + tile * M;
                let start = channel * from.stride + corner;
                let last = width - 1 - corner;
                // Channels are too far apart for the CPU to foresee the next one.
                for y in 0..M + 2 {
                    let next = sources[y].as_ptr().wrapping_add(start + from.stride);
                    s.prefetch(next.wrapping_add(2));
                    s.prefetch(next.wrapping_add(4));
                }
                // SAFETY: as asserted, each row has this channel, and `last` more columns of it.
                unsafe {
                    // The usual case is apart, so that its offsets are constants.
                    if last > M {
                        transform::<S, M>(s, &sources, start, M + 1, block, channel % PANEL, tile);
                    } else {
                        transform::<S, M>(s, &sources, start, last, block, channel % PANEL, tile);
                    }
                }
            }
        }
    }
}

/// A tile that hangs over the edge repeats its column `last`.
///
/// # Safety
/// `start + last` must lie inside every source.
#[inline(always)]
unsafe fn transform<S: Simd, const M: usize>(
    s: S,
    sources: &[&[Lanes]; SPAN],
    start: usize,
    last: usize,
    block: &mut Block,
    channel: usize,
    tile: usize,
) {
    let mut half = [[s.splat(0.0); SPAN]; SPAN];
    for x in 0..M + 2 {
        let mut line = [s.splat(0.0); SPAN];
        for y in 0..M + 2 {
            // SAFETY: the caller's promise.
            line[y] = s.load(unsafe { sources[y].get_unchecked(start + x.min(last)) });
        }
        let line = input_line::<S, M>(s, line);
        for y in 0..M + 2 {
            half[y][x] = line[y];
        }
    }
    for y in 0..M + 2 {
        let line = input_line::<S, M>(s, half[y]);
        for x in 0..M + 2 {
            s.store(line[x], &mut block.0[y * (M + 2) + x][channel][tile]);
        }
    }
}
