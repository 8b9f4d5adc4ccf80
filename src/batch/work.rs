//! All that comes of one input, until its turn to be delivered.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::digest::Digest;
use super::manifest::Basis;
use super::naming::Names;
use crate::files::{Staged, is_dash, normalised, with_slashes};
use crate::report::Findings;
use crate::{Cancel, Result, Timings};

/// How records spell a path.
#[derive(Clone)]
pub(super) enum Spelling {
    AsGiven,
    /// Every path starts from this folder.
    RelativeTo(PathBuf),
    /// A relative path starts from this folder, in which the file of records was begun.
    Rebased(PathBuf),
}

pub(super) struct Work {
    /// One for each record.
    pub findings: Vec<Findings>,
    pub names: Option<Names>,
    pub files: Vec<Staged>,
    pub notices: Vec<String>,
    pub basis: Option<Basis>,
    pub picture: Option<Digest>,
    pub tracks: BTreeSet<u64>,
    pub left_clear: usize,
    pub timings: Timings,
    pub cancel: Cancel,
    pub spelling: Spelling,
}

impl Spelling {
    pub fn of(&self, path: &Path) -> PathBuf {
        let base = match self {
            _ if is_dash(path) => None,
            Self::AsGiven => None,
            Self::RelativeTo(base) => Some(base),
            Self::Rebased(base) => Some(base).filter(|_| path.is_relative()),
        };
        let relative =
            base.and_then(|base| pathdiff::diff_paths(normalised(path), normalised(base)));
        with_slashes(relative.as_deref().unwrap_or(path))
    }
}

impl Work {
    pub fn note(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// On the last record.
    pub fn warn(&mut self, warning: Option<String>) {
        if let Some(last) = self.findings.last_mut() {
            last.warnings.extend(warning);
        }
    }

    /// The path of an output, counting from 1.
    pub fn path(&self, number: u64) -> PathBuf {
        self.names.as_ref().expect("a sink that writes files has a target").path(number)
    }

    /// A path as a record shows it.
    pub fn shown(&self, path: &Path) -> String {
        self.spelling.of(path).to_string_lossy().into_owned()
    }

    /// Makes a file that is put in place when its input's turn comes. Returns its path as shown.
    pub fn stage(&mut self, path: &Path, bytes: &[u8]) -> Result<String> {
        self.cancel.check()?;
        if is_dash(path) {
            let mut output = io::stdout().lock();
            output.write_all(bytes)?;
            output.flush()?;
        } else {
            self.files.push(Staged::of_bytes(path, bytes)?);
        }
        Ok(self.shown(path))
    }

    /// Takes a file that was not written out of the records.
    pub fn disown(&mut self, path: &Path) {
        let shown = self.shown(path);
        for findings in &mut self.findings {
            findings.output.take_if(|output| *output == shown);
            for face in &mut findings.faces {
                face.output.take_if(|output| *output == shown);
            }
        }
    }
}
