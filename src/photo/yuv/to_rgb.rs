//! From YUV to RGB, in plain loops that the compiler vectorises for the instruction set.

use super::coding::{Coding, Mix, NEUTRAL, Rgb};
use super::{Chroma, Yuv};
use crate::Photo;
use crate::simd::{Isa, Kernel, Simd};

impl Coding {
    /// Red, green and blue, each from Y, U and V.
    fn decoding(self) -> [Mix; 3] {
        let (black, luma_span, chroma_span) = self.range();
        let [red, green, blue] = self.matrix.shares();
        let y = luma_span.recip();
        let u = 2.0 * (1.0 - blue) / chroma_span;
        let v = 2.0 * (1.0 - red) / chroma_span;
        [[y, 0.0, v], [y, -u * blue / green, -v * red / green], [y, u, 0.0]]
            .map(|weights| Mix::new(weights, [black, NEUTRAL, NEUTRAL], 0))
    }
}

/// Converts the pixels to RGB.
impl From<Yuv<'_>> for Photo {
    fn from(frame: Yuv) -> Self {
        let pixels = Isa::selected().run(ToRgb(frame));
        Self::new(frame.size.width as u32, frame.size.height as u32, 3, pixels.into_flattened())
    }
}

struct ToRgb<'a>(Yuv<'a>);

impl Kernel for ToRgb<'_> {
    type Output = Vec<Rgb>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Vec<Rgb> {
        let Yuv { size, y: luma, chroma, coding } = self.0;
        let [red, green, blue] = coding.decoding();
        let mut pixels = vec![[0; 3]; size.area()];
        // Each sample twice, so that there is one for every pixel.
        let mut us = vec![[0; 2]; size.width.div_ceil(2)];
        let mut vs = us.clone();
        for (number, row) in pixels.chunks_exact_mut(size.width.max(1)).enumerate() {
            let doubled = us.iter_mut().zip(&mut vs);
            match chroma {
                Chroma::Interleaved(uv) => {
                    for ((us, vs), &[u, v]) in doubled.zip(uv.row(number / 2).as_chunks().0) {
                        (*us, *vs) = ([u; 2], [v; 2]);
                    }
                }
                Chroma::Planar { u, v } => {
                    let pairs = u.row(number / 2).iter().zip(v.row(number / 2));
                    for ((us, vs), (&u, &v)) in doubled.zip(pairs) {
                        (*us, *vs) = ([u; 2], [v; 2]);
                    }
                }
            }
            let tints = us.as_flattened().iter().zip(vs.as_flattened());
            for ((pixel, &y), (&u, &v)) in row.iter_mut().zip(luma.row(number)).zip(tints) {
                *pixel = [red.of([y, u, v]), green.of([y, u, v]), blue.of([y, u, v])];
            }
        }
        pixels
    }
}
