//! Template tracking: follows one face by its picture alone, forwards or backwards in time.

use super::INSIDE;
use super::camera::Moment;
use super::patch::{Match, Patch};
use super::scene::Scene;
use super::score::between;
use crate::geometry::Size;
use crate::model::logit;
use crate::{BoundingBox, Face, Point};

/// From this likeness to its last detection, a face is still in sight.
const IN_SIGHT: f32 = 0.7;
/// From this likeness to the frame before, whatever is there can be followed.
const FOLLOWABLE: f32 = 0.6;
/// The share of a face's own speed that is renewed at each frame, and that is lost when unseen.
const AGILITY: f32 = 0.6;
const DRAG: f32 = 0.1;
/// A detection right on the prediction counts for this much, and one further off for more.
const LEAST_TRUST: f32 = 0.3;
const TRUST_PER_SIDE: f32 = 2.5;
/// A detection with under this share of the area is likely of part of the face, and counts little.
const PART_OF_A_FACE: f32 = 0.65;
const TRUST_IN_A_PART: f32 = 0.04;
/// In logits: a box is in full doubt up to the first confidence, and in none from the second.
const DOUBTED: [f32; 2] = [2.0, 7.0];
/// The share of the doubt that a detection renews. More would make a mask jitter.
const DOUBT_RENEWAL: f32 = 0.15;
/// The box of a face that is out of sight grows by this share a second, as its place grows vague.
const VAGUENESS: f64 = 0.4;
const MOST_VAGUE: f64 = 0.4;
/// For hiding, a box in full doubt grows, since one tight box in hundreds would show the face. Around
/// a large one that spoils much of the picture, so the margin shrinks between these shares of the frame.
const MARGINS: [f64; 2] = [0.4, 0.2];
const FRAME_SHARES: [f32; 2] = [0.002, 0.02];
/// A box that moves grows by its step, up to this share.
const LONGEST_STEP: f32 = 0.4;

/// From 0 to 1. An unsure detection is often of only a part of its face.
pub(crate) fn doubt(confidence: f32) -> f32 {
    ((DOUBTED[1] - logit(confidence)) / (DOUBTED[1] - DOUBTED[0])).clamp(0.0, 1.0)
}

#[derive(Clone)]
pub(crate) struct TemplateTracker {
    /// Its box is not clipped.
    pub(super) face: Face,
    /// In seconds, from the last frame that showed what was last detected.
    pub(super) unseen: f64,
    time: f64,
    /// That of its recent detections.
    doubt: f32,
    /// In pixels a frame, apart from the camera's.
    velocity: Point,
    /// From the last detection. Matching this never drifts.
    anchor: Patch,
    /// From the latest frame. Matching this follows a head that turns.
    latest: Patch,
}

impl TemplateTracker {
    pub(super) fn new(face: Face, moment: &Moment) -> Self {
        let anchor = Patch::around(face.bbox, &moment.scene);
        Self {
            face,
            unseen: 0.0,
            time: moment.time,
            doubt: doubt(face.confidence),
            velocity: Point::default(),
            latest: anchor.clone(),
            anchor,
        }
    }

    /// Of a box that no network found.
    pub fn of_box(bbox: BoundingBox, moment: &Moment) -> Self {
        let keypoints = [bbox.center(); 5].into();
        Self::new(Face { bbox, confidence: 1.0, keypoints, rotation: None }, moment)
    }

    pub(super) fn is_in_sight(&self) -> bool {
        self.unseen == 0.0
    }

    /// A box that holds the face wherever it may be. `None` outside the frame.
    pub fn reach(&self, frame: Size) -> Option<BoundingBox> {
        let bbox = self.face.bbox;
        let margin = between(MARGINS, FRAME_SHARES, bbox.area() / frame.area() as f32) as f32;
        let step = self.velocity.distance(Point::default()) / bbox.longer_side();
        let vagueness = (VAGUENESS * self.unseen).min(MOST_VAGUE) as f32;
        // These errors are independent, so their squares add up.
        bbox.grown((margin * self.doubt).hypot(step.min(LONGEST_STEP)).hypot(vagueness))
            .clipped(frame)
    }

    /// Moves on to a frame in which the picture as a whole has moved by `pan`.
    pub fn advance(&mut self, moment: &Moment, pan: Point) {
        let scene = &*moment.scene;
        let before = self.face.bbox.center();
        let carried = before.plus(pan);
        let expected = carried.plus(self.velocity);
        // The camera may be following this very face.
        let guesses = [expected, before];
        let anchored = self.first_match(&self.anchor, scene, guesses, IN_SIGHT);
        let followed =
            anchored.or_else(|| self.first_match(&self.latest, scene, guesses, FOLLOWABLE));
        let center = followed.map_or(expected, |found| found.center);
        self.velocity = match followed {
            Some(_) => self.velocity.towards(center.minus(carried), AGILITY),
            None => self.velocity.times(1.0 - DRAG),
        };
        // Two frames may have one time.
        let step = (moment.time - self.time).abs().max(f64::EPSILON);
        self.unseen = if anchored.is_some() { 0.0 } else { self.unseen + step };
        self.time = moment.time;
        self.move_by(center.minus(before));
        self.latest = Patch::around(self.face.bbox, scene);
    }

    fn first_match(
        &self,
        patch: &Patch,
        scene: &Scene,
        [likely, possible]: [Point; 2],
        least: f32,
    ) -> Option<Match> {
        let look = |guess| Some(patch.find(scene, guess)).filter(|found| found.likeness >= least);
        let is_elsewhere = likely.distance(possible) > self.face.bbox.longer_side() / 4.0;
        look(likely).or_else(|| if is_elsewhere { look(possible) } else { None })
    }

    fn move_by(&mut self, shift: Point) {
        self.face.bbox.x += shift.x;
        self.face.bbox.y += shift.y;
        self.face.keypoints = self.face.keypoints.to_array().map(|point| point.plus(shift)).into();
    }

    /// Out of sight, the prediction is only a guess, so there a part must lie within it and be less
    /// sure than the face was: that is what a cover leaves.
    fn is_a_part(&self, detected: &Face, predicted: BoundingBox) -> bool {
        let area = detected.bbox.area();
        let is_left_by_a_cover = predicted.shared(&detected.bbox) >= INSIDE * area
            && doubt(detected.confidence) > self.doubt;
        area < PART_OF_A_FACE * predicted.area() && (self.is_in_sight() || is_left_by_a_cover)
    }

    /// Blends in a detection. The prediction has moved with the face, so smoothing adds no lag.
    pub(super) fn correct(&mut self, detected: Face, moment: &Moment) {
        let predicted = self.face.bbox.clipped(moment.scene.size).unwrap_or(detected.bbox);
        let edges = predicted.corners().into_iter().zip(detected.bbox.corners());
        let miss = edges.clone().map(|(ours, theirs)| (ours - theirs).abs()).sum::<f32>() / 4.0;
        let trust = if self.is_a_part(&detected, predicted) {
            TRUST_IN_A_PART
        } else if !self.is_in_sight() {
            1.0
        } else {
            (LEAST_TRUST + TRUST_PER_SIDE * miss / predicted.longer_side()).min(1.0)
        };
        let mut corners = [0.0; 4];
        for (corner, (ours, theirs)) in corners.iter_mut().zip(edges) {
            *corner = ours + (theirs - ours) * trust;
        }
        let mut points = self.face.keypoints.to_array();
        for (point, theirs) in points.iter_mut().zip(detected.keypoints.to_array()) {
            *point = point.towards(theirs, trust);
        }
        let face =
            Face { bbox: BoundingBox::from_corners(corners), keypoints: points.into(), ..detected };
        let renewed = Self::new(face, moment);
        let doubt = self.doubt + (renewed.doubt - self.doubt) * DOUBT_RENEWAL;
        *self = Self { velocity: self.velocity, doubt, ..renewed };
    }
}
