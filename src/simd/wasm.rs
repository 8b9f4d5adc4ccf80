//! WebAssembly's SIMD128: two registers hold the eight lanes.

use std::arch::wasm32::*;

use super::{LANES, Lanes, Multiplier, Registers, Simd};

/// A module that has these instructions loads only where they run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Simd128;

type V = [v128; 2];

impl Simd for Simd128 {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        [f32x4_splat(value); 2]
    }
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        // SAFETY: the reference covers the bytes touched.
        unsafe { [v128_load(source.as_ptr().cast()), v128_load(source[4..].as_ptr().cast())] }
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        // SAFETY: the references cover the bytes touched.
        unsafe { [v128_load(low.as_ptr().cast()), v128_load(high.as_ptr().cast())] }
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
    fn store(self, value: V, target: &mut Lanes) {
        // SAFETY: the reference covers the bytes touched.
        unsafe {
            v128_store(target.as_mut_ptr().cast(), value[0]);
            v128_store(target[4..].as_mut_ptr().cast(), value[1]);
        }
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
    fn mul(self, a: V, b: V) -> V {
        [f32x4_mul(a[0], b[0]), f32x4_mul(a[1], b[1])]
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        self.add(c, self.mul(a, b))
    }
    // One instruction on x86, unlike the maximum that orders NaN and the zeros.
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        [f32x4_pmax(a[0], b[0]), f32x4_pmax(a[1], b[1])]
    }
    #[inline(always)]
    fn abs(self, value: V) -> V {
        [f32x4_abs(value[0]), f32x4_abs(value[1])]
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        let zero = self.splat(0.0);
        let negative = [f32x4_pmin(value[0], zero[0]), f32x4_pmin(value[1], zero[1])];
        self.mul_add(negative, slope, self.max(value, zero))
    }
}

impl Multiplier<f32> for Simd128 {
    const REGISTERS: Registers = Registers { lanes: 4, sums: 9, across: 3, weights: 3 };
    type V = v128;

    #[inline(always)]
    fn zero(self) -> Self::V {
        f32x4_splat(0.0)
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const f32) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_load(words.cast()) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const f32) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_load32_splat(word.cast()) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        f32x4_add(sums, f32x4_mul(a, b))
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_store(target.cast(), sums) }
    }
}

impl Multiplier<i16> for Simd128 {
    const REGISTERS: Registers = Registers { lanes: 4, sums: 9, across: 3, weights: 3 };
    type V = v128;

    #[inline(always)]
    fn zero(self) -> Self::V {
        i32x4_splat(0)
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const i16) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_load(words.cast()) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const i16) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_load32_splat(word.cast()) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        i32x4_add(sums, i32x4_dot_i16x8(a, b))
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the caller vouches for the address.
        unsafe { v128_store(target.cast(), f32x4_convert_i32x4(sums)) }
    }
}
