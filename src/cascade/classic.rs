//! The three stages as the authors' release runs them. Boxes are 1-based, with inclusive ends.

use super::candidate::{Corners, Found, points_in};
use super::pyramid::scaled;
use super::stages::Rules;
use super::suppress::survivors;
use super::{FaceSizes, Limits, Overlap};
use crate::backend::{Hit, Level, Passed, Verdict};
use crate::geometry::{Rect, Size};
use crate::model::Stage;
use crate::{BoundingBox, Result};

const STRIDE: usize = 2;
const OVERLAP_WITHIN_LEVEL: f32 = 0.5;
const OVERLAP: f32 = 0.7;

pub(super) struct ClassicRules {
    pub limits: Limits,
}

/// A square that a network passed. It is small, as a large crowd has hundreds of thousands.
#[derive(Clone, Copy)]
pub(super) struct Judged {
    square: Corners,
    logit: f32,
    place: [f32; 4],
}

impl Rules for ClassicRules {
    type Window = Judged;
    type Candidate = Corners;

    fn level(&self, image: Size, scale: f64) -> (Level, f32) {
        (Level { region: Rect::of_size(image), size: scaled(image, scale) }, self.limits.propose)
    }

    fn windows(&self, hits: &[Hit], _: Level, scale: f64, _: FaceSizes) -> Result<Vec<Judged>> {
        let windows: Vec<Judged> = hits.iter().map(|hit| window_of(hit, scale)).collect();
        best_of(&windows, self.limits.suppression.within_level.unwrap_or(OVERLAP_WITHIN_LEVEL))
    }

    fn proposals(&self, windows: &[Judged]) -> Result<Vec<Corners>> {
        let kept = best_of(windows, self.limits.suppression.propose.unwrap_or(OVERLAP))?;
        Ok(kept.iter().filter_map(|window| squared(window.moved(0.0))).collect())
    }

    fn candidate(&self, face: BoundingBox) -> Option<Corners> {
        squared(face.corners().into())
    }

    fn crop(&self, _: Stage, square: &Corners) -> Rect {
        Rect {
            left: f64::from(square.x1 - 1.0),
            top: f64::from(square.y1 - 1.0),
            right: f64::from(square.x2),
            bottom: f64::from(square.y2),
        }
    }

    fn floor(&self, stage: Stage) -> f32 {
        if stage == Stage::Refine { self.limits.refine } else { self.limits.output }
    }

    fn refined(&self, proposals: &[Corners], passed: &[Passed]) -> Result<Vec<Corners>> {
        let judged: Vec<Judged> =
            passed.iter().map(|each| Judged::new(proposals[each.crop], &each.verdict)).collect();
        let kept = best_of(&judged, self.limits.suppression.refine.unwrap_or(OVERLAP))?;
        Ok(kept.iter().filter_map(|judged| squared(judged.moved(1.0))).collect())
    }

    fn faces(&self, refined: &[Corners], passed: &[Passed], _: FaceSizes) -> Result<Vec<Found>> {
        let faces: Vec<Found> = passed
            .iter()
            .map(|each| face_in(refined[each.crop], &each.verdict))
            .filter(Found::is_sound)
            .collect();
        let overlap = self.limits.suppression.output.unwrap_or(OVERLAP);
        survivors(&faces, |face| (face.corners, face.logit), Overlap::Min, overlap)
    }
}

impl Judged {
    fn new(square: Corners, verdict: &Verdict) -> Self {
        Self { square, logit: verdict.logit, place: verdict.place }
    }

    /// The square plus its offsets times its size. `extra` is 1 for the inclusive size.
    fn moved(&self, extra: f32) -> Corners {
        let Corners { x1, y1, x2, y2 } = self.square;
        let [left, top, right, bottom] = self.place;
        let width = x2 - x1 + extra;
        let height = y2 - y1 + extra;
        Corners {
            x1: x1 + left * width,
            y1: y1 + top * height,
            x2: x2 + right * width,
            y2: y2 + bottom * height,
        }
    }
}

fn face_in(square: Corners, verdict: &Verdict) -> Found {
    let Corners { x1, y1, x2, y2 } = square;
    let crop =
        BoundingBox { x: x1 - 1.0, y: y1 - 1.0, width: x2 - x1 + 1.0, height: y2 - y1 + 1.0 };
    let corners = Judged::new(square, verdict).moved(1.0);
    Found { corners, logit: verdict.logit, points: points_in(crop, &verdict.landmarks) }
}

fn window_of(hit: &Hit, scale: f64) -> Judged {
    let side = Stage::Propose.classic_input_side();
    let left = STRIDE * hit.column;
    let top = STRIDE * hit.row;
    let in_image = |edge: usize| (edge as f64 / scale) as i64 as f32;
    let square = [left + 1, top + 1, left + side, top + side].map(in_image).into();
    Judged::new(square, &hit.verdict)
}

fn best_of(judged: &[Judged], most_iou: f32) -> Result<Vec<Judged>> {
    survivors(judged, |each| (each.square, each.logit), Overlap::Union, most_iou)
}

/// Grown to a square about its centre, and truncated.
fn squared(Corners { x1, y1, x2, y2 }: Corners) -> Option<Corners> {
    let side = (x2 - x1).max(y2 - y1);
    let left = x1 + (x2 - x1 - side) / 2.0;
    let top = y1 + (y2 - y1 - side) / 2.0;
    let square = Corners::from([left, top, left + side, top + side].map(f32::trunc));
    square.is_sound().then_some(square)
}
