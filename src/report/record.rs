//! The JSON record of one image. Its fields are a promise: add to them, and change none.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Name;
use crate::measure::Pose;
use crate::render::Mark;
use crate::{Detection, Face, Point, Remedy, Result};

/// Every field that a record can have.
pub(super) const FIELDS: [&str; 13] = [
    "file",
    "file_hex",
    "frame",
    "time",
    "frames",
    "width",
    "height",
    "faces",
    "later_faces",
    "found",
    "output",
    "warnings",
    "error",
];

/// What became of one image or frame. It displays as one line of JSON, and serde reads that back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Fields", try_from = "Fields")]
#[non_exhaustive]
pub struct Record {
    /// The image's path, as it was given.
    pub file: PathBuf,
    /// What was found, or why nothing could be.
    pub outcome: std::result::Result<Findings, Failure>,
}

/// The record of an image that was read.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Findings {
    /// Where each frame or page has a record: which one this is, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// When that frame is shown, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// Where one record stands for several written frames: how many. `faces` are the first one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<u64>,
    /// The upright image's width.
    pub width: u32,
    /// The upright image's height.
    pub height: u32,
    /// The most confident comes first.
    pub faces: Vec<RecordedFace>,
    /// Where one record stands for several written frames: the faces of each after the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_faces: Vec<Vec<RecordedFace>>,
    /// Where a filter or a selection dropped faces: how many there were before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<usize>,
    /// The file that was written for the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Reasons why faces may be missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// It has too few faces or too many. Only a draft has such records, to know them as done.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) left_out: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// The record of an image that could not be done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// As [`Error::kind`](crate::Error::kind) gives it.
    pub kind: String,
    /// The reason, in words.
    pub message: String,
    /// What would get past it. It is not written.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
}

/// A face as it is written, in hundredths of a pixel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedFace {
    /// x, y, width and height.
    #[serde(rename = "box")]
    pub bbox: [f64; 4],
    /// A face that was given, not detected, may have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// A face that was given, not detected, may have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keypoints: Option<NamedPoints>,
    /// As in [`Face::rotation`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<u16>,
    /// In a video, as in [`TrackedFace::track`](crate::video::TrackedFace::track).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub track: Option<u64>,
    /// Whether the tracker placed it, and not the detector.
    #[serde(default, skip_serializing_if = "is_false")]
    pub filled: bool,
    /// As in [`Mark::keep`].
    #[serde(default, skip_serializing_if = "is_false")]
    pub keep: bool,
    /// If it was measured, and has keypoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<Pose>,
    /// If it was measured, as [`sharpness`](crate::measure::sharpness) gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sharpness: Option<f64>,
    /// The file that its crop was written to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// As in [`Crop::matrix`](crate::render::Crop::matrix).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<[[f64; 3]; 2]>,
    /// What is amiss with its crop: that it is enlarged, or padded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// [`Keypoints`](crate::Keypoints) as they are written: x, then y.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct NamedPoints {
    pub left_eye: [f64; 2],
    pub right_eye: [f64; 2],
    pub nose: [f64; 2],
    pub mouth_left: [f64; 2],
    pub mouth_right: [f64; 2],
}

impl NamedPoints {
    /// The fields' names, in their order.
    pub const NAMES: [&str; 5] = ["left_eye", "right_eye", "nose", "mouth_left", "mouth_right"];

    pub(super) fn to_array(self) -> [[f64; 2]; 5] {
        [self.left_eye, self.right_eye, self.nose, self.mouth_left, self.mouth_right]
    }
}

impl Record {
    /// The record of a detection, or of its error.
    pub fn new(file: impl Into<PathBuf>, outcome: Result<impl Into<Findings>>) -> Self {
        let file = file.into();
        let outcome = outcome.map(Into::into).map_err(|error| {
            let cause = error.cause();
            // The record names its own file; any other, such as an output, is part of the message.
            let is_own = cause.path.as_ref().is_none_or(|named| *named == file);
            let message = if is_own { cause.message.clone() } else { error.to_string() };
            Failure { kind: error.kind().to_owned(), message, remedy: cause.remedy }
        });
        Self { file, outcome }
    }

    pub(crate) fn is_left_out(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|findings| findings.left_out)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// A record as JSON lays it out.
#[derive(Serialize, Deserialize)]
struct Fields {
    #[serde(flatten)]
    name: Name,
    #[serde(flatten)]
    findings: Option<Findings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
}

impl From<Record> for Fields {
    fn from(record: Record) -> Self {
        let name = Name::of(&record.file);
        match record.outcome {
            Ok(findings) => Self { name, findings: Some(findings), error: None },
            Err(failure) => Self { name, findings: None, error: Some(failure) },
        }
    }
}

impl TryFrom<Fields> for Record {
    type Error = &'static str;

    fn try_from(fields: Fields) -> std::result::Result<Self, Self::Error> {
        let outcome = match (fields.findings, fields.error) {
            (Some(findings), _) => Ok(findings),
            (None, Some(failure)) => Err(failure),
            (None, None) => return Err("a record has a width, a height and faces, or an error"),
        };
        Ok(Self { file: fields.name.to_path(), outcome })
    }
}

/// Adding zero turns -0.0 into 0.0.
fn rounded(value: impl Into<f64>, scale: f64) -> f64 {
    (value.into() * scale).round() / scale + 0.0
}

impl RecordedFace {
    pub(crate) fn set_sharpness(&mut self, sharpness: f32) {
        self.sharpness = Some(rounded(sharpness, 1e3));
    }

    pub(crate) fn set_matrix(&mut self, matrix: [[f64; 3]; 2]) {
        self.matrix = Some(matrix.map(|row| row.map(|value| rounded(value, 1e8))));
    }
}

impl From<Mark> for RecordedFace {
    fn from(mark: Mark) -> Self {
        // Rounding the corners, not the size, keeps a clipped box inside its image.
        let [left, top, right, bottom] = mark.bbox.corners().map(|edge| rounded(edge, 100.0));
        let pair = |point: Point| [rounded(point.x, 100.0), rounded(point.y, 100.0)];
        let keypoints = mark.keypoints.map(|points| NamedPoints {
            left_eye: pair(points.left_eye),
            right_eye: pair(points.right_eye),
            nose: pair(points.nose),
            mouth_left: pair(points.mouth_left),
            mouth_right: pair(points.mouth_right),
        });
        Self {
            bbox: [left, top, rounded(right - left, 100.0), rounded(bottom - top, 100.0)],
            confidence: mark.confidence.map(|confidence| rounded(confidence, 1e6)),
            keypoints,
            rotation: mark.rotation,
            track: mark.track,
            filled: mark.is_filled,
            keep: mark.keep,
            pose: None,
            sharpness: None,
            output: None,
            matrix: None,
            warnings: Vec::new(),
        }
    }
}

impl From<Face> for RecordedFace {
    fn from(face: Face) -> Self {
        Mark::from(face).into()
    }
}

impl From<Detection> for Findings {
    fn from(Detection { width, height, faces, warnings, .. }: Detection) -> Self {
        let faces = faces.into_iter().map(Into::into).collect();
        Self { width, height, faces, warnings, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_that_is_written_is_listed() {
        let findings = Findings {
            frame: Some(0),
            time: Some(0.0),
            frames: Some(2),
            width: 1,
            height: 1,
            faces: Vec::new(),
            later_faces: vec![Vec::new()],
            found: Some(1),
            left_out: false,
            output: Some(String::new()),
            warnings: vec![String::new()],
        };
        let everything = Fields {
            name: Name { file: String::new(), file_hex: Some(String::new()) },
            findings: Some(findings),
            error: Some(Failure { kind: String::new(), message: String::new(), remedy: None }),
        };
        let written = serde_json::to_value(everything).unwrap();
        let mut listed = FIELDS;
        listed.sort_unstable();
        assert!(written.as_object().unwrap().keys().eq(listed));
    }
}
