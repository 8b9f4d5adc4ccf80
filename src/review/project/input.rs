//! A photo or a video under review.

use std::path::PathBuf;
use std::sync::Arc;

use super::Note;
use crate::batch::Digest;
use crate::review::faces::{Faces, Frame};

#[derive(Clone, PartialEq)]
pub(in crate::review) enum Status {
    Waiting,
    /// With how many frames it is expected to have. Its faces are those found so far.
    Searching(Option<u64>),
    Ready,
    Failed(String),
}

/// It is cheap to copy. A change is made to a copy, which a [`Writer`](super::Writer) commits.
#[derive(Clone)]
pub(in crate::review) struct Input {
    /// The page asks for it by this, and never by a path.
    pub key: Digest,
    pub path: PathBuf,
    /// Its path as the records have it, and as the page shows it.
    pub spelling: PathBuf,
    pub name: String,
    pub is_video: bool,
    /// If not, it is no part of this job, and its records are only carried along.
    pub is_listed: bool,
    /// Its records, as they are in the file. Until an edit, they may lack some of its frames.
    pub stored: Arc<[Arc<str>]>,
    pub faces: Arc<Faces>,
    pub status: Status,
    /// Something that the user should hear of it.
    pub notice: Option<String>,
    pub note: Arc<Note>,
    /// The project's, when it last changed.
    pub revision: u64,
}

impl Input {
    /// As they will be in the file too.
    pub fn set_frames(&mut self, frames: Vec<Arc<Frame>>) {
        self.stored = frames.iter().map(|frame| frame.text.clone()).collect();
        self.note_mut().frames = Some(frames.len());
        self.faces = Arc::new(Faces::new(frames));
        self.note_mut().faces = Some(self.faces.digest);
    }

    /// It has no faces until its records are compared with its file again.
    pub fn reset(&mut self, status: Status) {
        self.status = status;
        self.faces = Arc::new(Faces::new(Vec::new()));
    }

    pub fn note_mut(&mut self) -> &mut Note {
        Arc::make_mut(&mut self.note)
    }

    pub fn is_ready(&self) -> bool {
        self.status == Status::Ready
    }

    /// A change that was not made on the page takes the mark away.
    pub fn is_checked(&self) -> bool {
        self.is_ready() && self.note.checked == Some(self.faces.digest)
    }

    pub fn is_a_photo(&self) -> bool {
        !self.is_video && self.faces.frames.len() == 1
    }
}
