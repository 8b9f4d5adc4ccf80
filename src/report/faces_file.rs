//! `detect`'s records, perhaps edited, read back as the faces to use.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::json_input::{Object, each_item, parsed};
use super::record::FIELDS;
use super::{Findings, Name, NamedPoints, Record};
use crate::render::Mark;
use crate::{BoundingBox, Error, Photo, Point, Result};

const A_RECORD: &str = r#"a record looks like {"file": "a.jpg", "faces": [...]}"#;
const FACES: &str = r#"a list like [{"box": [x, y, width, height]}]"#;
const A_BOX: &str = "four numbers: [x, y, width, height]";
const KEYPOINTS: &str = "left_eye, right_eye, nose, mouth_left and mouth_right, each as [x, y]";
/// No keypoint of a real face is this far out.
const FAR_AWAY: f32 = 1e9;

pub(crate) struct FacesFile {
    source: PathBuf,
    /// Every photo named, in the file's order.
    pub photos: Vec<PathBuf>,
    /// For each photo, by frame.
    entries: HashMap<PathBuf, BTreeMap<u64, Entry>>,
}

struct Entry {
    line: usize,
    width: Option<f64>,
    height: Option<f64>,
    /// `None` for an error record.
    marks: Option<Vec<Mark>>,
}

/// One record's faces, and where they were read.
pub(crate) struct GivenFaces<'a> {
    source: &'a Path,
    entry: &'a Entry,
}

/// Makes `./a.jpg` and `a.jpg` one photo.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl FacesFile {
    /// Relative paths in it start from `base`.
    pub fn parse(source: &Path, bytes: &[u8], base: &Path) -> Result<Self> {
        let mut file = Self { source: source.into(), photos: Vec::new(), entries: HashMap::new() };
        each_item(bytes, |line, item| {
            let record = parsed(item).ok_or_else(|| error!(InvalidInput, "{A_RECORD}"))?;
            file.add(line, &record, base)
        })?;
        Ok(file)
    }

    fn add(&mut self, line: usize, record: &Object, base: &Path) -> Result<()> {
        // A face under a misspelt field would go unhidden.
        if let Some(unknown) = record.names().find(|name| !FIELDS.contains(name)) {
            return Err(error!(InvalidInput, "{unknown:?} is not a field of a record; {A_RECORD}"));
        }
        let name = Name::in_record(record)?;
        let is_error = record.field::<IgnoredAny>("error", "anything")?.is_some();
        let faces: Option<Vec<Object>> = if is_error {
            record.field("faces", FACES)?
        } else {
            Some(record.required("faces", FACES)?)
        };
        let entry = Entry {
            line,
            width: record.field("width", "a number")?,
            height: record.field("height", "a number")?,
            marks: faces.map(|faces| faces.iter().map(mark).collect()).transpose()?,
        };
        let frame = record.field("frame", "a whole number from 0")?.unwrap_or(0);

        let path = base.join(name.to_path());
        let frames = self.entries.entry(identity(&path)).or_default();
        if frames.is_empty() {
            self.photos.push(path);
        }
        if let Some(earlier) = frames.get(&frame) {
            ensure!(
                earlier.marks == entry.marks,
                InvalidInput,
                "{} has other faces on line {}; put them all in one record",
                name.file,
                earlier.line
            );
        }
        frames.entry(frame).or_insert(entry);
        Ok(())
    }

    /// `None` for a frame with no record. A photo with none at all is an error.
    pub fn faces_of(&self, photo: &Path, frame: u64) -> Result<Option<GivenFaces<'_>>> {
        let frames = self.entries.get(&identity(photo)).ok_or_else(|| {
            error!(InvalidInput, "{} has no record for this photo", self.source.display())
        })?;
        Ok(frames.get(&frame).map(|entry| GivenFaces { source: &self.source, entry }))
    }

    /// Of each photo's first frame. A size that was not given is zero.
    pub fn records(&self) -> Vec<Record> {
        let record = |path: &PathBuf| {
            let entry = self.entries.get(&identity(path))?.get(&0)?;
            let findings = entry.marks.as_ref().map(|marks| Findings {
                width: entry.width.unwrap_or_default() as u32,
                height: entry.height.unwrap_or_default() as u32,
                faces: marks.iter().map(|&mark| mark.into()).collect(),
                ..Findings::default()
            });
            Some(Record::new(
                path,
                findings.ok_or_else(|| error!(InvalidInput, "the record is an error")),
            ))
        };
        self.photos.iter().filter_map(record).collect()
    }

    /// Changes whenever a photo's faces do.
    pub fn checksum_of(&self, photo: &Path) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        for (frame, entry) in self.entries.get(&identity(photo)).into_iter().flatten() {
            checksum.update(&frame.to_le_bytes());
            for &mark in entry.marks.iter().flatten() {
                let face = super::RecordedFace::from(mark);
                checksum.update(&serde_json::to_vec(&face).unwrap_or_default());
            }
        }
        checksum.finalize()
    }
}

impl GivenFaces<'_> {
    pub fn marks(&self) -> &[Mark] {
        self.entry.marks.as_deref().unwrap_or_default()
    }

    pub fn marks_for(&self, photo: &Photo) -> Result<Vec<Mark>> {
        let width = self.entry.width.unwrap_or(photo.width().into());
        let height = self.entry.height.unwrap_or(photo.height().into());
        if width != f64::from(photo.width()) || height != f64::from(photo.height()) {
            return Err(self.blame(error!(
                InvalidInput,
                "the record is for a {width}x{height} image, and this one is {}",
                photo.pixels().size()
            )));
        }
        let marks = self.entry.marks.clone();
        marks.ok_or_else(|| {
            self.blame(error!(InvalidInput, "the record is an error, with no faces"))
        })
    }

    /// Many tools give boxes as shares of the image, which here would hide one pixel.
    pub fn look_normalised(&self) -> bool {
        let is_tiny = |mark: &Mark| mark.bbox.corners().iter().all(|&edge| edge <= 2.0);
        self.marks().iter().any(is_tiny)
    }

    /// Points an error about these faces to their line.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::InvalidInput(cause) => {
                error!(InvalidInput, "{}, line {}: {cause}", self.source.display(), self.entry.line)
            }
            other => other,
        }
    }
}

fn mark(face: &Object) -> Result<Mark> {
    let given: [f32; 4] = face.required("box", A_BOX)?;
    let [x, y, width, height] = given;
    let bbox = BoundingBox { x, y, width, height };
    ensure!(
        bbox.is_valid(),
        InvalidInput,
        "a box is [x, y, width, height] with a size above 0, not {given:?}"
    );
    let confidence: Option<f32> = face.field("confidence", "a number from 0 to 1")?;
    if let Some(value) = confidence {
        ensure!(
            (0.0..=1.0).contains(&value),
            InvalidInput,
            "a confidence is from 0 to 1, not {value}"
        );
    }
    let named: Option<NamedPoints> = face.field("keypoints", KEYPOINTS)?;
    let points =
        named.map(|named| named.to_array().map(|[x, y]| Point { x: x as f32, y: y as f32 }));
    let is_near = points.iter().flatten().all(|point| point.x.abs().max(point.y.abs()) < FAR_AWAY);
    ensure!(is_near, InvalidInput, "a keypoint is far outside any image");
    Ok(Mark {
        confidence,
        keypoints: points.map(Into::into),
        track: face.field("track", "a whole number")?,
        keep: face.field("keep", "true or false")?.unwrap_or(false),
        is_filled: face.field("filled", "true or false")?.unwrap_or(false),
        ..bbox.into()
    })
}
