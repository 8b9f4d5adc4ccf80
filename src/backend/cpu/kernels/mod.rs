//! The layers' kernels. Each is written once, generic over an instruction set's token.

#![allow(unsafe_code, reason = "loads whose bounds are checked outside the loop")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]

mod direct;
mod heads;
mod panels;
mod pool;
mod ring;
mod strided;
mod winograd;

pub(super) use direct::Direct;
pub(super) use heads::Heads;
pub(super) use pool::Pool;
pub(super) use ring::{Band, Ring};
pub(super) use strided::Strided;
pub(super) use winograd::{Blocks, Winograd};

use crate::simd::Channels;

/// The inner step of a matrix product: `sums[p][c] += values[p] * weights[c]`.
#[inline(always)]
fn accumulate<S: Channels<N>, const N: usize, const P: usize, const C: usize>(
    s: S,
    sums: &mut [[S::V; C]; P],
    values: [S::V; P],
    weights: [&[f32; N]; C],
) {
    for c in 0..C {
        let weight = s.splat_each(weights[c]);
        for p in 0..P {
            let sum = s.mul_add(values[p], weight, sums[p][c]);
            // Only the largest block has no register to spare.
            sums[p][c] = if P * C >= 12 { s.settle(sum) } else { sum };
        }
    }
}
