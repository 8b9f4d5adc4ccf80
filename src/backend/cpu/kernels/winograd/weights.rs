//! From a layer's kernels to transformed ones, in the order that the products read them.

use std::array::from_fn;

use super::lines::{KERNEL_TRANSFORM_3, KERNEL_TRANSFORM_4};
use crate::backend::cpu::kernels::panels::room;
use crate::network::Layer;

/// So many outputs are transformed side by side, which the compiler vectorises.
const QUAD: usize = 4;
type Quad = [f32; QUAD];

/// `[position in the tile][input][place in the panel]`, for the panel that starts at `first`.
/// Spare inputs weigh nothing, and spare places repeat the layer's last output.
pub(super) fn pack_panel(layer: &Layer, tile: usize, first: usize, per_vector: usize) -> Vec<f32> {
    let transform: &[_] = if tile == 4 { &KERNEL_TRANSFORM_4 } else { &KERNEL_TRANSFORM_3 };
    let span = tile + 2;
    let inputs = layer.inputs().next_multiple_of(per_vector);
    let quads = room(per_vector) / QUAD;
    let kernels = layer.flat_weights().as_chunks::<9>().0;
    let mut packed = vec![[0.0; QUAD]; span * span * inputs * quads];
    for input in 0..layer.inputs() {
        for quad in 0..quads {
            // `[column][row]`
            let mut taps = [[[0.0; QUAD]; 3]; 3];
            for place in 0..QUAD {
                let output = (first + quad * QUAD + place).min(layer.outputs() - 1);
                let kernel = &kernels[output * layer.inputs() + input];
                (0..9).for_each(|tap| taps[tap % 3][tap / 3][place] = kernel[tap]);
            }
            for (y, down) in transform.iter().enumerate() {
                let row = [mix(down, &taps[0]), mix(down, &taps[1]), mix(down, &taps[2])];
                for (x, across) in transform.iter().enumerate() {
                    packed[((y * span + x) * inputs + input) * quads + quad] = mix(across, &row);
                }
            }
        }
    }
    packed.into_flattened()
}

#[inline(always)]
fn mix(shares: &[f32; 3], taps: &[Quad; 3]) -> Quad {
    from_fn(|i| shares[0] * taps[0][i] + shares[1] * taps[1][i] + shares[2] * taps[2][i])
}
