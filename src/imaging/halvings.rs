//! An image at half, a quarter, an eighth of its size. Resampling from the nearest of these makes
//! a crop or a pyramid level cost its own size, not the area that it covers.

use rayon::prelude::*;

use super::Pixels;
use crate::nn::{Isa, Kernel, Simd};

/// A source is at least this much finer than its result, which keeps the extra blur slight.
const FINER: f64 = 2.0;
const SMALLEST_SIDE: usize = 24;
const BYTES_PER_TASK: usize = 1 << 16;

pub(crate) struct Halvings<'a> {
    full: Pixels<'a>,
    halves: Vec<(Vec<u8>, [usize; 2])>,
}

impl<'a> Halvings<'a> {
    pub fn new(full: Pixels<'a>, isa: Isa) -> Self {
        let mut halvings = Self { full, halves: Vec::new() };
        loop {
            let last = halvings.level(halvings.halves.len());
            if last.size().iter().any(|&side| side < 2 * SMALLEST_SIDE) {
                return halvings;
            }
            let half = halve(last, isa);
            halvings.halves.push(half);
        }
    }

    pub fn full(&self) -> Pixels<'a> {
        self.full
    }

    /// The source for shrinking by `ratio`, and its scale.
    pub fn source_for(&self, ratio: f64) -> (Pixels<'_>, f64) {
        let level = ((ratio / FINER) as usize).max(1).ilog2().min(self.halves.len() as u32);
        (self.level(level as usize), 0.5_f64.powi(level as i32))
    }

    fn level(&self, level: usize) -> Pixels<'_> {
        let Some((data, [width, height])) = level.checked_sub(1).map(|index| &self.halves[index])
        else {
            return self.full;
        };
        Pixels::new(data, *width as u32, *height as u32, self.full.order())
            .expect("`halve` sized it")
    }
}

/// An odd side's last pixel counts twice.
fn halve(source: Pixels, isa: Isa) -> (Vec<u8>, [usize; 2]) {
    let ([width, height], channels) =
        (source.size().map(|side| side.div_ceil(2)), source.order().channels());
    let mut data = vec![0; width * height * channels];
    let rows = BYTES_PER_TASK.div_ceil(width * channels);
    data.par_chunks_mut(rows * width * channels).enumerate().for_each(|(index, band)| {
        isa.run(Band { source, first_row: index * rows, band });
    });
    (data, [width, height])
}

struct Band<'a> {
    source: Pixels<'a>,
    first_row: usize,
    band: &'a mut [u8],
}

/// Plain loops, which the compiler vectorises for the instruction set.
impl Kernel for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        match self.source.order().channels() {
            1 => self.fill::<1>(),
            2 => self.fill::<2>(),
            3 => self.fill::<3>(),
            _ => self.fill::<4>(),
        }
    }
}

impl Band<'_> {
    #[inline(always)]
    fn fill<const N: usize>(self) {
        let [width, height] = self.source.size();
        let mut means = vec![0_u8; width * N];
        for (y, target) in (self.first_row..).zip(self.band.chunks_exact_mut(width.div_ceil(2) * N))
        {
            let (upper, lower) =
                (self.source.row(2 * y), self.source.row((2 * y + 1).min(height - 1)));
            // The mean at every column vectorises better than at every other one.
            let (left, right) = (upper.iter().zip(lower), upper[N..].iter().zip(&lower[N..]));
            for (mean, ((&a, &b), (&c, &d))) in means.iter_mut().zip(left.zip(right)) {
                *mean = ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8;
            }
            for i in (width - 1) * N..width * N {
                means[i] = (u16::from(upper[i]) + u16::from(lower[i])).div_ceil(2) as u8;
            }
            let (target, means) = (target.as_chunks_mut::<N>().0, means.as_chunks::<N>().0);
            let (pairs, odd) = means.as_chunks::<2>();
            for (pixel, pair) in target.iter_mut().zip(pairs) {
                *pixel = pair[0];
            }
            target[pairs.len()..].copy_from_slice(odd);
        }
    }
}
