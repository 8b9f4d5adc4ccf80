//! What a review remembers beside its records, such as which inputs were checked.
//!
//! It is a hidden file of JSON Lines, in which a later line replaces an earlier one.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::batch::{Digest, Fingerprint};
use crate::error::InFile;
use crate::files::{folder_of, hidden_beside};
use crate::render::AnonymizeOptions;
use crate::report::RecordedFace;
use crate::review::faces::Place;

const FORMAT: u64 = 1;

/// Of one input.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::review) struct Note {
    /// The file that its records are of, and a photo's picture, which outlasts a new rating.
    pub file: Option<Fingerprint>,
    pub picture: Option<Digest>,
    /// The faces that its records had then, or have been given here since.
    pub faces: Option<Digest>,
    /// How often the file has changed. An edit that was made of an earlier one is refused.
    pub generation: u64,
    /// How many frames it has, if the records have them all.
    pub frames: Option<usize>,
    /// The faces that it had when it was checked.
    pub checked: Option<Digest>,
    /// A photo's weak faces, and what found them.
    pub candidates: Option<(Digest, Vec<RecordedFace>)>,
    pub dismissed: Vec<Place>,
}

/// How faces are hidden, in the command's words.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::review) struct Masks {
    method: String,
    shape: String,
    grow: f32,
    strength: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Line {
    Format(u64),
    Port(u16),
    /// What was chosen on the page holds for as long as the job is given the same.
    Masks {
        given: Masks,
        chosen: Masks,
    },
    Input(Digest, Note),
}

/// It stays locked, so that only one review has these records.
pub(super) struct Notes {
    file: File,
    path: PathBuf,
}

#[derive(Default)]
pub(super) struct Remembered {
    pub port: Option<u16>,
    pub masks: Option<(Masks, Masks)>,
    pub inputs: HashMap<Digest, Note>,
}

impl Notes {
    pub fn open(records: &Path) -> Result<(Self, Remembered)> {
        let path = hidden_beside(records, "review.jsonl");
        let unwritable = |cause| error!(Io, "edits cannot be saved in its folder: {cause}");
        let file = fs::create_dir_all(folder_of(&path))
            .and_then(|()| File::options().read(true).append(true).create(true).open(&path))
            .map_err(unwritable)?;
        let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!is_taken, Io, "another review has it open: use that page, or end it first");
        let mut notes = Self { file, path };
        let remembered = notes.read().in_file(&notes.path)?;
        notes.add(&[Line::Format(FORMAT)])?;
        Ok((notes, remembered))
    }

    /// A torn line is passed over, which at worst leaves an input unchecked.
    fn read(&mut self) -> Result<Remembered> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes)?;
        let mut remembered = Remembered::default();
        for line in bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice) {
            match line {
                Line::Format(format) => {
                    ensure!(
                        format == FORMAT,
                        InvalidInput,
                        "it is of format {format}, which this release does not read"
                    );
                }
                Line::Port(port) => remembered.port = Some(port),
                Line::Masks { given, chosen } => remembered.masks = Some((given, chosen)),
                Line::Input(key, note) => drop(remembered.inputs.insert(key, note)),
            }
        }
        Ok(remembered)
    }

    pub fn add(&mut self, lines: &[Line]) -> Result<()> {
        let mut bytes = Vec::new();
        for line in lines {
            // The break comes first, in case the line before is torn.
            bytes.push(b'\n');
            serde_json::to_writer(&mut bytes, line).map_err(std::io::Error::from)?;
        }
        self.file.write_all(&bytes).in_file(&self.path)
    }
}

impl From<AnonymizeOptions> for Masks {
    fn from(AnonymizeOptions { method, mask, grow, strength }: AnonymizeOptions) -> Self {
        Self { method: method.to_string(), shape: mask.to_string(), grow, strength }
    }
}

impl Masks {
    pub fn options(&self) -> Result<AnonymizeOptions> {
        let Self { method, shape, grow, strength } = self.clone();
        let options =
            AnonymizeOptions { method: method.parse()?, mask: shape.parse()?, grow, strength };
        options.check().map(|()| options)
    }
}
