//! NEON: two registers hold the eight lanes, and there are twice as many of them as in AVX2.

use std::arch::aarch64::*;

use super::{LANES, Lanes, Multiplier, Registers, Simd};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        cfg!(target_feature = "neon").then_some(Self(()))
    }
}

type V = [float32x4_t; 2];

impl Simd for Neon {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vdupq_n_f32(value); 2] }
    }
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        // SAFETY: the token proves NEON, and the reference covers the bytes touched.
        unsafe { [vld1q_f32(source.as_ptr()), vld1q_f32(source[4..].as_ptr())] }
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        // SAFETY: the token proves NEON, and the reference covers the bytes touched.
        unsafe { [vld1q_f32(low.as_ptr()), vld1q_f32(high.as_ptr())] }
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        // SAFETY: the token proves NEON, and the reference covers the bytes touched.
        unsafe {
            let shorts = vmovl_u8(vld1_u8(bytes.as_ptr()));
            [vcvtq_f32_u32(vmovl_u16(vget_low_u16(shorts))), vcvtq_f32_u32(vmovl_high_u16(shorts))]
        }
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        // SAFETY: the token proves NEON, and the reference covers the bytes touched.
        unsafe { vst1q_f32_x2(target.as_mut_ptr(), float32x4x2_t(value[0], value[1])) }
    }
    #[inline(always)]
    fn add(self, a: V, b: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vaddq_f32(a[0], b[0]), vaddq_f32(a[1], b[1])] }
    }
    #[inline(always)]
    fn sub(self, a: V, b: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vsubq_f32(a[0], b[0]), vsubq_f32(a[1], b[1])] }
    }
    #[inline(always)]
    fn mul(self, a: V, b: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vmulq_f32(a[0], b[0]), vmulq_f32(a[1], b[1])] }
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vfmaq_f32(c[0], a[0], b[0]), vfmaq_f32(c[1], a[1], b[1])] }
    }
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vmaxq_f32(a[0], b[0]), vmaxq_f32(a[1], b[1])] }
    }
    #[inline(always)]
    fn abs(self, value: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe { [vabsq_f32(value[0]), vabsq_f32(value[1])] }
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        // SAFETY: the token proves NEON.
        unsafe {
            [
                vbslq_f32(vcltzq_f32(value[0]), vmulq_f32(value[0], slope[0]), value[0]),
                vbslq_f32(vcltzq_f32(value[1]), vmulq_f32(value[1], slope[1]), value[1]),
            ]
        }
    }
}

impl Multiplier<f32> for Neon {
    const REGISTERS: Registers = Registers { lanes: 4, sums: 24, across: 4, weights: 4 };
    type V = float32x4_t;

    #[inline(always)]
    fn zero(self) -> Self::V {
        // SAFETY: the token proves NEON.
        unsafe { vdupq_n_f32(0.0) }
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const f32) -> Self::V {
        // SAFETY: the token proves NEON, and the caller vouches for the address.
        unsafe { vld1q_f32(words) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const f32) -> Self::V {
        // SAFETY: the token proves NEON, and the caller vouches for the address.
        unsafe { vld1q_dup_f32(word) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        // SAFETY: the token proves NEON.
        unsafe { vfmaq_f32(sums, a, b) }
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the token proves NEON, and the caller vouches for the address.
        unsafe { vst1q_f32(target, sums) }
    }
}
