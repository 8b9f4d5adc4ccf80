//! What a sink is given.

use std::time::Duration;

use crate::render::Mark;
use crate::report::{Findings, SourceLine};
use crate::{Error, Photo};

/// A video's frame as its copy is to have it, where that is not as it is shown.
#[derive(Default)]
pub(in crate::batch) struct Stored {
    /// In pixels of another shape, or in HDR.
    pub photo: Option<Photo>,
    /// Its samples in 16 bits.
    pub deep: Option<Vec<u8>>,
}

/// A picture with its chosen faces, as a sink gets it.
pub(in crate::batch) struct Frame {
    pub photo: Photo,
    pub duration: Option<Duration>,
    pub stored: Stored,
    /// In the order of the record's faces.
    pub marks: Vec<Mark>,
    pub findings: Findings,
    /// Where its faces were read, if they were given.
    pub line: Option<SourceLine>,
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
