//! A panel is the output channels that a kernel sums at once, in registers.

use crate::simd::{Channels, Convolution, Convolver, Isa};

/// The channels that a panel has room for in packed weights, with vectors of `per_vector`.
/// At three places each, they and their operands about fill the registers.
pub(super) const fn room(per_vector: usize) -> usize {
    if per_vector == 1 { 4 } else { 16 }
}

/// How a layer's outputs are shared among panels.
#[derive(Clone, Copy)]
pub(super) struct Panels {
    /// The channels in a vector.
    pub per_vector: usize,
    /// The channels in a panel, which are whole vectors. The last panel may need fewer.
    pub width: usize,
    pub count: usize,
}

impl Panels {
    /// As even as can be, because a narrow panel cannot keep the multipliers busy.
    pub fn new(outputs: usize, per_vector: usize) -> Self {
        let count = outputs.div_ceil(room(per_vector));
        Self { per_vector, width: outputs.div_ceil(count).next_multiple_of(per_vector), count }
    }

    pub fn widest(outputs: usize, isa: Isa) -> Self {
        Self::new(outputs, if isa.wide().is_some() { 2 } else { 1 })
    }

    /// The entry point for vectors of two channels, if these panels are made of them.
    pub fn wide(self, isa: Isa) -> Option<impl Convolver<2>> {
        (self.per_vector == 2).then(|| isa.wide().expect("it was packed for this instruction set"))
    }
}

/// A kernel for a panel of `C` vectors.
pub(super) trait PanelKernel<const N: usize> {
    fn run<S: Channels<N>, const C: usize>(self, simd: S);
}

/// Runs the copy of a kernel that was compiled for a panel of so many channels.
pub(super) fn run_panel<const N: usize>(
    isa: impl Convolver<N>,
    channels: usize,
    kernel: impl PanelKernel<N>,
) {
    match channels.div_ceil(N) {
        1 => isa.convolve(OfVectors::<_, 1>(kernel)),
        2 => isa.convolve(OfVectors::<_, 2>(kernel)),
        3 => isa.convolve(OfVectors::<_, 3>(kernel)),
        5 if N > 1 => isa.convolve(OfVectors::<_, 5>(kernel)),
        6 if N > 1 => isa.convolve(OfVectors::<_, 6>(kernel)),
        7 if N > 1 => isa.convolve(OfVectors::<_, 7>(kernel)),
        8 if N > 1 => isa.convolve(OfVectors::<_, 8>(kernel)),
        _ => isa.convolve(OfVectors::<_, 4>(kernel)),
    }
}

struct OfVectors<K, const C: usize>(K);

impl<K: PanelKernel<N>, const N: usize, const C: usize> Convolution<N> for OfVectors<K, C> {
    #[inline(always)]
    fn run<S: Channels<N>>(self, s: S) {
        self.0.run::<S, C>(s);
    }
}

/// A number for each channel of a panel.
///
/// # Safety
/// `numbers` must hold `C * N` from `at`.
#[inline(always)]
pub(super) unsafe fn numbers_at<const N: usize, const C: usize>(
    numbers: &[f32],
    at: usize,
) -> [&[f32; N]; C] {
    let mut vectors = [&[0.0; N]; C];
    for c in 0..C {
        // SAFETY: the caller's promise.
        vectors[c] = unsafe { &*numbers.as_ptr().add(at + c * N).cast() };
    }
    vectors
}
