//! Whether a track is still on the same person. Nobody is recognised: it only notices when one face
//! gives way to another, by a cut on the same set, by a dissolve, or by stepping in front.

use super::camera::{Camera, MEMORY, Moment};
use super::detail::{Detail, Grid, correlation};
use crate::{BoundingBox, Face, Point};

/// One face's details correlate by this much a moment apart. Two strangers' hardly ever do.
const SAME_PERSON: f32 = 0.6;
/// The weight of the latest frame in how alike a face usually is, which noise and haste lower.
const USUAL_RENEWAL: f32 = 0.3;
const FIRST_LIKENESS: f32 = 0.7;
/// A face that is partly covered looks wrong too, but is found less surely than this, and than it
/// was before. Such detections may look wrong for this many seconds.
const IN_FULL_VIEW: f32 = 0.99;
const PATIENCE: f64 = 0.5;

/// In seconds: the spans in which a dissolve is looked for.
const SPANS: [f64; 5] = [0.2, 0.4, 0.8, 1.6, MEMORY];
/// Halfway through one, a face correlates by this with the sum of its ends. With each end it does
/// by this much more than they do with one another, which tells it from a sudden cover.
const BLENDED: f32 = 0.78;
const NEARER: f32 = 0.15;
/// It also has at most this share of their contrast, which a head that turns would keep.
const FADED: f32 = 0.88;
/// It may have begun this many spans before it shows.
const DISSOLVE_REACH: f64 = 1.25;
/// In seconds.
pub(super) const LONGEST_DISSOLVE: f64 = DISSOLVE_REACH * MEMORY;

pub(super) struct Identity {
    /// The face as it was when it was last found, and clear of others.
    reference: Detail,
    confidence: f32,
    usual_likeness: f32,
    begun_at: f64,
    /// When it last looked like its reference.
    matched_at: f64,
}

/// What became of a track in one frame.
pub(super) struct Observation {
    /// Where its picture was followed to, and its box after any detection.
    pub expected: Point,
    pub bbox: BoundingBox,
    pub confidence: Option<f32>,
    /// Whether the networks looked there in vain.
    pub is_missed: bool,
    /// Whether another face overlaps it.
    pub is_crowded: bool,
}

impl Identity {
    pub fn new(face: &Face, now: &Moment) -> Self {
        let reference = detail_of(face.bbox, now);
        Self {
            reference,
            confidence: face.confidence,
            usual_likeness: FIRST_LIKENESS,
            begun_at: now.time,
            matched_at: now.time,
        }
    }

    /// For the next person, whose picture is as noisy.
    pub fn begin_again(&mut self, face: &Face, now: &Moment) {
        *self = Self { usual_likeness: self.usual_likeness, ..Self::new(face, now) };
    }

    /// If the face may now be someone else's, the last time at which it surely was not.
    pub fn changed_since(
        &mut self,
        seen: &Observation,
        now: &Moment,
        camera: &Camera,
    ) -> Option<f64> {
        let likeness_at = |center: Point| {
            self.reference.likeness(&Detail::new(self.reference.grid, center, &now.scene))
        };
        let least = SAME_PERSON * self.usual_likeness;
        let mut likenesses = [seen.expected, seen.bbox.center()].into_iter().map(likeness_at);
        let Some(likeness) = likenesses.find(|&likeness| likeness >= least) else {
            let has_lasted = now.time - self.matched_at > PATIENCE;
            let is_whole = |own: f32| own >= IN_FULL_VIEW.min(self.confidence);
            let is_another = seen.confidence.is_some_and(|own| is_whole(own) || has_lasted);
            return is_another.then_some(self.matched_at);
        };
        self.matched_at = now.time;
        // Otherwise it would learn, bit by bit, whatever moves in front.
        if !seen.is_missed && !seen.is_crowded {
            self.usual_likeness += USUAL_RENEWAL * (likeness - self.usual_likeness);
            self.reference = detail_of(seen.bbox, now);
            self.confidence = seen.confidence.unwrap_or(self.confidence);
        }
        let is_due = seen.confidence.is_some() && camera.remembers(now);
        is_due.then(|| self.dissolving_since(seen.bbox, now, camera))?
    }

    fn dissolving_since(&self, face: BoundingBox, now: &Moment, camera: &Camera) -> Option<f64> {
        let end = detail_of(face, now);
        let earlier = |seconds: f64| {
            let (moment, pan) = camera.about(now.time - seconds)?;
            Some(Detail::new(end.grid, face.center().minus(pan), &moment.scene))
        };
        let mut spans = SPANS.into_iter().filter(|span| now.time - span >= self.begun_at);
        let span = spans.find(|&span| {
            let details = earlier(span).zip(earlier(span / 2.0));
            details.is_some_and(|(start, halfway)| is_a_blend(&start, &halfway, &end))
        })?;
        Some(now.time - DISSOLVE_REACH * span)
    }
}

fn detail_of(face: BoundingBox, moment: &Moment) -> Detail {
    Detail::new(Grid::over(face, &moment.scene), face.center(), &moment.scene)
}

fn is_a_blend(start: &Detail, halfway: &Detail, end: &Detail) -> bool {
    if 2.0 * halfway.contrast() > FADED * (start.contrast() + end.contrast()) {
        return false;
    }
    let (start, end) = (start.lined_up_with(halfway), end.lined_up_with(halfway));
    let sum = start.clone().zip(end.clone()).map(|(a, b)| Some(a? + b?));
    let apart = correlation(start.clone(), end.clone());
    let is_between =
        [start, end].into_iter().all(|own| correlation(halfway.middle(), own) >= apart + NEARER);
    apart < SAME_PERSON && is_between && correlation(halfway.middle(), sum) >= BLENDED
}
