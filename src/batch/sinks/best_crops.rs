//! The best frame of each of a video's tracks.

use std::collections::BTreeMap;

use super::Frame;
use crate::measure::{Pose, sharpness};
use crate::render::{self, Crop, CropOptions, Mark};
use crate::report::Findings;
use crate::{Error, Photo, Result};

/// In seconds. A track that has not been seen for so long is taken to be over.
const LONGEST_ABSENCE: f64 = 10.0;
/// A face that the edge cuts, or that only the tracker placed, is a last resort.
const LAST_RESORT: f32 = 0.01;

pub(super) struct Best {
    pub track: u64,
    pub crop: Crop,
    /// Its frame's record, with this face alone.
    pub findings: Findings,
    merit: f32,
    seen_at: f64,
}

#[derive(Default)]
pub(super) struct BestCrops {
    by_track: BTreeMap<u64, Best>,
    /// Why a track that has no crop yet could not be cropped.
    refusals: BTreeMap<u64, Error>,
    /// The merit of each track's crop that was taken already.
    taken: BTreeMap<u64, f32>,
}

impl BestCrops {
    pub fn consider(&mut self, frame: &Frame, options: &CropOptions) -> Result<()> {
        let time = frame.findings.time.unwrap_or_default();
        for (mark, face) in frame.marks.iter().zip(&frame.findings.faces) {
            let no_track = || error!(InvalidInput, "a face in a video needs a track to be cropped");
            let track = mark.track.ok_or_else(|| frame.blame(no_track()))?;
            let merit = merit(mark, &frame.photo);
            let so_far = self.by_track.get_mut(&track).map(|best| {
                best.seen_at = time;
                best.merit
            });
            let so_far = so_far.or(self.taken.get(&track).copied());
            if so_far.is_some_and(|so_far| merit <= so_far) {
                continue;
            }
            match render::crop(&frame.photo, mark, options) {
                Ok(crop) => {
                    let findings = Findings { faces: vec![face.clone()], ..frame.findings.clone() };
                    self.by_track
                        .insert(track, Best { track, crop, findings, merit, seen_at: time });
                    self.refusals.remove(&track);
                }
                Err(error) if so_far.is_none() => {
                    drop(self.refusals.insert(track, frame.blame(error)))
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Those of the tracks that are over by this time, so that a long video holds few.
    pub fn take_over(&mut self, time: f64) -> Vec<Best> {
        let over = self.by_track.extract_if(.., |_, best| time - best.seen_at > LONGEST_ABSENCE);
        let over: Vec<Best> = over.map(|(_, best)| best).collect();
        self.taken.extend(over.iter().map(|best| (best.track, best.merit)));
        over
    }

    pub fn refusals(&self) -> impl Iterator<Item = String> {
        self.refusals.iter().map(|(track, error)| format!("track {track} has no crop: {error}"))
    }
}

/// Large, sharp, sure, and facing the camera.
fn merit(mark: &Mark, photo: &Photo) -> f32 {
    let facing = mark.keypoints.as_ref().map(Pose::of).map_or(1.0, |pose| {
        (pose.yaw.to_radians().cos() * pose.pitch.to_radians().cos()).max(LAST_RESORT)
    });
    let is_cut = mark.bbox.touches_edge_of(photo.pixels().size());
    let trust = if is_cut || mark.is_filled { LAST_RESORT } else { mark.confidence.unwrap_or(1.0) };
    mark.bbox.area().sqrt() * sharpness(photo.pixels(), mark.bbox) * facing * facing * trust
}
