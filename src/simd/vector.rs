//! What a kernel may ask of an instruction set.

pub(crate) const LANES: usize = 8;

/// A vector in memory.
pub(crate) type Lanes = [f32; LANES];

pub(crate) trait Kernel {
    type Output;
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// A token that can only be made on a CPU with its instructions.
pub(crate) trait Simd: Copy {
    /// Eight floats in registers.
    type V: Copy;

    fn splat(self, value: f32) -> Self::V;
    fn load(self, source: &Lanes) -> Self::V;
    fn load_halves(self, low: &[f32; 4], high: &[f32; 4]) -> Self::V;
    fn widen(self, bytes: &[u8; LANES]) -> Self::V;
    fn store(self, value: Self::V, target: &mut Lanes);

    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    /// `a * b + c`
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    fn abs(self, value: Self::V) -> Self::V;
    fn prelu(self, value: Self::V, slope: Self::V) -> Self::V;

    /// For values in the range of `i16`.
    #[inline(always)]
    fn rounded(self, [a, b]: [Self::V; 2]) -> [i16; 2 * LANES] {
        let both = [self.to_array(a), self.to_array(b)];
        std::array::from_fn(|i| rounded(both.as_flattened()[i]))
    }

    #[inline(always)]
    fn largest(self, value: Self::V) -> f32 {
        self.to_array(value).into_iter().fold(f32::MIN, f32::max)
    }

    #[inline(always)]
    fn to_array(self, value: Self::V) -> Lanes {
        let mut lanes = [0.0; LANES];
        self.store(value, &mut lanes);
        lanes
    }

    /// A hint that this will be needed soon.
    #[inline(always)]
    fn prefetch<T>(self, _address: *const T) {}
}

/// To the nearest, for a value in the range of `i16`. Unlike `f32::round`, it vectorises anywhere.
#[inline(always)]
pub(crate) fn rounded(value: f32) -> i16 {
    // A float this large has no fraction, so the low bits of the sum are the integer.
    const SHIFT: f32 = (3 << 22) as f32;
    (value + SHIFT).to_bits() as i16
}
