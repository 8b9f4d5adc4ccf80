//! 3x3 convolution of stride 2, by Winograd's F(3, 2) down the columns.
//!
//! Three rows of output read seven. The odd ones meet only the kernel's middle row. The even ones
//! meet its top and bottom rows, as a kernel of two with stride 1, which takes four products in
//! place of six. So each of the seven rows has one matrix, where direct convolution has nine.

use std::array::from_fn;

use super::activation::Activation;
use super::matrix::{Matrix, Quad, Shape};
use super::product::Rows;
use super::window::{Convert, Window, slide};
use super::{Band, Number, Pace, Ring, Scratch, Step};
use crate::network::{Layer, convolved};
use crate::simd::{Isa, Kernel, LANES, Simd};

const STRIDE: usize = 2;
const MADE: usize = 3;
const READ: usize = 7;

pub(crate) struct Strided<T> {
    padding: usize,
    multiply_adds: usize,
    /// [`Window::words`].
    words: Vec<usize>,
    matrix: Matrix<T>,
    activations: Vec<Activation>,
}

impl<T: Number> Strided<T> {
    /// For an input whose pixels have this pitch.
    pub fn pack(layer: &Layer, pitch: usize, isa: Isa) -> Self {
        let window = Window::new::<T>(layer, pitch);
        let fill = |first: usize, quads: &mut [Quad]| {
            let mut groups = quads.chunks_exact_mut(window.terms);
            let [top, middle, sum, second, difference, third, bottom] =
                from_fn(|_| groups.next().expect("there is one for each row"));
            for (row, quads) in [&mut *top, middle, bottom].into_iter().enumerate() {
                window.fill(layer, row, first, quads);
            }
            second.copy_from_slice(middle);
            third.copy_from_slice(middle);
            for term in 0..window.terms {
                sum[term] = from_fn(|i| (top[term][i] + bottom[term][i]) / 2.0);
                difference[term] = from_fn(|i| (top[term][i] - bottom[term][i]) / 2.0);
            }
        };
        let shape = Shape { groups: READ, terms: window.terms, outputs: layer.outputs() };
        let matrix = Matrix::pack(shape, isa, fill);
        Self {
            padding: layer.padding,
            multiply_adds: layer.weights.len(),
            words: window.words,
            activations: Activation::all_of(layer, &matrix.units),
            matrix,
        }
    }
}

impl<T: Number> Step for Strided<T> {
    fn name(&self) -> &'static str {
        "strided"
    }

    fn pace(&self) -> Pace {
        Pace { made: MADE, read: READ, advance: MADE * STRIDE, padding: self.padding, tile: 1 }
    }

    fn side_after(&self, side: usize) -> usize {
        convolved(side, 3, STRIDE, self.padding)
    }

    fn pitch(&self) -> usize {
        self.activations.len() * LANES
    }

    fn multiply_adds(&self) -> usize {
        self.multiply_adds
    }

    fn run(&self, isa: Isa, band: Band, scratch: &mut Scratch) {
        let Self { words, matrix, activations, .. } = self;
        let Scratch { factors, units, starts, sums, .. } = scratch;
        slide(&band, STRIDE, READ * band.from.line, starts);
        let Band { input, from, output, to, top } = band;
        let values = T::buffer(factors).take(from.images * READ * from.line);
        // The transform adds two values.
        let limit = (matrix.input_limit / 2.0).floor();
        isa.run(Convert { input, from, first_row: top * STRIDE, rows: READ, limit, values, units });
        isa.run(TransformInput { values, line: from.line });

        let sums = sums.take(starts.len() * READ * matrix.width);
        matrix.multiply(isa, Rows { values, starts, offsets: words, group_step: from.line }, sums);
        isa.run(TransformOutput { sums, width: matrix.width, units, activations, output, to, top });
    }
}

/// Of each image's even rows, in place.
struct TransformInput<'a, T> {
    values: &'a mut [T],
    line: usize,
}

impl<T: Number> Kernel for TransformInput<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        for image in self.values.chunks_exact_mut(READ * self.line) {
            let mut rows = image.chunks_exact_mut(self.line);
            let [first, _, second, _, third, _, fourth] =
                from_fn(|_| rows.next().expect("it has them all"));
            for (((a, b), c), d) in first.iter_mut().zip(second).zip(third).zip(fourth) {
                [*a, *b, *c, *d] = [*a - *c, *b + *c, *c - *b, *d - *b];
            }
        }
    }
}

/// From the sums of seven rows to three of the output.
struct TransformOutput<'a> {
    /// `[image][column][row][output]`, with room for `width` outputs.
    sums: &'a [f32],
    width: usize,
    units: &'a [f32],
    activations: &'a [Activation],
    output: &'a mut [f32],
    to: Ring,
    top: usize,
}

impl Kernel for TransformOutput<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { sums, width, units, activations, output, to, top } = self;
        let targets: [usize; MADE] = from_fn(|y| to.write_at(top + y));
        let lowest = targets.into_iter().fold(0, usize::max);
        let images = sums.chunks_exact(to.size.width * READ * width).zip(units);
        for (image, (sums, &unit)) in images.enumerate() {
            let lines = &mut output[image * to.line..];
            assert!(lowest + to.size.width * to.pitch <= lines.len());
            assert!(activations.len() * LANES <= width.min(to.pitch));
            for (vector, activation) in activations.iter().enumerate() {
                let activation = activation.load(s, unit);
                for x in 0..to.size.width {
                    let mut m = [s.splat(0.0); READ];
                    for y in 0..READ {
                        let at = (x * READ + y) * width + vector * LANES;
                        // SAFETY: as asserted, each row's sums have this vector.
                        m[y] = s.load(unsafe { &*sums.as_ptr().add(at).cast() });
                    }
                    let shared = s.add(m[2], m[4]);
                    let rows = [
                        s.add(shared, s.add(m[0], m[1])),
                        s.add(s.sub(m[2], m[4]), m[3]),
                        s.add(shared, s.add(m[5], m[6])),
                    ];
                    for y in 0..MADE {
                        let at = targets[y] + x * to.pitch + vector * LANES;
                        // SAFETY: as asserted, each pixel has room for this vector.
                        let target = unsafe { &mut *lines.as_mut_ptr().add(at).cast() };
                        s.store(activation.of(s, rows[y]), target);
                    }
                }
            }
        }
    }
}
