//! 3x3 convolution by Winograd's F(4x4, 3x3) and F(3x3, 3x3), which need 4 and 3.24 times fewer
//! multiplies. Lanes are independent inputs, so the transforms need no shuffles.

mod input;
mod lines;
mod multiply;
mod output;

use std::array::from_fn;

use self::input::TransformInput;
use self::lines::{KERNEL_TRANSFORM_3, KERNEL_TRANSFORM_4, SPAN};
use self::multiply::Multiply;
use self::output::TransformOutput;
use super::{Band, PANEL};
use crate::network::Layer;
use crate::simd::{Convolver, Isa, Lanes};

/// One product sums three vectors of tiles by a panel, which with its operands fills 16 registers.
const VECTORS: usize = 3;
/// Room for the usual layers. Pages cost nothing until they are used, but moving them does.
const RESERVED_BLOCKS: usize = 32;

/// Some channels of some adjacent tiles, transformed: `[position in the tile][channel][vector]`.
/// Its fixed shape makes every offset in the kernels a constant.
#[derive(Clone)]
#[repr(align(64))]
struct Block<const N: usize>([[[[Lanes; N]; VECTORS]; PANEL]; SPAN * SPAN]);

/// Scratch memory, for vectors of one tile or of two.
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
    /// `[panel][position in the tile][input][output in the panel]`
    weights: Vec<[f32; PANEL]>,
    bias: Vec<f32>,
    slopes: Option<Vec<f32>>,
}

impl Winograd {
    /// PReLU is applied unless the layer has a pool, which then does it.
    pub fn pack(layer: &Layer, tile: usize) -> Self {
        let transform: &[_] = if tile == 4 { &KERNEL_TRANSFORM_4 } else { &KERNEL_TRANSFORM_3 };
        let inputs = layer.inputs();
        let span = tile + 2;
        let mut weights =
            vec![[0.0; PANEL]; layer.outputs().div_ceil(PANEL) * span * span * inputs];
        let panels = layer.flat_weights().as_chunks::<9>().0.chunks(PANEL * inputs);
        for (kernels, packed) in panels.zip(weights.chunks_mut(span * span * inputs)) {
            for input in 0..inputs {
                // `[column][row][output in the panel]`
                let mut taps = [[[0.0; PANEL]; 3]; 3];
                for (output, kernel) in kernels[input..].iter().step_by(inputs).enumerate() {
                    (0..9).for_each(|tap| taps[tap % 3][tap / 3][output] = kernel[tap]);
                }
                for (y, down) in transform.iter().enumerate() {
                    let row = [mix(down, &taps[0]), mix(down, &taps[1]), mix(down, &taps[2])];
                    for (x, across) in transform.iter().enumerate() {
                        packed[(y * span + x) * inputs + input] = mix(across, &row);
                    }
                }
            }
        }
        let slopes = layer.pool.is_none().then(|| layer.slopes.clone());
        Self { tile, inputs, padding: layer.padding, weights, bias: layer.bias.clone(), slopes }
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
        match (isa.wide(), band.to.width.div_ceil(self.tile)) {
            // A short row cannot afford a spare half vector, and a first layer waits on memory.
            (Some(wide), 2 | 4 | 6..) if self.inputs > 3 => {
                self.run_on(wide, band, &mut scratch.wide);
            }
            _ => self.run_on(isa, band, &mut scratch.narrow),
        }
    }

    fn run_on<const N: usize>(
        &self,
        isa: impl Convolver<N>,
        band: Band,
        scratch: &mut Vec<Block<N>>,
    ) {
        let needed = N + self.inputs.div_ceil(PANEL);
        if scratch.len() < needed {
            scratch.reserve(needed.max(RESERVED_BLOCKS) - scratch.len());
            scratch.resize(needed, Block([[[[Lanes::ZERO; N]; VECTORS]; PANEL]; SPAN * SPAN]));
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
        let across = to.width.div_ceil(M);
        let all_vectors = across.div_ceil(N);
        // Groups of even sizes, because a lone vector cannot keep the multipliers busy.
        let groups = all_vectors.div_ceil(VECTORS);
        for group in 0..groups {
            let first = group * all_vectors / groups;
            let vectors = (group + 1) * all_vectors / groups - first;
            let tiles = (vectors * N).min(across - first * N);
            let left = first * N * M;
            isa.convolve(TransformInput::<N, M> { sources, from, left, tiles, values });
            for first_panel in (0..self.panels()).step_by(N) {
                let weights = from_fn(|n| self.panel_weights(first_panel + n));
                let multiply = Multiply { inputs: self.inputs, values, weights, products };
                multiply.run(isa, vectors, self.outputs() - first_panel * PANEL);
                for (panel, products) in (first_panel..self.panels()).zip(&*products) {
                    let channels = panel * PANEL..self.outputs().min((panel + 1) * PANEL);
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

    fn panels(&self) -> usize {
        self.outputs().div_ceil(PANEL)
    }

    /// A spare panel repeats the last one.
    fn panel_weights(&self, panel: usize) -> &[[f32; PANEL]] {
        let len = (self.tile + 2).pow(2) * self.inputs;
        &self.weights[panel.min(self.panels() - 1) * len..][..len]
    }
}

#[inline(always)]
fn mix(shares: &[f32; 3], taps: &[[f32; PANEL]; 3]) -> [f32; PANEL] {
    from_fn(|i| shares[0] * taps[0][i] + shares[1] * taps[1][i] + shares[2] * taps[2][i])
}
