//! What a matrix product asks of an instruction set, for floats or for 16-bit integers.
//!
//! Each lane multiplies a word of 32 bits: one float, or two integers whose products it adds up.

/// A token that multiplies numbers of type `T`.
pub(crate) trait Multiplier<T>: Copy {
    const REGISTERS: Registers;
    /// A word, or a sum, in each lane.
    type V: Copy;

    fn zero(self) -> Self::V;
    /// # Safety
    /// It reads a word for each lane.
    unsafe fn load_words(self, words: *const T) -> Self::V;
    /// # Safety
    /// It reads one word, which need be aligned only as `T` is.
    unsafe fn repeat_word(self, word: *const T) -> Self::V;
    /// `sums + a * b`
    fn accumulate(self, sums: Self::V, a: Self::V, b: Self::V) -> Self::V;
    /// # Safety
    /// It writes a float for each lane.
    unsafe fn store_sums(self, sums: Self::V, target: *mut f32);
}

/// How much of a product stays in registers.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    /// In each.
    pub lanes: usize,
    /// The most that hold sums.
    pub sums: usize,
    /// The most that hold the sums of one row, up to four.
    pub across: usize,
    /// The most that hold weights. Any others are read each time that they are used.
    pub weights: usize,
}

/// A kernel that needs a multiplier.
pub(crate) trait Product<T> {
    type Output;
    fn run<M: Multiplier<T>>(self, multiplier: M) -> Self::Output;
}
