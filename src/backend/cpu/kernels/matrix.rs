//! A layer's weights, scaled and in the order that a product reads them.

use std::array::from_fn;
use std::ops::Range;

use super::number::{Magnitude, input_limit};
use super::{Buffer, Number};
use crate::simd::{Isa, LANES};

/// So many outputs are packed side by side, which the compiler vectorises. Every panel has a
/// multiple of it.
pub(super) const QUAD: usize = 4;
pub(super) type Quad = [f32; QUAD];

/// One matrix or several of the same shape, each of which has inputs and outputs of its own.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub groups: usize,
    /// The terms of each sum, which are whole words.
    pub terms: usize,
    pub outputs: usize,
}

pub(super) struct Matrix<T> {
    pub groups: usize,
    pub terms: usize,
    /// No sum overflows while the inputs are within this.
    pub input_limit: f32,
    /// The outputs, rounded up to whole registers. Spare ones weigh nothing.
    pub width: usize,
    /// The outputs that are summed at once.
    pub panels: Vec<Range<usize>>,
    /// `[group][panel][word][output in the panel][number in the word]`
    pub weights: Buffer<T>,
    /// What a unit of each output's weights stands for.
    pub units: Vec<f32>,
}

impl<T: Number> Matrix<T> {
    /// `fill` is given the first of four outputs, and zeros to write their `[group][term]` over.
    pub fn pack(shape: Shape, isa: Isa, fill: impl Fn(usize, &mut [Quad])) -> Self {
        let Shape { groups, terms, outputs } = shape;
        let registers = T::registers(isa);
        let width = outputs.next_multiple_of(registers.lanes.max(LANES));
        let mut matrix = Self {
            groups,
            terms,
            input_limit: input_limit(terms),
            width,
            panels: even_panels(width / registers.lanes, registers.across)
                .map(|panel| panel.start * registers.lanes..panel.end * registers.lanes)
                .collect(),
            weights: Buffer::zeros(groups * terms * width),
            units: vec![0.0; width],
        };
        let mut quads = vec![[0.0; QUAD]; groups * terms];
        for first in (0..outputs).step_by(QUAD) {
            quads.fill([0.0; QUAD]);
            fill(first, &mut quads);
            matrix.put(first, &quads);
        }
        matrix
    }

    fn put(&mut self, first: usize, quads: &[Quad]) {
        let Self { groups, terms, width, .. } = *self;
        let scales = magnitudes(quads, terms).map(|weights| T::weight_scale(weights, terms));
        self.units[first..first + QUAD].copy_from_slice(&scales.map(f32::recip));
        let panel = self.panels.iter().find(|panel| panel.contains(&first)).expect("it has one");
        let matrices = self.weights.take(groups * terms * width).chunks_exact_mut(terms * width);
        for (matrix, quads) in matrices.zip(quads.chunks_exact(terms)) {
            let rows = matrix[panel.start * terms..].chunks_exact_mut(panel.len() * T::PER_WORD);
            for (row, words) in rows.zip(quads.chunks_exact(T::PER_WORD)) {
                let places = &mut row[(first - panel.start) * T::PER_WORD..][..QUAD * T::PER_WORD];
                for (i, place) in places.iter_mut().enumerate() {
                    let output = i / T::PER_WORD;
                    *place = T::from_scaled(words[i % T::PER_WORD][output] * scales[output]);
                }
            }
        }
    }
}

/// As even as can be, because a narrow panel cannot keep the multipliers busy.
fn even_panels(registers: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = registers.div_ceil(most);
    (0..count).map(move |panel| panel * registers / count..(panel + 1) * registers / count)
}

/// For each of four outputs, the most of any group.
fn magnitudes(quads: &[Quad], terms: usize) -> [Magnitude; QUAD] {
    // Unlike `f32::max`, this is one instruction.
    let larger = |a: Quad, b: Quad| from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] });
    let mut largest = [0.0; QUAD];
    let mut most = [0.0; QUAD];
    for group in quads.chunks_exact(terms) {
        let mut total = [0.0; QUAD];
        for quad in group {
            let sizes = quad.map(f32::abs);
            largest = larger(largest, sizes);
            total = from_fn(|i| total[i] + sizes[i]);
        }
        most = larger(most, total);
    }
    from_fn(|i| Magnitude { largest: largest[i], total: most[i] })
}
