//! Makes a network's input from rectangles of an image.

use super::engine::Source;
use super::plan::COLOURS;
use crate::geometry::{Rect, Size};
use crate::imaging::{Resampler, View};
use crate::simd::{Isa, Kernel, LANES, Simd};

type Pixel = [f32; COLOURS];

#[derive(Default)]
pub(super) struct SamplerScratch {
    resamplers: Vec<Resampler>,
    /// The whole of each rectangle, if they are turned: their rows are then not those of the image.
    unturned: Vec<f32>,
}

/// Rectangles that are resampled as a network reads them.
pub(super) struct Samples<'a> {
    image: View<'a>,
    /// Each rectangle's rows in the image.
    sources: Vec<Vec<&'a [u8]>>,
    size: Size,
    isa: Isa,
    scratch: &'a mut SamplerScratch,
}

impl<'a> Samples<'a> {
    pub fn new(
        image: View<'a>,
        rectangles: &[Rect],
        size: Size,
        isa: Isa,
        scratch: &'a mut SamplerScratch,
    ) -> Self {
        let resamplers = &mut scratch.resamplers;
        resamplers.resize_with(resamplers.len().max(rectangles.len()), Resampler::default);
        let pairs = resamplers.iter_mut().zip(rectangles);
        let sources = pairs.map(|(resampler, &rect)| image.aim(resampler, rect, size)).collect();
        let mut samples = Self { image, sources, size, isa, scratch };
        if image.turn.quarters() != 0 {
            samples.resample_unturned();
        }
        samples
    }

    fn resample_unturned(&mut self) {
        let mut unturned = std::mem::take(&mut self.scratch.unturned);
        let Size { width, height } = self.image.turn.size(self.size);
        let image_len = COLOURS * self.size.area();
        unturned.resize(self.images() * image_len + LANES, 0.0);
        for image in 0..self.images() {
            for y in 0..height {
                self.resample(image, y, &mut unturned[image * image_len + y * width * COLOURS..]);
            }
        }
        self.scratch.unturned = unturned;
    }

    /// One row of a rectangle as it lies in the image.
    fn resample(&mut self, image: usize, y: usize, line: &mut [f32]) {
        let isa = self.isa;
        isa.run(Resample { samples: self, image, y, line });
    }

    fn copy_turned(&self, image: usize, y: usize, pixels: &mut [Pixel]) {
        let Size { width, height } = self.size;
        let unturned: &[Pixel] = &self.scratch.unturned.as_chunks().0[image * width * height..];
        let (first, step) = match self.image.turn.quarters() {
            1 => ((width - 1) * height + y, -(height as isize)),
            2 => ((height - y) * width - 1, -1),
            _ => (height - 1 - y, height as isize),
        };
        for (x, pixel) in (0..).zip(pixels) {
            *pixel = unturned[first.wrapping_add_signed(x * step)];
        }
    }
}

impl Source for Samples<'_> {
    fn images(&self) -> usize {
        self.sources.len()
    }

    fn size(&self) -> Size {
        self.size
    }

    fn write_row(&mut self, y: usize, row: &mut [f32], line: usize) {
        let is_turned = self.image.turn.quarters() != 0;
        let order = self.image.mipmaps.full().order().colours();
        for (image, line) in row.chunks_mut(line).take(self.images()).enumerate() {
            if !is_turned {
                self.resample(image, y, line);
            }
            let pixels: &mut [Pixel] = &mut line.as_chunks_mut().0[..self.size.width];
            if is_turned {
                self.copy_turned(image, y, pixels);
            }
            match order {
                [0, 1, 2] => {}
                [2, 1, 0] => pixels.iter_mut().for_each(|pixel| pixel.swap(0, 2)),
                _ => pixels.iter_mut().for_each(|pixel| *pixel = [pixel[0]; COLOURS]),
            }
            if self.image.is_mirrored {
                pixels.reverse();
            }
        }
    }
}

struct Resample<'r, 'a> {
    samples: &'r mut Samples<'a>,
    image: usize,
    y: usize,
    line: &'r mut [f32],
}

impl Kernel for Resample<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { samples: Samples { image: view, sources, scratch, .. }, image, y, line } = self;
        scratch.resamplers[image].row::<S, COLOURS>(s, &sources[image], y, view.scaling, line);
    }
}
