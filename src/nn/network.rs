//! A network's weights, as files hold them, and the shapes that the cascade can run.

use std::sync::Arc;

use crate::Result;
use crate::array::Array;

const MOST_LAYERS: usize = 16;
const MOST_CHANNELS: usize = 2048;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Propose,
    Refine,
    Output,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Propose, Self::Refine, Self::Output];

    pub fn name(self) -> &'static str {
        ["pnet", "rnet", "onet"][self as usize]
    }

    /// The side of the square that gives one output.
    pub fn input_size(self) -> usize {
        [12, 24, 48][self as usize]
    }

    /// The widths of the class, box and landmark heads.
    pub fn head_widths(self) -> &'static [usize] {
        if self == Self::Output { &[2, 4, 10] } else { &[2, 4] }
    }
}

/// A convolution, a PReLU and perhaps a pool. A dense layer is a kernel as large as its input.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Layer {
    /// `[outputs, inputs, kernel, kernel]`
    pub weights: Array<f32>,
    pub bias: Vec<f32>,
    pub slopes: Vec<f32>,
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
        side + 1 - self.kernel()
    }

    pub fn output_side(&self, side: usize) -> usize {
        self.pool.map_or(self.convolved(side), |window| pooled(self.convolved(side), window))
    }
}

pub(super) fn pooled(side: usize, window: usize) -> usize {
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
    pub stage: Stage,
    /// Shared with the engines that read them in place.
    pub layers: Vec<Arc<Layer>>,
    /// In the order of [`Stage::head_widths`].
    pub heads: Vec<Head>,
}

impl Network {
    /// Checks everything that the engines rely on. Flat dense weights are given their kernel.
    pub fn new(stage: Stage, layers: Vec<Layer>, mut heads: Vec<Head>) -> Result<Self> {
        let (name, size) = (stage.name(), stage.input_size());
        ensure!(layers.len() <= MOST_LAYERS, InvalidModel, "it has over {MOST_LAYERS} layers");
        let (mut side, mut channels) = (size, 3);
        let mut checked = Vec::new();
        for (number, mut layer) in (1..).zip(layers) {
            if let [outputs, inputs] = *layer.weights.shape()
                && inputs == channels * side * side
            {
                let shape = [outputs, channels, side, side];
                layer.weights = Array::from_vec(&shape, layer.weights.into_vec())?;
            }
            let shape = layer.weights.shape();
            let fits = matches!(*shape, [1..=MOST_CHANNELS, inputs, height, width]
                if inputs == channels && height == width && (1..=side).contains(&width));
            ensure!(
                fits,
                InvalidModel,
                "layer {number} has weights of shape {shape:?}, which do not fit \
                 {channels} channels of {side}x{side} in a {name}"
            );
            channels = layer.outputs();
            ensure!(
                layer.bias.len() == channels && layer.slopes.len() == channels,
                InvalidModel,
                "layer {number} has {channels} channels, but {} biases and {} slopes",
                layer.bias.len(),
                layer.slopes.len()
            );
            let pool_fits = |window| matches!(window, 2 | 3) && window <= layer.convolved(side);
            ensure!(
                layer.pool.is_none_or(pool_fits),
                InvalidModel,
                "layer {number}'s pool does not fit"
            );
            check_finite([layer.flat_weights(), &layer.bias, &layer.slopes])?;
            side = layer.output_side(side);
            checked.push(Arc::new(layer));
        }
        ensure!(
            side == 1,
            InvalidModel,
            "a {name} must reduce {size}x{size} to 1x1, not {side}x{side}"
        );
        if stage == Stage::Propose {
            let first = checked[0].kernel() == 3 && checked[0].pool == Some(2);
            ensure!(
                first && checked[1..].iter().all(|layer| layer.pool.is_none()),
                InvalidModel,
                "a pnet must start with a 3x3 layer and a 2x2 pool, and have no other pool"
            );
        }
        let widths: Vec<usize> = heads.iter().map(|head| head.bias.len()).collect();
        let expected = stage.head_widths();
        ensure!(
            widths == expected,
            InvalidModel,
            "a {name} has heads of {expected:?}, not {widths:?}"
        );
        for head in &mut heads {
            let (shape, wanted) = (head.weights.shape(), [head.bias.len(), channels, 1, 1]);
            ensure!(
                shape == wanted || shape == &wanted[..2],
                InvalidModel,
                "a head has weights of shape {shape:?}, not {:?}",
                &wanted[..2]
            );
            head.weights = head.weights.to_owned().reshape(&wanted[..2])?;
            check_finite([&head.weights.to_vec(), &head.bias])?;
        }
        Ok(Self { stage, layers: checked, heads })
    }

    /// What direct convolution needs for one input of this size.
    pub fn multiply_adds(&self, [mut width, mut height]: [usize; 2]) -> u64 {
        let mut total = 0;
        for layer in &self.layers {
            total +=
                (layer.weights.len() * layer.convolved(width) * layer.convolved(height)) as u64;
            (width, height) = (layer.output_side(width), layer.output_side(height));
        }
        total
            + self
                .heads
                .iter()
                .map(|head| (head.weights.len() * width * height) as u64)
                .sum::<u64>()
    }
}

fn check_finite<const N: usize>(parts: [&[f32]; N]) -> Result<()> {
    let finite = parts.iter().all(|part| part.iter().fold(true, |all, v| all & v.is_finite()));
    ensure!(finite, InvalidModel, "some weights are NaN or infinite");
    Ok(())
}
