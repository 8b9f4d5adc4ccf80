//! Memory that kernels work in.

const CACHE_LINE: usize = 64;
/// Room for the usual networks. Pages cost nothing until they are used, but moving them does.
const RESERVED: usize = 1 << 18;

/// It starts on a cache line, so that no vector straddles two, and grows to the largest job.
#[derive(Default)]
pub(crate) struct Buffer<T>(Vec<T>);

impl<T: Copy + Default> Buffer<T> {
    pub fn zeros(len: usize) -> Self {
        Self(vec![T::default(); len + CACHE_LINE])
    }

    /// Its start, with whatever an earlier use left there.
    pub fn take(&mut self, len: usize) -> &mut [T] {
        if self.0.len() < len + CACHE_LINE {
            *self = Self::zeros(len.max(RESERVED));
        }
        let start = self.start();
        &mut self.0[start..start + len]
    }

    pub fn all(&self) -> &[T] {
        &self.0[self.start()..]
    }

    fn start(&self) -> usize {
        self.0.as_ptr().align_offset(CACHE_LINE)
    }
}

/// What the kernels need during a call.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) factors: Factors,
    /// What a unit of each image's factors stands for, or of each tile's.
    pub(super) units: Vec<f32>,
    pub(super) starts: Vec<usize>,
    pub(super) offsets: Vec<usize>,
    pub(super) sums: Buffer<f32>,
}

/// A product's input, in either kind of number.
#[derive(Default)]
pub(crate) struct Factors {
    pub(super) floats: Buffer<f32>,
    pub(super) integers: Buffer<i16>,
}
