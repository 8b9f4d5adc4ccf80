//! What all of a job's inputs share on their way.

use std::collections::BTreeSet;

use super::config::Config;
use super::digest::Digest;
use super::manifest::Basis;
use super::naming::{Names, Target};
use super::sinks::Sink;
use super::sources::Source;
use super::work::{Spelling, Work};
use crate::report::FacesFile;
use crate::{Result, Timings};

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
