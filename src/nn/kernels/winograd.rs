//! 3x3 convolution by Winograd's F(4x4, 3x3) and F(3x3, 3x3), which need 4 and 3.24 times fewer
//! multiplies. Lanes are independent inputs, so the transforms need no shuffles.

use super::simd::{accumulate, pooled_prelu};
use super::winograd_transforms::{
    KERNEL_TRANSFORM_3, KERNEL_TRANSFORM_4, SPAN, column, input_line, transform_output,
};
use super::{Isa, Kernel, Lanes, Simd, Tensors};
use crate::array::{ArrayView, ArrayViewMut};
use crate::nn::Layer;

/// One product sums two tiles by a panel of four to six output channels. With their operands, that
/// leaves one of sixteen vector registers spare, without which the compiler spills.
const TILES: usize = 2;
const NARROWEST_PANEL: usize = 4;
const WIDEST_PANEL: usize = 6;

/// What is fused into the output transform, after the bias.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Activation {
    None,
    Prelu,
    /// With a 2x2 pool. Only for tiles of 4.
    PreluAndPool,
}

struct Panel {
    channels: std::ops::Range<usize>,
    /// `[position in the tile][input][channel]`, padded to the narrowest panel.
    weights: Vec<f32>,
}

impl Panel {
    fn pack(
        channels: std::ops::Range<usize>,
        kernels: &[[f32; 9]],
        inputs: usize,
        transform: &[[f32; 3]],
    ) -> Self {
        let (span, width) = (transform.len(), channels.len().max(NARROWEST_PANEL));
        let mut weights = vec![0.0; span * span * inputs * width];
        for (channel, kernels) in
            kernels.chunks(inputs).skip(channels.start).take(channels.len()).enumerate()
        {
            for (input, kernel) in kernels.iter().enumerate() {
                for (y, down) in transform.iter().enumerate() {
                    let row =
                        [0, 1, 2].map(|x| dot(down, [kernel[x], kernel[x + 3], kernel[x + 6]]));
                    for (x, across) in transform.iter().enumerate() {
                        weights[((y * span + x) * inputs + input) * width + channel] =
                            dot(across, row);
                    }
                }
            }
        }
        Self { channels, weights }
    }
}

pub(crate) struct Winograd {
    /// The side of an output tile: 3 or 4.
    tile: usize,
    activation: Activation,
    inputs: usize,
    panels: Vec<Panel>,
    bias: Vec<f32>,
    slopes: Vec<f32>,
}

impl Winograd {
    pub fn pack(layer: &Layer, tile: usize, activation: Activation) -> Self {
        let transform: &[_] = if tile == 4 { &KERNEL_TRANSFORM_4 } else { &KERNEL_TRANSFORM_3 };
        let (inputs, outputs, kernels) = (layer.inputs(), layer.outputs(), layer.weights.to_vec());
        let count = outputs.div_ceil(WIDEST_PANEL);
        let channels =
            (0..count).map(|index| index * outputs / count..(index + 1) * outputs / count);
        let panels = channels
            .map(|range| Panel::pack(range, kernels.as_chunks().0, inputs, transform))
            .collect();
        let (bias, slopes) = (layer.bias.clone(), layer.slopes.clone());
        Self { tile, activation, inputs, panels, bias, slopes }
    }

    pub fn name(&self) -> &'static str {
        match (self.tile, self.activation) {
            (_, Activation::PreluAndPool) => "winograd 4 + pool",
            (4, _) => "winograd 4",
            _ => "winograd 3",
        }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn output_side(&self, side: usize) -> usize {
        if self.activation == Activation::PreluAndPool { (side - 2).div_ceil(2) } else { side - 2 }
    }

    pub fn run(
        &self,
        isa: Isa,
        input: ArrayView<Lanes>,
        mut output: ArrayViewMut<Lanes>,
        scratch: &mut Vec<Lanes>,
    ) {
        let tensors = Tensors::of(&input, &mut output);
        let [height, width, inputs] = tensors.input_shape;
        let expected = [self.output_side(height), self.output_side(width), self.outputs()];
        assert!(height >= 3 && width >= 3 && inputs == self.inputs);
        assert_eq!(tensors.output_shape, expected);
        // The spare entry keeps a tile's positions from sharing a few cache sets.
        let needed = SPAN * SPAN * (inputs + 1) * TILES;
        scratch.resize(scratch.len().max(needed), Lanes::ZERO);
        let (layer, transformed) = (self, scratch[..needed].as_chunks_mut().0);
        match (self.tile, self.activation) {
            (4, Activation::PreluAndPool) => {
                isa.run(Job::<4, true> { layer, tensors, transformed })
            }
            (4, _) => isa.run(Job::<4, false> { layer, tensors, transformed }),
            _ => isa.run(Job::<3, false> { layer, tensors, transformed }),
        }
    }
}

fn dot(a: &[f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

struct Job<'a, const M: usize, const POOL: bool> {
    layer: &'a Winograd,
    tensors: Tensors<'a>,
    /// `[position in the tile][input, and one spare]`
    transformed: &'a mut [[Lanes; TILES]],
}

/// `[tile][channel][position in the tile]`, with a spare so that channels use different cache sets.
type Products = [[[Lanes; SPAN * SPAN + 2]; WIDEST_PANEL]; TILES];

impl<const M: usize, const POOL: bool> Kernel for Job<'_, M, POOL> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, s: S) {
        let [height, width, inputs] = self.tensors.input_shape;
        let (across, layer) = ((width - 2).div_ceil(M), self.layer);
        let tiles = across * (height - 2).div_ceil(M);
        let mut products: Products = [[[Lanes::ZERO; SPAN * SPAN + 2]; WIDEST_PANEL]; TILES];
        for first in (0..tiles).step_by(TILES) {
            let count = TILES.min(tiles - first);
            let mut origins = [[0; 2]; TILES];
            for slot in 0..count {
                origins[slot] = [(first + slot) / across * M, (first + slot) % across * M];
                self.transform_input(s, origins[slot], slot);
            }
            for panel in &layer.panels {
                // A constant length unrolls the first layer's very short sums.
                if inputs == 3 {
                    self.multiply(s, panel, 3, &mut products);
                } else {
                    self.multiply(s, panel, inputs, &mut products);
                }
                for slot in 0..count {
                    for (channel, products) in panel.channels.clone().zip(&products[slot]) {
                        let tile = transform_output::<S, M>(s, products, self.layer.bias[channel]);
                        self.store(s, tile, origins[slot], channel);
                    }
                }
            }
        }
    }
}

impl<const M: usize, const POOL: bool> Job<'_, M, POOL> {
    /// A tile that hangs over the edge repeats the last row and column, and `store` drops the excess.
    #[inline(always)]
    fn transform_input<S: Simd>(&mut self, s: S, [top, left]: [usize; 2], slot: usize) {
        let [height, width, inputs] = self.tensors.input_shape;
        let (mut rows, mut columns) = ([0; SPAN], [0; SPAN]);
        for i in 0..M + 2 {
            rows[i] = (top + i).min(height - 1) * width * inputs;
            columns[i] = (left + i).min(width - 1) * inputs;
        }
        assert!(slot < TILES);
        for channel in 0..inputs {
            let mut half = [[s.splat(0.0); SPAN]; SPAN];
            for y in 0..M + 2 {
                for x in 0..M + 2 {
                    let at = rows[y] + columns[x] + channel;
                    // SAFETY: the row, column and channel all lie inside the input's shape.
                    half[y][x] = s.load(unsafe { self.tensors.input.get_unchecked(at) });
                }
                half[y] = input_line::<S, M>(s, half[y]);
            }
            for x in 0..M + 2 {
                let line = input_line::<S, M>(s, column::<S>(&half, x));
                for y in 0..M + 2 {
                    let at = (y * (M + 2) + x) * (inputs + 1) + channel;
                    // SAFETY: `Winograd::run` sized the buffer for SPAN * SPAN positions.
                    s.store(line[y], &mut unsafe { self.transformed.get_unchecked_mut(at) }[slot]);
                }
            }
        }
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, s: S, panel: &Panel, inputs: usize, products: &mut Products) {
        match panel.channels.len() {
            6 => self.multiply_by::<S, 6>(s, panel.weights.as_chunks().0, inputs, products),
            5 => self.multiply_by::<S, 5>(s, panel.weights.as_chunks().0, inputs, products),
            _ => self.multiply_by::<S, 4>(s, panel.weights.as_chunks().0, inputs, products),
        }
    }

    #[inline(always)]
    fn multiply_by<S: Simd, const WIDTH: usize>(
        &self,
        s: S,
        weights: &[[f32; WIDTH]],
        inputs: usize,
        products: &mut Products,
    ) {
        let positions = (M + 2) * (M + 2);
        let weights = &weights[..positions * inputs];
        let values = &self.transformed[..positions * (inputs + 1)];
        for position in 0..positions {
            let mut sums = [[s.splat(0.0); WIDTH]; TILES];
            for input in 0..inputs {
                // SAFETY: both slices were just cut to `positions` rows of these lengths.
                let (values, weights) = unsafe {
                    (
                        values.get_unchecked(position * (inputs + 1) + input),
                        weights.get_unchecked(position * inputs + input),
                    )
                };
                accumulate(s, &mut sums, [s.load(&values[0]), s.load(&values[1])], weights);
            }
            for tile in 0..TILES {
                for channel in 0..WIDTH {
                    s.store(sums[tile][channel], &mut products[tile][channel][position]);
                }
            }
        }
    }

    #[inline(always)]
    fn store<S: Simd>(
        &mut self,
        s: S,
        mut tile: [[S::V; 4]; 4],
        origin: [usize; 2],
        channel: usize,
    ) {
        let [height, width, _] = self.tensors.input_shape;
        let (mut rows, mut columns) = (height - 2 - origin[0], width - 2 - origin[1]);
        let (slope, shrink) = (self.layer.slopes[channel], if POOL { 2 } else { 1 });
        if POOL {
            tile = pool_tile(s, tile, rows, columns, slope);
            (rows, columns) = (rows.div_ceil(2), columns.div_ceil(2));
        } else if self.layer.activation == Activation::Prelu {
            for y in 0..M {
                for x in 0..M {
                    tile[y][x] = s.prelu(tile[y][x], s.splat(slope));
                }
            }
        }
        let whole = rows >= M / shrink && columns >= M / shrink;
        let [_, output_width, across] = self.tensors.output_shape;
        let down = output_width * across;
        let corner = origin[0] / shrink * down + origin[1] / shrink * across + channel;
        let mut row = self.tensors.output.as_mut_ptr().wrapping_add(corner);
        for y in 0..M / shrink {
            let mut target = row;
            for x in 0..M / shrink {
                if whole || (y < rows && x < columns) {
                    // SAFETY: `rows` and `columns` are what is left of the output's shape, which
                    // `Winograd::run` checked, from this corner.
                    s.store(tile[y][x], unsafe { &mut *target });
                }
                target = target.wrapping_add(across);
            }
            row = row.wrapping_add(down);
        }
    }
}

/// Pools a 4x4 tile into its top left 2x2. Only `rows` by `columns` of it are inside the tensor.
#[inline(always)]
fn pool_tile<S: Simd>(
    s: S,
    mut tile: [[S::V; 4]; 4],
    rows: usize,
    columns: usize,
    slope: f32,
) -> [[S::V; 4]; 4] {
    if rows < 4 || columns < 4 {
        for y in 0..4 {
            for x in 0..4 {
                tile[y][x] = tile[y.min(rows - 1)][x.min(columns - 1)];
            }
        }
    }
    let mut pooled = tile;
    for y in 0..2 {
        for x in 0..2 {
            let (upper, lower) = (&tile[2 * y], &tile[2 * y + 1]);
            let window = [upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]];
            pooled[y][x] = pooled_prelu(s, window, slope);
        }
    }
    pooled
}
