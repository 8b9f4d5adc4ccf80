//! Instruction sets: a token for each, the vectors that they work on, and the choice between them.
//!
//! Everything that a [`Kernel`] or a [`Product`] calls is `#[inline(always)]`, and its loops
//! hold no closures: only code inlined into the token's entry point is compiled with that token's
//! instructions.

#![allow(unsafe_code, reason = "intrinsics")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod factor;
mod multiplier;
#[cfg(target_arch = "aarch64")]
mod neon;
mod peak;
mod portable;
mod vector;
#[cfg(target_feature = "simd128")]
mod wasm;

pub(crate) use factor::Factor;
pub(crate) use multiplier::{Multiplier, Product, Registers};
pub(crate) use peak::multiply_add_burst;
pub(crate) use portable::Portable;
pub(crate) use vector::{Kernel, LANES, Lanes, Simd, rounded};

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Isa {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx2::Avx2, avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
    #[cfg(target_feature = "simd128")]
    Simd128,
}

impl Isa {
    /// The fastest one, unless `MTCNN_KERNEL` is `portable` or `avx2`.
    pub fn selected() -> Self {
        let forced = std::env::var("MTCNN_KERNEL").unwrap_or_default().to_ascii_lowercase();
        match (forced.as_str(), Self::fastest()) {
            ("portable", _) => Self::Portable,
            #[cfg(target_arch = "x86_64")]
            ("avx2", Self::Avx512(token, _)) => Self::Avx2(token),
            (_, fastest) => fastest,
        }
    }

    pub fn fastest() -> Self {
        Self::available().pop().unwrap_or(Self::Portable)
    }

    /// From the slowest.
    pub fn available() -> Vec<Self> {
        let found = [
            Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect()
                .and_then(|narrow| Some(Self::Avx512(narrow, avx512::Avx512::detect()?))),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Self::Neon),
            #[cfg(target_feature = "simd128")]
            Some(Self::Simd128),
        ];
        found.into_iter().flatten().collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2+fma",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(..) => "avx2+fma+avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(target_feature = "simd128")]
            Self::Simd128 => "simd128",
        }
    }

    /// Whether it multiplies 16-bit integers faster than floats. NEON does as many of either.
    pub fn gains_from_integers(self) -> bool {
        !matches!(self, Self::Portable) && !cfg!(target_arch = "aarch64")
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable => kernel.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(token) | Self::Avx512(token, _) => token.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(token) => kernel.run(token),
            #[cfg(target_feature = "simd128")]
            Self::Simd128 => kernel.run(wasm::Simd128),
        }
    }
}
