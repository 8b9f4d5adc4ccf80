//! Instruction sets: a token for each, the vectors that they work on, and the choice between them.
//!
//! Everything that a [`Kernel`] calls is `#[inline(always)]`, and its loops hold no closures: only
//! code inlined into the token's entry point is compiled with that token's instructions.

#![allow(unsafe_code, reason = "intrinsics")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod peak;
mod portable;
mod vector;

pub(crate) use peak::multiply_add_burst;
pub(crate) use portable::Portable;
pub(crate) use vector::{Kernel, LANES, Lanes, Simd};

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Isa {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Isa {
    /// The fastest one, unless `MTCNN_KERNEL` is `portable`.
    pub fn selected() -> Self {
        let forced = std::env::var_os("MTCNN_KERNEL");
        let portable = forced.is_some_and(|name| name.eq_ignore_ascii_case("portable"));
        if portable { Self::Portable } else { Self::fastest() }
    }

    pub fn fastest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = avx2::Avx2::detect() {
            return Self::Avx2(token);
        }
        #[cfg(target_arch = "aarch64")]
        if let Some(token) = neon::Neon::detect() {
            return Self::Neon(token);
        }
        Self::Portable
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2+fma",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable => kernel.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => token.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(token) => kernel.run(token),
        }
    }
}
