//! Plain Rust, for any CPU.

use std::array::from_fn;

use super::{Arithmetic, LANES, Lanes, Simd};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

type V = [f32; LANES];

impl Arithmetic for Portable {
    type V = V;

    #[inline(always)]
    fn splat(self, value: f32) -> V {
        [value; LANES]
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
    fn mul_add(self, a: V, b: V, c: V) -> V {
        // `f32::mul_add` is a slow library call on a CPU without the instruction.
        from_fn(|i| a[i] * b[i] + c[i])
    }
    #[inline(always)]
    fn prelu(self, value: V, slope: V) -> V {
        let zero = self.splat(0.0);
        self.mul_add(self.min(value, zero), slope, self.max(value, zero))
    }
}

impl Simd for Portable {
    #[inline(always)]
    fn load(self, source: &Lanes) -> V {
        source.0
    }
    #[inline(always)]
    fn store(self, value: V, target: &mut Lanes) {
        target.0 = value;
    }
    #[inline(always)]
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> V {
        from_fn(|i| if i < 4 { low[i] } else { high[i - 4] })
    }
    #[inline(always)]
    fn store_unaligned(self, value: V, target: &mut V) {
        *target = value;
    }
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> V {
        bytes.map(f32::from)
    }
    #[inline(always)]
    fn mul(self, a: V, b: V) -> V {
        from_fn(|i| a[i] * b[i])
    }
    #[inline(always)]
    fn max(self, a: V, b: V) -> V {
        from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] })
    }
    #[inline(always)]
    fn min(self, a: V, b: V) -> V {
        from_fn(|i| if a[i] < b[i] { a[i] } else { b[i] })
    }
    #[inline(always)]
    fn any_at_least(self, value: V, floor: V) -> bool {
        (0..LANES).any(|i| value[i] >= floor[i])
    }
    #[inline(always)]
    fn transpose(self, rows: [V; LANES]) -> [V; LANES] {
        from_fn(|column| from_fn(|row| rows[row][column]))
    }
}
