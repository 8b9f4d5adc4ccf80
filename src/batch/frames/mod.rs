//! From an input to its frames, each with its faces. A photo is an input of one frame.

mod choice;
mod drawn;
mod given;
mod image;
mod keep;
mod pass;
mod pick;
mod video;

use std::time::Duration;

pub use choice::Filter;
pub use keep::Keep;

pub(super) use choice::{Choice, Chosen};
pub(super) use given::{Recount, recount};
pub(super) use image::process_images;
pub(super) use pick::Foreseen;
pub(super) use video::VideoPass;

use crate::render::Mark;
use crate::report::{Findings, SourceLine};
use crate::{Error, Photo};

/// A photo, a page or a frame, as it was decoded.
struct Picture {
    photo: Photo,
    /// `None` where one record stands for the input.
    number: Option<u64>,
    /// In seconds. A page has none.
    time: Option<f64>,
    /// How long a frame of an animation is shown.
    duration: Option<Duration>,
    stored: Stored,
    /// Boxes that were drawn on other frames, and followed to this one.
    followed: Vec<Mark>,
}

/// A video's frame as its copy is to have it, where that is not as it is shown.
#[derive(Default)]
pub(super) struct Stored {
    /// In pixels of another shape, or in HDR.
    pub photo: Option<Photo>,
    /// Its samples in 16 bits.
    pub deep: Option<Vec<u8>>,
}

/// A picture with its chosen faces, as a sink gets it.
pub(super) struct Frame {
    pub photo: Photo,
    pub duration: Option<Duration>,
    pub stored: Stored,
    /// In the order of the record's faces.
    pub marks: Vec<Mark>,
    pub findings: Findings,
    /// Where its faces were read, if they were given.
    line: Option<SourceLine>,
}

impl Picture {
    fn still(photo: Photo) -> Self {
        Self {
            photo,
            number: None,
            time: None,
            duration: None,
            stored: Stored::default(),
            followed: Vec::new(),
        }
    }
}

impl Frame {
    /// Points an error about given faces to their line.
    pub fn blame(&self, error: Error) -> Error {
        match &self.line {
            Some(line) => line.blame(error),
            None => error,
        }
    }
}
