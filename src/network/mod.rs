//! What a network is: a chain of layers, and the heads that read the last one.

#[cfg(test)]
pub(crate) mod reference;

use std::sync::Arc;

use crate::Result;
use crate::array::Array;
use crate::geometry::Size;

const MOST_LAYERS: usize = 16;
const MOST_CHANNELS: usize = 2048;

/// A convolution, a PReLU and perhaps a pool. A dense layer is a kernel as large as its input.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Layer {
    /// `[outputs, inputs, kernel, kernel]`
    pub weights: Array<f32>,
    pub bias: Vec<f32>,
    pub slopes: Vec<f32>,
    /// 1, or for a 3x3 kernel without a pool, 2.
    pub stride: usize,
    /// The zeros around its input: none, or for a 3x3 kernel, one row and column.
    pub padding: usize,
    /// The window of a maximum pool with stride 2, whose output size rounds up.
    pub pool: Option<usize>,
}

impl Layer {
    pub fn outputs(&self) -> usize {
        self.weights.shape()[0]
    }

    pub fn inputs(&self) -> usize {
        self.weights.shape()[1]
    }

    pub fn kernel(&self) -> usize {
        self.weights.shape()[2]
    }

    pub fn flat_weights(&self) -> &[f32] {
        self.weights.as_slice().expect("the readers make row-major weights")
    }

    pub fn convolved(&self, side: usize) -> usize {
        convolved(side, self.kernel(), self.stride, self.padding)
    }

    pub fn output_side(&self, side: usize) -> usize {
        self.pool.map_or(self.convolved(side), |window| pooled(self.convolved(side), window))
    }

    /// Checks it against its input. Flat dense weights are given their kernel.
    fn fitted(mut self, number: usize, channels: usize, side: usize) -> Result<Self> {
        if let [outputs, inputs] = *self.weights.shape()
            && inputs == channels * side * side
        {
            self.weights =
                Array::from_vec(&[outputs, channels, side, side], self.weights.into_vec())?;
        }
        let shape = self.weights.shape();
        let fits = matches!(*shape, [1..=MOST_CHANNELS, inputs, height, width]
            if inputs == channels && height == width && (1..=side + 2 * self.padding).contains(&width));
        ensure!(
            fits,
            InvalidModel,
            "layer {number} has weights of shape {shape:?}, which do not fit \
             {channels} channels of {side}x{side}"
        );
        let outputs = self.outputs();
        ensure!(
            self.bias.len() == outputs && self.slopes.len() == outputs,
            InvalidModel,
            "layer {number} has {outputs} channels, but {} biases and {} slopes",
            self.bias.len(),
            self.slopes.len()
        );
        ensure!(
            self.is_plain() || (self.kernel() == 3 && self.pool.is_none()),
            InvalidModel,
            "layer {number} has strides or pads, which need a 3x3 kernel and no pool"
        );
        let pool_fits = |window| matches!(window, 2 | 3) && window <= self.convolved(side);
        ensure!(
            self.pool.is_none_or(pool_fits),
            InvalidModel,
            "layer {number}'s pool does not fit"
        );
        check_finite([self.flat_weights(), &self.bias, &self.slopes])?;
        Ok(self)
    }

    /// Neither strided nor padded.
    pub fn is_plain(&self) -> bool {
        self.stride == 1 && self.padding == 0
    }
}

pub(crate) fn convolved(side: usize, kernel: usize, stride: usize, padding: usize) -> usize {
    (side + 2 * padding - kernel) / stride + 1
}

pub(crate) fn pooled(side: usize, window: usize) -> usize {
    (side - window).div_ceil(2) + 1
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Head {
    /// `[outputs, inputs]`
    pub weights: Array<f32>,
    pub bias: Vec<f32>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Network {
    /// The side of the square of RGB that gives one output.
    pub input_side: usize,
    /// Shared with the engines, which pack them at first use.
    pub layers: Vec<Arc<Layer>>,
    /// The first has two classes: background and face.
    pub heads: Vec<Head>,
}

impl Network {
    /// Checks everything that the engines rely on.
    pub fn new(input_side: usize, layers: Vec<Layer>, mut heads: Vec<Head>) -> Result<Self> {
        ensure!(layers.len() <= MOST_LAYERS, InvalidModel, "it has over {MOST_LAYERS} layers");
        let mut side = input_side;
        let mut channels = 3;
        let mut checked = Vec::new();
        for (number, layer) in (1..).zip(layers) {
            let layer = layer.fitted(number, channels, side)?;
            channels = layer.outputs();
            side = layer.output_side(side);
            checked.push(Arc::new(layer));
        }
        ensure!(
            side == 1,
            InvalidModel,
            "it must reduce {input_side}x{input_side} to 1x1, not {side}x{side}"
        );
        for head in &mut heads {
            let shape = head.weights.shape();
            let wanted = [head.bias.len(), channels, 1, 1];
            ensure!(
                shape == wanted || shape == &wanted[..2],
                InvalidModel,
                "a head has weights of shape {shape:?}, not {:?}",
                &wanted[..2]
            );
            head.weights = head.weights.to_owned().reshape(&wanted[..2])?;
            check_finite([&head.weights.to_vec(), &head.bias])?;
        }
        Ok(Self { input_side, layers: checked, heads })
    }

    /// How far apart, in a larger input, the squares of neighbouring outputs are.
    pub fn stride(&self) -> usize {
        let of_layer = |layer: &Arc<Layer>| if layer.pool.is_some() { 2 } else { layer.stride };
        self.layers.iter().map(of_layer).product()
    }

    /// The grid of outputs for an input of this size.
    #[cfg(any(feature = "tract", feature = "gpu"))]
    pub fn output_size(&self, input: Size) -> Size {
        input.map(|side| self.layers.iter().fold(side, |side, layer| layer.output_side(side)))
    }

    /// What direct convolution needs for one input of this size.
    pub fn multiply_adds(&self, mut size: Size) -> u64 {
        let mut total = 0;
        for layer in &self.layers {
            let places = size.map(|side| layer.convolved(side)).area();
            total += layer.weights.len() as u64 * places as u64;
            size = size.map(|side| layer.output_side(side));
        }
        let head_weights: usize = self.heads.iter().map(|head| head.weights.len()).sum();
        total + head_weights as u64 * size.area() as u64
    }
}

fn check_finite<const N: usize>(parts: [&[f32]; N]) -> Result<()> {
    let finite = parts.iter().all(|part| part.iter().fold(true, |all, v| all & v.is_finite()));
    ensure!(finite, InvalidModel, "some weights are NaN or infinite");
    Ok(())
}
