//! 3x3 convolution by Winograd's F(4x4, 3x3) and F(3x3, 3x3), which need 4 and 3.24 times fewer
//! multiplies. Lanes are independent inputs, so the transforms need no shuffles between them.

mod input;
mod lines;
mod multiply;
mod output;
mod weights;

use std::array::from_fn;

use self::input::TransformInput;
use self::lines::SPAN;
use self::multiply::Multiply;
use self::output::TransformOutput;
use self::weights::pack_panel;
use super::Band;
use super::panels::Panels;
use crate::network::Layer;
use crate::simd::{Convolver, Isa, Lanes};

/// One product sums so many tiles for a panel.
const TILES: usize = 3;
/// The vectors of channels in a block. A panel's products fill `N` blocks.
const DEPTH: usize = 4;
/// Room for the usual layers. Pages cost nothing until they are used, but moving them does.
const RESERVED_BLOCKS: usize = 32;

/// Some channels of some adjacent tiles, transformed: `[position in the tile][vector][tile]`.
/// Its fixed shape makes every offset in the kernels a constant.
#[derive(Clone)]
#[repr(align(64))]
struct Block<const N: usize>([[[[Lanes; N]; TILES]; DEPTH]; SPAN * SPAN]);

/// Scratch memory, for vectors of one channel or of two.
#[derive(Default)]
pub(crate) struct Blocks {
    narrow: Vec<Block<1>>,
    wide: Vec<Block<2>>,
}

pub(crate) struct Winograd {
    /// The side of an output tile: 3 or 4.
    tile: usize,
    inputs: usize,
    padding: usize,
    shape: Panels,
    /// For each panel.
    weights: Vec<Vec<f32>>,
    bias: Vec<f32>,
    slopes: Option<Vec<f32>>,
}

impl Winograd {
    /// PReLU is applied unless the layer has a pool, which then does it.
    pub fn pack(layer: &Layer, tile: usize, isa: Isa) -> Self {
        let shape = match layer.inputs() {
            // A first layer waits on memory, and its three colours do not fill wide vectors.
            ..=3 => Panels::new(layer.outputs(), 1),
            _ => Panels::widest(layer.outputs(), isa),
        };
        let pack = |panel| pack_panel(layer, tile, panel * shape.width, shape.per_vector);
        Self {
            tile,
            inputs: layer.inputs(),
            padding: layer.padding,
            shape,
            weights: (0..shape.count).map(pack).collect(),
            bias: layer.bias.clone(),
            slopes: layer.pool.is_none().then(|| layer.slopes.clone()),
        }
    }

    pub fn tile(&self) -> usize {
        self.tile
    }

    pub fn padding(&self) -> usize {
        self.padding
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Makes one row of tiles. They are written whole, so the output's stride must have room.
    pub fn run(&self, isa: Isa, band: Band, scratch: &mut Blocks) {
        match self.shape.wide(isa) {
            Some(wide) => self.run_on(wide, band, &mut scratch.wide),
            None => self.run_on(isa, band, &mut scratch.narrow),
        }
    }

    fn run_on<const N: usize>(
        &self,
        isa: impl Convolver<N>,
        band: Band,
        scratch: &mut Vec<Block<N>>,
    ) {
        let needed = N + self.inputs.div_ceil(DEPTH * N);
        if scratch.len() < needed {
            scratch.reserve(needed.max(RESERVED_BLOCKS) - scratch.len());
            scratch.resize(needed, Block([[[[Lanes::ZERO; N]; TILES]; DEPTH]; SPAN * SPAN]));
        }
        match self.tile {
            4 => self.run_with::<N, 4>(isa, band, &mut scratch[..needed]),
            _ => self.run_with::<N, 3>(isa, band, &mut scratch[..needed]),
        }
    }

    fn run_with<const N: usize, const M: usize>(
        &self,
        isa: impl Convolver<N>,
        band: Band,
        scratch: &mut [Block<N>],
    ) {
        let Band { input, from, output, to, top } = band;
        let (products, values) = scratch.split_first_chunk_mut().expect("`run_on` sized it");
        let sources = from_fn(|y| from.row(input, top + y));
        let targets: [usize; M] = from_fn(|y| to.row_start(top + y));
        let inputs = self.inputs.div_ceil(N);
        let across = to.width.div_ceil(M);
        // Groups of even sizes, because a lone tile cannot keep the multipliers busy.
        let groups = across.div_ceil(TILES);
        for group in 0..groups {
            let first = group * across / groups;
            let tiles = (group + 1) * across / groups - first;
            let left = first * M;
            isa.convolve(TransformInput::<N, M> { sources, from, left, tiles, values });
            for (panel, weights) in self.weights.iter().enumerate() {
                let width = self.shape.width;
                let channels = panel * width..self.outputs().min((panel + 1) * width);
                Multiply { inputs, values, weights, products }.run(isa, tiles, channels.len());
                isa.convolve(TransformOutput::<N, M> {
                    products,
                    tiles,
                    output: &mut output[channels.start * to.stride + left..],
                    rows: targets,
                    stride: to.stride,
                    slopes: self.slopes.as_ref().map(|slopes| &slopes[channels.clone()]),
                    bias: &self.bias[channels],
                });
            }
        }
    }
}
