//! One input's faces: a record for each frame, and the tracks through them.

mod frame;
mod linking;
mod tracks;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use frame::{Frame, face_text, with_fields};
pub(super) use linking::link;
pub(super) use tracks::{Track, tracks_in};

use crate::batch::Digest;
use crate::batch::drawn::{Marks, is_unfollowed};
use crate::render::Mark;
use crate::report::RecordedFace;

/// In pixels. A box is written in hundredths.
const ROUNDING: f64 = 0.025;

/// It is never changed, so a reader needs no lock.
pub(super) struct Faces {
    /// By their numbers. A photo has one.
    pub frames: Vec<Arc<Frame>>,
    pub tracks: Vec<Track>,
    /// Drawn boxes that are still to be followed through their shots.
    pub unfollowed: Marks,
    /// Changes whenever what is hidden does.
    pub digest: Digest,
}

/// Names a face by where it is, which holds across tabs and runs as no number would.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub frame: usize,
    #[serde(rename = "box")]
    pub bbox: [f64; 4],
}

impl Place {
    pub fn of(frame: usize, mark: &Mark) -> Self {
        Self { frame, bbox: RecordedFace::from(*mark).bbox }
    }

    /// The faces that are here, each with its index in the frame.
    pub fn among<'a>(&self, frames: &'a [Arc<Frame>]) -> impl Iterator<Item = (usize, &'a Mark)> {
        let marks = frames.get(self.frame).into_iter().flat_map(|frame| &frame.marks);
        marks.enumerate().filter(|(_, mark)| {
            let own = Self::of(self.frame, mark).bbox;
            own.iter().zip(self.bbox).all(|(a, b)| (a - b).abs() < ROUNDING)
        })
    }
}

impl Faces {
    pub fn new(frames: Vec<Arc<Frame>>) -> Self {
        let mut bytes = Vec::new();
        for frame in &frames {
            bytes.extend((frame.marks.len() as u64).to_le_bytes());
            for mark in &frame.marks {
                bytes.extend(mark.bbox.corners().map(f32::to_le_bytes).as_flattened());
                bytes.push(mark.keep.into());
            }
        }
        let (tracks, unfollowed) = (tracks_in(&frames), unfollowed_in(&frames));
        Self { frames, tracks, unfollowed, digest: Digest::of(&bytes) }
    }

    /// Whether it is a video or an animation, and not a photo or pages.
    pub fn is_moving(&self) -> bool {
        self.frames.first().is_some_and(|frame| frame.time.is_some())
    }
}

fn unfollowed_in(frames: &[Arc<Frame>]) -> Marks {
    let mut unfollowed = Marks::new();
    for (number, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.time.is_some()) {
        let neighbours = [number.wrapping_sub(1), number + 1].map(|own| frames.get(own));
        // One that is drawn in the frame before or after too was followed by hand.
        let is_alone = |mark: &&Mark| {
            let mut others = neighbours.iter().flatten().flat_map(|frame| &frame.marks);
            !others.any(|other| other.track == mark.track && is_unfollowed(other))
        };
        for mark in frame.marks.iter().filter(|mark| is_unfollowed(mark)).filter(is_alone) {
            unfollowed.entry(number as u64).or_default().push(*mark);
        }
    }
    unfollowed
}

/// A number that no track in these frames has.
pub(super) fn unused_track(frames: &[Arc<Frame>]) -> u64 {
    let numbers = frames.iter().flat_map(|frame| &frame.marks).filter_map(|mark| mark.track);
    numbers.max().map_or(1, |highest| highest.wrapping_add(1))
}
