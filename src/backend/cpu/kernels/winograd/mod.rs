//! 3x3 convolution by Winograd's F(4x4, 3x3) and F(3x3, 3x3), which need 4 and 3.24 times fewer
//! multiplies. Each position in a transformed tile has a matrix of its own.

mod input;
mod lines;
mod output;

use std::array::from_fn;

use self::input::TransformInput;
use self::lines::{KERNEL_TRANSFORM, SPAN};
use self::output::TransformOutput;
use super::activation::Activation;
use super::matrix::{Matrix, QUAD, Quad, Shape};
use super::product::Rows;
use super::{Band, Number, Pace, Scratch, Step};
use crate::network::{Layer, convolved};
use crate::simd::{Isa, LANES};

/// So many tiles are multiplied at once. More would leave the cache, and fewer would have the
/// weights read more often.
const TILES: usize = 12;

/// With output tiles whose side is `M`: 3 or 4.
pub(crate) struct Winograd<T, const M: usize> {
    padding: usize,
    multiply_adds: usize,
    /// The inputs, rounded up to whole vectors.
    depth: usize,
    matrix: Matrix<T>,
    activations: Vec<Activation>,
}

/// Where a tile lies in a row.
#[derive(Clone, Copy, Default)]
struct Tile {
    image: usize,
    left: usize,
}

impl<T: Number, const M: usize> Winograd<T, M> {
    const POSITIONS: usize = (M + 2) * (M + 2);

    pub fn pack(layer: &Layer, isa: Isa) -> Self {
        let terms = layer.inputs().next_multiple_of(T::PER_WORD);
        let shape = Shape { groups: Self::POSITIONS, terms, outputs: layer.outputs() };
        let matrix = Matrix::pack(shape, isa, |first, quads| Self::transform(layer, first, quads));
        Self {
            padding: layer.padding,
            multiply_adds: layer.weights.len(),
            depth: layer.inputs().next_multiple_of(LANES),
            activations: Activation::all_of(layer, &matrix.units),
            matrix,
        }
    }

    /// From the kernels of four outputs to `[position][input]`.
    fn transform(layer: &Layer, first: usize, quads: &mut [Quad]) {
        let mix = |shares: &[f32; 3], taps: &[Quad; 3]| -> Quad {
            from_fn(|i| shares[0] * taps[0][i] + shares[1] * taps[1][i] + shares[2] * taps[2][i])
        };
        let terms = quads.len() / Self::POSITIONS;
        let kernels = layer.flat_weights().as_chunks::<9>().0;
        for input in 0..layer.inputs() {
            // `[column][row]`
            let mut taps = [[[0.0; QUAD]; 3]; 3];
            for i in 0..QUAD.min(layer.outputs() - first) {
                let kernel = &kernels[(first + i) * layer.inputs() + input];
                (0..9).for_each(|tap| taps[tap % 3][tap / 3][i] = kernel[tap]);
            }
            for (y, down) in KERNEL_TRANSFORM[..M + 2].iter().enumerate() {
                let row = [mix(down, &taps[0]), mix(down, &taps[1]), mix(down, &taps[2])];
                for (x, across) in KERNEL_TRANSFORM[..M + 2].iter().enumerate() {
                    quads[(y * (M + 2) + x) * terms + input] = mix(across, &row);
                }
            }
        }
    }
}

impl<T: Number, const M: usize> Step for Winograd<T, M> {
    fn name(&self) -> &'static str {
        if M == 4 { "winograd 4" } else { "winograd 3" }
    }

    fn pace(&self) -> Pace {
        Pace { made: M, read: M + 2, advance: M, padding: self.padding, tile: M }
    }

    fn side_after(&self, side: usize) -> usize {
        convolved(side, 3, 1, self.padding)
    }

    fn pitch(&self) -> usize {
        self.activations.len() * LANES
    }

    fn multiply_adds(&self) -> usize {
        self.multiply_adds
    }

    fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch) {
        let Band { input, from, output, to, top } = band;
        let Self { depth, ref matrix, ref activations, .. } = *self;
        let Scratch { factors, units, starts, offsets, sums } = scratch;
        let tile_len = Self::POSITIONS * depth;
        let values = T::buffer(factors).take(TILES * tile_len);
        let sums = sums.take(tile_len.max(TILES * Self::POSITIONS * matrix.width));
        offsets.clear();
        offsets.extend((0..matrix.terms).step_by(T::PER_WORD));
        starts.clear();
        starts.extend((0..TILES).map(|tile| tile * tile_len));
        let sources: [usize; SPAN] = from_fn(|y| from.read_at(top + y));
        let targets: [usize; M] = from_fn(|y| to.write_at(top + y));

        let across = to.size.width.div_ceil(M);
        let count = to.images * across;
        for first in (0..count).step_by(TILES) {
            let tile = |number: usize| Tile { image: number / across, left: number % across * M };
            let tiles: [Tile; TILES] = from_fn(|i| tile(first + i));
            let tiles = &tiles[..TILES.min(count - first)];
            let spare = &mut sums[..tile_len];
            let limit = matrix.input_limit;
            isa.run(TransformInput::<T, M> {
                input,
                from,
                sources,
                tiles,
                limit,
                spare,
                values,
                units,
            });
            let starts = &starts[..tiles.len()];
            matrix.multiply(isa, Rows { values, starts, offsets, group_step: depth }, sums);
            let width = matrix.width;
            isa.run(TransformOutput {
                sums,
                width,
                tiles,
                units,
                activations,
                output,
                to,
                targets,
            });
        }
    }
}
