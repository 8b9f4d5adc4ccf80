//! AVX-512: one register holds the lanes of two places. Only convolutions use it, and they give
//! the same bits as with AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Arithmetic, Convolution, Convolver, Lanes, Places};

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

impl Places<2> for Avx512 {
    #[inline(always)]
    fn load_apart(self, [low, high]: [&Lanes; 2]) -> V {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe {
            let low = _mm512_castps256_ps512(_mm256_loadu_ps(low.0.as_ptr()));
            _mm512_insertf32x8::<1>(low, _mm256_loadu_ps(high.0.as_ptr()))
        }
    }
    #[inline(always)]
    fn load_together(self, source: &[Lanes; 2]) -> V {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm512_loadu_ps(source.as_ptr().cast()) }
    }
    #[inline(always)]
    fn store_place(self, value: V, place: usize, target: &mut Lanes) {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe {
            let half = match place {
                0 => _mm512_castps512_ps256(value),
                _ => _mm512_extractf32x8_ps::<1>(value),
            };
            _mm256_storeu_ps(target.0.as_mut_ptr(), half);
        }
    }
    #[inline(always)]
    fn store_together(self, value: V, target: &mut [Lanes; 2]) {
        // SAFETY: the token proves AVX-512, and the reference covers the bytes touched.
        unsafe { _mm512_storeu_ps(target.as_mut_ptr().cast(), value) }
    }
}
