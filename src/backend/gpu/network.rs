//! A network's weights on the device, and its layers as dispatches.

use std::sync::Arc;

use super::Kernels;
use super::list::List;
use crate::Result;
use crate::array::{Array, Commands, Device, DeviceArray};
use crate::geometry::Size;
use crate::network::{Layer, Network};

pub(super) struct DeviceNetwork {
    layers: Vec<DeviceLayer>,
    heads: DeviceArray,
    /// The logit, and then the other heads' outputs.
    pub outputs: usize,
}

struct DeviceLayer {
    shape: Arc<Layer>,
    weights: DeviceArray,
    channels: DeviceArray,
}

/// Square inputs as `[input, row, column, channel]`, and room for what is made of them.
pub(super) struct Tensors {
    pub current: DeviceArray,
    pub spare: DeviceArray,
    /// For each crop, the four numbers of the box that the network last placed in it.
    pub places: DeviceArray,
}

/// What counts of one input.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// From its top left. A tile may pass its level's edge.
    pub size: Size,
    pub floor: f32,
}

/// Where the cells that pass are listed.
pub(super) struct Listing<'a> {
    pub list: &'a List,
    /// The number that the tensors' first cell gets.
    pub first_cell: usize,
}

/// Channels go in fours.
fn fours(channels: usize) -> usize {
    channels.div_ceil(4)
}

fn padded(values: &[f32]) -> Vec<f32> {
    let mut padded = values.to_vec();
    padded.resize(4 * fours(values.len()), 0.0);
    padded
}

impl DeviceNetwork {
    pub fn new(network: &Network, device: &Device) -> Result<Self> {
        let layers = network.layers.iter().map(|layer| DeviceLayer::new(layer, device));
        let mut rows: Vec<Vec<f32>> = Vec::new();
        for head in &network.heads {
            let weights = head.weights.to_vec();
            for (row, &bias) in weights.chunks_exact(head.weights.shape()[1]).zip(&head.bias) {
                rows.push([padded(row), padded(&[bias])].concat());
            }
        }
        // The face's logit is its class's less the background's.
        let background = rows.remove(0);
        rows[0].iter_mut().zip(background).for_each(|(face, background)| *face -= background);
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            heads: device.upload(&Array::from(rows.concat()))?,
            outputs: rows.len(),
        })
    }

    /// The most floats that one input of this side needs at any layer.
    pub fn largest_tensor(&self, mut side: usize) -> usize {
        let mut largest = 4 * side * side;
        for DeviceLayer { shape, .. } in &self.layers {
            largest = largest.max(4 * fours(shape.outputs()) * shape.convolved(side).pow(2));
            side = shape.output_side(side);
        }
        largest
    }

    /// From the inputs in `tensors`, adds the cells that pass to `list`.
    pub fn run(
        &self,
        kernels: &Kernels,
        commands: &mut Commands,
        tensors: &mut Tensors,
        mut side: usize,
        inputs: &[Wanted],
        Listing { list, first_cell }: Listing,
    ) -> Result<()> {
        let count = inputs.len();
        let mut channels = 3;
        let mut extents: Vec<Size> = inputs.iter().map(|input| input.size).collect();
        for layer in &self.layers {
            layer.run(kernels, commands, tensors, &extents, side)?;
            for extent in &mut extents {
                *extent = extent.map(|side| layer.shape.output_side(side));
            }
            side = layer.shape.output_side(side);
            channels = layer.shape.outputs();
        }
        let mut parameters =
            words([count, side, fours(channels), self.outputs, first_cell]).to_vec();
        for (input, cells) in inputs.iter().zip(extents) {
            // A shader need not know infinity.
            let floor = input.floor.clamp(f32::MIN, f32::MAX);
            parameters.extend([cells.width as u32, cells.height as u32, floor.to_bits()]);
        }
        let [features, heads, places] =
            [&tensors.current, &self.heads, &tensors.places].map(DeviceArray::buffer);
        let buffers = [features, heads, &list.len, &list.words, places];
        Ok(commands.dispatch(&kernels.heads, &parameters, &buffers, count * side * side)?)
    }
}

impl DeviceLayer {
    fn new(layer: &Arc<Layer>, device: &Device) -> Result<Self> {
        let taps = layer.kernel().pow(2);
        let inputs = layer.inputs();
        // Each block of four by four is a matrix, whose columns are the inputs.
        let mut blocks = Array::zeros(&[taps, fours(inputs), fours(layer.outputs()), 4, 4])?;
        for (index, &weight) in layer.flat_weights().iter().enumerate() {
            let input = index / taps % inputs;
            let output = index / taps / inputs;
            let place = [index % taps, input / 4, output / 4, input % 4, output % 4];
            *blocks.get_mut(&place).expect("it is within the shape") = weight;
        }
        let channels = [padded(&layer.bias), padded(&layer.slopes)].concat();
        Ok(Self {
            shape: layer.clone(),
            weights: device.upload(&blocks)?,
            channels: device.upload(&Array::from(channels))?,
        })
    }

    fn run(
        &self,
        kernels: &Kernels,
        commands: &mut Commands,
        tensors: &mut Tensors,
        extents: &[Size],
        side: usize,
    ) -> Result<()> {
        let layer = &self.shape;
        let count = extents.len();
        let convolved = layer.convolved(side);
        let places = count * convolved * convolved;
        let output_fours = fours(layer.outputs());
        let parameters = words([
            places,
            side,
            convolved,
            layer.kernel(),
            layer.stride,
            layer.padding,
            fours(layer.inputs()),
            output_fours,
        ]);
        let buffers = [&tensors.current, &tensors.spare, &self.weights, &self.channels]
            .map(DeviceArray::buffer);
        commands.dispatch(
            &kernels.convolve,
            &parameters,
            &buffers,
            places.div_ceil(4) * output_fours,
        )?;
        tensors.swap();
        if let Some(window) = layer.pool {
            let pooled = layer.output_side(side);
            let places = count * pooled * pooled;
            let mut parameters = words([places, convolved, pooled, window, output_fours]).to_vec();
            for Size { width, height } in extents {
                parameters.extend(words([layer.convolved(*width), layer.convolved(*height)]));
            }
            let buffers = [tensors.current.buffer(), tensors.spare.buffer()];
            commands.dispatch(&kernels.pool, &parameters, &buffers, places * output_fours)?;
            tensors.swap();
        }
        Ok(())
    }
}

impl Tensors {
    fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.spare);
    }
}

/// Every count fits, since it is of the elements of one buffer.
pub(super) fn words<const N: usize>(values: [usize; N]) -> [u32; N] {
    values.map(|value| value as u32)
}
