//! AVX2 with FMA: one register holds all eight lanes.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Kernel, LANES, Lanes, Multiplier, Product, Registers, Simd};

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

    pub(super) fn multiply<T, P: Product<T>>(self, product: P) -> P::Output
    where
        Self: Multiplier<T>,
    {
        #[target_feature(enable = "avx2,fma")]
        fn with_features<T, P: Product<T>>(token: impl Multiplier<T>, product: P) -> P::Output {
            product.run(token)
        }
        // SAFETY: `detect` makes the token only on a CPU with both features.
        unsafe { with_features(self, product) }
    }
}

type V = __m256;

impl Simd for Avx2 {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_set1_ps(value) }
    }
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_loadu_ps(source.as_ptr()) }
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_loadu2_m128(high.as_ptr(), low.as_ptr()) }
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes.as_ptr().cast()))) }
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        // SAFETY: the token proves AVX2 and FMA, and the reference covers the bytes touched.
        unsafe { _mm256_storeu_ps(target.as_mut_ptr(), value) }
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
    fn mul(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_mul_ps(a, b) }
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_fmadd_ps(a, b, c) }
    }
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_max_ps(a, b) }
    }
    #[inline(always)]
    fn abs(self, value: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_andnot_ps(_mm256_set1_ps(-0.0), value) }
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_blendv_ps(value, _mm256_mul_ps(value, slope), value) }
    }
    #[inline(always)]
    fn rounded(self, [a, b]: [V; 2]) -> [i16; 2 * LANES] {
        // SAFETY: the token proves AVX2 and FMA, and any bits are valid integers.
        unsafe {
            let interleaved = _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
            std::mem::transmute(_mm256_permute4x64_epi64::<0b11_01_10_00>(interleaved))
        }
    }
    #[inline(always)]
    fn largest(self, value: V) -> f32 {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            let four = _mm_max_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps::<1>(value));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        }
    }
    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: a prefetch reads nothing, and accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}

impl Multiplier<f32> for Avx2 {
    const REGISTERS: Registers = Registers { lanes: 8, sums: 12, across: 3, weights: 3 };
    type V = __m256;

    #[inline(always)]
    fn zero(self) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_setzero_ps() }
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const f32) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_loadu_ps(words) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const f32) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_set1_ps(*word) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { settle(_mm256_fmadd_ps(a, b, sums)) }
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_storeu_ps(target, sums) }
    }
}

impl Multiplier<i16> for Avx2 {
    /// One register holds a product until it is added.
    const REGISTERS: Registers = Registers { lanes: 8, sums: 12, across: 3, weights: 2 };
    type V = __m256i;

    #[inline(always)]
    fn zero(self) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe { _mm256_setzero_si256() }
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const i16) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_loadu_si256(words.cast()) }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const i16) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_set1_epi32(word.cast::<i32>().read_unaligned()) }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        // SAFETY: the token proves AVX2 and FMA.
        unsafe {
            let sums = _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
            _mm256_castps_si256(settle(_mm256_castsi256_ps(sums)))
        }
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the token proves AVX2 and FMA, and the caller vouches for the address.
        unsafe { _mm256_storeu_ps(target, _mm256_cvtepi32_ps(sums)) }
    }
}

/// Has the value computed before any later load. A compiler that starts those loads early runs out
/// of registers, and spills.
#[inline]
#[target_feature(enable = "avx")]
fn settle(mut value: __m256) -> __m256 {
    // SAFETY: the template is a comment, so nothing runs.
    unsafe { asm!("/* {} */", inout(ymm_reg) value, options(nostack, preserves_flags)) };
    value
}
