//! Stage 3: O decides, and places the keypoints.

use super::candidate::{Candidate, Corners, Found, is_sound, survivors};
use super::{Cascade, Overlap};
use crate::Result;
use crate::imaging::Sampler;
use crate::nn::Stage;

const OVERLAP: f32 = 0.7;

impl Cascade {
    pub(super) fn output(&self, image: &Sampler, refined: &[Corners]) -> Result<Vec<Found>> {
        let passed = self.inspect(Stage::Output, image, refined)?;
        let faces: Vec<Found> = passed.iter().filter_map(face).collect();
        survivors(&faces, |face| (face.corners, face.logit), Overlap::Min, OVERLAP)
    }
}

fn face(candidate: &Candidate<14>) -> Option<Found> {
    let (crop, landmarks) = (candidate.corners, &candidate.outputs[4..]);
    let place = |point: usize, axis: usize| {
        crop[axis] - 1.0 + landmarks[5 * axis + point] * (crop[axis + 2] - crop[axis] + 1.0)
    };
    let points = [0, 1, 2, 3, 4].map(|point| [place(point, 0), place(point, 1)]);
    let face = Found { corners: candidate.regressed(1.0), logit: candidate.logit, points };
    (is_sound(face.corners) && points.as_flattened().iter().all(|v| v.is_finite())).then_some(face)
}
