//! What all of a job's inputs share on their way, and what comes of each.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::config::Config;
use super::manifest::{Basis, Digest};
use super::outputs::{Names, Target};
use super::sinks::Sink;
use super::sources::Source;
use crate::files::{Staged, is_dash, normalised};
use crate::report::{FacesFile, Findings};
use crate::{Cancel, Result, Timings};

pub(super) struct Pipeline {
    pub config: Config,
    pub sink: Box<dyn Sink>,
    /// `None` if the records are the only result.
    pub target: Option<Target>,
    pub faces: Option<FacesFile>,
    pub spelling: Spelling,
    /// Whether a manifest will want to know what each input was.
    pub is_remembered: bool,
}

/// How records spell a path.
#[derive(Clone)]
pub(super) enum Spelling {
    AsGiven,
    /// Every path starts from this folder.
    RelativeTo(PathBuf),
    /// A relative path starts from this folder, in which the file of records was begun.
    Rebased(PathBuf),
}

/// All that came of one input.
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
    spelling: Spelling,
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
        relative.unwrap_or_else(|| path.to_owned())
    }
}

impl Pipeline {
    pub fn names(&self, source: &Source) -> Option<Names> {
        Some(self.target.as_ref()?.names(source, |place| self.sink.names(place, source)))
    }

    /// The input is read, unless its length and times are those of `before`.
    pub fn basis(&self, source: &Source, before: Option<&Basis>) -> Result<Basis> {
        let faces = self.faces.as_ref().map(|faces| Digest::of(&faces.text_of(&source.path)));
        let file = source.fingerprint(before.map(|before| before.file))?;
        Ok(Basis { file, faces, picture: None })
    }

    pub fn begin(&self, source: &Source) -> Result<Work> {
        Ok(Work {
            findings: Vec::new(),
            names: self.names(source),
            files: Vec::new(),
            notices: Vec::new(),
            basis: self.is_remembered.then(|| self.basis(source, None)).transpose()?,
            picture: None,
            tracks: BTreeSet::new(),
            left_clear: 0,
            timings: Timings::default(),
            cancel: self.config.detector.cancel.clone(),
            spelling: self.spelling.clone(),
        })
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
