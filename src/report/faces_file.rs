//! `detect`'s records, perhaps edited, read back as the faces to use.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::json_input::{Object, each_item, parsed};
use super::record::FIELDS;
use super::{Findings, Name, NamedPoints, Record};
use crate::geometry::Size;
use crate::render::Mark;
use crate::{BoundingBox, Error, Photo, Point, Result};

const A_RECORD: &str = r#"a record looks like {"file": "a.jpg", "faces": [...]}"#;
const FACES: &str = r#"a list like [{"box": [x, y, width, height]}]"#;
const A_BOX: &str = "four numbers: [x, y, width, height]";
const KEYPOINTS: &str = "left_eye, right_eye, nose, mouth_left and mouth_right, each as [x, y]";
/// No keypoint of a real face is this far out.
const FAR_AWAY: f32 = 1e9;

pub(crate) struct FacesFile {
    source: Arc<Path>,
    /// Every photo named, in the file's order.
    pub photos: Vec<PathBuf>,
    inputs: HashMap<PathBuf, GivenFrames>,
}

/// One input's faces, by frame. It has at least one.
#[derive(Clone, Default)]
pub(crate) struct GivenFrames {
    by_frame: Arc<BTreeMap<u64, GivenFaces>>,
    /// A file that was written for it.
    output: Option<PathBuf>,
}

/// One frame's faces.
#[derive(Clone)]
pub(crate) struct GivenFaces {
    line: SourceLine,
    width: Option<f64>,
    height: Option<f64>,
    time: Option<f64>,
    /// `None` for an error record.
    marks: Option<Vec<Mark>>,
}

/// Where a record was read.
#[derive(Clone)]
pub(crate) struct SourceLine {
    file: Arc<Path>,
    number: usize,
}

/// Makes `./a.jpg` and `a.jpg` one photo.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl FacesFile {
    /// Relative paths in it start from `base`.
    pub fn parse(source: &Path, bytes: &[u8], base: &Path) -> Result<Self> {
        let mut file = Self { source: source.into(), photos: Vec::new(), inputs: HashMap::new() };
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
        let first = GivenFaces {
            line: SourceLine { file: self.source.clone(), number: line },
            width: record.field("width", "a number")?,
            height: record.field("height", "a number")?,
            time: record.field("time", "a number of seconds")?,
            marks: faces.as_deref().map(marks).transpose()?,
        };
        let frame = record.field("frame", "a whole number from 0")?.unwrap_or(0_u64);
        let later = later_frames(record, &first)?;

        let path = base.join(name.to_path());
        let input = self.inputs.entry(identity(&path)).or_default();
        if input.by_frame.is_empty() {
            self.photos.push(path);
            let outputs = [record].into_iter().chain(faces.iter().flatten());
            let mut outputs = outputs.filter_map(|own| own.field("output", "a path").ok()?);
            input.output = outputs.next().map(|output: String| base.join(output));
        }
        let by_frame = Arc::make_mut(&mut input.by_frame);
        for (offset, faces) in (0..).zip([first].into_iter().chain(later)) {
            let earlier =
                by_frame.entry(frame.saturating_add(offset)).or_insert_with(|| faces.clone());
            ensure!(
                earlier.marks == faces.marks,
                InvalidInput,
                "{} has other faces on line {}; put them all in one record",
                name.file,
                earlier.line.number
            );
        }
        Ok(())
    }

    pub fn frames_of(&self, photo: &Path) -> Result<GivenFrames> {
        self.inputs.get(&identity(photo)).cloned().ok_or_else(|| {
            error!(InvalidInput, "{} has no record for this photo", self.source.display())
        })
    }

    /// A file that its record says was written for a photo.
    pub fn output_of(&self, photo: &Path) -> Option<PathBuf> {
        self.inputs.get(&identity(photo))?.output.clone()
    }

    /// Of each photo's first frame. A size that was not given is zero.
    pub fn records(&self) -> Vec<Record> {
        let record = |path: &PathBuf| {
            let entry = self.inputs.get(&identity(path))?.get(0)?;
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
    pub fn text_of(&self, photo: &Path) -> Vec<u8> {
        let mut text = Vec::new();
        let frames = self.inputs.get(&identity(photo));
        for (frame, faces) in frames.into_iter().flat_map(|frames| frames.by_frame.iter()) {
            text.extend(frame.to_le_bytes());
            for &mark in faces.marks() {
                text.extend(
                    serde_json::to_vec(&super::RecordedFace::from(mark)).unwrap_or_default(),
                );
            }
        }
        text
    }
}

/// Those in a record that stands for a whole animation.
fn later_frames(record: &Object, first: &GivenFaces) -> Result<Vec<GivenFaces>> {
    let lists: Option<Vec<Vec<Object>>> =
        record.field("later_faces", "a list of lists of faces")?;
    // A face that is no longer spared in the first frame is spared in none.
    let is_hidden =
        |track| first.marks().iter().any(|mark| mark.track == Some(track) && !mark.keep);
    let frame = |faces: &Vec<Object>| {
        let mut marks = marks(faces)?;
        marks.iter_mut().for_each(|mark| mark.keep &= !mark.track.is_some_and(is_hidden));
        // Pages differ in size.
        Ok(GivenFaces {
            marks: Some(marks),
            width: None,
            height: None,
            time: None,
            line: first.line(),
        })
    };
    lists.iter().flatten().map(frame).collect()
}

impl GivenFrames {
    pub fn get(&self, frame: u64) -> Option<&GivenFaces> {
        self.by_frame.get(&frame)
    }

    /// Carries those for a picture of one size, or of none that they give, to another picture.
    pub fn moved(mut self, from: Size, to: Size, place: impl Fn(Point) -> Point) -> Self {
        let is = |given: Option<f64>, side: usize| given.is_none_or(|given| given == side as f64);
        for faces in Arc::make_mut(&mut self.by_frame).values_mut() {
            if is(faces.width, from.width) && is(faces.height, from.height) {
                (faces.width, faces.height) = (Some(to.width as f64), Some(to.height as f64));
                if let Some(marks) = &mut faces.marks {
                    marks.iter_mut().for_each(|mark| *mark = mark.moved(&place));
                    marks.retain(|mark| mark.bbox.clipped(to).is_some());
                }
            }
        }
        self
    }

    /// In the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &GivenFaces)> {
        self.by_frame.iter().map(|(&frame, faces)| (frame, faces))
    }

    /// The number of the last frame that has a record.
    pub fn last(&self) -> (u64, SourceLine) {
        let (&frame, faces) = self.by_frame.last_key_value().expect("an input has a record");
        (frame, faces.line())
    }
}

impl GivenFaces {
    pub fn line(&self) -> SourceLine {
        self.line.clone()
    }

    pub fn time(&self) -> Option<f64> {
        self.time
    }

    pub fn has_a_size(&self) -> bool {
        self.width.is_some() || self.height.is_some()
    }

    pub fn marks(&self) -> &[Mark] {
        self.marks.as_deref().unwrap_or_default()
    }

    pub fn marks_for(&self, photo: &Photo) -> Result<Vec<Mark>> {
        let width = self.width.unwrap_or(photo.width().into());
        let height = self.height.unwrap_or(photo.height().into());
        if width != f64::from(photo.width()) || height != f64::from(photo.height()) {
            return Err(self.line.blame(error!(
                InvalidInput,
                "the record is for a {width}x{height} image, and this one is {}",
                photo.pixels().size()
            )));
        }
        let marks = self.marks.clone();
        marks.ok_or_else(|| {
            self.line.blame(error!(InvalidInput, "the record is an error, with no faces"))
        })
    }

    /// Many tools give boxes as shares of the image, which here would hide one pixel.
    pub fn look_normalised(&self) -> bool {
        let is_tiny = |mark: &Mark| mark.bbox.corners().iter().all(|&edge| edge <= 2.0);
        self.marks().iter().any(is_tiny)
    }
}

impl SourceLine {
    /// Points an error about a record's faces to its line.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::InvalidInput(cause) => {
                error!(InvalidInput, "{}, line {}: {cause}", self.file.display(), self.number)
            }
            other => other,
        }
    }
}

fn marks(faces: &[Object]) -> Result<Vec<Mark>> {
    faces.iter().map(mark_of).collect()
}

pub(crate) fn mark_of(face: &Object) -> Result<Mark> {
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
