//! The networks: their weights, and the engines that run them.
//!
//! A tensor is an array of shape `[height, channels, width]` whose elements are [`Lanes`]: the
//! same value of eight independent inputs.

mod engine;
pub(crate) mod kernels;
mod network;
#[cfg(test)]
pub(crate) mod reference;
mod step;
#[cfg(test)]
mod tests;
mod workspace;

pub(crate) use engine::Engine;
pub(crate) use kernels::{Isa, Kernel, LANES, Lanes, Simd};
pub(crate) use network::{Head, Layer, Network, Stage};
#[cfg(feature = "tract")]
pub(crate) use workspace::view_of;
pub(crate) use workspace::{Workspace, tensor_in};

use crate::Result;
use crate::array::ArrayView;

/// A network's input, `[height, 3, width]`, which is made only as its rows are needed.
pub(crate) trait Source {
    fn shape(&self) -> [usize; 3];

    /// Rows are asked for once each, from the top.
    fn write_row(&mut self, y: usize, row: &mut [Lanes]);
}

impl Source for ArrayView<'_, Lanes> {
    fn shape(&self) -> [usize; 3] {
        ArrayView::shape(self).try_into().expect("tensors have three axes")
    }

    fn write_row(&mut self, y: usize, row: &mut [Lanes]) {
        let values = self.as_slice().expect("tensors are contiguous");
        row.copy_from_slice(&values[y * row.len()..][..row.len()]);
    }
}

/// Something that runs one network.
pub(crate) trait Runner: Send + Sync {
    /// Does ahead of time what the first run would otherwise do.
    fn prepare(&self) {}

    /// Maps the input to `[rows, columns, outputs]`: the face's logit, four box offsets
    /// and, for O, ten landmark values. Where no lane's logit reaches `floor`, only the logit
    /// need be set.
    fn run<'w>(
        &self,
        input: &mut dyn Source,
        floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>>;
}
