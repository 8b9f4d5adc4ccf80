//! Gives each face in a run of frames a track: the networks find faces, and between their looks
//! each one is followed by its picture.

mod backward;
mod camera;
mod detail;
#[cfg(all(test, feature = "gpu"))]
mod gpu_tests;
mod identity;
mod pace;
mod patch;
mod scene;
mod score;
mod state;
mod template;
#[cfg(test)]
mod tests;

use std::fmt;
use std::num::NonZero;

use rayon::prelude::*;

pub(crate) use backward::{BackwardPass, Purpose, Settled};
pub(crate) use camera::{Camera, Moment};
pub(crate) use template::{TemplateTracker, doubt};

use self::pace::{Effort, Pace};
use self::score::{Look, Score};
use self::state::Track;
use crate::cascade::Start;
use crate::geometry::Size;
use crate::imaging::Prepared;
use crate::{BoundingBox, Detection, Detector, Face, Pixels, Result, Timings};

/// A detection with this IoU with a track's box can be its face.
const SAME_FACE: f32 = 0.25;
/// So can one that holds this share of it, since a face that comes into view is first boxed in part.
const INSIDE: f32 = 0.7;
/// Two tracks with this IoU are on one face.
const SAME_PLACE: f32 = 0.55;
/// A face is crowded if another's box takes this share of its own.
const CROWDED: f32 = 0.2;
/// Between searches, a crowd's faces take turns.
const MOST_CHECKS: usize = 20;
/// In seconds: how long a track whose score is spent keeps its number, in case its face comes back.
const PATIENCE: f64 = 1.0;
/// Between full searches, faces are looked for from this share of the frame's shorter side: a
/// little under 40 pixels at 1080p. Those levels of the pyramid take a ninth of its time.
const NEVER_SKIPPED: f64 = 1.0 / 30.0;

/// A face in one frame.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct TrackedFace {
    /// With its box and keypoints smoothed, and the confidence of its latest detection.
    pub face: Face,
    /// The same in every frame, until the face may be someone else's. Numbers rise from 1, and some
    /// are skipped.
    pub track: u64,
    /// Whether the tracker placed it in this frame, and not the detector.
    pub is_filled: bool,
}

/// Tracks faces through frames from anywhere: a file, a stream or a camera.
///
/// It searches every frame for all but the smallest faces. For those it searches at a cut, at least
/// twice a second, and otherwise as often as a fixed allowance of work permits.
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
    camera: Camera,
    timings: Timings,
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
            camera: Camera::default(),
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
        // Where a batch gains nothing, a frame is searched in its turn, on the tracker's mipmaps.
        if !self.searcher.takes_batches() {
            return Ok(vec![None; frames.len()]);
        }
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
        self.detector.clone().in_pool(|| {
            let mut timings = self.detector.start_timings(1);
            let frame = timings.prepare.measure(|| self.detector.prepare(frame));
            self.timings += timings;
            self.follow(&frame, time, searched)
        })
    }

    fn follow(
        &mut self,
        frame: &Prepared,
        time: f64,
        searched: Option<Detection>,
    ) -> Result<Moment> {
        let elapsed = self.camera.elapsed(time);
        let moment = self.camera.see(Moment::of_mipmaps(&frame.mipmaps, time));
        match moment.pan {
            Some(pan) => self.tracks.par_iter_mut().for_each(|track| track.advance(&moment, pan)),
            None => self.tracks.clear(),
        }

        match self.pace.next(elapsed.max(0.0), moment.pan.is_none()) {
            Effort::Search => {
                let found = searched.map_or_else(|| self.search(frame), Ok)?;
                self.take_in(Some(found), frame, &moment, usize::MAX)?;
            }
            Effort::Skim => self.take_in(self.skim(frame)?, frame, &moment, MOST_CHECKS)?,
            Effort::Rest => {}
        }
        self.renumber(&moment);
        self.end_tracks(&moment);
        Ok(moment)
    }

    fn search(&self, frame: &Prepared) -> Result<Detection> {
        let pyramid = self.searcher.pyramid(frame.size())?;
        self.searcher.detect_prepared(frame, Start::Pyramid(&pyramid))
    }

    /// A search of the coarse levels. `None` if only smaller faces are wanted.
    fn skim(&self, frame: &Prepared) -> Result<Option<Detection>> {
        let side = frame.size().shorter_side();
        let finest = self.searcher.min_face().pixels(side);
        let skimmer = self.searcher.for_faces_from((NEVER_SKIPPED * side as f64).max(2.0 * finest));
        let Ok(pyramid) = skimmer.pyramid(frame.size()) else { return Ok(None) };
        skimmer.detect_prepared(frame, Start::Pyramid(&pyramid)).map(Some)
    }

    /// Known tracks get the faces that a search found, and up to `most_checks` others a closer look.
    fn take_in(
        &mut self,
        found: Option<Detection>,
        frame: &Prepared,
        moment: &Moment,
        most_checks: usize,
    ) -> Result<()> {
        let strangers = found.map(|found| self.assign(found, moment)).unwrap_or_default();
        self.check(frame, moment, most_checks)?;
        let [.., weakest_new] = self.searcher.thresholds();
        for track in self.tracks.iter_mut().filter(|track| track.checked_at == moment.time) {
            track.weigh(moment, weakest_new);
        }
        self.begin_tracks(strangers, moment);
        Ok(())
    }

    /// Has R and O look at the faces that have waited longest.
    fn check(&mut self, frame: &Prepared, moment: &Moment, most: usize) -> Result<()> {
        let mut waiting: Vec<&mut Track> =
            self.tracks.iter_mut().filter(|track| !track.is_detected_now).collect();
        waiting.sort_by(|a, b| a.checked_at.total_cmp(&b.checked_at));
        let mut boxes = Vec::new();
        for track in waiting.into_iter().take(most) {
            track.checked_at = moment.time;
            boxes.extend(track.box_in(frame.size()));
        }
        let found = self.checker.detect_prepared(frame, Start::Boxes(&boxes))?;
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
                let iou = predicted.iou(&face.bbox);
                let is_inside = predicted.shared(&face.bbox) >= INSIDE * predicted.area();
                if iou >= SAME_FACE || is_inside {
                    pairs.push((iou, track_index, face_index));
                }
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));

        let [.., threshold] = self.detector.thresholds();
        let mut faces: Vec<Option<Face>> = found.into_iter().map(Some).collect();
        for (iou, track_index, face_index) in pairs {
            let track = &mut self.tracks[track_index];
            if !track.is_detected_now {
                if let Some(face) = faces[face_index].take() {
                    track.correct(face, moment, threshold);
                }
            } else if iou >= SAME_PLACE {
                // It has its owner, and must not go to a neighbour.
                faces[face_index] = None;
            }
        }
        faces.into_iter().flatten().collect()
    }

    fn begin_tracks(&mut self, faces: Vec<Face>, moment: &Moment) {
        let [.., threshold] = self.detector.thresholds();
        let [.., weakest_new] = self.searcher.thresholds();
        for face in faces {
            self.tracks_begun += 1;
            let look = Look {
                confidence: Some(face.confidence),
                weakest_new,
                bbox: face.bbox,
                frame: moment.scene.size,
                is_in_sight: true,
            };
            let score = Score::from_first(look, self.pace.every.is_some());
            self.tracks.push(Track::new(self.tracks_begun, face, score, moment, threshold));
        }
    }

    /// A track that may have passed to someone else goes on under a new number.
    fn renumber(&mut self, moment: &Moment) {
        let faces: Vec<Option<BoundingBox>> = self.tracks.iter().map(Track::likely_box).collect();
        let changes = self.tracks.par_iter_mut().enumerate().map(|(index, track)| {
            let own = track.template.face.bbox;
            let mut others = faces[..index].iter().chain(&faces[index + 1..]).flatten();
            let is_crowded = others.any(|other| other.shared(&own) >= CROWDED * own.area());
            track.changed_since(moment, &self.camera, is_crowded)
        });
        let changes: Vec<Option<f64>> = changes.collect();
        for (track, change) in self.tracks.iter_mut().zip(changes) {
            if let Some(since) = change {
                let [doubtful, next] = [1, 2].map(|more| self.tracks_begun + more);
                self.tracks_begun = next;
                track.hand_over(since, doubtful, next, moment);
            }
        }
    }

    /// Of two tracks on one face, the older goes on.
    fn end_tracks(&mut self, moment: &Moment) {
        let mut taken: Vec<BoundingBox> = Vec::new();
        self.tracks.retain(|track| {
            let Some(bbox) = track.box_in(moment.scene.size) else { return false };
            if track.score.is_spent() {
                return moment.time - track.sighted_at <= PATIENCE;
            }
            if !track.template.is_in_sight() {
                return true;
            }
            let is_second = taken.iter().any(|older| older.iou(&bbox) >= SAME_PLACE);
            if !is_second {
                taken.push(bbox);
            }
            !is_second
        });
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
