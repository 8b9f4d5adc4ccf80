//! The output layers. The face's logit comes first, and the rest only where it is high enough.

use super::{Isa, Kernel, Lanes, Simd, Tensors};
use crate::array::{ArrayView, ArrayViewMut};
use crate::nn::Head;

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

    pub fn run(
        &self,
        isa: Isa,
        input: ArrayView<Lanes>,
        mut output: ArrayViewMut<Lanes>,
        floor: f32,
    ) {
        isa.run(Job { rows: &self.rows, tensors: Tensors::of(&input, &mut output), floor });
    }
}

struct Job<'a> {
    rows: &'a [(Vec<f32>, f32)],
    tensors: Tensors<'a>,
    floor: f32,
}

impl Kernel for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let features = self.tensors.input.chunks_exact(self.tensors.input_shape[2]);
        for (features, outputs) in
            features.zip(self.tensors.output.chunks_exact_mut(self.rows.len()))
        {
            let logit = dot(s, features, &self.rows[0]);
            s.store(logit, &mut outputs[0]);
            if s.any_at_least(logit, s.splat(self.floor)) {
                for i in 1..self.rows.len() {
                    s.store(dot(s, features, &self.rows[i]), &mut outputs[i]);
                }
            }
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(s: S, features: &[Lanes], (weights, bias): &(Vec<f32>, f32)) -> S::V {
    let (features, weights) = (features.as_chunks::<4>(), weights.as_chunks::<4>());
    let mut sums = [s.splat(*bias), s.splat(0.0), s.splat(0.0), s.splat(0.0)];
    for (features, weights) in features.0.iter().zip(weights.0) {
        for i in 0..4 {
            sums[i] = s.mul_add(s.load(&features[i]), s.splat(weights[i]), sums[i]);
        }
    }
    for (feature, &weight) in features.1.iter().zip(weights.1) {
        sums[0] = s.mul_add(s.load(feature), s.splat(weight), sums[0]);
    }
    s.add(s.add(sums[0], sums[1]), s.add(sums[2], sums[3]))
}
