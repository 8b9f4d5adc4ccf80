//! Which of an image's faces a job reports, and what it says of them.

mod keep;
mod look;
mod pick;

pub use keep::Keep;

pub(crate) use look::Look;
pub(super) use pick::{Foreseen, Pick};

use self::pick::Fate;
use super::settings::{Settings, or_none};
use crate::geometry::Size;
use crate::measure::{Pose, sharpness};
use crate::render::Mark;
use crate::report::{Findings, RecordedFace};
use crate::{Detector, FaceSize, Photo, Result, Select};

/// What a face must have to be reported. Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Filter {
    /// The least for its box's shorter side.
    pub min_size: Option<FaceSize>,
    /// The most for its [yaw](Pose::yaw), either way, in degrees.
    pub max_yaw: Option<f32>,
    /// The least for its [`sharpness`].
    pub min_sharpness: Option<f32>,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub min_confidence: f32,
    pub filter: Filter,
    pub select: Select,
    pub is_measured: bool,
    pub min_count: usize,
    pub max_count: usize,
    pub keep: Vec<Keep>,
    /// If there are any, every other face is spared.
    pub only: Vec<Keep>,
}

/// An image's faces, once chosen.
pub(super) struct Chosen {
    /// In the order of the record's faces.
    pub marks: Vec<Mark>,
    pub findings: Findings,
    /// Those that were found, and not chosen.
    pub dropped: Vec<Mark>,
}

impl Chosen {
    pub fn set_keep(&mut self, index: usize, is_kept: bool) {
        self.marks[index].keep = is_kept;
        self.findings.faces[index].keep = is_kept;
    }
}

impl Choice {
    /// It does what the detector would have done, and nothing more yet.
    pub fn of(detector: &Detector) -> Self {
        Self {
            min_confidence: detector.options.min_confidence,
            filter: Filter::default(),
            select: detector.options.select,
            is_measured: false,
            min_count: 0,
            max_count: usize::MAX,
            keep: Vec::new(),
            only: Vec::new(),
        }
    }

    pub fn describe(&self, settings: &mut Settings) {
        settings.set("min-confidence", self.min_confidence);
        settings.set("min-size", or_none(self.filter.min_size));
        settings.set("max-yaw", or_none(self.filter.max_yaw));
        settings.set("min-sharpness", or_none(self.filter.min_sharpness));
        settings.set("min-count", self.min_count);
        settings.set("max-count", or_none(Some(self.max_count).filter(|&most| most < usize::MAX)));
        settings.set("select", self.select);
        for (name, faces) in [("keep", &self.keep), ("only", &self.only)] {
            settings.set(name, faces.iter().map(Keep::to_string).collect::<Vec<_>>().join(" "));
        }
    }

    /// Those to spare come last, so that they have the last word.
    pub(super) fn picks(&self) -> Vec<Pick> {
        let hidden = self.only.iter().map(|&named| (named, Fate::Hidden));
        let spared = self.keep.iter().map(|&named| (named, Fate::Spared));
        let numbered = hidden.chain(spared).zip(1..);
        numbered.map(|((named, fate), number)| Pick::new(named, fate, number)).collect()
    }

    /// The latest time by which a face is named.
    pub fn latest_time(&self) -> Option<f64> {
        self.keep.iter().chain(&self.only).filter_map(|named| named.time()).reduce(f64::max)
    }

    pub fn check(&self) -> Result<()> {
        let Filter { min_size, max_yaw, min_sharpness } = self.filter;
        min_size.map_or(Ok(()), FaceSize::check)?;
        if let Some(yaw) = max_yaw {
            ensure!(
                (0.0..=180.0).contains(&yaw),
                InvalidOption,
                "a yaw is from 0 to 180 degrees, not {yaw}"
            );
        }
        if let Some(least) = min_sharpness {
            ensure!(
                (0.0..=1.0).contains(&least),
                InvalidOption,
                "a sharpness is from 0 to 1, not {least}"
            );
        }
        let Self { min_count, max_count, .. } = *self;
        ensure!(
            min_count <= max_count,
            InvalidOption,
            "no photo has at least {min_count} faces and at most {max_count}"
        );
        Ok(())
    }

    pub fn has_counts(&self) -> bool {
        self.min_count > 0 || self.max_count < usize::MAX
    }

    pub fn needs_pixels(&self) -> bool {
        self.is_measured || self.filter.min_sharpness.is_some()
    }

    /// Faces are counted after the filters and before the selection.
    pub fn apply(&self, all: Vec<Mark>, size: Size, photo: Option<&Photo>) -> Result<Chosen> {
        let confidence = |mark: &Mark| mark.confidence.unwrap_or(1.0);
        let mut found = 0;
        let mut passed = Vec::new();
        for (index, &mark) in all.iter().enumerate() {
            if confidence(&mark) >= self.min_confidence {
                found += 1;
                let face = self.measured(mark, photo);
                if self.passes(&face, size)? {
                    passed.push((index, face));
                }
            }
        }
        let left_out = !(self.min_count..=self.max_count).contains(&passed.len());
        let merit = |&(index, _): &(usize, _)| (all[index].bbox, confidence(&all[index]));

        let mut marks = Vec::new();
        let mut faces = Vec::new();
        let mut dropped: Vec<Option<Mark>> = all.iter().copied().map(Some).collect();
        for (index, face) in self.select.apply(passed, size, merit) {
            dropped[index] = None;
            marks.push(all[index]);
            faces.push(if self.is_measured { face } else { all[index].into() });
        }
        let findings = Findings {
            width: size.width as u32,
            height: size.height as u32,
            found: (faces.len() < found).then_some(found),
            faces,
            warnings: photo.map_or_else(Vec::new, |photo| photo.warnings().to_vec()),
            left_out,
            ..Findings::default()
        };
        Ok(Chosen { marks, findings, dropped: dropped.into_iter().flatten().collect() })
    }

    fn measured(&self, mark: Mark, photo: Option<&Photo>) -> RecordedFace {
        let mut face = RecordedFace::from(mark);
        face.pose = mark.keypoints.as_ref().map(Pose::of);
        if let Some(photo) = photo.filter(|_| self.needs_pixels()) {
            face.set_sharpness(sharpness(photo.pixels(), mark.bbox));
        }
        face
    }

    /// By the numbers as they are written, so that a record never seems to break a filter.
    fn passes(&self, face: &RecordedFace, image: Size) -> Result<bool> {
        let Filter { min_size, max_yaw, min_sharpness } = self.filter;
        let has_pose = max_yaw.is_none() || face.pose.is_some();
        ensure!(has_pose, InvalidInput, "a filter on yaw needs keypoints, and this face has none");
        let [.., width, height] = face.bbox;
        let is_large =
            min_size.is_none_or(|least| width.min(height) >= least.pixels(image.shorter_side()));
        let is_facing = max_yaw.zip(face.pose).is_none_or(|(most, pose)| pose.yaw.abs() <= most);
        let is_sharp =
            min_sharpness.zip(face.sharpness).is_none_or(|(least, own)| own as f32 >= least);
        Ok(is_large && is_facing && is_sharp)
    }
}
