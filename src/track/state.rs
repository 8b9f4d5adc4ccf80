//! What is known of one track.

use super::TrackedFace;
use super::camera::{Camera, Moment};
use super::identity::{Identity, Observation};
use super::score::{LIKELY, Look, Score};
use super::template::TemplateTracker;
use crate::geometry::Size;
use crate::{BoundingBox, Face, Point};

/// In seconds: the longest that a face in sight is reported without the networks' word.
pub(super) const LONGEST_FILL: f64 = 0.6;

pub(super) struct Track {
    pub number: u64,
    pub template: TemplateTracker,
    pub score: Score,
    identity: Identity,
    /// Whether a detection of it has reached the detector's own threshold.
    is_sure: bool,
    pub is_detected_now: bool,
    /// If its number changed in this frame.
    pub handover: Option<Handover>,
    /// Where its picture was followed to in this frame, before any detection.
    expected: Point,
    weighed_at: f64,
    /// When it last had a detection that could have begun a track.
    pub sighted_at: f64,
    detected_at: f64,
    pub checked_at: f64,
}

/// The frames after `since` may show either person, so they get a number that neither has.
#[derive(Clone, Copy)]
pub(super) struct Handover {
    pub since: f64,
    pub earlier: u64,
    pub doubtful: u64,
}

impl Track {
    pub fn new(number: u64, face: Face, score: Score, moment: &Moment, threshold: f32) -> Self {
        Self {
            number,
            template: TemplateTracker::new(face, moment),
            score,
            identity: Identity::new(&face, moment),
            is_sure: face.confidence >= threshold,
            is_detected_now: true,
            handover: None,
            expected: face.bbox.center(),
            weighed_at: moment.time,
            sighted_at: moment.time,
            detected_at: moment.time,
            checked_at: moment.time,
        }
    }

    pub fn advance(&mut self, moment: &Moment, pan: Point) {
        self.is_detected_now = false;
        self.handover = None;
        self.template.advance(moment, pan);
        self.expected = self.template.face.bbox.center();
    }

    pub fn correct(&mut self, face: Face, moment: &Moment, threshold: f32) {
        self.template.correct(face, moment);
        self.is_sure |= face.confidence >= threshold;
        self.is_detected_now = true;
        self.detected_at = moment.time;
        self.checked_at = moment.time;
    }

    /// After the networks have looked at it.
    pub fn weigh(&mut self, moment: &Moment, weakest_new: f32) {
        let look = Look {
            confidence: self.confidence_now(),
            weakest_new,
            bbox: self.template.face.bbox,
            frame: moment.scene.size,
            is_in_sight: self.template.is_in_sight(),
        };
        self.score.weigh(look, moment.time - self.weighed_at);
        self.weighed_at = moment.time;
        if look.could_begin_a_track() {
            self.sighted_at = moment.time;
        }
    }

    /// See [`Identity::changed_since`].
    pub fn changed_since(
        &mut self,
        now: &Moment,
        camera: &Camera,
        is_crowded: bool,
    ) -> Option<f64> {
        let seen = Observation {
            expected: self.expected,
            bbox: self.template.face.bbox,
            confidence: self.confidence_now(),
            is_missed: self.checked_at > self.detected_at,
            is_crowded,
        };
        self.identity.changed_since(&seen, now, camera)
    }

    pub fn hand_over(&mut self, since: f64, doubtful: u64, next: u64, moment: &Moment) {
        self.handover = Some(Handover { since, earlier: self.number, doubtful });
        self.number = next;
        self.identity.begin_again(&self.template.face, moment);
    }

    /// A face that no network has looked at since is not doubted.
    pub fn is_reported(&self, time: f64) -> bool {
        let is_doubted =
            self.checked_at > self.detected_at && time - self.detected_at > LONGEST_FILL;
        let is_a_face = self.is_sure && self.score.counts() && self.score.is_confirmed();
        is_a_face && self.template.is_in_sight() && !is_doubted
    }

    /// `None` unless it shows, and is more likely a face than not.
    pub fn likely_box(&self) -> Option<BoundingBox> {
        let Face { bbox, confidence, .. } = self.template.face;
        (self.template.is_in_sight() && confidence >= LIKELY).then_some(bbox)
    }

    pub fn box_in(&self, frame: Size) -> Option<BoundingBox> {
        self.template.face.bbox.clipped(frame)
    }

    pub fn face_in(&self, frame: Size) -> Option<TrackedFace> {
        let face = Face { bbox: self.box_in(frame)?, ..self.template.face };
        Some(TrackedFace { face, track: self.number, is_filled: !self.is_detected_now })
    }

    fn confidence_now(&self) -> Option<f32> {
        self.is_detected_now.then_some(self.template.face.confidence)
    }
}
