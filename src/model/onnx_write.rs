//! Writes a network as a standard ONNX graph.

use prost::Message;

use super::Stage;
use super::metadata::Metadata;
use super::onnx_proto::{self as proto, Attribute, Graph};
use crate::network::Network;

const HEAD_NAMES: [&str; 3] = ["probability", "box", "landmarks"];

pub(super) fn encode(stage: Stage, network: &Network, metadata: Metadata) -> Vec<u8> {
    proto::Model {
        ir_version: 7,
        producer: env!("CARGO_PKG_NAME").into(),
        graph: Some(graph(stage, network)),
        operator_sets: vec![proto::OperatorSet { version: 13 }],
        metadata: metadata.0,
    }
    .encode_to_vec()
}

fn graph(stage: Stage, network: &Network) -> Graph {
    let any_size = stage == Stage::Propose;
    let mut graph = Graph { name: stage.name().into(), ..Graph::default() };
    let mut value = String::from("image");
    let mut side = network.input_side;
    let mut flat = false;
    let sides =
        if any_size { [symbol("height"), symbol("width")] } else { [size(side), size(side)] };
    graph.inputs.push(describe(&value, 3, sides.into()));

    for (number, layer) in (1..).zip(&network.layers) {
        let rest_is_plain = network.layers[number - 1..].iter().all(|layer| layer.is_plain());
        if !any_size && !flat && layer.kernel() == side && rest_is_plain {
            value = add(&mut graph, "Flatten", "flat", &value, [], []);
            flat = true;
        }
        let outputs = layer.outputs();
        let bias = layer.bias.clone();
        let shape =
            if flat { &[outputs, layer.weights.len() / outputs] } else { layer.weights.shape() };
        value = linear(
            &mut graph,
            &format!("layer{number}"),
            &value,
            shape,
            layer.weights.to_vec(),
            bias,
        );
        if !layer.is_plain() {
            let convolution = graph.nodes.last_mut().expect("`linear` added it");
            let pads = Attribute { ints: vec![layer.padding as i64; 4], ..pair("pads", 0) };
            convolution.attributes.extend([pair("strides", layer.stride), pads]);
        }
        let slopes = (&[outputs, 1, 1][..if flat { 1 } else { 3 }], layer.slopes.clone());
        value = add(&mut graph, "PRelu", &format!("prelu{number}"), &value, [slopes], []);
        if let Some(window) = layer.pool {
            let attributes =
                [pair("kernel_shape", window), pair("strides", 2), int("ceil_mode", 1)];
            value = add(&mut graph, "MaxPool", &format!("pool{number}"), &value, [], attributes);
        }
        side = layer.output_side(side);
    }
    if !any_size && !flat {
        value = add(&mut graph, "Flatten", "flat", &value, [], []);
    }
    for (head, name) in network.heads.iter().zip(HEAD_NAMES) {
        let shape = [head.weights.shape(), if any_size { &[1, 1] } else { &[] }].concat();
        let raw = if name == HEAD_NAMES[0] { "logits" } else { name };
        linear(&mut graph, raw, &value, &shape, head.weights.to_vec(), head.bias.clone());
        if raw != name {
            add(&mut graph, "Softmax", name, raw, [], [int("axis", 1)]);
        }
        let cells = if any_size { vec![symbol("rows"), symbol("columns")] } else { Vec::new() };
        graph.outputs.push(describe(name, head.bias.len(), cells));
    }
    graph
}

fn linear(
    graph: &mut Graph,
    name: &str,
    input: &str,
    shape: &[usize],
    weights: Vec<f32>,
    bias: Vec<f32>,
) -> String {
    let (operator, attribute) = match shape {
        [_, _, kernel, _] => ("Conv", pair("kernel_shape", *kernel)),
        _ => ("Gemm", int("transB", 1)),
    };
    add(graph, operator, name, input, [(shape, weights), (&shape[..1], bias)], [attribute])
}

/// Adds a node with its weights, and returns the name of its output.
fn add<const W: usize, const A: usize>(
    graph: &mut Graph,
    operator: &str,
    name: &str,
    input: &str,
    weights: [(&[usize], Vec<f32>); W],
    attributes: [Attribute; A],
) -> String {
    let mut inputs = vec![input.to_owned()];
    for ((shape, values), role) in weights.into_iter().zip(["weight", "bias"]) {
        inputs.push(format!("{name}.{role}"));
        graph.initializers.push(proto::Tensor {
            dims: shape.iter().map(|&side| side as i64).collect(),
            element: proto::FLOAT_TENSOR,
            name: format!("{name}.{role}"),
            raw: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            ..proto::Tensor::default()
        });
    }
    let outputs = vec![name.to_owned()];
    let operator = operator.to_owned();
    graph.nodes.push(proto::Node { inputs, outputs, operator, attributes: attributes.into() });
    name.to_owned()
}

fn int(name: &str, int: i64) -> Attribute {
    Attribute { name: name.into(), int, kind: proto::INT_ATTRIBUTE, ..Attribute::default() }
}

fn pair(name: &str, value: usize) -> Attribute {
    let ints = vec![value as i64; 2];
    Attribute { name: name.into(), ints, kind: proto::INTS_ATTRIBUTE, ..Attribute::default() }
}

fn size(size: usize) -> proto::Dimension {
    proto::Dimension { size: Some(size as i64), symbol: None }
}

fn symbol(name: &str) -> proto::Dimension {
    proto::Dimension { size: None, symbol: Some(name.into()) }
}

fn describe(name: &str, channels: usize, rest: Vec<proto::Dimension>) -> proto::Value {
    let dims = [symbol("batch"), size(channels)].into_iter().chain(rest).collect();
    let tensor =
        proto::TensorKind { element: proto::FLOAT_TENSOR, shape: Some(proto::Shape { dims }) };
    proto::Value { name: name.into(), kind: Some(proto::ValueKind { tensor: Some(tensor) }) }
}
