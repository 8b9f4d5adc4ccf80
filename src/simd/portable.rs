//! Plain Rust, for any CPU.

use std::array::from_fn;

use super::{LANES, Lanes, Multiplier, Registers, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

type V = [f32; LANES];

impl Simd for Portable {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        [value; LANES]
    }
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        *source
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        from_fn(|i| if i < 4 { low[i] } else { high[i - 4] })
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        bytes.map(f32::from)
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        *target = value;
    }
    #[inline(always)]
    fn add(self, a: V, b: V) -> V {
        from_fn(|i| a[i] + b[i])
    }
    #[inline(always)]
    fn sub(self, a: V, b: V) -> V {
        from_fn(|i| a[i] - b[i])
    }
    #[inline(always)]
    fn mul(self, a: V, b: V) -> V {
        from_fn(|i| a[i] * b[i])
    }
    #[inline(always)]
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // `f32::mul_add` is a slow library call on a CPU without the instruction.
        from_fn(|i| a[i] * b[i] + c[i])
    }
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] })
    }
    #[inline(always)]
    fn abs(self, value: V) -> V {
        from_fn(|i| value[i].abs())
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        from_fn(|i| if value[i] < 0.0 { value[i] * slope[i] } else { value[i] })
    }
}

impl Multiplier<f32> for Portable {
    const REGISTERS: Registers = Registers { lanes: 4, sums: 9, across: 3, weights: 3 };
    type V = [f32; 4];

    #[inline(always)]
    fn zero(self) -> Self::V {
        [0.0; 4]
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const f32) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { words.cast::<[f32; 4]>().read() }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const f32) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { [*word; 4] }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        from_fn(|i| a[i] * b[i] + sums[i])
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the caller vouches for the address.
        unsafe { target.cast::<[f32; 4]>().write(sums) }
    }
}

impl Multiplier<i16> for Portable {
    const REGISTERS: Registers = Registers { lanes: 4, sums: 9, across: 3, weights: 3 };
    type V = [i32; 4];

    #[inline(always)]
    fn zero(self) -> Self::V {
        [0; 4]
    }
    #[inline(always)]
    unsafe fn load_words(self, words: *const i16) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { words.cast::<[i32; 4]>().read_unaligned() }
    }
    #[inline(always)]
    unsafe fn repeat_word(self, word: *const i16) -> Self::V {
        // SAFETY: the caller vouches for the address.
        unsafe { [word.cast::<i32>().read_unaligned(); 4] }
    }
    #[inline(always)]
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V {
        let low = |word: i32| i32::from(word as i16);
        from_fn(|i| sums[i].wrapping_add(low(a[i]) * low(b[i]) + (a[i] >> 16) * (b[i] >> 16)))
    }
    #[inline(always)]
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32) {
        // SAFETY: the caller vouches for the address.
        unsafe { target.cast::<[f32; 4]>().write(sums.map(|sum| sum as f32)) }
    }
}
