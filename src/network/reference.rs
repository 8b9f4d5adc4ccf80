//! The networks as their definition reads, and made-up weights, for testing the kernels.

use super::{Head, Layer, Network};
use crate::array::Array;
use crate::random::Random;

/// A layer without its weights or widths.
#[derive(Clone, Copy)]
pub struct Plan {
    pub kernel: usize,
    pub stride: usize,
    pub padding: usize,
    pub pool: Option<usize>,
}

impl Plan {
    pub const fn kernel(kernel: usize) -> Self {
        Self { kernel, stride: 1, padding: 0, pool: None }
    }

    pub const fn pooled(self, window: usize) -> Self {
        Self { pool: Some(window), ..self }
    }

    pub const fn strided(self) -> Self {
        Self { stride: 2, ..self }
    }

    pub const fn padded(self) -> Self {
        Self { padding: 1, ..self }
    }
}

impl Random {
    fn weights(&mut self, shape: &[usize]) -> Array<f32> {
        let fan_in: usize = shape[1..].iter().product();
        Array::from_vec(shape, self.values(shape[0] * fan_in, (3.0 / fan_in as f32).sqrt()))
            .unwrap()
    }

    /// Slopes run from -1.3 to 1.3, like the authors'.
    pub fn layer(&mut self, inputs: usize, outputs: usize, plan: Plan) -> Layer {
        Layer {
            weights: self.weights(&[outputs, inputs, plan.kernel, plan.kernel]),
            bias: self.values(outputs, 0.5),
            slopes: self.values(outputs, 1.3),
            stride: plan.stride,
            padding: plan.padding,
            pool: plan.pool,
        }
    }

    /// A network of arbitrary widths, which reduces a square of this side to one output.
    pub fn network(&mut self, side: usize, plans: &[Plan]) -> Network {
        let mut channels = 3;
        let mut layers = Vec::new();
        for &plan in plans {
            let outputs = 1 + self.below(18);
            layers.push(self.layer(channels, outputs, plan));
            channels = outputs;
        }
        let heads = [2, 4, 10].map(|width| Head {
            weights: self.weights(&[width, channels]),
            bias: self.values(width, 0.5),
        });
        Network::new(side, layers, heads.into()).unwrap()
    }
}

/// `[y][x][channel]`
pub type Plane = Vec<Vec<Vec<f32>>>;

fn plane(
    [height, width, channels]: [usize; 3],
    value: impl Fn(usize, usize, usize) -> f32,
) -> Plane {
    (0..height)
        .map(|y| (0..width).map(|x| (0..channels).map(|c| value(y, x, c)).collect()).collect())
        .collect()
}

/// Convolution, then PReLU, then the pool.
pub fn layer(layer: &Layer, input: &Plane) -> Plane {
    let k = layer.kernel();
    let inputs = layer.inputs();
    let weights = layer.weights.to_vec();
    let padded = |y: usize, x: usize, channel: usize| -> Option<f32> {
        let row = input.get(y.checked_sub(layer.padding)?)?;
        Some(row.get(x.checked_sub(layer.padding)?)?[channel])
    };
    let places = |len: usize| (0..=len + 2 * layer.padding - k).step_by(layer.stride).count();
    let height = places(input.len());
    let width = places(input[0].len());
    let activated = plane([height, width, layer.outputs()], |y, x, c| {
        let term = |i: usize| {
            let value = padded(y * layer.stride + i / k % k, x * layer.stride + i % k, i / k / k);
            f64::from(weights[c * inputs * k * k + i] * value.unwrap_or(0.0))
        };
        let sum = (0..inputs * k * k).map(term).sum::<f64>() as f32 + layer.bias[c];
        if sum < 0.0 { sum * layer.slopes[c] } else { sum }
    });
    let Some(window) = layer.pool else { return activated };
    let side = |len: usize| ((len - window) as f32 / 2.0).ceil() as usize + 1;
    plane([side(height), side(width), layer.outputs()], |y, x, c| {
        let pixels = activated
            .iter()
            .skip(2 * y)
            .take(window)
            .flat_map(|row| row.iter().skip(2 * x).take(window));
        pixels.map(|pixel| pixel[c]).fold(f32::MIN, f32::max)
    })
}

/// For each cell: the second class's logit less the first's, then the other heads' outputs.
pub fn network(network: &Network, input: &Plane) -> Plane {
    let features = network.layers.iter().fold(input.clone(), |plane, next| layer(next, &plane));
    let outputs = |pixel: &Vec<f32>| {
        let head = |head: &Head| {
            let row = |row: usize| {
                (0..pixel.len())
                    .map(|i| head.weights.get(&[row, i]).unwrap() * pixel[i])
                    .sum::<f32>()
            };
            head.bias.iter().enumerate().map(|(index, bias)| row(index) + bias).collect::<Vec<_>>()
        };
        let all: Vec<f32> = network.heads.iter().flat_map(head).collect();
        [&[all[1] - all[0]], &all[2..]].concat()
    };
    features.iter().map(|row| row.iter().map(outputs).collect()).collect()
}
