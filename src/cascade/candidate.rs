//! A box on its way through the cascade.

use super::{Overlap, suppress};
use crate::Result;
use crate::array::Array;
use crate::nn::Lanes;

/// x1, y1, x2, y2.
pub(super) type Corners = [f32; 4];

/// A box that a network passed, with what the network said of it.
#[derive(Clone, Copy)]
pub(super) struct Candidate<const OUTPUTS: usize> {
    pub corners: Corners,
    pub logit: f32,
    /// Four box offsets, then any landmark values.
    pub outputs: [f32; OUTPUTS],
}

/// A face, as the last stage leaves it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Found {
    pub corners: Corners,
    pub logit: f32,
    pub points: [[f32; 2]; 5],
}

impl<const OUTPUTS: usize> Candidate<OUTPUTS> {
    pub fn from_lane(corners: Corners, cell: &[Lanes], lane: usize) -> Self {
        Self {
            corners,
            logit: cell[0].0[lane],
            outputs: std::array::from_fn(|i| cell[i + 1].0[lane]),
        }
    }

    /// The box plus its offsets times its size. `extra` is 1 for the inclusive size.
    pub fn regressed(&self, extra: f32) -> Corners {
        let size = [0, 1].map(|axis| self.corners[axis + 2] - self.corners[axis] + extra);
        [0, 1, 2, 3].map(|i| self.corners[i] + self.outputs[i] * size[i % 2])
    }
}

pub(super) fn is_sound([x1, y1, x2, y2]: Corners) -> bool {
    x1 <= x2 && y1 <= y2 && [x1, y1, x2, y2].iter().all(|edge| edge.abs() < 1e10)
}

/// Grown to a square about its centre, and truncated. `None` if the offsets turned it inside out.
pub(super) fn squared([x1, y1, x2, y2]: Corners) -> Option<Corners> {
    let side = (x2 - x1).max(y2 - y1);
    let (left, top) = (x1 + (x2 - x1 - side) / 2.0, y1 + (y2 - y1 - side) / 2.0);
    Some([left, top, left + side, top + side].map(f32::trunc)).filter(|&square| is_sound(square))
}

/// The items that survive suppression, best first.
pub(super) fn survivors<T: Copy>(
    items: &[T],
    box_and_score: impl Fn(&T) -> (Corners, f32),
    overlap: Overlap,
    threshold: f32,
) -> Result<Vec<T>> {
    let (boxes, scores): (Vec<Corners>, Vec<f32>) = items.iter().map(box_and_score).unzip();
    let boxes = Array::from_vec(&[items.len(), 4], boxes.into_flattened())?;
    let kept = suppress(&boxes.view(), &scores[..].into(), threshold, overlap)?;
    Ok(kept.into_iter().map(|index| items[index]).collect())
}
