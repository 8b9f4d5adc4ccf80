//! The authors' `.caffemodel` files.

use prost::Message;
use prost::bytes::Bytes;

use super::metadata::Metadata;
use super::{Part, Stage};
use crate::Result;
use crate::array::Array;
use crate::network::{Head, Layer};

/// The parts of Caffe's messages that hold weights.
#[derive(Message)]
struct Net {
    #[prost(message, repeated, tag = "100")]
    layers: Vec<NetLayer>,
}

#[derive(Message)]
struct NetLayer {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "7")]
    blobs: Vec<Blob>,
}

#[derive(Message)]
struct Blob {
    /// Packed floats. Taken as bytes, they are not copied one by one.
    #[prost(bytes = "bytes", tag = "5")]
    data: Bytes,
    #[prost(message, optional, tag = "7")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
}

impl Net {
    fn take(&self, name: &str, index: usize) -> Result<Array<f32>> {
        let layer = self.layers.iter().find(|layer| layer.name.eq_ignore_ascii_case(name));
        let blob = layer.and_then(|layer| layer.blobs.get(index)).ok_or_else(|| {
            error!(
                InvalidModel,
                "layer {name} is missing: the file is cut off, or is another network"
            )
        })?;
        let dims = blob.shape.as_ref().map_or(&[][..], |shape| &shape.dims);
        let values = blob.data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        super::tensor(name, dims, values.collect())
    }
}

pub(super) fn parse(stage: Stage, bytes: Bytes) -> Result<Part> {
    let net = Net::decode(bytes).map_err(|cause| {
        error!(InvalidModel, "it is cut off, or is not a Caffe model ({cause})")
    })?;
    // The pools are in a separate text file of Caffe's, and the same in every MTCNN.
    let pools: &[Option<usize>] = match stage {
        Stage::Propose => &[Some(2), None, None],
        Stage::Refine => &[Some(3), Some(3), None, None],
        Stage::Output => &[Some(3), Some(3), Some(2), None, None],
    };
    let mut layers = Vec::new();
    for (number, &pool) in (1..).zip(pools) {
        let name = format!("conv{number}");
        let weights = upright(net.take(&name, 0)?)?;
        let bias = net.take(&name, 1)?.into_vec();
        let slopes = net.take(&format!("prelu{number}"), 0)?.into_vec();
        layers.push(Layer { weights, bias, slopes, stride: 1, padding: 0, pool });
    }
    let heads = (1..=stage.head_widths().len()).map(|number| {
        let name = format!("conv{}-{number}", pools.len() + 1);
        Ok(Head { weights: net.take(&name, 0)?, bias: net.take(&name, 1)?.into_vec() })
    });
    Part::new(stage, layers, heads.collect::<Result<_>>()?, Metadata::default())
}

/// The networks were trained on transposed images, so each kernel's two axes are swapped.
fn upright(weights: Array<f32>) -> Result<Array<f32>> {
    let (shape, side) = match *weights.shape() {
        [outputs, inputs] if inputs % 9 == 0 => ([outputs, inputs / 9, 3, 3], 3),
        [outputs, inputs, side, width] if side > 0 && width == side => {
            ([outputs, inputs, side, side], side)
        }
        // The network's check refuses these.
        _ => return Ok(weights),
    };
    let mut values = weights.into_vec();
    match side {
        // A constant side unrolls the loops, for nearly all the weights.
        3 => transpose_each(&mut values, 3),
        _ => transpose_each(&mut values, side),
    }
    Ok(Array::from_vec(&shape, values)?)
}

#[inline(always)]
fn transpose_each(kernels: &mut [f32], side: usize) {
    for kernel in kernels.chunks_exact_mut(side.saturating_mul(side)) {
        (0..side).for_each(|y| (0..y).for_each(|x| kernel.swap(y * side + x, x * side + y)));
    }
}
