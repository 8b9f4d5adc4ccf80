//! The networks as their definition reads, and made-up weights, for testing the kernels.

use super::{Head, Layer, Network, Stage};
use crate::array::Array;

/// A seeded linear congruential generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    /// From -1 to 1.
    pub fn next(&mut self) -> f32 {
        self.below(1 << 20) as f32 / (1 << 19) as f32 - 1.0
    }

    pub fn values(&mut self, count: usize, scale: f32) -> Vec<f32> {
        (0..count).map(|_| self.next() * scale).collect()
    }

    fn weights(&mut self, shape: &[usize]) -> Array<f32> {
        let fan_in: usize = shape[1..].iter().product();
        Array::from_vec(shape, self.values(shape[0] * fan_in, (3.0 / fan_in as f32).sqrt()))
            .unwrap()
    }

    /// Slopes run from -1.3 to 1.3, like the authors'.
    pub fn layer(
        &mut self,
        inputs: usize,
        outputs: usize,
        kernel: usize,
        pool: Option<usize>,
    ) -> Layer {
        let weights = self.weights(&[outputs, inputs, kernel, kernel]);
        Layer { weights, bias: self.values(outputs, 0.5), slopes: self.values(outputs, 1.3), pool }
    }

    /// The usual layers, with arbitrary widths.
    pub fn network(&mut self, stage: Stage) -> Network {
        let plan: &[_] = match stage {
            Stage::Propose => &[(3, Some(2)), (3, None), (3, None)],
            Stage::Refine => &[(3, Some(3)), (3, Some(3)), (2, None), (3, None)],
            Stage::Output => &[(3, Some(3)), (3, Some(3)), (3, Some(2)), (2, None), (3, None)],
        };
        self.network_of(stage, plan)
    }

    /// Each layer's kernel and pool, with arbitrary widths.
    pub fn network_of(&mut self, stage: Stage, plan: &[(usize, Option<usize>)]) -> Network {
        let (mut channels, mut layers) = (3, Vec::new());
        for &(kernel, pool) in plan {
            let inputs = std::mem::replace(&mut channels, 1 + self.below(18));
            layers.push(self.layer(inputs, channels, kernel, pool));
        }
        let head = |&width| Head {
            weights: self.weights(&[width, channels]),
            bias: self.values(width, 0.5),
        };
        Network::new(stage, layers, stage.head_widths().iter().map(head).collect()).unwrap()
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
    let (k, inputs, weights) = (layer.kernel(), layer.inputs(), layer.weights.to_vec());
    let (height, width) = (input.len() + 1 - k, input[0].len() + 1 - k);
    let activated = plane([height, width, layer.outputs()], |y, x, c| {
        let term = |i: usize| {
            f64::from(weights[c * inputs * k * k + i] * input[y + i / k % k][x + i % k][i / k / k])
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

/// What [`super::Runner::run`] gives, for one lane.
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
