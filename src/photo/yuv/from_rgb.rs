//! From RGB to I420, in plain loops that the compiler vectorises for the instruction set.

use super::coding::{Coding, Mix, NEUTRAL, Rgb, to_byte};
use crate::geometry::Size;
use crate::simd::{Isa, Kernel, Simd};

impl Coding {
    /// Y, U and V, each from red, green and blue.
    fn encoding(self) -> [Mix; 3] {
        let (black, luma_span, chroma_span) = self.range();
        let shares = self.matrix.shares();
        let less_luma = |colour: usize| {
            let mut weights = shares.map(|share| -share);
            weights[colour] += 1.0;
            let gain = chroma_span / (2.0 * weights[colour]);
            Mix::new(weights.map(|weight| weight * gain), [0; 3], NEUTRAL)
        };
        let luma = Mix::new(shares.map(|share| share * luma_span), [0; 3], black);
        [luma, less_luma(2), less_luma(0)]
    }

    /// The I420 planes of packed RGB. Both sides are even.
    pub fn encode(self, rgb: &[u8], size: Size) -> Vec<u8> {
        Isa::selected().run(ToI420 { mixes: self.encoding(), pixels: rgb.as_chunks().0, size })
    }
}

struct ToI420<'a> {
    mixes: [Mix; 3],
    pixels: &'a [Rgb],
    size: Size,
}

impl Kernel for ToI420<'_> {
    type Output = Vec<u8>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Vec<u8> {
        let Self { mixes: [y, u, v], pixels, size } = self;
        let mut planes = vec![0; size.area() * 3 / 2];
        let (luma, chroma) = planes.split_at_mut(size.area());
        for (sample, &pixel) in luma.iter_mut().zip(pixels) {
            *sample = y.of(pixel);
        }
        let (us, vs) = chroma.split_at_mut(size.area() / 4);
        let rows = us.chunks_exact_mut(size.width / 2).zip(vs.chunks_exact_mut(size.width / 2));
        // The means of two rows, which are then taken two by two.
        let mut tall_us = vec![0; size.width];
        let mut tall_vs = vec![0; size.width];
        for ((us, vs), two_rows) in rows.zip(pixels.chunks_exact(2 * size.width)) {
            let (upper, lower) = two_rows.split_at(size.width);
            let tall = tall_us.iter_mut().zip(&mut tall_vs);
            for ((tall_u, tall_v), (&upper, &lower)) in tall.zip(upper.iter().zip(lower)) {
                *tall_u = u.mean_sum(upper, lower);
                *tall_v = v.mean_sum(upper, lower);
            }
            for (samples, tall) in [(us, &tall_us), (vs, &tall_vs)] {
                for (sample, [left, right]) in samples.iter_mut().zip(tall.as_chunks().0) {
                    *sample = to_byte((left + right) / 2);
                }
            }
        }
        planes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::{Photo, Yuv, YuvMatrix};

    #[test]
    fn video_comes_back_from_rgb_as_it_was() {
        let size = Size::new(70, 12);
        let mut planes = Random::new(4).bytes(size.area() * 3 / 2);
        // Colours that RGB can hold.
        planes.iter_mut().for_each(|sample| *sample = 100 + *sample % 56);
        for matrix in [YuvMatrix::Bt601, YuvMatrix::Bt709, YuvMatrix::Bt2020] {
            for is_full_range in [false, true] {
                let coding = Coding { matrix, is_full_range };
                let photo = Photo::from(Yuv::i420(&planes, 70, 12).unwrap().coded(coding));
                assert_eq!(coding.encode(&photo.data, size), planes, "{matrix:?} {is_full_range}");
            }
        }
    }
}
