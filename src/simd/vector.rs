//! What a kernel may ask of an instruction set.

pub(crate) const LANES: usize = 8;

/// Eight floats in memory, aligned so that loading them never splits a cache line.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[repr(C, align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
}

pub(crate) trait Kernel {
    type Output;
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// A token that can only be made on a CPU with its instructions.
pub(crate) trait Arithmetic: Copy {
    /// Floats in registers.
    type V: Copy;

    fn splat(self, value: f32) -> Self::V;
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    /// `a * b + c`
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    fn prelu(self, value: Self::V, slope: Self::V) -> Self::V;

    /// Has the value computed before any later load. A compiler that starts those loads early
    /// runs out of registers, and spills.
    #[inline(always)]
    fn settle(self, value: Self::V) -> Self::V {
        value
    }

    /// A hint that this will be needed soon.
    #[inline(always)]
    fn prefetch<T>(self, _address: *const T) {}
}

/// A token whose vector is one [`Lanes`].
pub(crate) trait Simd: Arithmetic {
    fn load(self, source: &Lanes) -> Self::V;
    fn store(self, value: Self::V, target: &mut Lanes);
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> Self::V;
    fn store_unaligned(self, value: Self::V, target: &mut [f32; LANES]);
    fn widen(self, bytes: &[u8; LANES]) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    fn min(self, a: Self::V, b: Self::V) -> Self::V;
    fn any_at_least(self, value: Self::V, floor: Self::V) -> bool;
    fn transpose(self, rows: [Self::V; LANES]) -> [Self::V; LANES];
}
