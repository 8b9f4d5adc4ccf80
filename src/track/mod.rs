//! Gives each face in a run of frames a track: the networks find faces, and between their looks
//! each one is followed by its picture.

mod belief;
#[cfg(all(test, feature = "gpu"))]
mod gpu_tests;
mod hindsight;
mod pace;
mod patch;
mod pursuit;
mod scene;

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

pub(crate) use hindsight::{Hindsight, Purpose, Settled};

use self::belief::Belief;
use self::pace::{Effort, Pace};
use self::pursuit::Pursuit;
use self::scene::{Change, Scene};
use crate::geometry::Size;
use crate::{BoundingBox, Detection, Detector, Face, Pixels, Point, Result, Timings};

/// A cut brings at least this much novelty, and this many times what the shot has been having.
const CUT_NOVELTY: f32 = 0.22;
const CUT_SURPRISE: f32 = 2.5;
/// The weight of the latest frame in what a shot has been having.
const NOVELTY_RENEWAL: f32 = 0.4;
/// A detection that overlaps a track's box by this much can be its face.
const SAME_FACE: f32 = 0.25;
/// So can one that holds this share of it, since a face that comes into view is first boxed in part.
const INSIDE: f32 = 0.7;
/// Two tracks that overlap by this much are on one face.
const SAME_PLACE: f32 = 0.55;
/// Between searches, a crowd's faces take turns.
const MOST_CHECKS: usize = 20;
/// In seconds: how long a track outlives the last sight of its face, to find it again.
const PATIENCE: f64 = 1.0;
/// In seconds: how long a face in sight is reported without the networks' word.
const CREDIT: f64 = 0.6;
/// In seconds: how much of those two a track earns with each frame that a detection stands for.
/// A hand that passes for a face once is soon let go.
const EARNED_PER_FRAME: f64 = 0.07;

/// A face in one frame.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct TrackedFace {
    /// With its box and keypoints smoothed, and the confidence of its latest detection.
    pub face: Face,
    /// The same in every frame. Numbers rise from 1, and some are skipped.
    pub track: u64,
    /// Whether the tracker placed it in this frame, and not the detector.
    pub is_filled: bool,
}

/// Tracks faces through frames from anywhere: a file, a stream or a camera.
///
/// It searches the whole frame at a cut, at least twice a second, and otherwise as often as a
/// fixed allowance of work permits. In between, R and O look at the known faces.
///
/// ```
/// use mtcnn::video::Tracker;
///
/// let frame = mtcnn::Photo::open("assets/astronaut.png")?;
/// let mut tracker = Tracker::new(&mtcnn::Detector::new());
/// for number in 0..3 {
///     let faces = tracker.track(frame.pixels(), f64::from(number) / 30.0)?;
///     assert_eq!(faces[0].track, 1);
/// }
/// # Ok::<(), mtcnn::Error>(())
/// ```
pub struct Tracker {
    /// Says which tracks are reported. It changes no track's number.
    detector: Detector,
    searcher: Detector,
    checker: Detector,
    pace: Pace,
    tracks: Vec<Track>,
    tracks_begun: u64,
    previous: Option<Moment>,
    usual_novelty: f32,
    timings: Timings,
}

/// What is kept of a frame.
#[derive(Clone)]
struct Moment {
    scene: Arc<Scene>,
    time: f64,
    /// Since the frame before. `None` at a cut.
    pan: Option<Point>,
}

struct Track {
    number: u64,
    pursuit: Pursuit,
    /// Whether a detection of it has reached the detector's own threshold.
    is_sure: bool,
    belief: Belief,
    is_detected_now: bool,
    /// In seconds: how long it is trusted without a detection.
    earned: f64,
    detected_at: f64,
    in_sight_at: f64,
    checked_at: f64,
}

impl Tracker {
    /// A tracker that reports a face from when it first reaches this detector's threshold.
    pub fn new(detector: &Detector) -> Self {
        Self {
            detector: detector.clone(),
            searcher: detector.for_new_tracks(),
            checker: detector.for_known_tracks(),
            pace: Pace::new(detector.takes_batches()),
            tracks: Vec::new(),
            tracks_begun: 0,
            previous: None,
            usual_novelty: 0.0,
            timings: Timings::default(),
        }
    }

    /// Searches the first frame and every `frames`th after it, and runs no network on the others.
    #[must_use]
    pub fn every(mut self, frames: NonZero<u32>) -> Self {
        self.pace.every = Some(frames);
        self
    }

    /// The faces in the next frame, which is shown at `time`, in seconds from any start. The most
    /// confident comes first. A new size, or an earlier time, is a cut.
    pub fn track(&mut self, frame: Pixels, time: f64) -> Result<Vec<TrackedFace>> {
        self.advance(frame, time, None)?;
        let reported = self.tracks.iter().filter(|track| track.is_reported(time));
        let faces = reported.filter_map(|track| track.face_in(frame.size()));
        Ok(chosen(faces.collect(), frame.size(), &self.detector))
    }

    /// Searches at once those of the coming frames that are sure to be searched.
    fn search_ahead(&self, frames: &[Pixels]) -> Result<Vec<Option<Detection>>> {
        let due = (0..frames.len()).filter(|&later| self.pace.will_search(later));
        let due: Vec<Pixels> = due.map(|later| frames[later]).collect();
        let mut found = self.searcher.detect_together(&due)?.into_iter();
        Ok((0..frames.len())
            .map(|later| self.pace.will_search(later).then(|| found.next()).flatten())
            .collect())
    }

    fn advance(&mut self, frame: Pixels, time: f64, searched: Option<Detection>) -> Result<Moment> {
        ensure!(
            time.is_finite(),
            InvalidInput,
            "a frame's time is a number of seconds, not {time}"
        );
        ensure!(frame.size().area() > 0, InvalidInput, "a frame has no pixels");
        self.detector.check_size(frame.size())?;
        let scene = Arc::new(self.detector.in_pool(|| Scene::new(frame)));
        let elapsed = self.previous.as_ref().map_or(0.0, |previous| time - previous.time);
        let moment = Moment { pan: self.pan_to(&scene, elapsed), scene, time };
        match moment.pan {
            Some(pan) => self.tracks.iter_mut().for_each(|track| track.advance(&moment, pan)),
            None => self.tracks.clear(),
        }
        self.previous = Some(moment.clone());
        self.timings.photos += 1;

        match self.pace.next(elapsed.max(0.0), moment.pan.is_none()) {
            Effort::Search => {
                let found = searched.map_or_else(|| self.searcher.detect_pixels(frame), Ok)?;
                let strangers = self.assign(found, &moment);
                self.check(frame, &moment, usize::MAX)?;
                self.begin_tracks(strangers, &moment);
            }
            Effort::Check => self.check(frame, &moment, MOST_CHECKS)?,
            Effort::Rest => {}
        }
        self.end_tracks(&moment);
        Ok(moment)
    }

    /// `None` at a cut.
    fn pan_to(&mut self, scene: &Scene, elapsed: f64) -> Option<Point> {
        let previous =
            self.previous.as_ref().filter(|previous| previous.scene.size == scene.size)?;
        let Change { pan, novelty } = scene.change_since(&previous.scene);
        // A whip of the camera brings novelty too, but over several frames.
        let is_cut = novelty > CUT_NOVELTY.max(CUT_SURPRISE * self.usual_novelty);
        self.usual_novelty += NOVELTY_RENEWAL * (novelty.min(CUT_NOVELTY) - self.usual_novelty);
        (!is_cut && elapsed >= 0.0).then_some(pan)
    }

    /// Has R and O look at the faces that have waited longest.
    fn check(&mut self, frame: Pixels, moment: &Moment, most: usize) -> Result<()> {
        let mut waiting: Vec<&mut Track> =
            self.tracks.iter_mut().filter(|track| !track.is_detected_now).collect();
        waiting.sort_by(|a, b| a.checked_at.total_cmp(&b.checked_at));
        let mut boxes = Vec::new();
        for track in waiting.into_iter().take(most) {
            track.checked_at = moment.time;
            boxes.extend(track.box_in(frame.size()));
        }
        let found = self.checker.detect_near(frame, &boxes)?;
        self.assign(found, moment);
        Ok(())
    }

    /// Gives each face to the track that it overlaps most, and returns those left over.
    fn assign(&mut self, found: Detection, moment: &Moment) -> Vec<Face> {
        self.pace.charge(found.timings.multiply_adds());
        self.timings += Timings { photos: 0, ..found.timings };
        let mut pairs = Vec::new();
        for (track_index, track) in self.tracks.iter().enumerate() {
            let Some(predicted) = track.box_in(moment.scene.size) else { continue };
            for (face_index, face) in found.iter().enumerate() {
                let overlap = predicted.overlap(&face.bbox);
                let is_inside = predicted.shared(&face.bbox) >= INSIDE * predicted.area();
                if overlap >= SAME_FACE || is_inside {
                    pairs.push((overlap, track_index, face_index));
                }
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));

        let [.., threshold] = self.detector.thresholds();
        let [.., weakest_new] = self.searcher.thresholds();
        let earned = self.earned_per_detection();
        let mut faces: Vec<Option<Face>> = found.into_iter().map(Some).collect();
        for (overlap, track_index, face_index) in pairs {
            let track = &mut self.tracks[track_index];
            if !track.is_detected_now {
                if let Some(face) = faces[face_index].take() {
                    track.correct(face, moment, threshold);
                    track.belief.weigh(face.confidence, weakest_new);
                    track.earned += earned;
                }
            } else if overlap >= SAME_PLACE {
                // It has its owner, and must not go to a neighbour.
                faces[face_index] = None;
            }
        }
        faces.into_iter().flatten().collect()
    }

    fn begin_tracks(&mut self, faces: Vec<Face>, moment: &Moment) {
        let [.., threshold] = self.detector.thresholds();
        for face in faces {
            self.tracks_begun += 1;
            let belief = match self.pace.every {
                // At a fixed pace, the next frames give no further look.
                Some(_) => Belief::FIRM,
                None => Belief::from_first(face.confidence),
            };
            self.tracks.push(Track {
                number: self.tracks_begun,
                pursuit: Pursuit::new(face, &moment.scene),
                is_sure: face.confidence >= threshold,
                belief,
                is_detected_now: true,
                earned: self.earned_per_detection(),
                detected_at: moment.time,
                in_sight_at: moment.time,
                checked_at: moment.time,
            });
        }
    }

    fn earned_per_detection(&self) -> f64 {
        EARNED_PER_FRAME * f64::from(self.pace.every.map_or(1, NonZero::get))
    }

    /// Of two tracks on one face, the older goes on.
    fn end_tracks(&mut self, moment: &Moment) {
        let mut taken: Vec<BoundingBox> = Vec::new();
        self.tracks.retain(|track| {
            let Some(bbox) = track.box_in(moment.scene.size) else { return false };
            if !track.pursuit.is_in_sight {
                return moment.time - track.in_sight_at <= PATIENCE;
            }
            let is_second = taken.iter().any(|older| older.overlap(&bbox) >= SAME_PLACE);
            if !is_second {
                taken.push(bbox);
            }
            !is_second
        });
    }
}

impl Track {
    fn advance(&mut self, moment: &Moment, pan: Point) {
        self.is_detected_now = false;
        self.pursuit.advance(&moment.scene, pan);
        if self.pursuit.is_in_sight {
            self.in_sight_at = moment.time;
        }
    }

    fn correct(&mut self, face: Face, moment: &Moment, threshold: f32) {
        self.pursuit.correct(face, &moment.scene);
        self.is_sure |= face.confidence >= threshold;
        self.is_detected_now = true;
        self.detected_at = moment.time;
        self.in_sight_at = moment.time;
        self.checked_at = moment.time;
    }

    /// A face that no network has looked at since keeps its credit.
    fn is_reported(&self, time: f64) -> bool {
        let is_doubted =
            self.checked_at > self.detected_at && time - self.detected_at > self.earned.min(CREDIT);
        self.is_sure && self.belief.is_firm() && self.pursuit.is_in_sight && !is_doubted
    }

    fn box_in(&self, frame: Size) -> Option<BoundingBox> {
        self.pursuit.face.bbox.clipped(frame)
    }

    fn face_in(&self, frame: Size) -> Option<TrackedFace> {
        let face = Face { bbox: self.box_in(frame)?, ..self.pursuit.face };
        Some(TrackedFace { face, track: self.number, is_filled: !self.is_detected_now })
    }
}

/// Those that the detector's options keep, the most confident first.
fn chosen(mut faces: Vec<TrackedFace>, frame: Size, detector: &Detector) -> Vec<TrackedFace> {
    let options = &detector.options;
    faces.retain(|tracked| tracked.face.confidence >= options.min_confidence);
    faces.sort_by(|a, b| b.face.confidence.total_cmp(&a.face.confidence));
    options.select.apply(faces, frame, |tracked| (tracked.face.bbox, tracked.face.confidence))
}

impl fmt::Debug for Tracker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracker").field("tracks", &self.tracks.len()).finish_non_exhaustive()
    }
}
