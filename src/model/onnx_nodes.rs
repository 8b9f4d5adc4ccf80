//! The ONNX operators and attributes that the engine can honour.

use super::onnx_proto::{Attribute, Node};
use crate::Result;

pub(super) fn attribute<'n>(node: &'n Node, name: &str) -> Option<&'n Attribute> {
    node.attributes.iter().find(|attribute| attribute.name == name)
}

/// An attribute that [`check_node`] found to be the same for every axis.
pub(super) fn uniform(node: &Node, name: &str) -> Option<usize> {
    attribute(node, name)?.ints.first().map(|&value| value as usize)
}

pub(super) fn pool_window(node: &Node) -> Result<usize> {
    let ints = |name| attribute(node, name).map_or(&[][..], |attribute| &attribute.ints);
    let rounds_up = attribute(node, "ceil_mode").is_some_and(|flag| flag.int == 1);
    match (ints("kernel_shape"), ints("strides")) {
        (window @ ([2, 2] | [3, 3]), [2, 2]) if rounds_up => Ok(window[0] as usize),
        _ => Err(error!(InvalidModel, "a pool must be 2x2 or 3x3, with stride 2 and ceil_mode")),
    }
}

/// A Transpose node's, which must leave the batch first.
pub(super) fn permutation(node: &Node) -> Result<[usize; 4]> {
    let axes = attribute(node, "perm").map_or(&[][..], |attribute| &attribute.ints);
    match *axes {
        [0, a, b, c] if (1..=3).all(|axis| axes.contains(&axis)) => {
            Ok([0, a, b, c].map(|axis| axis as usize))
        }
        _ => Err(error!(InvalidModel, "a Transpose node's order {axes:?} is not supported")),
    }
}

pub(super) fn check_node(node: &Node) -> Result<()> {
    const OPERATORS: [&str; 9] = [
        "Conv",
        "PRelu",
        "MaxPool",
        "Flatten",
        "Reshape",
        "Transpose",
        "Gemm",
        "Softmax",
        "Identity",
    ];
    /// These work out a Reshape's shape. On the way from the image they are out of place.
    const SHAPE_OPERATORS: [&str; 5] = ["Constant", "Shape", "Gather", "Unsqueeze", "Concat"];
    let operator = &*node.operator;
    if SHAPE_OPERATORS.contains(&operator) && node.outputs.len() == 1 {
        return Ok(());
    }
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
            // These are checked where the node is met.
            ("Softmax", "axis") | ("Transpose", "perm") | ("Reshape", "allowzero") => true,
            (_, "group" | "axis") => attribute.int == 1,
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
