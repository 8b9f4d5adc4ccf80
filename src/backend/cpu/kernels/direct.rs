//! Direct convolution with any kernel and stride, which covers dense layers too.

use super::activation::Activation;
use super::matrix::{Matrix, QUAD, Quad, Shape};
use super::number::largest_in;
use super::product::Rows;
use super::{Band, Number, Pace, Scratch, Step};
use crate::network::{Layer, convolved};
use crate::simd::{Isa, Kernel, LANES, Simd};

/// The rows that one call makes. Each call converts again the few that it shares with the last.
const ROWS: usize = 3;

pub(crate) struct Direct<T> {
    kernel: usize,
    stride: usize,
    padding: usize,
    multiply_adds: usize,
    /// Where the words of each row of the kernel start in a line. Spare channels are left out.
    words: Vec<usize>,
    matrix: Matrix<T>,
    activations: Vec<Activation>,
}

impl<T: Number> Direct<T> {
    /// For an input whose pixels have this pitch.
    pub fn pack(layer: &Layer, pitch: usize, isa: Isa) -> Self {
        let kernel = layer.kernel();
        let is_weighed = |place: &usize| place % pitch < layer.inputs() && place / pitch < kernel;
        let words: Vec<usize> =
            (0..kernel * pitch).step_by(T::PER_WORD).filter(is_weighed).collect();
        // For each term that has one, its place among an output's weights.
        let mut taps = Vec::new();
        let places = words.iter().flat_map(|&word| word..word + T::PER_WORD);
        let terms = (0..kernel).flat_map(|y| places.clone().map(move |place| (y, place)));
        for (term, (y, place)) in terms.enumerate().filter(|(_, (_, place))| is_weighed(place)) {
            taps.push((term, (place % pitch * kernel + y) * kernel + place / pitch));
        }
        let fill = |first: usize, quads: &mut [Quad]| {
            let outputs = layer.flat_weights().chunks_exact(taps.len()).skip(first).take(QUAD);
            for (i, weights) in outputs.enumerate() {
                taps.iter().for_each(|&(term, tap)| quads[term][i] = weights[tap]);
            }
        };
        let terms = kernel * words.len() * T::PER_WORD;
        let matrix = Matrix::pack(Shape { groups: 1, terms, outputs: layer.outputs() }, isa, fill);
        Self {
            kernel,
            stride: layer.stride,
            padding: layer.padding,
            multiply_adds: layer.weights.len(),
            words,
            activations: Activation::all_of(layer, &matrix.units),
            matrix,
        }
    }

    fn rows_read(&self, made: usize) -> usize {
        (made - 1) * self.stride + self.kernel
    }
}

impl<T: Number> Step for Direct<T> {
    fn name(&self) -> &'static str {
        "direct"
    }

    fn pace(&self) -> Pace {
        let Self { stride, padding, .. } = *self;
        Pace { made: ROWS, read: self.rows_read(ROWS), advance: ROWS * stride, padding, tile: 1 }
    }

    fn side_after(&self, side: usize) -> usize {
        convolved(side, self.kernel, self.stride, self.padding)
    }

    fn pitch(&self) -> usize {
        self.activations.len() * LANES
    }

    fn multiply_adds(&self) -> usize {
        self.multiply_adds
    }

    fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch) {
        let Band { from, to, top, .. } = band;
        let Scratch { factors, units, starts, offsets, sums } = scratch;
        let made = ROWS.min(to.size.height - top);
        let image_len = self.rows_read(made) * from.line;
        let values = T::buffer(factors).take(from.images * image_len);
        isa.run(Convert { layer: self, band: &band, image_len, values, units });

        offsets.clear();
        for y in 0..self.kernel {
            offsets.extend(self.words.iter().map(|word| y * from.line + word));
        }
        starts.clear();
        for image in 0..to.images {
            starts.extend(
                (0..to.size.width).map(|x| image * image_len + x * self.stride * from.pitch),
            );
        }
        let sums = sums.take(starts.len() * self.matrix.width);
        for y in 0..made {
            let values = &values[y * self.stride * from.line..];
            let rows_of_padding = self.padding.saturating_sub((top + y) * self.stride);
            let offsets = &offsets[rows_of_padding * self.words.len()..];
            self.matrix.multiply(isa, Rows { values, starts, offsets, group_step: 0 }, sums);
            let row = &mut band.output[to.write_at(top + y)..];
            isa.run(Activate { layer: self, sums, units, row, line: to.line });
        }
    }
}

/// From the rows that a call reads to `[image][row][column][channel]`.
struct Convert<'a, T> {
    layer: &'a Direct<T>,
    band: &'a Band<'a>,
    image_len: usize,
    values: &'a mut [T],
    units: &'a mut Vec<f32>,
}

impl<T: Number> Kernel for Convert<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Band { input, from, top, .. } = *self.band;
        let first = top * self.layer.stride;
        let rows = first..first + self.image_len / from.line;
        self.units.clear();
        for (image, target) in self.values.chunks_exact_mut(self.image_len).enumerate() {
            let line = |y| input[from.read_at(y) + image * from.line..][..from.line].as_chunks().0;
            let lines = rows.clone().map(line);
            let largest = largest_in(s, lines.clone());
            self.units.push(T::convert(s, lines, largest, self.layer.matrix.input_limit, target));
        }
    }
}

/// From the sums of one row to that row.
struct Activate<'a, T> {
    layer: &'a Direct<T>,
    sums: &'a [f32],
    units: &'a [f32],
    row: &'a mut [f32],
    line: usize,
}

impl<T: Number> Kernel for Activate<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Direct { matrix, activations, .. } = self.layer;
        let images = self.sums.chunks_exact(self.sums.len() / self.units.len()).zip(self.units);
        for ((sums, &unit), line) in images.zip(self.row.chunks_mut(self.line)) {
            let sums = sums.as_chunks().0;
            let line = line.as_chunks_mut().0;
            let width = sums.len() / (matrix.width / LANES);
            assert!(width * activations.len() <= line.len());
            assert!(activations.len() <= matrix.width / LANES);
            for (vector, activation) in activations.iter().enumerate() {
                let activation = activation.load(s, unit);
                for x in 0..width {
                    // SAFETY: as asserted, both have this vector for each of the pixels.
                    let (sums, target) = unsafe {
                        (
                            sums.get_unchecked(x * (matrix.width / LANES) + vector),
                            line.get_unchecked_mut(x * activations.len() + vector),
                        )
                    };
                    s.store(activation.of(s, s.load(sums)), target);
                }
            }
        }
    }
}
