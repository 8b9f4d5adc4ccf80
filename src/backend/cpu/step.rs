//! A layer as one or two kernels, and the rows that each reads and makes in one call.

use std::sync::Arc;

use super::kernels::{Band, Blocks, Direct, Pool, Ring, Strided, Winograd};
use crate::network::{Layer, pooled};
use crate::simd::{Isa, Lanes};

pub(super) enum Step {
    Winograd(Winograd),
    Strided(Strided),
    Direct(Direct),
    Pool(Pool),
}

/// What the kernels need during a call.
#[derive(Default)]
pub(super) struct Scratch {
    blocks: Blocks,
    patch: Vec<Lanes>,
}

/// One call makes `made` rows from `read` rows. The next one reads `advance` rows further on.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub made: usize,
    pub read: usize,
    pub advance: usize,
    /// The rows and columns of zeros that it expects around its input.
    pub padding: usize,
}

impl Pace {
    fn row_by_row(layer: &Layer) -> Self {
        Self { made: 1, read: layer.kernel(), advance: layer.stride, padding: layer.padding }
    }

    /// How many of its input's rows must be there before a call.
    pub fn rows_needed(self, call: usize) -> usize {
        call * self.advance + self.read - self.padding
    }
}

impl Step {
    /// `side` is the convolution's output side, where that is fixed.
    pub fn plan(layer: &Arc<Layer>, side: Option<usize>, isa: Isa) -> impl Iterator<Item = Self> {
        let convolution = if layer.stride == 2 {
            Self::Strided(Strided::pack(layer, isa))
        } else if layer.kernel() == 3 && side.is_none_or(|side| side > 2) {
            let products = |tile: usize| side.map(|side| side.div_ceil(tile) * (tile + 2));
            let tile = if products(3) < products(4) { 3 } else { 4 };
            Self::Winograd(Winograd::pack(layer, tile, isa))
        } else {
            Self::Direct(Direct::new(layer))
        };
        let pool = layer.pool.map(|window| Self::Pool(Pool::new(window, &layer.slopes)));
        [convolution].into_iter().chain(pool)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Winograd(layer) if layer.tile() == 4 => "winograd 4",
            Self::Winograd(_) => "winograd 3",
            Self::Strided(_) => "strided",
            Self::Direct(_) => "direct",
            Self::Pool(_) => "pool",
        }
    }

    pub fn pace(&self) -> Pace {
        match self {
            Self::Winograd(winograd) => {
                let tile = winograd.tile();
                Pace { made: tile, read: tile + 2, advance: tile, padding: winograd.padding() }
            }
            Self::Strided(strided) => Pace::row_by_row(strided.layer()),
            Self::Direct(direct) => Pace::row_by_row(direct.layer()),
            Self::Pool(pool) => Pace { made: 1, read: pool.window(), advance: 2, padding: 0 },
        }
    }

    /// The smallest ring that holds this step's output for a reader of that pace.
    pub fn output(&self, input: Ring, reader: Pace) -> Ring {
        let Pace { made, read, advance, padding } = self.pace();
        let side_after = |side: usize| match self {
            Self::Winograd(_) => side + 2 * padding - 2,
            Self::Strided(_) | Self::Direct(_) => (side + 2 * padding - read) / advance + 1,
            Self::Pool(_) => pooled(side, read),
        };
        let channels = match self {
            Self::Winograd(winograd) => winograd.outputs(),
            Self::Strided(strided) => strided.layer().outputs(),
            Self::Direct(direct) => direct.layer().outputs(),
            Self::Pool(_) => input.channels,
        };
        // Rows come `made` at a time, so more may be held than the reader asked for.
        let held = |call: usize| {
            let first = (call * reader.advance).saturating_sub(reader.padding);
            reader.rows_needed(call).next_multiple_of(made) - first
        };
        let width = side_after(input.width);
        Ring {
            height: side_after(input.height),
            channels,
            width,
            padding: reader.padding,
            stride: width.next_multiple_of(made) + 2 * reader.padding,
            capacity: (0..=made).map(held).fold(0, usize::max),
        }
    }

    /// What direct convolution would need.
    pub fn multiply_adds(&self, input: Ring, output: Ring) -> usize {
        let kernel = match self {
            Self::Winograd(_) => 3,
            Self::Strided(_) | Self::Direct(_) => self.pace().read,
            Self::Pool(_) => 0,
        };
        kernel * kernel * input.channels * output.channels * output.height * output.width
    }

    pub fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch) {
        match self {
            Self::Winograd(layer) => layer.run(isa, band, &mut scratch.blocks),
            Self::Strided(strided) => strided.run(isa, band),
            Self::Direct(direct) => direct.run(isa, band, &mut scratch.patch),
            Self::Pool(pool) => pool.run(isa, band),
        }
    }
}
