//! A few hundred grey samples around a face, and where they lie in another frame.

use super::scene::{Moments, Scene};
use crate::{BoundingBox, Point};

/// Samples along a side.
const SIDE: usize = 14;
/// The patch's side over the face's. The head's outline helps, and the background hinders.
const CONTEXT: f32 = 1.15;
/// How far from the guess a patch is looked for, in samples: first near, and if that fails, far.
const NEAR: usize = 1;
const FAR: usize = 6;
const CLOSE_MATCH: f32 = 0.85;
/// Taken from a match for each sample of distance, so that a straight edge does not slide.
const STRAYING: f32 = 0.006;
/// With less of it in the frame, a patch matches anything.
const LEAST_VISIBLE: f64 = 0.25;
/// In squared grey levels. It only keeps a division finite.
const FLATNESS: f64 = 0.5;
/// In squared grey levels. A patch that varies less than this has nothing to follow.
const BLANK: f32 = 2.0;

/// A square of samples. Those outside the frame are `None`.
#[derive(Clone)]
pub(super) struct Patch {
    samples: Vec<Option<f32>>,
    side: usize,
    /// In the frame's pixels.
    spacing: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Match {
    pub center: Point,
    /// A correlation, up to 1.
    pub likeness: f32,
}

impl Patch {
    pub fn around(face: BoundingBox, scene: &Scene) -> Self {
        let spacing = (CONTEXT * face.longer_side() / SIDE as f32).max(scene.finest_step());
        Self::sampled(scene, face.center(), SIDE, spacing)
    }

    fn sampled(scene: &Scene, center: Point, side: usize, spacing: f32) -> Self {
        Self { samples: scene.samples(center, side, spacing), side, spacing }
    }

    /// Where it fits best, near a guess at its centre.
    pub fn find(&self, scene: &Scene, guess: Point) -> Match {
        let nowhere = Match { center: guess, likeness: 0.0 };
        if self.is_blank() {
            return nowhere;
        }
        let near = self.peak_within(NEAR, scene, guess);
        let close = near.filter(|found| found.likeness >= CLOSE_MATCH);
        close.or_else(|| self.peak_within(FAR, scene, guess)).unwrap_or(nowhere)
    }

    fn is_blank(&self) -> bool {
        let values = || self.samples.iter().flatten();
        let count = values().count().max(1) as f32;
        let mean = values().sum::<f32>() / count;
        values().map(|value| (value - mean).powi(2)).sum::<f32>() / count < BLANK
    }

    /// `None` if the best place is on the rim, since a better one may lie beyond.
    fn peak_within(&self, reach: usize, scene: &Scene, guess: Point) -> Option<Match> {
        let window = Self::sampled(scene, guess, SIDE + 2 * reach, self.spacing);
        let span = 2 * reach + 1;
        let likenesses: Vec<f32> = (0..span * span)
            .map(|place| self.likeness(&window, place % span, place / span))
            .collect();
        let merit = |place: usize| {
            let distance = (place % span).abs_diff(reach) + (place / span).abs_diff(reach);
            likenesses[place] - STRAYING * distance as f32
        };
        let best = (0..span * span).max_by(|&a, &b| merit(a).total_cmp(&merit(b)))?;
        let column = best % span;
        let row = best / span;
        if [column, row].iter().any(|&index| index == 0 || index == span - 1) {
            return None;
        }
        let summit = |step: usize| {
            summit_between(likenesses[best - step], likenesses[best], likenesses[best + step])
        };
        let shift = Point {
            x: column as f32 - reach as f32 + summit(1),
            y: row as f32 - reach as f32 + summit(span),
        };
        Some(Match { center: guess.plus(shift.times(self.spacing)), likeness: likenesses[best] })
    }

    fn likeness(&self, window: &Self, left: usize, top: usize) -> f32 {
        let mut moments = Moments::default();
        let rows = window.samples.chunks_exact(window.side).skip(top);
        for (ours, theirs) in self.samples.chunks_exact(SIDE).zip(rows) {
            for pair in ours.iter().zip(&theirs[left..]) {
                if let (Some(a), Some(b)) = pair {
                    moments.add(f64::from(*a), f64::from(*b));
                }
            }
        }
        let is_visible = moments.count >= LEAST_VISIBLE * self.samples.len() as f64;
        if is_visible { moments.correlation(FLATNESS) } else { 0.0 }
    }
}

/// The top of the parabola through three evenly spaced values, from the middle one.
fn summit_between(before: f32, middle: f32, after: f32) -> f32 {
    let curvature = before - 2.0 * middle + after;
    if curvature < 0.0 { ((before - after) / (2.0 * curvature)).clamp(-0.5, 0.5) } else { 0.0 }
}
