//! Fills a network's input tensor with eight rectangles of an image, one in each lane.

use std::array::from_fn;

use super::resample::Resampler;
use super::{Halvings, Scaling};
use crate::array::ArrayViewMut;
use crate::geometry::Turn;
use crate::nn::kernels::interleave;
use crate::nn::{Isa, Kernel, LANES, Lanes, Simd};

/// An image as the networks see it: scaled, and perhaps turned. The turn costs no copy.
#[derive(Clone, Copy)]
pub(crate) struct Sampler<'a> {
    pub halvings: &'a Halvings<'a>,
    pub scaling: Scaling,
    pub turn: Turn,
    pub isa: Isa,
}

#[derive(Default)]
pub(crate) struct SamplerScratch {
    resamplers: [Resampler; LANES],
    rows: Vec<Lanes>,
}

impl Sampler<'_> {
    /// The width and height of the turned image.
    pub fn size(&self) -> [usize; 2] {
        self.turn.size(self.halvings.full().size())
    }

    /// `rectangles` are corners in the turned image. Lanes past them are zero.
    pub fn fill(
        &self,
        rectangles: &[[f64; 4]],
        mut tensor: ArrayViewMut<Lanes>,
        scratch: &mut SamplerScratch,
    ) {
        let (width, height) = (tensor.shape()[2], tensor.shape()[0]);
        let (size, full) = (self.turn.size([width, height]), self.halvings.full());
        let sources: [Vec<&[u8]>; LANES] = from_fn(|lane| {
            let Some(&corners) = rectangles.get(lane) else { return Vec::new() };
            let corners = self.turn.undo_corners(corners, full.size().map(|side| side as f64));
            let ratios = [0, 1].map(|axis| (corners[axis + 2] - corners[axis]) / size[axis] as f64);
            let (source, scale) = self.halvings.source_for(ratios[0].min(ratios[1]));
            scratch.resamplers[lane].aim(source, corners.map(|edge| edge * scale), size)
        });
        scratch.rows.clear();
        scratch.rows.resize(LANES * size[0].div_ceil(2), Lanes::ZERO);
        let (right, down) = (width as isize - 1, 3 * width as isize);
        let bottom = (height as isize - 1) * down;
        // Where the source's first pixel lands in the tensor, then the steps for its columns and rows.
        let placement =
            [[0, 1, down], [right, down, -1], [bottom + right, -1, -down], [bottom, -down, 1]];
        self.isa.run(Fill {
            sources: &sources[..rectangles.len()],
            size,
            scaling: self.scaling,
            colours: full.order().colours(),
            placement: placement[self.turn.quarters()],
            tensor: tensor.as_slice_mut().expect("tensors are contiguous"),
            stride: width,
            scratch,
        });
    }
}

struct Fill<'a> {
    sources: &'a [Vec<&'a [u8]>],
    size: [usize; 2],
    scaling: Scaling,
    colours: [usize; 3],
    placement: [isize; 3],
    tensor: &'a mut [Lanes],
    stride: usize,
    scratch: &'a mut SamplerScratch,
}

impl Kernel for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let SamplerScratch { resamplers, rows } = self.scratch;
        let ([width, height], [first, across, down]) = (self.size, self.placement);
        for y in 0..height {
            let lanes = resamplers.iter_mut().zip(self.sources);
            for ((resampler, source), row) in lanes.zip(rows.chunks_exact_mut(width.div_ceil(2))) {
                resampler.row(s, source, y, self.scaling, row);
            }
            interleave(
                s,
                rows,
                width,
                self.colours,
                self.tensor,
                (first + y as isize * down, across, self.stride),
            );
        }
    }
}
