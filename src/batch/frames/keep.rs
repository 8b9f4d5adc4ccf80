//! Sparing a face, and the same face in every later frame.

use std::fmt;
use std::str::FromStr;

use super::Chosen;
use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::render::Mark;
use crate::{BoundingBox, Error, Photo, Point, Result};

/// Without a track, a face is the same if its box overlaps its last one by this, and it looks alike.
const SAME_PLACE: f32 = 0.3;
/// Two looks differ by at most this share of the first one's contrast.
const SAME_LOOK: f32 = 0.4;
const THUMBNAIL_SIDE: usize = 12;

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

/// One [`Keep`] through one input. It chooses once: in a later frame, the largest face or the one
/// at a point could be someone else's.
pub(super) struct Sparing {
    keep: Keep,
    /// From 1, among the job's.
    number: u64,
    spared: Option<Spared>,
    frames: u64,
}

enum Spared {
    Track(u64),
    /// As it was last seen.
    Face {
        bbox: BoundingBox,
        thumbnail: Vec<u8>,
    },
}

impl Sparing {
    pub fn of_each(keep: &[Keep]) -> Vec<Self> {
        let begin = |(&keep, number)| Self { keep, number, spared: None, frames: 0 };
        keep.iter().zip(1..).map(begin).collect()
    }

    /// Marks its face, if this frame has it.
    pub fn apply(&mut self, chosen: &mut Chosen, photo: Option<&Photo>) {
        let distance = |mark: &Mark| match &self.spared {
            None => self.keep.distance(mark),
            Some(Spared::Track(track)) => Keep::Track(*track).distance(mark),
            Some(Spared::Face { bbox, thumbnail }) => {
                let overlap = bbox.overlap(&mark.bbox);
                let is_same = overlap >= SAME_PLACE
                    && look_alike(thumbnail, &thumbnail_of(mark.bbox, photo?)?);
                is_same.then_some(-overlap)
            }
        };
        let marks = chosen.marks.iter().enumerate();
        let candidates = marks.filter_map(|(index, mark)| Some((index, distance(mark)?)));
        let Some((index, _)) = candidates.min_by(|a, b| a.1.total_cmp(&b.1)) else { return };

        let mark = &mut chosen.marks[index];
        let face = &mut chosen.findings.faces[index];
        mark.keep = true;
        face.keep = true;
        self.frames += 1;
        self.spared = Some(match mark.track {
            Some(track) => Spared::Track(track),
            None => {
                // Its records are tied together, so that one edit can hide it again.
                face.track = chosen.findings.frame.map(|_| self.number);
                let thumbnail = photo.and_then(|photo| thumbnail_of(mark.bbox, photo));
                Spared::Face { bbox: mark.bbox, thumbnail: thumbnail.unwrap_or_default() }
            }
        });
    }

    /// What the user should hear, after all of an input's frames.
    pub fn notice(&self, frames: u64) -> Option<String> {
        let keep = self.keep;
        match self.spared {
            None => Some(format!("no face matches {keep}, so none was spared for it")),
            Some(Spared::Track(track)) => (keep != Keep::Track(track))
                .then(|| format!("the face that is spared for {keep} is {}", Keep::Track(track))),
            Some(Spared::Face { .. }) => (self.frames < frames).then(|| {
                format!(
                    "the face that is spared for {keep} was in {} of {frames} frames",
                    self.frames
                )
            }),
        }
    }
}

fn thumbnail_of(face: BoundingBox, photo: &Photo) -> Option<Vec<u8>> {
    let [left, top, right, bottom] = face.clipped(photo.pixels().size())?.corners().map(f64::from);
    let area = Rect { left, top, right, bottom };
    Some(resample_to_bytes(photo.pixels(), area, Size::square(THUMBNAIL_SIDE)))
}

fn look_alike(before: &[u8], now: &[u8]) -> bool {
    let mean = before.iter().map(|&value| f32::from(value)).sum::<f32>() / before.len() as f32;
    let contrast: f32 = before.iter().map(|&value| (f32::from(value) - mean).abs()).sum();
    let difference: f32 = before.iter().zip(now).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
    before.len() == now.len() && difference <= SAME_LOOK * contrast
}

impl Keep {
    /// Of the faces that it could mean, it means the one with the least.
    fn distance(self, mark: &Mark) -> Option<f32> {
        match self {
            Self::Largest => Some(-mark.bbox.area()),
            Self::At(point) => {
                mark.bbox.contains(point).then(|| mark.bbox.center().distance(point))
            }
            Self::Track(track) => (mark.track == Some(track)).then_some(0.0),
        }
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
