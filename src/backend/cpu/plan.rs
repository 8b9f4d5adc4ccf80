//! Chooses the kernels for a network.

use super::kernels::{Direct, Number, Pool, Step, Strided, Winograd};
use crate::array::Array;
use crate::network::{Head, Layer, Network};
use crate::simd::Isa;

/// The floats in a pixel of a network's input.
pub(super) const COLOURS: usize = 3;

/// The inputs that a plan is tuned for. It gives the right result for any.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Inputs {
    /// Squares of the network's own size.
    Crops,
    /// Larger ones, which give a grid of outputs.
    Tiles,
}

/// The last one gives the face's logit, and then the other heads' outputs.
pub(super) fn steps<T: Number>(network: &Network, inputs: Inputs, isa: Isa) -> Vec<Box<dyn Step>> {
    let mut steps: Vec<Box<dyn Step>> = Vec::new();
    let mut side = network.input_side;
    let heads = as_one_layer(&network.heads);
    for layer in network.layers.iter().map(AsRef::as_ref).chain([&heads]) {
        let known_side = (inputs == Inputs::Crops).then(|| layer.convolved(side));
        add_layer(&mut steps, layer, |pitch| convolution::<T>(layer, pitch, known_side, isa));
        side = layer.output_side(side);
    }
    steps
}

/// `pack` is given the pitch of the layer's input, and makes its convolution.
pub(super) fn add_layer(
    steps: &mut Vec<Box<dyn Step>>,
    layer: &Layer,
    pack: impl FnOnce(usize) -> Box<dyn Step>,
) {
    let convolution = pack(steps.last().map_or(COLOURS, |before| before.pitch()));
    let pool = layer.pool.map(|window| Pool { window, pitch: convolution.pitch() });
    steps.push(convolution);
    steps.extend(pool.map(|pool| Box::new(pool) as _));
}

/// `side` is its output's, where that is fixed.
fn convolution<T: Number>(
    layer: &Layer,
    pitch: usize,
    side: Option<usize>,
    isa: Isa,
) -> Box<dyn Step> {
    let products = |tile: usize| side.map(|side| side.div_ceil(tile) * (tile + 2));
    // A first layer's sums are too short to gain, and a small output's weights are read too seldom.
    let is_large = pitch > COLOURS && side.is_none_or(|side| side > 3);
    if layer.kernel() == 3 && layer.stride == 2 && is_large {
        Box::new(Strided::<T>::pack(layer, pitch, isa))
    } else if layer.kernel() != 3 || layer.stride != 1 || side.is_some_and(|side| side < 3) {
        Box::new(Direct::<T>::pack(layer, pitch, isa))
    } else if products(3) < products(4) {
        Box::new(Winograd::<T, 3>::pack(layer, isa))
    } else {
        Box::new(Winograd::<T, 4>::pack(layer, isa))
    }
}

fn as_one_layer(heads: &[Head]) -> Layer {
    let inputs = heads[0].weights.shape()[1];
    let mut weights: Vec<f32> = heads.iter().flat_map(|head| head.weights.to_vec()).collect();
    let mut bias: Vec<f32> = heads.iter().flat_map(|head| head.bias.clone()).collect();
    // A softmax of two classes depends only on the difference of their logits.
    for input in 0..inputs {
        weights[inputs + input] -= weights[input];
    }
    bias[1] -= bias[0];
    let weights = weights.split_off(inputs);
    let bias = bias.split_off(1);
    Layer {
        weights: Array::from_vec(&[bias.len(), inputs, 1, 1], weights)
            .expect("a row for each bias"),
        slopes: vec![1.0; bias.len()],
        bias,
        stride: 1,
        padding: 0,
        pool: None,
    }
}
