//! Makes a network's input from eight rectangles of an image, one in each lane.

use std::ops::Range;

use super::engine::Source;
use crate::geometry::{Rect, Size};
use crate::imaging::{Resampler, View};
use crate::simd::{Isa, Kernel, LANES, Lanes, Simd};

const COLOURS: usize = 3;

#[derive(Default)]
pub(super) struct SamplerScratch {
    resamplers: [Resampler; LANES],
    /// One resampled row for each lane, end to end, as pairs of four-channel pixels.
    rows: Vec<Lanes>,
    /// The whole input, if it is turned: its rows are then not those of the image.
    turned: Vec<Lanes>,
}

/// Rectangles that are resampled as a network reads them. Lanes past them are zero.
pub(super) struct Samples<'a> {
    image: View<'a>,
    /// Each lane's rows in the image.
    sources: Vec<Vec<&'a [u8]>>,
    size: Size,
    isa: Isa,
    scratch: &'a mut SamplerScratch,
}

/// Where a rectangle's pixels, as they lie in the image, land in a tensor.
#[derive(Clone, Copy)]
struct Placement {
    first: isize,
    across: isize,
    down: isize,
    /// From one colour to the next.
    stride: usize,
}

impl<'a> Samples<'a> {
    pub fn new(
        image: View<'a>,
        rectangles: &[Rect],
        size: Size,
        isa: Isa,
        scratch: &'a mut SamplerScratch,
    ) -> Self {
        let lanes = scratch.resamplers.iter_mut().zip(rectangles);
        let sources = lanes.map(|(resampler, &rect)| image.aim(resampler, rect, size)).collect();
        scratch.rows.clear();
        scratch.rows.resize(LANES * image.turn.size(size).width.div_ceil(2), Lanes::ZERO);
        Self { image, sources, size, isa, scratch }
    }

    fn write_turned_row(&mut self, y: usize, row: &mut [Lanes], stride: usize) {
        if y == 0 {
            self.resample_turned();
        }
        let lines = self.scratch.turned.chunks_exact(self.size.width).skip(COLOURS * y);
        for (line, target) in lines.zip(row.chunks_exact_mut(stride)) {
            target[..line.len()].copy_from_slice(line);
        }
    }

    fn resample_turned(&mut self) {
        let Size { width, height } = self.size;
        let row = (COLOURS * width) as isize;
        let right = width as isize - 1;
        let bottom = (height as isize - 1) * row;
        let placement = match self.image.turn.quarters() {
            1 => Placement { first: right, across: row, down: -1, stride: width },
            2 => Placement { first: bottom + right, across: -1, down: -row, stride: width },
            _ => Placement { first: bottom, across: -row, down: 1, stride: width },
        };
        let mut tensor = std::mem::take(&mut self.scratch.turned);
        tensor.resize(COLOURS * self.size.area(), Lanes::ZERO);
        let rows = 0..self.image.turn.size(self.size).height;
        self.isa.run(Fill { samples: self, rows, placement, tensor: &mut tensor });
        self.scratch.turned = tensor;
    }
}

impl Source for Samples<'_> {
    fn shape(&self) -> [usize; 3] {
        [self.size.height, COLOURS, self.size.width]
    }

    fn write_row(&mut self, y: usize, row: &mut [Lanes], stride: usize) {
        if self.image.turn.quarters() == 0 {
            let placement = Placement { first: 0, across: 1, down: 0, stride };
            self.isa.run(Fill { samples: self, rows: y..y + 1, placement, tensor: row });
        } else {
            self.write_turned_row(y, row, stride);
        }
        if self.image.is_mirrored {
            for line in row.chunks_exact_mut(stride) {
                line[..self.size.width].reverse();
            }
        }
    }
}

struct Fill<'f, 'a> {
    samples: &'f mut Samples<'a>,
    /// Of the rectangles as they lie in the image.
    rows: Range<usize>,
    placement: Placement,
    tensor: &'f mut [Lanes],
}

impl Kernel for Fill<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Samples { image, sources, size, scratch, .. } = self.samples;
        let SamplerScratch { resamplers, rows, .. } = scratch;
        let width = image.turn.size(*size).width;
        let order = image.mipmaps.full().order().colours();
        for y in self.rows {
            let lanes = resamplers.iter_mut().zip(sources.iter());
            for ((resampler, source), row) in lanes.zip(rows.chunks_exact_mut(width.div_ceil(2))) {
                resampler.row(s, source, y, image.scaling, row);
            }
            let first = self.placement.first + y as isize * self.placement.down;
            interleave(s, rows, width, order, self.tensor, Placement { first, ..self.placement });
        }
    }
}

/// Turns one row of each lane into `width` pixels of a tensor. `order` says which channels are
/// red, green and blue.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
fn interleave<S: Simd>(
    s: S,
    rows: &[Lanes],
    width: usize,
    order: [usize; COLOURS],
    tensor: &mut [Lanes],
    Placement { first, across, stride, .. }: Placement,
) {
    let pairs = width.div_ceil(2);
    for pair in 0..pairs {
        let mut block = [s.splat(0.0); LANES];
        for lane in 0..LANES {
            block[lane] = s.load(&rows[lane * pairs + pair]);
        }
        let block = s.transpose(block);
        for half in 0..2 {
            if 2 * pair + half < width {
                let pixel = (first + (2 * pair + half) as isize * across) as usize;
                let values = &block[4 * half..];
                let colours = match order {
                    [0, 1, 2] => [values[0], values[1], values[2]],
                    [2, 1, 0] => [values[2], values[1], values[0]],
                    _ => [values[0]; COLOURS],
                };
                for channel in 0..COLOURS {
                    s.store(colours[channel], &mut tensor[pixel + channel * stride]);
                }
            }
        }
    }
}
