//! Makes a network's input from eight rectangles of an image, one in each lane.

use std::array::from_fn;
use std::ops::Range;

use super::resample::Resampler;
use super::{Halvings, Scaling};
use crate::geometry::Turn;
use crate::nn::kernels::interleave;
use crate::nn::{Isa, Kernel, LANES, Lanes, Simd, Source};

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
    /// The whole input, if it is turned: its rows are then not those of the image.
    turned: Vec<Lanes>,
}

impl<'a> Sampler<'a> {
    /// The width and height of the turned image.
    pub fn size(&self) -> [usize; 2] {
        self.turn.size(self.halvings.full().size())
    }

    /// `rectangles` are corners in the turned image. Lanes past them are zero.
    pub fn aim(
        &self,
        rectangles: &[[f64; 4]],
        [width, height]: [usize; 2],
        scratch: &'a mut SamplerScratch,
    ) -> Samples<'a> {
        let (size, full) = (self.turn.size([width, height]), self.halvings.full());
        let sources = from_fn(|lane| {
            let corners = *rectangles.get(lane)?;
            let corners = self.turn.undo_corners(corners, full.size().map(|side| side as f64));
            let ratios = [0, 1].map(|axis| (corners[axis + 2] - corners[axis]) / size[axis] as f64);
            let (source, scale) = self.halvings.source_for(ratios[0].min(ratios[1]));
            Some(scratch.resamplers[lane].aim(source, corners.map(|edge| edge * scale), size))
        });
        scratch.rows.clear();
        scratch.rows.resize(LANES * size[0].div_ceil(2), Lanes::ZERO);
        Samples { sampler: *self, sources, width, height, scratch }
    }
}

/// Rectangles that are resampled as a network reads them.
pub(crate) struct Samples<'a> {
    sampler: Sampler<'a>,
    /// Each lane's rows in the image.
    sources: [Option<Vec<&'a [u8]>>; LANES],
    width: usize,
    height: usize,
    scratch: &'a mut SamplerScratch,
}

impl Source for Samples<'_> {
    fn shape(&self) -> [usize; 3] {
        [self.height, 3, self.width]
    }

    fn write_row(&mut self, y: usize, row: &mut [Lanes]) {
        let Sampler { turn, isa, .. } = self.sampler;
        if turn.quarters() == 0 {
            return isa.run(Fill {
                samples: self,
                rows: y..y + 1,
                placement: [0, 1, 0],
                tensor: row,
            });
        }
        if y == 0 {
            let mut tensor = std::mem::take(&mut self.scratch.turned);
            tensor.resize(self.height * row.len(), Lanes::ZERO);
            let (right, down) = (self.width as isize - 1, row.len() as isize);
            let bottom = (self.height as isize - 1) * down;
            let placements = [[right, down, -1], [bottom + right, -1, -down], [bottom, -down, 1]];
            let (rows, placement) =
                (0..turn.size([self.width, self.height])[1], placements[turn.quarters() - 1]);
            isa.run(Fill { samples: self, rows, placement, tensor: &mut tensor });
            self.scratch.turned = tensor;
        }
        row.copy_from_slice(&self.scratch.turned[y * row.len()..][..row.len()]);
    }
}

struct Fill<'f, 'a> {
    samples: &'f mut Samples<'a>,
    /// Of the rectangles as they lie in the image.
    rows: Range<usize>,
    /// Where their first pixel lands in the tensor, then the steps for their columns and rows.
    placement: [isize; 3],
    tensor: &'f mut [Lanes],
}

impl Kernel for Fill<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Samples { sampler, sources, width: stride, height, scratch } = self.samples;
        let SamplerScratch { resamplers, rows, .. } = scratch;
        let (width, colours) =
            (sampler.turn.size([*stride, *height])[0], sampler.halvings.full().order().colours());
        let [first, across, down] = self.placement;
        for y in self.rows {
            let lanes = resamplers.iter_mut().zip(sources.iter().flatten());
            for ((resampler, source), row) in lanes.zip(rows.chunks_exact_mut(width.div_ceil(2))) {
                resampler.row(s, source, y, sampler.scaling, row);
            }
            let place = (first + y as isize * down, across, *stride);
            interleave(s, rows, width, colours, self.tensor, place);
        }
    }
}
