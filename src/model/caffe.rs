//! The authors' `.caffemodel` files.

use std::io::{self, Read};

use super::metadata::Metadata;
use super::wire::{Section, each_field, floats, varint};
use super::{Part, Stage};
use crate::Result;
use crate::array::Array;
use crate::network::{Head, Layer};

const NET_LAYER: u64 = 100;
const LAYER_NAME: u64 = 1;
const LAYER_BLOB: u64 = 7;
const BLOB_DATA: u64 = 5;
const BLOB_SHAPE: u64 = 7;
const SHAPE_DIMS: u64 = 1;

/// Each layer's name and blobs.
struct Net(Vec<(Vec<u8>, Vec<Blob>)>);

#[derive(Default)]
struct Blob {
    data: Vec<f32>,
    dims: Vec<i64>,
}

impl Blob {
    fn read(message: &mut Section) -> io::Result<Self> {
        let mut blob = Self::default();
        each_field(message, |number, field| match number {
            // Data in several parts would be short for its shape, and so refused.
            BLOB_DATA => floats(field).map(|data| blob.data = data),
            BLOB_SHAPE => each_field(field, |number, dims| {
                while number == SHAPE_DIMS && dims.limit() > 0 {
                    blob.dims.push(varint(dims)? as i64);
                }
                Ok(())
            }),
            _ => Ok(()),
        })?;
        Ok(blob)
    }
}

impl Net {
    fn read(file: &mut Section) -> io::Result<Self> {
        let mut layers = Vec::new();
        each_field(file, |number, layer| {
            if number == NET_LAYER {
                let mut name = Vec::new();
                let mut blobs = Vec::new();
                each_field(layer, |number, field| match number {
                    LAYER_NAME => field.read_to_end(&mut name).map(drop),
                    LAYER_BLOB => Blob::read(field).map(|blob| blobs.push(blob)),
                    _ => Ok(()),
                })?;
                layers.push((name, blobs));
            }
            Ok(())
        })?;
        Ok(Self(layers))
    }

    fn take(&mut self, name: &str, index: usize) -> Result<Array<f32>> {
        let layer = self.0.iter_mut().find(|layer| layer.0.eq_ignore_ascii_case(name.as_bytes()));
        let blob = layer.and_then(|(_, blobs)| blobs.get_mut(index)).ok_or_else(|| {
            error!(
                InvalidModel,
                "layer {name} is missing: the file is cut off, or is another network"
            )
        })?;
        super::tensor(name, &blob.dims, std::mem::take(&mut blob.data))
    }
}

pub(super) fn read(stage: Stage, file: &mut Section) -> Result<Part> {
    let mut net = Net::read(file).map_err(|cause| {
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
