//! A kernel that slides along rows, which a product reads in place once they are converted.

use super::matrix::{QUAD, Quad};
use super::number::largest_in;
use super::{Band, Number, Ring};
use crate::network::Layer;
use crate::simd::{Kernel, Simd};

/// One row of a layer's kernel, over an input whose pixels have some pitch.
pub(super) struct Window {
    /// Where its words start in a line. Spare channels are left out.
    pub words: Vec<usize>,
    pub terms: usize,
    /// For each term that has one, its place among an output's weights, in the kernel's top row.
    taps: Vec<(usize, usize)>,
}

impl Window {
    pub fn new<T: Number>(layer: &Layer, pitch: usize) -> Self {
        let kernel = layer.kernel();
        let is_weighed = |place: &usize| place % pitch < layer.inputs() && place / pitch < kernel;
        let words: Vec<usize> =
            (0..kernel * pitch).step_by(T::PER_WORD).filter(is_weighed).collect();
        let places = words.iter().flat_map(|&word| word..word + T::PER_WORD);
        let weighed = places.enumerate().filter(|(_, place)| is_weighed(place));
        let tap = |place: usize| place % pitch * kernel * kernel + place / pitch;
        let taps = weighed.map(|(term, place)| (term, tap(place))).collect();
        Self { terms: words.len() * T::PER_WORD, words, taps }
    }

    /// Writes a row of the kernels of four outputs, from the `first`, as `[term]`.
    pub fn fill(&self, layer: &Layer, row: usize, first: usize, quads: &mut [Quad]) {
        let outputs = layer.flat_weights().chunks_exact(self.taps.len() * layer.kernel());
        for (i, weights) in outputs.skip(first).take(QUAD).enumerate() {
            let weights = &weights[row * layer.kernel()..];
            self.taps.iter().for_each(|&(term, tap)| quads[term][i] = weights[tap]);
        }
    }
}

/// Where the window starts in converted rows, for each pixel of one row of the output.
pub(super) fn slide(band: &Band, stride: usize, image_len: usize, starts: &mut Vec<usize>) {
    let Band { from, to, .. } = band;
    starts.clear();
    for image in 0..to.images {
        starts.extend((0..to.size.width).map(|x| image * image_len + x * stride * from.pitch));
    }
}

/// From a tensor's rows to `[image][row][column][channel]`.
pub(super) struct Convert<'a, T> {
    pub input: &'a [f32],
    pub from: Ring,
    pub first_row: usize,
    pub rows: usize,
    pub limit: f32,
    pub values: &'a mut [T],
    pub units: &'a mut Vec<f32>,
}

impl<T: Number> Kernel for Convert<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { input, from, first_row, rows, limit, values, units } = self;
        units.clear();
        for (image, target) in values.chunks_exact_mut(rows * from.line).enumerate() {
            let line = |y| input[from.read_at(y) + image * from.line..][..from.line].as_chunks().0;
            let lines = (first_row..first_row + rows).map(line);
            let largest = largest_in(s, lines.clone());
            units.push(T::convert(s, lines, largest, limit, target));
        }
    }
}
