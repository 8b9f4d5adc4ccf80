//! The one-dimensional transforms of Winograd's F(4x4, 3x3) and F(3x3, 3x3).

use crate::simd::Arithmetic;

/// The side of the larger input tile.
pub(super) const SPAN: usize = 6;

pub(super) const KERNEL_TRANSFORM_4: [[f32; 3]; 6] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];
pub(super) const KERNEL_TRANSFORM_3: [[f32; 3]; 5] = [
    [1.0 / 2.0, 0.0, 0.0],
    [-1.0 / 2.0, -1.0 / 2.0, -1.0 / 2.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
    [0.0, 0.0, 1.0],
];

/// The one-dimensional input transform. With `M` of 3, the last entry is unused.
#[inline(always)]
pub(super) fn input_line<S: Arithmetic, const M: usize>(s: S, d: [S::V; SPAN]) -> [S::V; SPAN] {
    let two = s.splat(2.0);
    let minus_two = s.splat(-2.0);
    let odd = s.sub(d[3], d[1]);
    let even = s.sub(d[4], d[2]);
    let head = s.sub(d[0], d[2]);
    if M == 3 {
        let middle = s.sub(d[3], d[2]);
        return [
            s.mul_add(two, head, odd),
            s.mul_add(minus_two, d[1], middle),
            s.mul_add(two, s.sub(d[1], d[2]), middle),
            odd,
            s.mul_add(minus_two, odd, even),
            d[5],
        ];
    }
    let four = s.splat(4.0);
    let minus_four = s.splat(-4.0);
    let a = s.mul_add(minus_four, d[2], d[4]);
    let b = s.mul_add(minus_four, d[1], d[3]);
    [
        s.mul_add(four, head, even),
        s.add(a, b),
        s.sub(a, b),
        s.mul_add(two, odd, even),
        s.mul_add(minus_two, odd, even),
        s.mul_add(minus_four, odd, s.sub(d[5], d[3])),
    ]
}

/// The one-dimensional output transform. With `M` of 3, the last entry is unused.
#[inline(always)]
pub(super) fn output_line<S: Arithmetic, const M: usize>(s: S, m: [S::V; SPAN]) -> [S::V; 4] {
    let two = s.splat(2.0);
    let four = s.splat(4.0);
    let sum = s.add(m[1], m[2]);
    let difference = s.sub(m[1], m[2]);
    if M == 3 {
        let last = s.mul_add(four, m[3], s.add(sum, m[4]));
        return [s.add(s.add(m[0], m[3]), sum), s.mul_add(two, m[3], difference), last, last];
    }
    let outer_sum = s.add(m[3], m[4]);
    let outer_difference = s.sub(m[3], m[4]);
    [
        s.add(s.add(m[0], sum), outer_sum),
        s.mul_add(two, outer_difference, difference),
        s.mul_add(four, outer_sum, sum),
        s.mul_add(s.splat(8.0), outer_difference, s.add(difference, m[5])),
    ]
}
