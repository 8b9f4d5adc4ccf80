//! AVX2 with FMA: one register holds all eight lanes.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Arithmetic, Kernel, LANES, Lanes, Simd};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[target_feature(enable = "avx2,fma")]
        fn with_features<K: Kernel>(token: Avx2, kernel: K) -> K::Output {
            kernel.run(token)
        }
        // SAFETY: `detect` makes the token only on a CPU with both features.
        unsafe { with_features(self, kernel) }
    }
}

type V = __m256;

impl Arithmetic for Avx2 {
    type V = V;

    #[inline(always)]
    fn settle(self, value: V) -> V {
        #[inline]
        #[target_feature(enable = "avx")]
        fn barrier(mut value: V) -> V {
            // SAFETY: the template is a comment, so nothing runs.
            unsafe { asm!("/* {} */", inout(ymm_reg) value, options(nostack, preserves_flags)) };
            value
        }
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { barrier(value) }
    }
    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: a prefetch reads nothing, and accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
    #[inline(always)]
    fn splat(self, value: f32) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_set1_ps(value) }
    }
    #[inline(always)]
    fn add(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_add_ps(a, b) }
    }
    #[inline(always)]
    fn sub(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_sub_ps(a, b) }
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_fmadd_ps(a, b, c) }
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_blendv_ps(value, _mm256_mul_ps(value, slope), value) }
    }
}

impl Simd for Avx2 {
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_loadu_ps(source.0.as_ptr()) }
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_storeu_ps(target.0.as_mut_ptr(), value) }
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_loadu2_m128(high.as_ptr(), low.as_ptr()) }
    }
    #[inline(always)]
    fn store_unaligned(self, value: V, target: &mut [f32; LANES]) {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_storeu_ps(target.as_mut_ptr(), value) }
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes.as_ptr().cast()))) }
    }
    #[inline(always)]
    fn mul(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_mul_ps(a, b) }
    }
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_max_ps(a, b) }
    }
    #[inline(always)]
    fn min(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_min_ps(a, b) }
    }
    #[inline(always)]
    fn any_at_least(self, value: V, floor: V) -> bool {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(value, floor)) != 0 }
    }
    #[inline(always)]
    fn transpose(self, rows: [V; LANES]) -> [V; LANES] {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            let mut quads = rows;
            for half in [0, 4] {
                let low = [
                    _mm256_unpacklo_ps(rows[half], rows[half + 1]),
                    _mm256_unpacklo_ps(rows[half + 2], rows[half + 3]),
                ];
                let high = [
                    _mm256_unpackhi_ps(rows[half], rows[half + 1]),
                    _mm256_unpackhi_ps(rows[half + 2], rows[half + 3]),
                ];
                quads[half] = _mm256_shuffle_ps::<0x44>(low[0], low[1]);
                quads[half + 1] = _mm256_shuffle_ps::<0xEE>(low[0], low[1]);
                quads[half + 2] = _mm256_shuffle_ps::<0x44>(high[0], high[1]);
                quads[half + 3] = _mm256_shuffle_ps::<0xEE>(high[0], high[1]);
            }
            let mut columns = quads;
            for i in 0..4 {
                columns[i] = _mm256_permute2f128_ps::<0x20>(quads[i], quads[i + 4]);
                columns[i + 4] = _mm256_permute2f128_ps::<0x31>(quads[i], quads[i + 4]);
            }
            columns
        }
    }
}
