//! An image at half, a quarter, an eighth of its size. Resampling from the nearest of these makes
//! a crop or a pyramid level cost its own size, not the area that it covers.

use rayon::prelude::*;

use crate::Pixels;
use crate::geometry::Size;
use crate::simd::{Isa, Kernel, Simd};

const SMALLEST_SIDE: usize = 24;
const BYTES_PER_TASK: usize = 1 << 16;

pub(crate) struct Mipmaps<'a> {
    full: Pixels<'a>,
    halves: Vec<Half>,
}

struct Half {
    data: Vec<u8>,
    size: Size,
}

/// How many times an image of this size is halved.
pub(crate) fn mipmap_count(size: Size) -> usize {
    let sides = std::iter::successors(Some(size.shorter_side()), |side| Some(side.div_ceil(2)));
    sides.take_while(|&side| side >= 2 * SMALLEST_SIDE).count()
}

impl<'a> Mipmaps<'a> {
    pub fn new(full: Pixels<'a>, isa: Isa) -> Self {
        let mut mipmaps = Self::none(full);
        for level in 0..mipmap_count(full.size()) {
            let half = halve(mipmaps.level(level), isa);
            mipmaps.halves.push(half);
        }
        mipmaps
    }

    /// For a back end that makes its own.
    pub fn none(full: Pixels<'a>) -> Self {
        Self { full, halves: Vec::new() }
    }

    pub fn full(&self) -> Pixels<'a> {
        self.full
    }

    /// The image itself, and then each mipmap.
    pub fn levels(&self) -> impl Iterator<Item = Pixels<'_>> {
        (0..=self.halves.len()).map(|level| self.level(level))
    }

    /// The coarsest mipmap that shrinks by no more than `ratio`, and its scale.
    pub fn source_for(&self, ratio: f64) -> (Pixels<'_>, f64) {
        let level = (ratio as usize).max(1).ilog2().min(self.halves.len() as u32);
        (self.level(level as usize), 0.5_f64.powi(level as i32))
    }

    fn level(&self, level: usize) -> Pixels<'_> {
        if level == 0 {
            return self.full;
        }
        let Half { data, size } = &self.halves[level - 1];
        Pixels::new(data, size.width as u32, size.height as u32, self.full.order())
            .expect("`halve` sized it")
    }
}

/// An odd side's last pixel counts twice.
fn halve(source: Pixels, isa: Isa) -> Half {
    let size = source.size().map(|side| side.div_ceil(2));
    let channels = source.order().channels();
    let mut data = vec![0; size.area() * channels];
    let rows = BYTES_PER_TASK.div_ceil(size.width * channels);
    data.par_chunks_mut(rows * size.width * channels).enumerate().for_each(|(index, band)| {
        isa.run(Band { source, first_row: index * rows, band });
    });
    Half { data, size }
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
        let Size { width, height } = self.source.size();
        let mut means = vec![0_u8; width * N];
        for (y, target) in (self.first_row..).zip(self.band.chunks_exact_mut(width.div_ceil(2) * N))
        {
            let upper = self.source.row(2 * y);
            let lower = self.source.row((2 * y + 1).min(height - 1));
            // The mean at every column vectorises better than at every other one.
            let left = upper.iter().zip(lower);
            let right = upper[N..].iter().zip(&lower[N..]);
            for (mean, ((&a, &b), (&c, &d))) in means.iter_mut().zip(left.zip(right)) {
                *mean = ((u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d) + 2) / 4) as u8;
            }
            for i in (width - 1) * N..width * N {
                means[i] = (u16::from(upper[i]) + u16::from(lower[i])).div_ceil(2) as u8;
            }
            keep_every_other::<N>(&means, target);
        }
    }
}

#[inline(always)]
fn keep_every_other<const N: usize>(row: &[u8], target: &mut [u8]) {
    // Copying four bytes is faster than copying three. The next pixel overwrites the spare one.
    const BLOCK: usize = 8;
    let blocks = if N == 3 { (target.len() - 1) / (BLOCK * N) } else { 0 };
    for block in 0..blocks {
        let row = &row[2 * BLOCK * N * block..][..2 * BLOCK * N];
        let target = &mut target[BLOCK * N * block..][..BLOCK * N + 1];
        for pixel in 0..BLOCK {
            target[N * pixel..][..4].copy_from_slice(&row[2 * N * pixel..][..4]);
        }
    }
    let pixels = &mut target.as_chunks_mut::<N>().0[BLOCK * blocks..];
    let (pairs, odd) = row.as_chunks::<N>().0[2 * BLOCK * blocks..].as_chunks::<2>();
    for (pixel, pair) in pixels.iter_mut().zip(pairs) {
        *pixel = pair[0];
    }
    pixels[pairs.len()..].copy_from_slice(odd);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PixelOrder;
    use crate::random::Random;

    fn assert_is_half(half: Pixels, whole: Pixels) {
        let channels = whole.order().channels();
        let at = |x: usize, y: usize, channel: usize| {
            let row = whole.row(y.min(whole.height() as usize - 1));
            u32::from(row[x.min(whole.width() as usize - 1) * channels + channel])
        };
        assert_eq!(half.width(), whole.width().div_ceil(2));
        assert_eq!(half.height(), whole.height().div_ceil(2));
        for y in 0..half.height() as usize {
            for (index, &found) in half.row(y).iter().enumerate() {
                let left = 2 * (index / channels);
                let pair = |y| at(left, y, index % channels) + at(left + 1, y, index % channels);
                assert_eq!(u32::from(found), (pair(2 * y) + pair(2 * y + 1) + 2) / 4);
            }
        }
    }

    #[test]
    fn each_mipmap_is_the_rounded_mean_of_the_one_before() {
        let mut random = Random::new(2);
        for order in [PixelOrder::Gray, PixelOrder::GrayAlpha, PixelOrder::Rgb, PixelOrder::Rgba] {
            for (width, height, count) in [(47, 300, 0), (48, 49, 1), (701, 203, 3)] {
                let bytes = random.bytes(width * height * order.channels());
                let full = Pixels::new(&bytes, width as u32, height as u32, order).unwrap();
                for isa in [Isa::Portable, Isa::fastest()] {
                    let mipmaps = Mipmaps::new(full, isa);
                    assert_eq!(mipmaps.halves.len(), count);
                    for level in 0..count {
                        assert_is_half(mipmaps.level(level + 1), mipmaps.level(level));
                    }
                }
            }
        }
    }

    #[test]
    fn the_source_for_a_ratio_is_never_coarser_than_it() {
        let bytes = vec![0; 200 * 200];
        let full = Pixels::new(&bytes, 200, 200, PixelOrder::Gray).unwrap();
        let mipmaps = Mipmaps::new(full, Isa::Portable);
        let scales = [0.3, 1.9, 2.0, 7.9, 8.0, 500.0].map(|ratio| mipmaps.source_for(ratio).1);
        assert_eq!(scales, [1.0, 1.0, 0.5, 0.25, 0.125, 0.125]);
    }
}
