//! Recognises an MTCNN network in an ONNX graph. Anything that would change the result and that
//! the engine does not do is refused, never ignored.

use std::io::Read;

use prost::Message;
use prost::bytes::Bytes;

use super::metadata::Metadata;
use super::onnx_proto::{self as proto, Attribute, Graph, Node};
use super::wire::Section;
use super::{Part, Stage};
use crate::Result;
use crate::array::Array;
use crate::network::{Head, Layer};

const MOST_NODES: usize = 256;

pub(super) fn read(stage: Stage, file: &mut Section) -> Result<Part> {
    let mut bytes = Vec::with_capacity(file.limit() as usize);
    file.read_to_end(&mut bytes)?;
    parse(stage, bytes.into())
}

pub(super) fn parse(stage: Stage, bytes: Bytes) -> Result<Part> {
    let model = proto::Model::decode(bytes)
        .map_err(|cause| error!(InvalidModel, "it is cut off, or is not an ONNX file ({cause})"))?;
    let graph = model.graph.as_ref().filter(|_| !model.operator_sets.is_empty());
    let graph =
        graph.ok_or_else(|| error!(InvalidModel, "it is cut off, or is not an ONNX file"))?;
    ensure!(graph.nodes.len() <= MOST_NODES, InvalidModel, "it has over {MOST_NODES} nodes");
    graph.nodes.iter().try_for_each(check_node)?;
    let (layers, heads) = follow(graph)?;
    let metadata = Metadata(model.metadata);
    // Metadata ends the file, so a cut there leaves a valid graph.
    ensure!(
        metadata.threshold()?.is_some() || model.producer != env!("CARGO_PKG_NAME"),
        InvalidModel,
        "it is cut off before its threshold"
    );
    Part::new(stage, layers, heads, metadata)
}

/// Walks from the input along the trunk, to where the graph forks into the heads.
fn follow(graph: &Graph) -> Result<(Vec<Layer>, Vec<Head>)> {
    let is_weight = |name: &str| graph.initializers.iter().any(|tensor| tensor.name == name);
    let input = graph.inputs.iter().find(|value| !is_weight(&value.name));
    let mut value = &*input.ok_or_else(|| error!(InvalidModel, "its graph has no input"))?.name;
    let mut layers: Vec<Layer> = Vec::new();
    for _ in 0..graph.nodes.len() {
        let readers: Vec<&Node> = readers(graph, value).collect();
        let [node] = readers[..] else {
            let heads = readers.into_iter().map(|node| head(graph, node));
            let mut heads = heads.collect::<Result<Vec<_>>>()?;
            heads.sort_by_key(|head| head.bias.len());
            return Ok((layers, heads));
        };
        match (&*node.operator, layers.last_mut()) {
            ("Conv" | "Gemm", _) => {
                let Head { weights, bias } = linear(graph, node)?;
                let stride = uniform(node, "strides").unwrap_or(1);
                let padding = uniform(node, "pads").unwrap_or(0);
                layers.push(Layer {
                    weights,
                    bias,
                    slopes: Vec::new(),
                    stride,
                    padding,
                    pool: None,
                });
            }
            ("PRelu", Some(layer)) if layer.slopes.is_empty() && layer.pool.is_none() => {
                let slopes = weights(graph, node, 1)?;
                let by_channel = matches!(
                    (layer.weights.ndim(), slopes.shape()),
                    (4, [_, 1, 1] | [1, _, 1, 1]) | (2, [_] | [1, _])
                );
                ensure!(
                    by_channel,
                    InvalidModel,
                    "a PRelu's slopes {:?} are not one a channel",
                    slopes.shape()
                );
                layer.slopes = slopes.into_vec();
            }
            ("MaxPool", Some(layer)) if layer.pool.is_none() => {
                layer.pool = Some(pool_window(node)?)
            }
            ("Flatten" | "Identity", _) => {}
            (operator, _) => return Err(error!(InvalidModel, "a {operator} node is out of place")),
        }
        value = &node.outputs[0];
    }
    Err(error!(InvalidModel, "its graph never forks into class and box heads"))
}

fn readers<'g>(graph: &'g Graph, value: &'g str) -> impl Iterator<Item = &'g Node> {
    graph.nodes.iter().filter(move |node| node.inputs[0] == value)
}

fn head(graph: &Graph, node: &Node) -> Result<Head> {
    ensure!(
        matches!(&*node.operator, "Conv" | "Gemm"),
        InvalidModel,
        "a head starts with {}",
        node.operator
    );
    let is_plain =
        uniform(node, "strides").unwrap_or(1) == 1 && uniform(node, "pads").unwrap_or(0) == 0;
    ensure!(is_plain, InvalidModel, "a head has \"strides\" or \"pads\"");
    let head = linear(graph, node)?;
    for next in readers(graph, &node.outputs[0]) {
        let is_last = readers(graph, &next.outputs[0]).next().is_none();
        let allowed = next.operator == "Softmax" && head.bias.len() == 2 && is_last;
        ensure!(allowed, InvalidModel, "a head is followed by {}", next.operator);
    }
    Ok(head)
}

fn linear(graph: &Graph, node: &Node) -> Result<Head> {
    let mut matrix = weights(graph, node, 1)?;
    if node.operator == "Gemm" && attribute(node, "transB").is_none_or(|flag| flag.int == 0) {
        matrix = matrix.transpose().to_owned();
    }
    Ok(Head { weights: matrix, bias: weights(graph, node, 2)?.into_vec() })
}

fn weights(graph: &Graph, node: &Node, input: usize) -> Result<Array<f32>> {
    let name = node.inputs.get(input);
    let tensor = graph.initializers.iter().find(|tensor| Some(&tensor.name) == name);
    let tensor = tensor.ok_or_else(|| {
        error!(
            InvalidModel,
            "a {} node's weights or bias are not stored in the file", node.operator
        )
    })?;
    ensure!(
        tensor.element == proto::FLOAT_TENSOR,
        InvalidModel,
        "{:?} is not float32",
        tensor.name
    );
    let raw = tensor.raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    super::tensor(&tensor.name, &tensor.dims, raw.chain(tensor.floats.iter().copied()).collect())
}

fn attribute<'n>(node: &'n Node, name: &str) -> Option<&'n Attribute> {
    node.attributes.iter().find(|attribute| attribute.name == name)
}

/// An attribute that [`check_node`] found to be the same for every axis.
fn uniform(node: &Node, name: &str) -> Option<usize> {
    attribute(node, name)?.ints.first().map(|&value| value as usize)
}

fn pool_window(node: &Node) -> Result<usize> {
    let ints = |name| attribute(node, name).map_or(&[][..], |attribute| &attribute.ints);
    let rounds_up = attribute(node, "ceil_mode").is_some_and(|flag| flag.int == 1);
    match (ints("kernel_shape"), ints("strides")) {
        (window @ ([2, 2] | [3, 3]), [2, 2]) if rounds_up => Ok(window[0] as usize),
        _ => Err(error!(InvalidModel, "a pool must be 2x2 or 3x3, with stride 2 and ceil_mode")),
    }
}

fn check_node(node: &Node) -> Result<()> {
    const OPERATORS: [&str; 7] =
        ["Conv", "PRelu", "MaxPool", "Flatten", "Gemm", "Softmax", "Identity"];
    let operator = &*node.operator;
    ensure!(
        OPERATORS.contains(&operator),
        InvalidModel,
        "it uses the operator {operator:?}; a network may use only {}",
        OPERATORS.join(", ")
    );
    let connected = !node.inputs.is_empty() && node.outputs.len() == 1;
    ensure!(connected, InvalidModel, "a {operator} node lacks its input or its one output");
    for attribute in &node.attributes {
        let all = |expected| attribute.ints.iter().all(|&value| value == expected);
        let supported = match (operator, &*attribute.name) {
            (_, "kernel_shape" | "transB" | "ceil_mode") | ("MaxPool", "strides") => true,
            ("Conv", "strides") => all(1) || (all(2) && attribute.ints.len() == 2),
            ("Conv", "pads") => all(0) || (all(1) && attribute.ints.len() == 4),
            (_, "strides" | "dilations") => all(1),
            (_, "pads") => all(0),
            (_, "group" | "axis") => {
                attribute.int == 1 || (operator, attribute.int) == ("Softmax", -1)
            }
            (_, "transA" | "storage_order") => attribute.int == 0,
            (_, "alpha" | "beta") => attribute.float == 1.0,
            (_, "auto_pad") => match &attribute.text[..] {
                b"NOTSET" => true,
                b"VALID" => uniform(node, "pads").unwrap_or(0) == 0,
                _ => false,
            },
            _ => false,
        };
        ensure!(
            supported,
            InvalidModel,
            "a {operator} node's {:?} is not supported",
            attribute.name
        );
    }
    Ok(())
}
