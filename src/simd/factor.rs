//! The kinds of number that are multiplied, and which token multiplies each.

use super::{Isa, Multiplier, Portable, Product, Registers};

/// A number that every instruction set can multiply.
pub(crate) trait Factor: Copy + Default + Send + Sync + 'static {
    const PER_WORD: usize = 4 / size_of::<Self>();

    fn multiply<P: Product<Self>>(isa: Isa, product: P) -> P::Output;

    fn registers(isa: Isa) -> Registers {
        Self::multiply(isa, AskRegisters)
    }
}

impl Factor for f32 {
    fn multiply<P: Product<Self>>(isa: Isa, product: P) -> P::Output {
        match isa {
            Isa::Portable => product.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(token) => token.multiply(product),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_, token) => token.multiply(product),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(token) => product.run(token),
            #[cfg(target_feature = "simd128")]
            Isa::Simd128 => product.run(super::wasm::Simd128),
        }
    }
}

impl Factor for i16 {
    fn multiply<P: Product<Self>>(isa: Isa, product: P) -> P::Output {
        match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(token) => token.multiply(product),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_, token) => token.multiply(product),
            #[cfg(target_feature = "simd128")]
            Isa::Simd128 => product.run(super::wasm::Simd128),
            _ => product.run(Portable),
        }
    }
}

struct AskRegisters;

impl<T> Product<T> for AskRegisters {
    type Output = Registers;

    fn run<M: Multiplier<T>>(self, _: M) -> Registers {
        M::REGISTERS
    }
}
