//! From a tensor's rows to transformed tiles.

use std::iter::once;

use super::Tile;
use super::lines::{SPAN, input_line};
use crate::backend::cpu::kernels::{Number, Ring};
use crate::simd::{Kernel, LANES, Lanes, Simd};

pub(super) struct TransformInput<'a, T, const M: usize> {
    pub input: &'a [f32],
    pub from: Ring,
    /// Where the tiles' rows start in `input`.
    pub sources: [usize; SPAN],
    pub tiles: &'a [Tile],
    pub limit: f32,
    /// Room for one tile.
    pub spare: &'a mut [f32],
    /// `[tile][position][channel]`
    pub values: &'a mut [T],
    pub units: &'a mut Vec<f32>,
}

impl<T: Number, const M: usize> Kernel for TransformInput<'_, T, M> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { input, from, sources, tiles, limit, spare, values, units } = self;
        let targets = values.chunks_exact_mut(spare.len());
        let spare = spare.as_chunks_mut().0;
        let vectors = spare.len() / ((M + 2) * (M + 2));
        let lowest = sources.into_iter().fold(0, usize::max);
        units.clear();
        for (tile, target) in tiles.iter().zip(targets) {
            let corner = &input[tile.image * from.line + tile.left * from.pitch..];
            assert!(lowest + (M + 1) * from.pitch + vectors * LANES <= corner.len());
            let mut largest = s.splat(0.0);
            for vector in 0..vectors {
                // SAFETY: as asserted, every pixel of the tile has this vector, and `vectors` was
                // counted from the length of `spare`.
                let own = unsafe {
                    let first = corner.as_ptr().add(vector * LANES);
                    transform::<S, M>(
                        s,
                        first,
                        sources,
                        from.pitch,
                        spare.as_mut_ptr().add(vector),
                        vectors,
                    )
                };
                largest = s.max(largest, own);
            }
            units.push(T::convert(s, once(&*spare), s.largest(largest), limit, target));
        }
    }
}

/// One vector of a tile's channels. Returns each lane's largest absolute value.
///
/// # Safety
/// Each of the rows from `first` must have a vector in `M + 2` pixels, and `target` room for one
/// at each position, `step` apart.
#[inline(always)]
unsafe fn transform<S: Simd, const M: usize>(
    s: S,
    first: *const f32,
    rows: [usize; SPAN],
    pitch: usize,
    target: *mut Lanes,
    step: usize,
) -> S::V {
    let mut half = [[s.splat(0.0); SPAN]; SPAN];
    for x in 0..M + 2 {
        let mut line = [s.splat(0.0); SPAN];
        for y in 0..M + 2 {
            // SAFETY: the caller's promise.
            line[y] = s.load(unsafe { &*first.add(rows[y] + x * pitch).cast() });
        }
        let line = input_line(s, line);
        for y in 0..M + 2 {
            half[y][x] = line[y];
        }
    }
    let mut largest = s.splat(0.0);
    for y in 0..M + 2 {
        let line = input_line(s, half[y]);
        // Apart from the other rows, so that none waits for the one before.
        let mut in_row = s.abs(line[0]);
        for x in 1..M + 2 {
            in_row = s.max(in_row, s.abs(line[x]));
        }
        largest = s.max(largest, in_row);
        for x in 0..M + 2 {
            // SAFETY: the caller's promise.
            s.store(line[x], unsafe { &mut *target.add((y * (M + 2) + x) * step) });
        }
    }
    largest
}
