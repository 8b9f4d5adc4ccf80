//! Puts each photo's files in place, and knows which photos an earlier run finished.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Existing;
use super::guard::Guard;
use super::inputs::Input;
use super::ledger::{History, Ledger};
use super::names::Names;
use crate::error::InFile;
use crate::files::Staged;
use crate::{Remedy, Result};

/// One photo's files, ready to be put in place.
pub(super) struct Delivery {
    pub names: Names,
    /// Each with its number among the names, in rising order.
    pub files: Vec<(u64, Staged)>,
    /// As in the ledger.
    pub basis: u32,
}

/// What a resumed run finds for a photo.
pub(super) enum Standing {
    ToDo,
    Done,
    /// Its output exists, but no run is known to have written it.
    Unrecorded,
    /// Its output is only a copy of it.
    Copied,
}

/// Never writes over an input, and never twice to one path.
pub(super) struct Outputs {
    existing: Existing,
    guard: Guard,
    claimed: HashSet<PathBuf>,
    /// Only a folder has one.
    ledger: Option<Ledger>,
}

impl Outputs {
    pub fn new(existing: Existing, guard: Guard, ledger: Option<Ledger>) -> Self {
        Self { existing, guard, claimed: HashSet::new(), ledger }
    }

    /// Fails if the photo's files were written with other settings.
    pub fn standing(
        &mut self,
        input: &Input,
        names: &Names,
        basis: u32,
        history: &History,
    ) -> Result<Standing> {
        let first = names.path(1);
        // These are errors, which doing the photo will report.
        if self.guard.is_input(&first) || self.claimed.contains(&first) || input.len().is_none() {
            return Ok(Standing::ToDo);
        }
        let standing = match history.find(&first) {
            Some((entry, stored)) => {
                let lengths =
                    entry.numbers().into_iter().map(|number| length_of(&names.path(number)));
                match lengths.collect::<Option<Vec<u64>>>() {
                    None => Standing::ToDo,
                    Some(lengths) if lengths == entry.lengths => {
                        self.ledger
                            .iter()
                            .try_for_each(|own| own.settings.check_continues(stored))?;
                        if entry.basis == basis { Standing::Done } else { Standing::ToDo }
                    }
                    Some(_) if input.has_same_bytes_as(&first) => Standing::ToDo,
                    // Someone has edited it since.
                    Some(_) => Standing::Unrecorded,
                }
            }
            None if !first.is_file() => Standing::ToDo,
            None if input.has_same_bytes_as(&first) => Standing::Copied,
            None => Standing::Unrecorded,
        };
        if matches!(standing, Standing::Done | Standing::Unrecorded) {
            self.claimed.insert(first);
        }
        Ok(standing)
    }

    /// Checks all of the files before it moves any. The first is moved last, so that even without
    /// a ledger it marks the photo as finished.
    pub fn deliver(&mut self, Delivery { names, files, basis }: Delivery) -> Result<()> {
        for (_, file) in &files {
            self.check(&file.path)?;
        }
        let lengths: Vec<u64> = files.iter().map(|(_, file)| file.len).collect();
        let numbers: Vec<u64> = files.iter().map(|(number, _)| *number).collect();
        for (_, file) in files.into_iter().rev() {
            let path = file.path.clone();
            if self.existing == Existing::Refuse {
                file.create()?
            } else {
                file.replace()?
            }
            self.claimed.insert(path);
        }
        if self.existing != Existing::Refuse && matches!(names, Names::Numbered { .. }) {
            self.remove_others(&names, numbers.last().copied().unwrap_or(0))?;
        }
        match &mut self.ledger {
            Some(ledger) => ledger.add(&names.path(1), basis, lengths, numbers),
            None => Ok(()),
        }
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        self.guard.check(path)?;
        if self.claimed.contains(path) {
            return Err(error!(OutputExists, "an earlier input has the same output").in_file(path));
        }
        if self.existing == Existing::Refuse && path.symlink_metadata().is_ok() {
            return Err(Staged::exists(path).with_remedy(Remedy::ResumeOrOverwrite));
        }
        Ok(())
    }

    /// The crops of faces that an earlier run found, and this one did not.
    fn remove_others(&self, names: &Names, highest: u64) -> Result<()> {
        let paths = (highest.saturating_add(1)..).map(|number| names.path(number));
        for path in paths.take_while(|path| path.is_file()) {
            if !self.guard.is_input(&path) && !self.claimed.contains(&path) {
                fs::remove_file(&path).in_file(&path)?;
            }
        }
        Ok(())
    }
}

fn length_of(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len())
}
