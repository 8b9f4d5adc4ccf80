//! Direct convolution with any kernel and stride, which covers dense layers too.

use super::activation::Activation;
use super::matrix::{Matrix, Quad, Shape};
use super::product::Rows;
use super::window::{Convert, Window, slide};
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
    /// [`Window::words`].
    words: Vec<usize>,
    matrix: Matrix<T>,
    activations: Vec<Activation>,
}

impl<T: Number> Direct<T> {
    /// For an input whose pixels have this pitch.
    pub fn pack(layer: &Layer, pitch: usize, isa: Isa) -> Self {
        let kernel = layer.kernel();
        let window = Window::new::<T>(layer, pitch);
        let fill = |first: usize, quads: &mut [Quad]| {
            for (row, quads) in quads.chunks_exact_mut(window.terms).enumerate() {
                window.fill(layer, row, first, quads);
            }
        };
        let terms = kernel * window.terms;
        let matrix = Matrix::pack(Shape { groups: 1, terms, outputs: layer.outputs() }, isa, fill);
        Self {
            kernel,
            stride: layer.stride,
            padding: layer.padding,
            multiply_adds: layer.weights.len(),
            words: window.words,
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
        let Band { input, from, to, top, .. } = band;
        let Scratch { factors, units, starts, offsets, sums } = scratch;
        let made = ROWS.min(to.size.height - top);
        let rows = self.rows_read(made);
        let values = T::buffer(factors).take(from.images * rows * from.line);
        let limit = self.matrix.input_limit;
        isa.run(Convert { input, from, first_row: top * self.stride, rows, limit, values, units });

        offsets.clear();
        for y in 0..self.kernel {
            offsets.extend(self.words.iter().map(|word| y * from.line + word));
        }
        slide(&band, self.stride, rows * from.line, starts);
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
