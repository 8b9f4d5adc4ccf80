//! The changes that are made to a project.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::notes::Line;
use super::record_file::Records;
use super::{Input, Masks, Status, Writer};
use crate::Result;
use crate::batch::Digest;
use crate::files::{normalised, with_slashes};

impl Writer<'_> {
    /// Saves changed copies of inputs, and then puts them in place of the old ones.
    pub fn commit(&mut self, changed: Vec<Input>) -> Result<()> {
        let state = self.project.state();
        let mut inputs = state.inputs.clone();
        let mut has_new_records = false;
        let mut lines = Vec::new();
        for input in &changed {
            let old = &mut inputs[state.places[&input.key]];
            has_new_records |= !Arc::ptr_eq(&old.stored, &input.stored);
            if old.note != input.note {
                lines.push(Line::Input(input.key, super::Note::clone(&input.note)));
            }
            *old = Arc::new(input.clone());
        }
        drop(state);
        // The records come first, so that a note never vouches for faces that were not saved.
        let has_any = || inputs.iter().any(|input| !input.stored.is_empty());
        if has_new_records || !self.files.records.exists() && has_any() {
            self.files.records.write(inputs.iter().flat_map(|input| &*input.stored))?;
        }
        self.files.notes.add(&lines)?;
        let mut state = self.project.state();
        changed.into_iter().for_each(|input| state.put(input));
        Ok(())
    }

    /// Commits a change to one input, as it is now.
    pub fn change<T>(
        &mut self,
        key: Digest,
        change: impl FnOnce(&mut Input) -> Result<T>,
    ) -> Result<T> {
        let known = self.project.state().get(key).map(|input| Input::clone(input));
        let mut input =
            known.ok_or_else(|| error!(NotFound, "this file is no part of the review"))?;
        let result = change(&mut input)?;
        self.commit(vec![input]).map(|()| result)
    }

    /// A copy of an input, unless its records have changed since this snapshot of it.
    pub fn unchanged(&self, earlier: &Input) -> Option<Input> {
        let now = self.project.input(earlier.key).ok()?;
        Arc::ptr_eq(&now.stored, &earlier.stored).then(|| Input::clone(&now))
    }

    pub fn set_masks(&mut self, chosen: Masks) -> Result<()> {
        let options = chosen.options()?;
        self.files.notes.add(&[Line::Masks { given: self.project.job.masks.into(), chosen }])?;
        let mut state = self.project.state();
        state.edition += u64::from(state.masks != options);
        state.masks = options;
        Ok(())
    }

    pub fn set_port(&mut self, port: u16) -> Result<()> {
        self.files.notes.add(&[Line::Port(port)])
    }

    pub(super) fn catch_up(&mut self) -> Result<()> {
        let read = self.files.records.read_if_changed().map_err(|error| {
            let path = self.project.location.records.display();
            error!(Io, "another program has changed {path}, and it cannot be read: {error}")
        });
        self.project.state().problem = read.as_ref().err().map(ToString::to_string);
        read?.into_iter().for_each(|all| self.adopt(all));
        Ok(())
    }

    /// Takes what the file has now. An input whose records are as they were stays as it is.
    pub(super) fn adopt(&self, all: Vec<Records>) {
        let mut inputs: Vec<Input> =
            self.project.state().inputs.iter().map(|input| Input::clone(input)).collect();
        let mut stored: HashMap<Digest, Vec<Arc<str>>> = HashMap::new();
        for (spelling, texts) in all {
            let input = self.project.input_at(&spelling);
            stored.entry(input.key).or_default().extend(texts);
            if input.revision == 0 {
                self.project.state().put(input.clone());
                inputs.push(input);
            }
        }
        for mut input in inputs {
            let texts = stored.remove(&input.key).unwrap_or_default();
            if *input.stored != *texts {
                if self.project.job.named().is_empty() {
                    input.is_listed = !texts.is_empty();
                }
                input.stored = texts.into();
                input.reset(Status::Waiting);
                self.project.state().put(input);
            }
        }
    }

    /// Makes these the job's inputs, and names each from the folder that it was found in.
    pub(super) fn list(&self, paths: &[PathBuf]) {
        for path in paths {
            let mut input = self.project.input_at(&self.project.location.spelling_of(path));
            let below = match self.project.job.named() {
                [folder] if folder.is_dir() => path.strip_prefix(folder).ok(),
                _ => None,
            };
            input.name = with_slashes(below.unwrap_or(path)).to_string_lossy().into_owned();
            input.path = normalised(path);
            input.is_listed = true;
            self.project.state().put(input);
        }
    }
}
