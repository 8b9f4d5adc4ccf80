//! The one-dimensional transforms of Winograd's F(4x4, 3x3). Without their last entries, they are
//! those of F(3x3, 3x3).
//!
//! They interpolate at 0, ±1/√2, ±√2 and infinity. Those magnify rounding half as much as the
//! usual 0, ±1 and ±2 do, and give every position weights of about the same size.

use std::f32::consts::{FRAC_1_SQRT_2 as NEAR, SQRT_2 as FAR};

use crate::simd::Simd;

/// The side of the larger input tile.
pub(super) const SPAN: usize = 6;

pub(super) const KERNEL_TRANSFORM: [[f32; 3]; SPAN] = [
    [1.0, 0.0, 0.0],
    [-2.0 / 3.0, -FAR / 3.0, -1.0 / 3.0],
    [-2.0 / 3.0, FAR / 3.0, -1.0 / 3.0],
    [1.0 / 3.0, FAR / 3.0, 2.0 / 3.0],
    [1.0 / 3.0, -FAR / 3.0, 2.0 / 3.0],
    [0.0, 0.0, 1.0],
];

#[inline(always)]
pub(super) fn input_line<S: Simd>(s: S, d: [S::V; SPAN]) -> [S::V; SPAN] {
    let near_even = s.mul_add(s.splat(-2.0), d[2], d[4]);
    let near_odd = s.mul_add(s.splat(-2.0), d[1], d[3]);
    let far_even = s.mul_add(s.splat(-0.5), d[2], d[4]);
    let far_odd = s.mul_add(s.splat(-0.5), d[1], d[3]);
    [
        s.mul_add(s.splat(-2.5), d[2], s.add(d[0], d[4])),
        s.mul_add(s.splat(NEAR), near_odd, near_even),
        s.mul_add(s.splat(-NEAR), near_odd, near_even),
        s.mul_add(s.splat(FAR), far_odd, far_even),
        s.mul_add(s.splat(-FAR), far_odd, far_even),
        s.mul_add(s.splat(-2.5), d[3], s.add(d[1], d[5])),
    ]
}

#[inline(always)]
pub(super) fn output_line<S: Simd>(s: S, m: [S::V; SPAN]) -> [S::V; 4] {
    let near_even = s.add(m[1], m[2]);
    let near_odd = s.sub(m[1], m[2]);
    let far_even = s.add(m[3], m[4]);
    let far_odd = s.sub(m[3], m[4]);
    [
        s.mul_add(s.splat(0.5), far_even, s.add(m[0], near_even)),
        s.mul(s.splat(NEAR), s.add(near_odd, far_odd)),
        s.mul_add(s.splat(0.5), near_even, far_even),
        s.mul_add(s.splat(NEAR / 2.0), near_odd, s.mul_add(s.splat(FAR), far_odd, m[5])),
    ]
}
