//! PReLU and a maximum pool of stride 2, in one pass over a convolution's raw output.
//!
//! Pooling comes first, which leaves one activation instead of many. A negative slope makes PReLU
//! a V, whose maximum may lie at the window's minimum, so there that is kept too.

use super::Band;
use crate::simd::{Isa, Kernel, Lanes, Simd};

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

    /// Makes one row.
    pub fn run(&self, isa: Isa, band: Band) {
        match self.window {
            2 => isa.run(Job::<2> { slopes: &self.slopes, band }),
            _ => isa.run(Job::<3> { slopes: &self.slopes, band }),
        }
    }
}

struct Job<'a, const SIDE: usize> {
    slopes: &'a [f32],
    band: Band<'a>,
}

impl<const SIDE: usize> Kernel for Job<'_, SIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Band { input, from, output, to, top } = self.band;
        let mut rows = [input; SIDE];
        for y in 0..SIDE {
            rows[y] = from.row(input, 2 * top + y);
        }
        let targets = to.row_mut(output, top).chunks_exact_mut(to.stride);
        for (channel, (target, &slope)) in targets.zip(self.slopes).enumerate() {
            let mut sources = rows;
            for y in 0..SIDE {
                sources[y] = &rows[y][channel * from.stride..][..from.width];
            }
            if slope < 0.0 {
                pool_line::<S, SIDE, true>(s, sources, slope, &mut target[..to.width]);
            } else {
                pool_line::<S, SIDE, false>(s, sources, slope, &mut target[..to.width]);
            }
        }
    }
}

#[inline(always)]
fn pool_line<S: Simd, const SIDE: usize, const FALLING: bool>(
    s: S,
    sources: [&[Lanes]; SIDE],
    slope: f32,
    target: &mut [Lanes],
) {
    let last = sources[0].len() - 1;
    let slope = s.splat(slope);
    // Windows of three share their edge columns.
    let mut shared = extremes(s, sources, 0);
    for (x, target) in target.iter_mut().enumerate() {
        // A window that hangs over the edge repeats its last column.
        let middle = extremes(s, sources, last.min(2 * x + 1));
        let mut high = s.max(shared.0, middle.0);
        let mut low = s.min(shared.1, middle.1);
        shared = extremes(s, sources, last.min(2 * x + 2));
        if SIDE == 3 {
            high = s.max(high, shared.0);
            low = s.min(low, shared.1);
        }
        s.store(
            if FALLING { s.max(high, s.mul(low, slope)) } else { s.prelu(high, slope) },
            target,
        );
    }
}

/// A column's maximum and minimum.
#[inline(always)]
fn extremes<S: Simd, const SIDE: usize>(s: S, sources: [&[Lanes]; SIDE], x: usize) -> (S::V, S::V) {
    let first = s.load(&sources[0][x]);
    let mut high = first;
    let mut low = first;
    for y in 1..SIDE {
        let value = s.load(&sources[y][x]);
        high = s.max(high, value);
        low = s.min(low, value);
    }
    (high, low)
}
