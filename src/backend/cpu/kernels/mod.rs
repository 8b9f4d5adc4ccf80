//! The layers' kernels. Each is written once, generic over an instruction set's token.
//!
//! A convolution is a matrix product of floats or of 16-bit integers, with passes in floats
//! before and after it.

#![allow(unsafe_code, reason = "loads whose bounds are checked outside the loop")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]

mod activation;
mod buffer;
mod direct;
mod matrix;
mod number;
mod pool;
mod product;
mod ring;
mod strided;
mod window;
mod winograd;

pub(super) use buffer::{Buffer, Scratch};
pub(super) use direct::Direct;
pub(crate) use number::Number;
pub(super) use pool::Pool;
pub(super) use ring::{Band, Ring};
pub(super) use strided::Strided;
pub(super) use winograd::Winograd;

use crate::simd::Isa;

/// A kernel with its weights, which makes its output a few rows at a time.
pub(super) trait Step: Send + Sync {
    fn name(&self) -> &'static str;
    fn pace(&self) -> Pace;
    /// Of its output, for an input of this side.
    fn side_after(&self, side: usize) -> usize;
    /// Of its output, in floats: its channels, rounded up to whole vectors.
    fn pitch(&self) -> usize;
    /// What direct convolution would need for one pixel of its output.
    fn multiply_adds(&self) -> usize;
    fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch);
}

/// One call makes `made` rows from `read` rows. The next one reads `advance` rows further on.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub made: usize,
    pub read: usize,
    pub advance: usize,
    /// The rows and columns of zeros that it expects around its input.
    pub padding: usize,
    /// It works on squares of this side, even where they hang over the edge.
    pub tile: usize,
}

impl Pace {
    pub const ROW_BY_ROW: Self = Self { made: 1, read: 1, advance: 1, padding: 0, tile: 1 };

    /// How many of its input's rows must be there before a call.
    pub fn rows_needed(self, call: usize) -> usize {
        call * self.advance + self.read - self.padding
    }
}
