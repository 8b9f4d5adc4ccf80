//! WebAssembly's SIMD128: two registers hold the eight lanes.

use std::arch::wasm32::*;

use super::{Arithmetic, LANES, Lanes, Simd};

/// A module that has these instructions loads only where they run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Simd128;

type V = [v128; 2];

impl Arithmetic for Simd128 {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        [f32x4_splat(value); 2]
    }
    #[inline(always)]
    fn add(self, a: V, b: V) -> V {
        [f32x4_add(a[0], b[0]), f32x4_add(a[1], b[1])]
    }
    #[inline(always)]
    fn sub(self, a: V, b: V) -> V {
        [f32x4_sub(a[0], b[0]), f32x4_sub(a[1], b[1])]
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        self.add(c, self.mul(a, b))
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        let zero = self.splat(0.0);
        self.mul_add(self.min(value, zero), slope, self.max(value, zero))
    }
}

impl Simd for Simd128 {
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        // SAFETY: the reference covers the bytes touched, and is aligned.
        unsafe { source.0.as_ptr().cast::<V>().read() }
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        self.store_unaligned(value, &mut target.0);
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        // SAFETY: the references cover the bytes touched.
        unsafe { [v128_load(low.as_ptr().cast()), v128_load(high.as_ptr().cast())] }
    }
    #[inline(always)]
    fn store_unaligned(self, value: V, target: &mut [f32; LANES]) {
        // SAFETY: the reference covers the bytes touched.
        unsafe {
            v128_store(target.as_mut_ptr().cast(), value[0]);
            v128_store(target[4..].as_mut_ptr().cast(), value[1]);
        }
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        // SAFETY: the reference covers the bytes touched.
        let shorts = unsafe { u16x8_load_extend_u8x8(bytes.as_ptr()) };
        // The signed conversion is one instruction on x86, and the unsigned one is several.
        [
            f32x4_convert_i32x4(u32x4_extend_low_u16x8(shorts)),
            f32x4_convert_i32x4(u32x4_extend_high_u16x8(shorts)),
        ]
    }
    #[inline(always)]
    fn mul(self, a: V, b: V) -> V {
        [f32x4_mul(a[0], b[0]), f32x4_mul(a[1], b[1])]
    }
    // So are these two, beside those that order NaN and the zeros.
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        [f32x4_pmax(a[0], b[0]), f32x4_pmax(a[1], b[1])]
    }
    #[inline(always)]
    fn min(self, a: V, b: V) -> V {
        [f32x4_pmin(a[0], b[0]), f32x4_pmin(a[1], b[1])]
    }
    #[inline(always)]
    fn any_at_least(self, value: V, floor: V) -> bool {
        v128_any_true(v128_or(f32x4_ge(value[0], floor[0]), f32x4_ge(value[1], floor[1])))
    }
    #[inline(always)]
    fn transpose(self, rows: [V; LANES]) -> [V; LANES] {
        let mut columns = rows;
        for (top, left) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let block = &rows[4 * top..];
            let even = zip(block[0][left], block[2][left]);
            let odd = zip(block[1][left], block[3][left]);
            let (first, second) = (zip(even[0], odd[0]), zip(even[1], odd[1]));
            for (i, column) in [first[0], first[1], second[0], second[1]].into_iter().enumerate() {
                columns[4 * left + i][top] = column;
            }
        }
        columns
    }
}

#[inline(always)]
fn zip(a: v128, b: v128) -> V {
    [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)]
}
