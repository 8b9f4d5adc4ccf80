//! The authors' `.caffemodel` files.

use prost::Message;

use crate::Result;
use crate::array::Array;
use crate::nn::{Head, Layer, Network, Stage};

#[derive(Message)]
struct Net {
    #[prost(message, repeated, tag = "100")]
    layers: Vec<NamedBlobs>,
}

#[derive(Message)]
struct NamedBlobs {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "7")]
    blobs: Vec<Blob>,
}

#[derive(Message)]
struct Blob {
    #[prost(float, repeated, tag = "5")]
    data: Vec<f32>,
    #[prost(message, optional, tag = "7")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
}

impl Net {
    fn blob(&self, name: &str, index: usize) -> Result<Array<f32>> {
        let layer = self.layers.iter().find(|layer| layer.name.eq_ignore_ascii_case(name));
        let blob = layer.and_then(|layer| layer.blobs.get(index)).ok_or_else(|| {
            error!(
                InvalidModel,
                "layer {name} is missing: the file is cut off, or is another network"
            )
        })?;
        super::tensor(name, blob.shape.as_ref().map_or(&[], |shape| &shape.dims), blob.data.clone())
    }
}

pub(super) fn parse(stage: Stage, bytes: &[u8]) -> Result<(Network, Option<f32>)> {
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
        let (weights, bias) = (upright(net.blob(&name, 0)?)?, net.blob(&name, 1)?.into_vec());
        let slopes = net.blob(&format!("prelu{number}"), 0)?.into_vec();
        layers.push(Layer { weights, bias, slopes, pool });
    }
    let heads = (1..=stage.head_widths().len()).map(|number| {
        let name = format!("conv{}-{number}", pools.len() + 1);
        Ok(Head { weights: net.blob(&name, 0)?, bias: net.blob(&name, 1)?.into_vec() })
    });
    Ok((Network::new(stage, layers, heads.collect::<Result<_>>()?)?, None))
}

/// The networks were trained on transposed images, so each kernel's two axes are swapped.
fn upright(weights: Array<f32>) -> Result<Array<f32>> {
    let kernels = match *weights.shape() {
        [outputs, inputs] if inputs % 9 == 0 => weights.reshape(&[outputs, inputs / 9, 3, 3]),
        [_, _, _, _] => Ok(weights),
        _ => return Ok(weights),
    };
    let swapped = kernels.and_then(|kernels| kernels.permute(&[0, 1, 3, 2]));
    Ok(swapped.map_err(|cause| error!(InvalidModel, "{cause}"))?.to_owned())
}
