//! Convolution does the same at every place in a tensor, so a wide vector can take `N` places at
//! once. Tensors keep their eight lanes, and a short batch wastes no more of them.

use super::{Arithmetic, Isa, Kernel, Lanes, Simd};

/// A token whose vector holds the [`Lanes`] of `N` places.
pub(crate) trait Places<const N: usize>: Arithmetic {
    fn load_apart(self, sources: [&Lanes; N]) -> Self::V;
    fn load_together(self, source: &[Lanes; N]) -> Self::V;
    fn store_place(self, value: Self::V, place: usize, target: &mut Lanes);
    fn store_together(self, value: Self::V, target: &mut [Lanes; N]);
}

/// A kernel that works on `N` places at once.
pub(crate) trait Convolution<const N: usize> {
    fn run<S: Places<N>>(self, simd: S);
}

/// The entry point for such a kernel.
pub(crate) trait Convolver<const N: usize>: Copy {
    fn convolve(self, kernel: impl Convolution<N>);
}

impl<S: Simd> Places<1> for S {
    #[inline(always)]
    fn load_apart(self, [source]: [&Lanes; 1]) -> S::V {
        self.load(source)
    }
    #[inline(always)]
    fn load_together(self, [source]: &[Lanes; 1]) -> S::V {
        self.load(source)
    }
    #[inline(always)]
    fn store_place(self, value: S::V, _: usize, target: &mut Lanes) {
        self.store(value, target);
    }
    #[inline(always)]
    fn store_together(self, value: S::V, [target]: &mut [Lanes; 1]) {
        self.store(value, target);
    }
}

impl Convolver<1> for Isa {
    fn convolve(self, kernel: impl Convolution<1>) {
        self.run(OnePlace(kernel));
    }
}

/// Stands for wide vectors on the CPUs that never have them.
impl Convolver<2> for std::convert::Infallible {
    fn convolve(self, _: impl Convolution<2>) {
        match self {}
    }
}

struct OnePlace<K>(K);

impl<K: Convolution<1>> Kernel for OnePlace<K> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        self.0.run(simd);
    }
}
