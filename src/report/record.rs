//! The JSON record of one image. Its fields are a promise: add to them, and change none.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::render::Mark;
use crate::{Detection, Error, Face, Result};

/// A path in JSON, which can hold only Unicode.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Name {
    pub file: String,
    /// The exact bytes, only where `file` had to replace some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_hex: Option<String>,
}

impl Name {
    pub fn of(path: &Path) -> Self {
        let hex = || {
            path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("{byte:02x}")).collect()
        };
        Self {
            file: path.to_string_lossy().into_owned(),
            file_hex: path.to_str().is_none().then(hex),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub name: Name,
    #[serde(flatten)]
    pub success: Option<Success>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Success {
    pub width: u32,
    pub height: u32,
    pub faces: Vec<FaceEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Failure {
    pub kind: &'static str,
    pub message: String,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct FaceEntry {
    #[serde(rename = "box")]
    pub bbox: [f64; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keypoints: Option<NamedPoints>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<[[f64; 3]; 2]>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct NamedPoints {
    left_eye: [f64; 2],
    right_eye: [f64; 2],
    nose: [f64; 2],
    mouth_left: [f64; 2],
    mouth_right: [f64; 2],
}

#[cfg(feature = "cli")]
impl NamedPoints {
    pub const NAMES: [&str; 5] = ["left_eye", "right_eye", "nose", "mouth_left", "mouth_right"];

    pub fn to_array(self) -> [[f64; 2]; 5] {
        [self.left_eye, self.right_eye, self.nose, self.mouth_left, self.mouth_right]
    }
}

/// Adding zero turns -0.0 into 0.0.
fn rounded(value: impl Into<f64>, scale: f64) -> f64 {
    (value.into() * scale).round() / scale + 0.0
}

impl From<Mark> for FaceEntry {
    fn from(mark: Mark) -> Self {
        // Rounding the corners, not the size, keeps a clipped box inside its image.
        let [left, top, right, bottom] = mark.bbox.corners().map(|edge| rounded(edge, 100.0));
        let keypoints = mark.keypoints.map(|keypoints| {
            let [left_eye, right_eye, nose, mouth_left, mouth_right] =
                keypoints.to_array().map(|point| [point.x, point.y].map(|v| rounded(v, 100.0)));
            NamedPoints { left_eye, right_eye, nose, mouth_left, mouth_right }
        });
        Self {
            bbox: [left, top, rounded(right - left, 100.0), rounded(bottom - top, 100.0)],
            confidence: mark.confidence.map(|confidence| rounded(confidence, 1e6)),
            keypoints,
            rotation: None,
            output: None,
            matrix: None,
        }
    }
}

impl From<&Face> for FaceEntry {
    fn from(face: &Face) -> Self {
        Self { rotation: face.rotation, ..Mark::from(face).into() }
    }
}

impl From<Detection> for Success {
    fn from(Detection { width, height, faces, warnings, .. }: Detection) -> Self {
        Self {
            width,
            height,
            faces: faces.iter().map(Into::into).collect(),
            output: None,
            warnings,
        }
    }
}

impl Record {
    pub fn new(path: &Path, outcome: Result<Success>) -> Self {
        let failure = |error: &Error| {
            // The record names its own file; any other, such as an output, is part of the message.
            let is_own = error.cause().path.as_deref().is_none_or(|named| named == path);
            let message = if is_own { error.cause().message.clone() } else { error.to_string() };
            Failure { kind: error.kind(), message }
        };
        Self {
            name: Name::of(path),
            error: outcome.as_ref().err().map(failure),
            success: outcome.ok(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record holds only strings, numbers and lists")
    }
}

#[cfg(feature = "cli")]
impl Name {
    pub fn to_path(&self) -> std::path::PathBuf {
        let byte = |hex: &String, at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let bytes = |hex: &String| {
            (0..hex.len()).step_by(2).map(|at| byte(hex, at)).collect::<Option<Vec<u8>>>()
        };
        self.file_hex
            .as_ref()
            .and_then(bytes)
            .map_or_else(|| (&self.file).into(), |bytes| super::text::path_from(&bytes))
    }
}
