//! AVX-512 with VNNI, which multiplies and adds integers in one instruction. Only matrix products
//! use it, and they give the same bits as with AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Multiplier, Product, Registers};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let is_there =
            is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
        is_there.then_some(Self(()))
    }

    pub(super) fn multiply<T, P: Product<T>>(self, product: P) -> P::Output
    where
        Self: Multiplier<T>,
    {
        #[target_feature(enable = "avx512f,avx512vnni")]
        fn with_features<T, P: Product<T>>(token: impl Multiplier<T>, product: P) -> P::Output {
            product.run(token)
        }
        // SAFETY: `detect` makes the token only on a CPU with both features.
        unsafe { with_features(self, product) }
    }
}

impl Multiplier<f32> for Avx512 {
    const REGISTERS: Registers = Registers { lanes: 16, sums: 24, across: 4, weights: 4 };
    type V = __m512;

    #[inline(always)]
    fn zero(self) -> Self::V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_setzero_ps() }
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const f32) -> Self::V {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_loadu_ps(words) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const f32) -> Self::V {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_set1_ps(*word) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        // SAFETY: the token proves AVX-512.
        unsafe { settle(_mm512_fmadd_ps(a, b, sums)) }
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_storeu_ps(target, sums) }
    }
}

impl Multiplier<i16> for Avx512 {
    const REGISTERS: Registers = Registers { lanes: 16, sums: 24, across: 4, weights: 4 };
    type V = __m512i;

    #[inline(always)]
    fn zero(self) -> Self::V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_setzero_si512() }
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const i16) -> Self::V {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_loadu_si512(words.cast()) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const i16) -> Self::V {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_set1_epi32(word.cast::<i32>().read_unaligned()) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_castps_si512(settle(_mm512_castsi512_ps(_mm512_dpwssd_epi32(sums, a, b)))) }
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the token proves AVX-512, and the caller vouches for the address.
        unsafe { _mm512_storeu_ps(target, _mm512_cvtepi32_ps(sums)) }
    }
}

/// Has the value computed before any later load. A compiler that starts those loads early runs out
/// of registers, and spills.
#[inline]
#[target_feature(enable = "avx512f")]
fn settle(mut value: __m512) -> __m512 {
    // SAFETY: the template is a comment, so nothing runs.
    unsafe { asm!("/* {} */", inout(zmm_reg) value, options(nostack, preserves_flags)) };
    value
}
