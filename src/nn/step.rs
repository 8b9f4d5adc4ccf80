//! A layer as one or two kernels, and the rows that each reads and makes in one call.

use std::sync::Arc;

use super::Layer;
use super::kernels::{Band, Block, Direct, Isa, Lanes, Pool, Ring, Winograd};
use super::network::pooled;

pub(super) enum Step {
    Winograd(Winograd),
    Direct(Direct),
    Pool(Pool),
}

/// What the kernels need during a call.
#[derive(Default)]
pub(super) struct Scratch {
    blocks: Vec<Block>,
    patch: Vec<Lanes>,
}

/// One call makes `made` rows from `read` rows. The next one reads `advance` rows further on.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub made: usize,
    pub read: usize,
    pub advance: usize,
}

impl Step {
    /// `side` is the convolution's output side, where that is fixed.
    pub fn plan(layer: &Arc<Layer>, side: Option<usize>) -> impl Iterator<Item = Self> {
        let convolution = if layer.kernel() == 3 && side.is_none_or(|side| side > 2) {
            let products = |tile: usize| side.map(|side| side.div_ceil(tile) * (tile + 2));
            let tile = if products(3) < products(4) { 3 } else { 4 };
            Self::Winograd(Winograd::pack(layer, tile))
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
            Self::Direct(_) => "direct",
            Self::Pool(_) => "pool",
        }
    }

    pub fn pace(&self) -> Pace {
        let (made, read, advance) = match self {
            Self::Winograd(layer) => (layer.tile(), layer.tile() + 2, layer.tile()),
            Self::Direct(direct) => (1, direct.layer().kernel(), 1),
            Self::Pool(pool) => (1, pool.window(), 2),
        };
        Pace { made, read, advance }
    }

    /// The smallest ring that holds this step's output for a reader of that pace.
    pub fn output(&self, input: Ring, reader: Pace) -> Ring {
        let Pace { made, read, .. } = self.pace();
        let sides = [input.height, input.width];
        let convolved = || sides.map(|side| side + made - read);
        let ([height, width], channels) = match self {
            Self::Winograd(layer) => (convolved(), layer.outputs()),
            Self::Direct(direct) => (convolved(), direct.layer().outputs()),
            Self::Pool(_) => (sides.map(|side| pooled(side, read)), input.channels),
        };
        let held = |top: usize| (top + reader.read).next_multiple_of(made) - top;
        let capacity = (0..made).map(|call| held(call * reader.advance)).fold(0, usize::max);
        Ring { height, channels, width, stride: width.next_multiple_of(made), capacity }
    }

    /// What direct convolution would need.
    pub fn multiply_adds(&self, input: Ring, output: Ring) -> usize {
        let kernel = if let Self::Pool(_) = self { 0 } else { input.width + 1 - output.width };
        kernel * kernel * input.channels * output.channels * output.height * output.width
    }

    pub fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch) {
        match self {
            Self::Winograd(layer) => layer.run(isa, band, &mut scratch.blocks),
            Self::Direct(direct) => direct.run(isa, band, &mut scratch.patch),
            Self::Pool(pool) => pool.run(isa, band),
        }
    }
}
