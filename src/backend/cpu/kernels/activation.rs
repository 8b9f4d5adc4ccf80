//! From a product's sums to a layer's output: their scale, the bias, and PReLU.

use std::array::from_fn;

use crate::network::Layer;
use crate::simd::{LANES, Lanes, Simd};

/// For one vector of channels. Spare ones come out as zero.
#[derive(Clone, Copy)]
pub(super) struct Activation<V = Lanes> {
    scale: V,
    bias: V,
    slope: V,
}

impl Activation {
    /// `units` are those of the layer's packed weights.
    pub fn all_of(layer: &Layer, units: &[f32]) -> Vec<Self> {
        let from = |first: usize| {
            let own = |all: &[f32]| from_fn(|i| all.get(first + i).copied().unwrap_or(0.0));
            Self { scale: own(units), bias: own(&layer.bias), slope: own(&layer.slopes) }
        };
        (0..layer.outputs()).step_by(LANES).map(from).collect()
    }

    /// In registers, for the sums of inputs that had this unit.
    #[inline(always)]
    pub fn load<S: Simd>(&self, s: S, unit: f32) -> Activation<S::V> {
        let scale = s.mul(s.load(&self.scale), s.splat(unit));
        Activation { scale, bias: s.load(&self.bias), slope: s.load(&self.slope) }
    }
}

impl<V: Copy> Activation<V> {
    #[inline(always)]
    pub fn of<S: Simd<V = V>>(self, s: S, sums: V) -> V {
        s.prelu(s.mul_add(sums, self.scale, self.bias), self.slope)
    }
}
