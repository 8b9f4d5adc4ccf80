//! The output layers. The face's logit comes first, and the rest only where it is high enough.

use crate::network::Head;
use crate::simd::{Isa, Kernel, Lanes, Simd};

/// Enough independent sums to hide the latency of a multiply-add.
const COLUMNS: usize = 8;

pub(crate) struct Heads {
    /// Each output's weights and bias.
    rows: Vec<(Vec<f32>, f32)>,
}

impl Heads {
    pub fn pack(heads: &[Head]) -> Self {
        let mut rows = Vec::new();
        for head in heads {
            let weights = head.weights.to_vec();
            let each = weights.chunks(head.weights.shape()[1]).map(<[f32]>::to_vec);
            rows.extend(each.zip(head.bias.iter().copied()));
        }
        // A softmax of two classes depends only on the difference of their logits.
        let (weights, bias) = rows.remove(0);
        rows[0].0.iter_mut().zip(weights).for_each(|(face, background)| *face -= background);
        rows[0].1 -= bias;
        Self { rows }
    }

    pub fn outputs(&self) -> usize {
        self.rows.len()
    }

    /// From one row of features, `[channel][stride]`, to one of `[column][output]`.
    pub fn run(
        &self,
        isa: Isa,
        features: &[Lanes],
        stride: usize,
        output: &mut [Lanes],
        floor: f32,
    ) {
        isa.run(Job { rows: &self.rows, features, stride, output, floor });
    }
}

struct Job<'a> {
    rows: &'a [(Vec<f32>, f32)],
    features: &'a [Lanes],
    stride: usize,
    output: &'a mut [Lanes],
    floor: f32,
}

impl Kernel for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, s: S) {
        let outputs = self.rows.len();
        let width = self.output.len() / outputs;
        if width >= COLUMNS {
            for x in (0..width).step_by(COLUMNS) {
                self.compute::<S, COLUMNS>(s, 0, x.min(width - COLUMNS));
            }
        }
        for x in 0..width {
            if width < COLUMNS {
                self.compute::<S, 1>(s, 0, x);
            }
            if s.any_at_least(s.load(&self.output[x * outputs]), s.splat(self.floor)) {
                for output in 1..outputs {
                    self.compute::<S, 1>(s, output, x);
                }
            }
        }
    }
}

impl Job<'_> {
    /// One output, for `N` columns.
    #[inline(always)]
    fn compute<S: Simd, const N: usize>(&mut self, s: S, output: usize, left: usize) {
        let (weights, bias) = &self.rows[output];
        let mut sums = [s.splat(*bias); N];
        for (features, &weight) in self.features.chunks_exact(self.stride).zip(weights) {
            let features = &features[left..left + N];
            for x in 0..N {
                sums[x] = s.mul_add(s.load(&features[x]), s.splat(weight), sums[x]);
            }
        }
        for x in 0..N {
            s.store(sums[x], &mut self.output[(left + x) * self.rows.len() + output]);
        }
    }
}
