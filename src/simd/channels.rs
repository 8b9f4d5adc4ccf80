//! Convolution does the same for every channel, so a wide vector can take `N` channels at once.
//! Tensors keep their eight lanes, and a short batch wastes no more of them.

use super::{Arithmetic, Isa, Kernel, Lanes, Simd};

/// A token whose vector holds the [`Lanes`] of `N` channels, in an order of its own.
pub(crate) trait Channels<const N: usize>: Arithmetic {
    /// One channel of a vector.
    type Part: Copy;

    /// A number for each channel, in all of its lanes.
    fn splat_each(self, values: &[f32; N]) -> Self::V;
    /// The same lanes in every channel.
    fn load_repeated(self, source: &Lanes) -> Self::V;
    fn load_apart(self, sources: [&Lanes; N]) -> Self::V;
    fn split(self, value: Self::V) -> [Self::Part; N];
    fn store_part(self, part: Self::Part, target: &mut Lanes);

    /// Stores a vector as it is. Only the next two functions can read it.
    fn stash(self, value: Self::V, target: &mut [Lanes; N]);
    fn load_stashed(self, source: &[Lanes; N]) -> Self::V;
    /// One of its channels, in every channel.
    fn repeat_stashed(self, source: &[Lanes; N], channel: usize) -> Self::V;
}

/// A kernel that works on `N` channels at once.
pub(crate) trait Convolution<const N: usize> {
    fn run<S: Channels<N>>(self, simd: S);
}

/// The entry point for such a kernel.
pub(crate) trait Convolver<const N: usize>: Copy {
    fn convolve(self, kernel: impl Convolution<N>);
}

impl<S: Simd> Channels<1> for S {
    type Part = S::V;

    #[inline(always)]
    fn splat_each(self, [value]: &[f32; 1]) -> S::V {
        self.splat(*value)
    }
    #[inline(always)]
    fn load_repeated(self, source: &Lanes) -> S::V {
        self.load(source)
    }
    #[inline(always)]
    fn load_apart(self, [source]: [&Lanes; 1]) -> S::V {
        self.load(source)
    }
    #[inline(always)]
    fn split(self, value: S::V) -> [S::V; 1] {
        [value]
    }
    #[inline(always)]
    fn store_part(self, part: S::V, target: &mut Lanes) {
        self.store(part, target);
    }
    #[inline(always)]
    fn stash(self, value: S::V, [target]: &mut [Lanes; 1]) {
        self.store(value, target);
    }
    #[inline(always)]
    fn load_stashed(self, [source]: &[Lanes; 1]) -> S::V {
        self.load(source)
    }
    #[inline(always)]
    fn repeat_stashed(self, [source]: &[Lanes; 1], _: usize) -> S::V {
        self.load(source)
    }
}

impl Convolver<1> for Isa {
    fn convolve(self, kernel: impl Convolution<1>) {
        self.run(OneChannel(kernel));
    }
}

/// Stands for wide vectors on the CPUs that never have them.
impl Convolver<2> for std::convert::Infallible {
    fn convolve(self, _: impl Convolution<2>) {
        match self {}
    }
}

struct OneChannel<K>(K);

impl<K: Convolution<1>> Kernel for OneChannel<K> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        self.0.run(simd);
    }
}
