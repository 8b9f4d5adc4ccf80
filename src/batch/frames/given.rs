//! Checks that given faces belong to the frames that they are laid on.
//!
//! The records of a clip that has since been trimmed have the right name and size, and would put
//! every mask in the wrong place.

use crate::batch::work::Work;
use crate::measure::Pose;
use crate::render::Mark;
use crate::report::{GivenFaces, GivenFrames};
use crate::video::Clip;
use crate::{BoundingBox, Detector, Keypoints, Photo, Result};

/// Only faces that the networks were this sure of are looked for again, and so many in a frame.
const SURE: f32 = 0.9;
const MOST_IN_A_FRAME: usize = 3;
/// In degrees.
const MOST_ROLL: f32 = 40.0;
/// An anonymized video's boxes are grown, so they fit their faces loosely.
const LOOSE_FIT: f32 = 0.3;
/// Another model may miss a few. More than this many, and this share, are another clip's.
const FEW: usize = 2;
const FEW_SHARE: f64 = 0.1;
/// In seconds. Other programs round times to hundredths.
const SAME_TIME: f64 = 0.006;
const ADVICE: &str = "if it was trimmed or edited, find its faces again";

pub(super) struct Fit {
    /// Where a clock jumps, releases of ffmpeg differ on the times.
    compares_times: bool,
    recount: Recount,
}

#[derive(Default)]
pub(in crate::batch) struct Recount {
    pub sought: usize,
    pub missing: usize,
}

/// Records that have the size of the coded picture, or none, are in its pixels.
pub(super) fn as_shown(frames: GivenFrames, clip: &Clip, work: &mut Work) -> GivenFrames {
    let Some(earlier) = clip.layout.earlier_size() else { return frames };
    if frames.iter().any(|(_, faces)| !faces.has_a_size()) {
        work.note(format!(
            "records with no width and height are taken to be in the file's own {earlier} pixels, \
             and not in the {} that are shown",
            clip.size()
        ));
    }
    frames.moved(earlier, clip.size(), |point| clip.layout.shown_place_of_earlier(point))
}

impl Fit {
    pub fn new(compares_times: bool) -> Self {
        Self { compares_times, recount: Recount::default() }
    }

    pub fn check_frame(
        &mut self,
        given: &GivenFaces,
        photo: &Photo,
        time: Option<f64>,
        detector: &Detector,
    ) -> Result<()> {
        if let Some((recorded, real)) = given.time().zip(time).filter(|_| self.compares_times) {
            ensure!(
                (recorded - real).abs() <= SAME_TIME,
                InvalidInput,
                "the record is for the frame at {recorded} s, and that frame is at {real} s: {ADVICE}"
            );
        }
        let is_sure = |mark: &&Mark| mark.confidence.is_some_and(|confidence| confidence >= SURE);
        let sure = given.marks().iter().filter(is_sure).take(MOST_IN_A_FRAME);
        let Recount { sought, missing } = recount(sure, photo, LOOSE_FIT, detector)?;
        self.recount.sought += sought;
        self.recount.missing += missing;
        Ok(())
    }

    /// After the last of an input's `frames`.
    pub fn check_end(&self, last_recorded: u64, frames: u64) -> Result<()> {
        ensure!(
            last_recorded < frames,
            InvalidInput,
            "its records go on to frame {last_recorded}, and it has {frames} frames: {ADVICE}"
        );
        let Recount { sought, missing } = self.recount;
        ensure!(
            missing <= FEW.max((FEW_SHARE * sought as f64) as usize),
            InvalidInput,
            "{missing} of {sought} faces are not where its records say: {ADVICE}"
        );
        Ok(())
    }
}

/// Looks again for those of these faces that were detected, and are upright. One is missing unless
/// a face has an IoU of `least` with it.
pub(in crate::batch) fn recount<'a>(
    marks: impl Iterator<Item = &'a Mark>,
    photo: &Photo,
    least: f32,
    detector: &Detector,
) -> Result<Recount> {
    let is_upright = |points: Keypoints| Pose::of(&points).roll.abs() <= MOST_ROLL;
    let detected = marks.filter(|mark| !mark.is_filled && mark.keypoints.is_some_and(is_upright));
    let boxes: Vec<BoundingBox> = detected.map(|mark| mark.bbox).collect();
    let found = detector.detect_near(photo.pixels(), &boxes)?;
    let is_there = |bbox: &BoundingBox| found.iter().any(|face| face.bbox.iou(bbox) >= least);
    Ok(Recount {
        sought: boxes.len(),
        missing: boxes.iter().filter(|bbox| !is_there(bbox)).count(),
    })
}
