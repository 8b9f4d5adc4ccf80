//! Which of an image's faces a job reports, and what it says of them.

use std::fmt;
use std::str::FromStr;

use crate::geometry::Size;
use crate::measure::{Pose, sharpness};
use crate::render::Mark;
use crate::report::{Findings, RecordedFace};
use crate::{Error, FaceSize, Photo, Point, Result, Select};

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

/// A face to spare. It parses from `largest`, `120,80` or `track:3`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// The one with the largest box.
    Largest,
    /// The one whose box holds this point. Of several, the one whose centre is nearest.
    At(Point),
    /// A video's track.
    Track(u64),
}

#[derive(Clone)]
pub(super) struct Choice {
    pub min_confidence: f32,
    pub filter: Filter,
    pub select: Select,
    pub is_measured: bool,
    pub min_count: usize,
    pub max_count: usize,
}

impl Choice {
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

    /// Leaves the chosen ones in `marks`, and returns their record. Faces are counted after the
    /// filters and before the selection.
    pub fn apply(
        &self,
        marks: &mut Vec<Mark>,
        size: Size,
        photo: Option<&Photo>,
    ) -> Result<Findings> {
        let confidence = |mark: &Mark| mark.confidence.unwrap_or(1.0);
        marks.retain(|mark| confidence(mark) >= self.min_confidence);
        let found = marks.len();
        let mut passed = Vec::new();
        for mark in marks.drain(..) {
            let face = self.measured(mark, photo);
            if self.passes(&face, size)? {
                passed.push((mark, face));
            }
        }
        let left_out = !(self.min_count..=self.max_count).contains(&passed.len());
        let chosen = self.select.apply(passed, size, |(mark, _)| (mark.bbox, confidence(mark)));

        let mut faces = Vec::new();
        for (mark, face) in chosen {
            marks.push(mark);
            faces.push(if self.is_measured { face } else { mark.into() });
        }
        Ok(Findings {
            width: size.width as u32,
            height: size.height as u32,
            found: (faces.len() < found).then_some(found),
            faces,
            warnings: photo.map_or_else(Vec::new, |photo| photo.warnings().to_vec()),
            left_out,
            ..Findings::default()
        })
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

impl Keep {
    /// Marks its face in both lists, and returns that face.
    pub(super) fn apply(self, marks: &mut [Mark], findings: &mut Findings) -> Option<Mark> {
        let distance = |mark: &Mark| match self {
            Self::Largest => Some(-mark.bbox.area()),
            Self::At(point) => {
                mark.bbox.contains(point).then(|| mark.bbox.center().distance(point))
            }
            Self::Track(track) => (mark.track == Some(track)).then_some(0.0),
        };
        let candidates =
            marks.iter().enumerate().filter_map(|(index, mark)| Some((index, distance(mark)?)));
        let (index, _) = candidates.min_by(|a, b| a.1.total_cmp(&b.1))?;
        marks[index].keep = true;
        findings.faces[index].keep = true;
        Some(marks[index])
    }

    pub(super) fn unmatched(self) -> String {
        format!("no face matches {self}, so none was spared for it")
    }
}

impl FromStr for Keep {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| part.trim().parse::<f32>().ok().filter(|value| value.is_finite());
        let point = |(x, y)| Some(Self::At(Point { x: number(x)?, y: number(y)? }));
        let keep = match text.strip_prefix("track:") {
            Some(track) => track.trim().parse().ok().map(Self::Track),
            None if text == "largest" => Some(Self::Largest),
            None => text.split_once(',').and_then(point),
        };
        keep.ok_or_else(|| {
            error!(
                InvalidOption,
                "{text:?} is not largest, a point like 120,80, or a track like track:3"
            )
        })
    }
}

impl fmt::Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Largest => f.write_str("largest"),
            Self::At(Point { x, y }) => write!(f, "{x},{y}"),
            Self::Track(track) => write!(f, "track:{track}"),
        }
    }
}
