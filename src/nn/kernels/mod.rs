//! The SIMD kernels. Each is written once, generic over an instruction set's token.
//!
//! Everything that a kernel calls is `#[inline(always)]`, and its loops hold no closures: only
//! code inlined into the token's entry point is compiled with that token's instructions.

#![allow(unsafe_code, reason = "intrinsics, and loads whose bounds are checked outside the loop")]
#![allow(
    clippy::needless_range_loop,
    reason = "counted loops over small arrays unroll into registers"
)]

#[cfg(target_arch = "x86_64")]
mod avx2;
mod direct;
mod heads;
#[cfg(target_arch = "aarch64")]
mod neon;
mod peak;
mod pool;
mod portable;
mod resample;
mod ring;
mod simd;
mod winograd;

pub(super) use direct::Direct;
pub(super) use heads::Heads;
pub(crate) use peak::multiply_add_burst;
pub(super) use pool::Pool;
pub(crate) use resample::{RowFilter, interleave};
pub(super) use ring::{Band, Ring};
pub(crate) use simd::{Kernel, LANES, Lanes, Simd};
pub(super) use winograd::{Block, Winograd};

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
            Self::Portable => kernel.run(portable::Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) => token.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(token) => kernel.run(token),
        }
    }
}
