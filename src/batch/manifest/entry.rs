//! What the manifest says of one input.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::batch::digest::{Digest, Fingerprint};
use crate::files::with_slashes;
use crate::report::Name;

/// An input, and which set of its outputs is meant: its crops and its copy may share a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::batch) struct Key {
    pub input: Digest,
    /// Of the first output's file name. A file of records has only one set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<Digest>,
}

/// Which input, with which settings, gave which outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::batch) struct Entry {
    #[serde(flatten)]
    pub key: Key,
    /// Of the input's folder, to tell whether a walk would have met it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<Digest>,
    pub settings: Digest,
    /// `None` while the outputs are unfinished.
    pub basis: Option<Basis>,
    /// While they are being replaced, a name is here twice: as it was, and as it will be.
    pub outputs: Vec<Output>,
    /// Of records of frames: where they end, unless they were cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_frame: Option<u64>,
}

/// What an input's outputs were made from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::batch) struct Basis {
    #[serde(flatten)]
    pub file: Fingerprint,
    /// If they were given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faces: Option<Digest>,
    /// Of a still photo that has a record, whose corrections are about its picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Digest>,
}

/// A file, from the manifest's folder, or an input's lines in a file of records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::batch) struct Output {
    #[serde(flatten)]
    name: Name,
    #[serde(flatten)]
    pub written: Fingerprint,
}

impl Entry {
    pub fn unfinished(key: Key, settings: Digest) -> Self {
        Self { key, folder: None, settings, basis: None, outputs: Vec::new(), last_frame: None }
    }

    /// Whether these contents are ones that were written under this name.
    pub fn wrote(&self, name: &Path, contents: Digest) -> bool {
        let is_it = |output: &Output| output.written.digest == contents && output.name() == name;
        self.outputs.iter().any(is_it)
    }
}

impl Basis {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.file.digest == other.file.digest && self.faces == other.faces
    }
}

impl Output {
    pub fn new(name: &Path, written: impl Into<Fingerprint>) -> Self {
        Self { name: Name::of(&with_slashes(name)), written: written.into() }
    }

    pub fn name(&self) -> PathBuf {
        self.name.to_path()
    }
}
