//! Brings a file of records up to date with the photos as they are now.
//!
//! A hidden file beside it has the size and time of each photo as it was listed. Stale records
//! are dropped before that is written, so a run that is cut short leaves none that looks fresh.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::exclusions::Exclusions;
use super::finished::{Entry, Named, Outcome};
use super::inputs::Input;
use super::journal::{Journal, settings_of, stamps_of};
use super::worker::Worker;
use crate::files::{self, folder_of, normalised};
use crate::report::Name;
use crate::{Error, Result};

/// What is left to do when every photo has its record.
pub(super) struct Update {
    stamps: Stamps,
    /// Each listed photo's place among the records.
    places: HashMap<PathBuf, usize>,
}

/// What an update found.
#[derive(Default)]
pub(super) struct Changes {
    pub to_do: Vec<Input>,
    pub unchanged: usize,
    pub removed: usize,
    /// Paths that could not be looked at. They get no record, and lose none.
    pub unreachable: Vec<(PathBuf, Error)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stamps {
    /// The journal's length when a run last ended.
    complete: Option<u64>,
    photos: Vec<(Name, Stamp)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    /// In nanoseconds, either side of 1970.
    modified: i128,
}

impl Update {
    /// Drops the stale records. `roots` are the paths that were named.
    pub fn begin(
        journal: &mut Journal,
        inputs: Vec<Input>,
        roots: &[PathBuf],
        exclusions: &Exclusions,
        worker: &Worker,
    ) -> Result<(Self, Changes)> {
        // Without them, no record is trusted that could be stale.
        let before: Stamps = fs::read(stamps_of(&journal.path))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let finished = journal.finished(before.complete == Some(journal.len()?))?;
        let stamps_before: HashMap<Name, Stamp> = before.photos.into_iter().collect();
        let begun = fs::metadata(settings_of(&journal.path))?.modified()?;
        let named: Vec<Named> = inputs
            .iter()
            .map(|input| Named { path: &input.path, name: worker.shown(&input.path) })
            .collect();
        let matches = finished.assign(&named, &journal.directory);

        let mut update = Self { stamps: Stamps::default(), places: HashMap::new() };
        let mut changes = Changes::default();
        // `None` for a record of no listed photo.
        let mut is_kept: Vec<Option<bool>> = vec![None; finished.entries.len()];
        for (input, index) in inputs.into_iter().zip(matches) {
            let metadata = match input.metadata() {
                Ok(metadata) => metadata,
                Err(_) if index.is_some() && is_deleted(&input.path) => continue,
                Err(error) => {
                    changes.unreachable.push((input.path, error));
                    continue;
                }
            };
            let stamp = Stamp::of(&metadata)?;
            let is_fresh = |entry: &&Entry| {
                let is_same =
                    stamps_before.get(&Name::of(&entry.name)).map(|before| *before == stamp);
                entry.outcome == Outcome::Done
                    && is_same.unwrap_or_else(|| is_older(&metadata, begun))
            };
            let fresh = index.map(|index| &finished.entries[index]).filter(is_fresh);
            if let Some(index) = index {
                is_kept[index] = Some(fresh.is_some());
            }
            let name = fresh.map_or_else(|| worker.shown(&input.path), |entry| entry.name.clone());
            update.stamps.photos.push((Name::of(&name), stamp));
            update.places.insert(name, update.places.len());
            match fresh {
                Some(_) => changes.unchanged += 1,
                None => changes.to_do.push(input),
            }
        }

        let bases = [journal.directory.clone(), worker.spec.directory()];
        let library = Library::new(roots, exclusions, &changes.unreachable, bases);
        for (entry, is_kept) in
            finished.entries.iter().zip(&mut is_kept).filter(|(_, kept)| kept.is_none())
        {
            let is_gone = update.places.contains_key(&entry.name) || library.has_lost(&entry.name);
            *is_kept = Some(!is_gone);
            changes.removed += usize::from(is_gone);
            let name = Name::of(&entry.name);
            if let Some(&stamp) = stamps_before.get(&name).filter(|_| !is_gone) {
                update.stamps.photos.push((name, stamp));
            }
        }
        if is_kept.contains(&Some(false)) {
            let kept = finished.entries.iter().zip(is_kept).filter(|(_, kept)| *kept == Some(true));
            journal.rewrite(kept.map(|(entry, _)| entry.bytes.clone()))?;
        }
        update.stamps.write(journal)?;
        Ok((update, changes))
    }

    /// Puts the records in the order that a fresh run would give.
    pub fn finish(mut self, journal: &mut Journal) -> Result<()> {
        // A record of no listed photo stays behind the one that it followed.
        let mut place = 0;
        let mut placed = Vec::new();
        for entry in journal.finished(true)?.entries {
            place = self.places.get(&entry.name).map_or(place, |own| own + 1);
            placed.push((place, entry.bytes));
        }
        if !placed.is_sorted_by_key(|(place, _)| *place) {
            placed.sort_by_key(|(place, _)| *place);
            journal.rewrite(placed.into_iter().map(|(_, bytes)| bytes))?;
        }
        self.stamps.complete = Some(journal.len()?);
        self.stamps.write(journal)
    }
}

impl Stamps {
    fn write(&self, journal: &Journal) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(std::io::Error::from)?;
        files::write_atomically(&stamps_of(&journal.path), &bytes)
    }
}

impl Stamp {
    fn of(metadata: &fs::Metadata) -> Result<Self> {
        Ok(Self { size: metadata.len(), modified: nanoseconds(metadata.modified()?) })
    }
}

fn nanoseconds(time: SystemTime) -> i128 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

/// For a record from a run that kept no stamps. A copy can keep an old time of modification, so
/// the time at which the file came to be there counts too.
fn is_older(photo: &fs::Metadata, records_begun: SystemTime) -> bool {
    #[cfg(unix)]
    let arrived = {
        use std::os::unix::fs::MetadataExt;
        Some(i128::from(photo.ctime()) * 1_000_000_000 + i128::from(photo.ctime_nsec()))
    };
    #[cfg(not(unix))]
    let arrived = photo.created().ok().map(nanoseconds);
    let times = [arrived, photo.modified().ok().map(nanoseconds)];
    times.iter().all(|time| time.is_some_and(|time| time <= nanoseconds(records_begun)))
}

fn is_missing(path: &Path) -> bool {
    let is_absence = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    path.symlink_metadata().is_err_and(|cause| is_absence(cause.kind()))
}

/// A drive that is not mounted leaves an empty folder, or none.
fn has_contents(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

fn is_deleted(photo: &Path) -> bool {
    is_missing(photo) && has_contents(folder_of(photo))
}

/// The folders that were really looked through.
struct Library<'a> {
    /// Each as it was named, and in full.
    roots: Vec<(&'a Path, PathBuf)>,
    unreachable: Vec<PathBuf>,
    exclusions: &'a Exclusions,
    /// Where a record's name started from when it was written, and would now.
    bases: [PathBuf; 2],
}

impl<'a> Library<'a> {
    fn new(
        named: &'a [PathBuf],
        exclusions: &'a Exclusions,
        unreachable: &[(PathBuf, Error)],
        bases: [PathBuf; 2],
    ) -> Self {
        let roots = named.iter().filter(|path| has_contents(path));
        Self {
            roots: roots.map(|path| (path.as_path(), normalised(path))).collect(),
            unreachable: unreachable.iter().map(|(path, _)| normalised(path)).collect(),
            exclusions,
            bases,
        }
    }

    /// Whether a photo that was not listed is deleted or excluded, and not merely elsewhere.
    fn has_lost(&self, name: &Path) -> bool {
        let paths = self.bases.each_ref().map(|base| normalised(&base.join(name)));
        if paths.iter().any(|path| self.unreachable.iter().any(|folder| path.starts_with(folder))) {
            return false;
        }
        let is_nowhere = paths.iter().all(|path| is_missing(path));
        let is_lost_from = |path: &PathBuf, (named, root): &(&Path, PathBuf)| {
            let below = path.strip_prefix(root);
            below.is_ok_and(|below| {
                is_nowhere || self.exclusions.cover_any_part(&named.join(below), named)
            })
        };
        is_nowhere && is_deleted(&paths[0])
            || paths.iter().any(|path| self.roots.iter().any(|root| is_lost_from(path, root)))
    }
}
