//! Recognises an MTCNN network in an ONNX graph. Anything that would change the result and that
//! the engine does not do is refused, never ignored.

use prost::Message;
use prost::bytes::Bytes;

use super::metadata::Metadata;
use super::onnx_nodes::{attribute, check_node, permutation, pool_window, uniform};
use super::onnx_proto::{self as proto, Graph, Node};
use super::{Part, Stage};
use crate::Result;
use crate::array::Array;
use crate::network::{Head, Layer};

const MOST_NODES: usize = 256;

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
    let mut pending = Rearranged::default();
    for _ in 0..graph.nodes.len() {
        let readers: Vec<&Node> = readers(graph, value).collect();
        let [node] = readers[..] else {
            ensure!(pending.axes.is_none(), InvalidModel, "a Transpose node is out of place");
            let heads = readers.into_iter().map(|node| head(graph, node));
            let mut heads = heads.collect::<Result<Vec<_>>>()?;
            heads.sort_by_key(|head| head.bias.len());
            return Ok((layers, heads));
        };
        match (&*node.operator, layers.last_mut()) {
            ("PRelu" | "MaxPool", _) if pending.axes.is_some() || pending.is_flat => {
                return Err(error!(InvalidModel, "a {} node is out of place", node.operator));
            }
            ("Conv" | "Gemm", _) => {
                let Head { weights, bias } = linear(graph, node)?;
                let weights = std::mem::take(&mut pending).undo_in(weights, layers.last())?;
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
            ("Transpose", Some(_)) if pending.axes.is_none() && !pending.is_flat => {
                pending.axes = Some(permutation(node)?);
            }
            ("Flatten" | "Reshape", _) => pending.is_flat = true,
            ("Identity", _) => {}
            (operator, _) => return Err(error!(InvalidModel, "a {operator} node is out of place")),
        }
        value = &node.outputs[0];
    }
    Err(error!(InvalidModel, "its graph never forks into class and box heads"))
}

/// What was done to the features since the last layer. Only a dense layer may follow it.
#[derive(Default)]
struct Rearranged {
    /// The order of the batch, channel, row and column axes.
    axes: Option<[usize; 4]>,
    is_flat: bool,
}

impl Rearranged {
    /// The weights that give the same result on the features as they were.
    fn undo_in(self, weights: Array<f32>, previous: Option<&Layer>) -> Result<Array<f32>> {
        if self.axes.is_none() && !self.is_flat {
            return Ok(weights);
        }
        let &[outputs, inputs] = weights.shape() else {
            return Err(error!(
                InvalidModel,
                "a Conv node follows a Transpose, Reshape or Flatten"
            ));
        };
        let Some((axes, previous)) = self.axes.zip(previous) else { return Ok(weights) };
        let channels = previous.weights.shape().first().copied().unwrap_or(0);
        let side = inputs.checked_div(channels).unwrap_or(0).isqrt();
        let plain = [outputs, channels, side, side];
        let stored = Array::from_vec(&axes.map(|axis| plain[axis]), weights.into_vec())
            .map_err(|_| error!(InvalidModel, "a Gemm node does not fit the features before it"))?;
        let mut inverse = [0; 4];
        for (place, axis) in axes.into_iter().enumerate() {
            inverse[axis] = place as isize;
        }
        Ok(stored.view().permute(&inverse)?.to_owned().reshape(&[outputs, inputs])?)
    }
}

/// Those that read its values, and not just its shape.
fn readers<'g>(graph: &'g Graph, value: &'g str) -> impl Iterator<Item = &'g Node> {
    graph.nodes.iter().filter(move |node| {
        node.operator != "Shape" && node.inputs.first().is_some_and(|input| input == value)
    })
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
    let mut after = Vec::new();
    let mut last = node;
    while let Some(next) = readers(graph, &last.outputs[0]).next().filter(|_| after.len() < 4) {
        ensure!(readers(graph, &last.outputs[0]).count() == 1, InvalidModel, "a head forks");
        after.push(next);
        last = next;
    }
    if let Some(next) = after.first() {
        let is_allowed = head.bias.len() == 2 && is_softmax_of_classes(&after);
        ensure!(is_allowed, InvalidModel, "a head is followed by {}", next.operator);
    }
    Ok(head)
}

/// Before operator set 13, PyTorch moved the classes to the last axis and back.
fn is_softmax_of_classes(nodes: &[&Node]) -> bool {
    let is_softmax = |node: &Node, axes: [i64; 2]| {
        node.operator == "Softmax"
            && attribute(node, "axis").is_none_or(|axis| axes.contains(&axis.int))
    };
    let swaps = |node: &Node| node.operator == "Transpose" && permutation(node) == Ok([0, 3, 2, 1]);
    match *nodes {
        [softmax] => is_softmax(softmax, [1, -1]),
        [there, softmax, back] => swaps(there) && is_softmax(softmax, [3, -1]) && swaps(back),
        _ => false,
    }
}

fn linear(graph: &Graph, node: &Node) -> Result<Head> {
    let mut matrix = weights(graph, node, 1)?;
    if node.operator == "Gemm" && attribute(node, "transB").is_none_or(|flag| flag.int == 0) {
        matrix = matrix.transpose().to_owned();
    }
    Ok(Head { weights: matrix, bias: weights(graph, node, 2)?.into_vec() })
}

fn weights(graph: &Graph, node: &Node, input: usize) -> Result<Array<f32>> {
    let mut name = node.inputs.get(input);
    // An exporter stores equal weights once, and copies them.
    let is_copy = |copy: &&Node| copy.operator == "Identity" && copy.outputs.first() == name;
    if let Some(copy) = graph.nodes.iter().find(is_copy) {
        name = copy.inputs.first();
    }
    let tensor = graph.initializers.iter().find(|tensor| Some(&tensor.name) == name);
    let tensor = tensor.ok_or_else(|| {
        error!(
            InvalidModel,
            "a {} node's weights or bias are not stored in the file", node.operator
        )
    })?;
    if let Some(location) = tensor.external.iter().find(|entry| entry.key == "location") {
        return Err(error!(
            InvalidModel,
            "its weights are external data, in {:?}, which is not read: export it as one file \
             (in PyTorch, with external_data=False)",
            location.value
        ));
    }
    ensure!(
        tensor.element == proto::FLOAT_TENSOR,
        InvalidModel,
        "{:?} is not float32",
        tensor.name
    );
    let raw = tensor.raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    super::tensor(&tensor.name, &tensor.dims, raw.chain(tensor.floats.iter().copied()).collect())
}
