//! AVX-512: one register holds the lanes of two channels. Only convolutions use it, and they give
//! the same bits as with AVX2.
//!
//! The two channels alternate. A plain load can then repeat a pair of weights, or either channel of
//! a stashed vector, and the shuffle unit, which is also a multiplier, stays free.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Arithmetic, Channels, Convolution, Convolver, Lanes};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let is_there = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq");
        is_there.then_some(Self(()))
    }
}

impl Convolver<2> for Avx512 {
    fn convolve(self, kernel: impl Convolution<2>) {
        #[target_feature(enable = "avx512f,avx512dq")]
        fn with_features(token: Avx512, kernel: impl Convolution<2>) {
            kernel.run(token);
        }
        // SAFETY: `detect` makes the token only on a CPU with both features.
        unsafe { with_features(self, kernel) }
    }
}

type V = __m512;

impl Arithmetic for Avx512 {
    type V = V;

    #[inline(always)]
    fn settle(self, value: V) -> V {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn barrier(mut value: V) -> V {
            // SAFETY: the template is a comment, so nothing runs.
            unsafe { asm!("/* {} */", inout(zmm_reg) value, options(nostack, preserves_flags)) };
            value
        }
        // SAFETY: the token proves AVX-512.
        unsafe { barrier(value) }
    }
    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: a prefetch reads nothing, and accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
    #[inline(always)]
    fn splat(self, value: f32) -> V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_set1_ps(value) }
    }
    #[inline(always)]
    fn add(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_add_ps(a, b) }
    }
    #[inline(always)]
    fn sub(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_sub_ps(a, b) }
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // SAFETY: the token proves AVX-512.
        unsafe { _mm512_fmadd_ps(a, b, c) }
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        // SAFETY: the token proves AVX-512.
        unsafe {
            let is_negative = _mm512_movepi32_mask(_mm512_castps_si512(value));
            _mm512_mask_mul_ps(value, is_negative, value, slope)
        }
    }
}

impl Channels<2> for Avx512 {
    type Part = __m256;

    #[inline(always)]
    fn splat_each(self, values: &[f32; 2]) -> V {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm512_castpd_ps(_mm512_set1_pd(values.as_ptr().cast::<f64>().read_unaligned())) }
    }
    #[inline(always)]
    fn load_repeated(self, source: &Lanes) -> V {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe {
            let twice = _mm512_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
            let lanes = _mm512_zextps256_ps512(_mm256_loadu_ps(source.0.as_ptr()));
            _mm512_permutexvar_ps(twice, lanes)
        }
    }
    #[inline(always)]
    fn load_apart(self, [first, second]: [&Lanes; 2]) -> V {
        // SAFETY: the token proves AVX-512, and the references cover the bytes touched.
        unsafe {
            let in_turns =
                _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let first = _mm512_zextps256_ps512(_mm256_loadu_ps(first.0.as_ptr()));
            let second = _mm512_zextps256_ps512(_mm256_loadu_ps(second.0.as_ptr()));
            _mm512_permutex2var_ps(first, in_turns, second)
        }
    }
    #[inline(always)]
    fn split(self, value: V) -> [__m256; 2] {
        // SAFETY: the token proves AVX-512.
        unsafe {
            let evens_first =
                _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
            // Unsettled, it would be compiled as one shuffle for each half.
            let sorted = self.settle(_mm512_permutexvar_ps(evens_first, value));
            [_mm512_castps512_ps256(sorted), _mm512_extractf32x8_ps::<1>(sorted)]
        }
    }
    #[inline(always)]
    fn store_part(self, part: __m256, target: &mut Lanes) {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm256_storeu_ps(target.0.as_mut_ptr(), part) }
    }
    #[inline(always)]
    fn stash(self, value: V, target: &mut [Lanes; 2]) {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm512_storeu_ps(target.as_mut_ptr().cast(), value) }
    }
    #[inline(always)]
    fn load_stashed(self, source: &[Lanes; 2]) -> V {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm512_loadu_ps(source.as_ptr().cast()) }
    }
    #[inline(always)]
    fn repeat_stashed(self, source: &[Lanes; 2], channel: usize) -> V {
        let both = self.load_stashed(source);
        // SAFETY: the token proves AVX-512.
        unsafe { if channel == 0 { _mm512_moveldup_ps(both) } else { _mm512_movehdup_ps(both) } }
    }
}
