//! `detect`'s JSON Lines, perhaps edited, read back as the faces to use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::text::{json_error, lines};
use super::{Name, NamedPoints};
use crate::render::Mark;
use crate::{BoundingBox, Error, Photo, Point, Result};

/// Unknown fields are refused, since a face under a misspelt one would go unhidden.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a record like {\"file\": ..., \"faces\": [...]}")]
struct Line {
    file: String,
    file_hex: Option<String>,
    width: Option<f64>,
    height: Option<f64>,
    faces: Option<Vec<LineFace>>,
    error: Option<IgnoredAny>,
    #[serde(rename = "warnings")]
    _warnings: Option<IgnoredAny>,
    #[serde(rename = "output")]
    _output: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(expecting = "a face like {\"box\": [x, y, width, height]}")]
struct LineFace {
    #[serde(rename = "box")]
    bbox: [f32; 4],
    confidence: Option<f32>,
    keypoints: Option<NamedPoints>,
}

struct Entry {
    line: usize,
    size: [Option<f64>; 2],
    /// `None` for an error record.
    marks: Option<Vec<Mark>>,
}

pub(crate) struct FacesFile {
    source: PathBuf,
    /// Every photo named, in the file's order.
    pub photos: Vec<PathBuf>,
    entries: HashMap<PathBuf, Entry>,
}

/// Makes `./a.jpg` and `a.jpg` one photo.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl FacesFile {
    pub fn parse(source: &Path, bytes: &[u8]) -> Result<Self> {
        let mut file =
            Self { source: source.to_owned(), photos: Vec::new(), entries: HashMap::new() };
        for (number, text) in lines(bytes)? {
            ensure!(
                !text.starts_with(b"["),
                InvalidInput,
                "line {number}: this is a JSON array; give one record a line, as `--format jsonl` writes"
            );
            let line: Line =
                serde_json::from_slice(&text).map_err(|cause| json_error(number, &cause))?;
            ensure!(
                line.faces.is_some() || line.error.is_some(),
                InvalidInput,
                "line {number}: missing field `faces`"
            );
            let marks = line
                .faces
                .map(|faces| faces.iter().map(|face| face.mark(number)).collect())
                .transpose()?;
            let path = Name { file: line.file, file_hex: line.file_hex }.to_path();
            let entry = Entry { line: number, size: [line.width, line.height], marks };
            if let Some(earlier) = file.entries.get(&identity(&path)) {
                let (name, earlier_line) = (path.display(), earlier.line);
                ensure!(
                    earlier.marks == entry.marks,
                    InvalidInput,
                    "line {number}: {name} has other faces on line {earlier_line}; put them all on one line"
                );
                continue;
            }
            file.entries.insert(identity(&path), entry);
            file.photos.push(path);
        }
        Ok(file)
    }

    /// A photo's faces, and a way to blame their line for a later error.
    pub fn faces_of(
        &self,
        path: &Path,
        photo: &Photo,
    ) -> Result<(Vec<Mark>, impl Fn(Error) -> Error + use<>)> {
        let source = self.source.display().to_string();
        let entry = self.entries.get(&identity(path));
        let entry =
            entry.ok_or_else(|| error!(InvalidInput, "{source} has no record for this photo"))?;
        let line = entry.line;
        let blame = move |error| match error {
            Error::InvalidInput(cause) => error!(InvalidInput, "{source}, line {line}: {cause}"),
            other => other,
        };
        let (width, height) = (f64::from(photo.width()), f64::from(photo.height()));
        let stated = [entry.size[0].unwrap_or(width), entry.size[1].unwrap_or(height)];
        if stated != [width, height] {
            let [w, h] = stated;
            return Err(blame(error!(
                InvalidInput,
                "the record is for a {w}x{h} image, and this one is {width}x{height}"
            )));
        }
        let marks = entry
            .marks
            .clone()
            .ok_or_else(|| blame(error!(InvalidInput, "the record is an error, with no faces")))?;
        Ok((marks, blame))
    }
}

impl LineFace {
    fn mark(&self, line: usize) -> Result<Mark> {
        let [x, y, width, height] = self.bbox;
        let bbox = BoundingBox { x, y, width, height };
        ensure!(
            bbox.is_valid(),
            InvalidInput,
            "line {line}: a box is [x, y, width, height] with a size above 0, not {:?}",
            self.bbox
        );
        let confidence = self.confidence.unwrap_or(1.0);
        ensure!(
            (0.0..=1.0).contains(&confidence),
            InvalidInput,
            "line {line}: a confidence is from 0 to 1, not {confidence}"
        );
        let points = self
            .keypoints
            .map(|points| points.to_array().map(|[x, y]| Point { x: x as f32, y: y as f32 }));
        let near = points.iter().flatten().all(|point| point.x.abs().max(point.y.abs()) < 1e9);
        ensure!(near, InvalidInput, "line {line}: a keypoint is far outside any image");
        Ok(Mark { bbox, confidence: self.confidence, keypoints: points.map(Into::into) })
    }
}
