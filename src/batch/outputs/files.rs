//! Puts each input's files in place, and clears those that it no longer has.
//!
//! An input is never written over, and no path is written twice. Only `Overwrite` replaces a file
//! that is not ours, and nothing deletes one: ours are those that the manifest has, unchanged.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Guard;
use crate::batch::Existing;
use crate::batch::digest::Digest;
use crate::batch::manifest::{Basis, Entry, Key, Manifest, Output};
use crate::batch::naming::{Names, Target};
use crate::batch::pipeline::Pipeline;
use crate::batch::settings::Settings;
use crate::batch::sources::{Places, Source};
use crate::batch::work::Work;
use crate::error::InFile;
use crate::files::{Staged, folder_of, is_dash};
use crate::{Error, Remedy, Result};

pub(in crate::batch) struct Files {
    pub manifest: Manifest,
    /// The manifest's own, from which it names outputs.
    pub folder: PathBuf,
    pub(super) settings: Settings,
    pub(super) hides_faces: bool,
    pub(super) guard: Arc<Guard>,
    /// The outputs of the inputs that this run has done, or has found done.
    pub(super) claimed: HashSet<PathBuf>,
    pub(super) places: Places,
    existing: Existing,
    settings_id: Digest,
}

/// Why a file that exists is not replaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Edited,
    Foreign,
    OfAnotherInput,
}

impl Obstacle {
    fn reason(self) -> &'static str {
        match self {
            Self::Edited => "it was changed since it was written",
            Self::Foreign => "it exists, and no run is known to have written it",
            Self::OfAnotherInput => "it was written for another input",
        }
    }

    pub(super) fn error(self, path: &Path) -> Error {
        let doubt = if self == Self::OfAnotherInput { "" } else { ", so it may show faces" };
        let error = error!(OutputExists, "{}{doubt}", self.reason());
        error.with_remedy(Remedy::Overwrite).in_file(path)
    }
}

impl Files {
    pub fn open(pipeline: &Pipeline, settings: Settings, guard: Arc<Guard>) -> Result<Self> {
        let merges = pipeline.sink.merges_files();
        let existing = if merges { Existing::Overwrite } else { pipeline.config.existing };
        let (folder, path) = match &pipeline.target {
            Some(Target::Folder { folder, .. }) if !merges => {
                (folder.as_path(), Some(Manifest::path_in(folder)))
            }
            // One file gets a manifest only when it is to be continued.
            Some(Target::File(file)) => {
                let path = Manifest::path_beside(file);
                let folder = file.parent().unwrap_or(file);
                (folder, (existing.continues() || path.exists()).then_some(path))
            }
            _ => (Path::new(""), None),
        };
        let mut manifest =
            path.as_deref().map_or_else(|| Ok(Manifest::unsaved()), Manifest::open)?;
        Ok(Self {
            settings_id: manifest.add_settings(&settings),
            manifest,
            folder: folder.to_owned(),
            settings,
            hides_faces: pipeline.sink.hides_faces(),
            guard,
            claimed: HashSet::new(),
            places: Places::default(),
            existing,
        })
    }

    /// An entry for this input that has no outputs yet.
    pub fn new_entry(&mut self, source: &Source, names: &Names) -> Entry {
        let input = &source.path;
        let folder = if is_dash(input) { PathBuf::new() } else { self.way_to(folder_of(input)) };
        let first = names.path(1);
        let key = Key {
            input: Digest::of_path(&folder.join(input.file_name().unwrap_or_default())),
            set: first.file_name().map(|name| Digest::of_path(name.as_ref())),
        };
        Entry { folder: Some(Digest::of_path(&folder)), ..Entry::unfinished(key, self.settings_id) }
    }

    /// From the outputs, so that it stays the same when they and the inputs are moved together.
    pub(super) fn way_to(&mut self, folder: &Path) -> PathBuf {
        let here = self.places.of_folder(&self.folder.join(".")).to_owned();
        let there = self.places.of_folder(folder);
        pathdiff::diff_paths(there, here).unwrap_or_else(|| there.to_owned())
    }

    pub fn name_of<'a>(&self, output: &'a Path) -> &'a Path {
        output.strip_prefix(&self.folder).unwrap_or(output)
    }

    /// Fails for a path that this run may not write, whatever the file there holds.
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

    /// Checks all of an input's files before it moves any.
    pub fn deliver(&mut self, source: &Source, work: &mut Work) -> Result<()> {
        let Some(names) = work.names.clone() else { return Ok(()) };
        let mut entry = Entry { basis: work.basis, ..self.new_entry(source, &names) };
        let before = self.entry_before(entry.key, &names, work.basis.as_ref()).cloned();
        let mut accepted = Vec::new();
        for file in std::mem::take(&mut work.files) {
            self.check(&file.path)?;
            let name = self.name_of(&file.path);
            let contents = Digest::of_file(file.temporary_path()).in_file(&file.path)?;
            let obstacle =
                self.obstacle(&file.path, contents, before.as_ref(), work.basis.as_ref());
            match obstacle {
                Some(obstacle) if self.hides_faces || obstacle == Obstacle::OfAnotherInput => {
                    return Err(obstacle.error(&file.path));
                }
                Some(obstacle) => {
                    work.note(format!("kept {}: {}", file.path.display(), obstacle.reason()));
                    if obstacle == Obstacle::Edited {
                        entry.outputs.push(Output::new(name, contents));
                    } else {
                        work.disown(&file.path);
                        entry.basis = None;
                    }
                }
                None => {
                    entry.outputs.push(Output::new(name, contents));
                    accepted.push(file);
                }
            }
        }

        // The manifest comes first, so that a kill leaves no file of ours that it does not know.
        let old_outputs = before.as_ref().map_or(&[][..], |before| &before.outputs);
        let both = [old_outputs, &entry.outputs].concat();
        let basis = entry.basis.filter(|_| old_outputs.is_empty());
        self.manifest.put(Entry { basis, outputs: both, ..entry.clone() })?;
        for file in accepted {
            if self.existing == Existing::Refuse { file.create()? } else { file.replace()? }
        }
        self.claim(&entry);
        if let Some(before) = before {
            // It deletes nothing, so the old files stay in the manifest for a later run to clear.
            if self.existing == Existing::Refuse && self.has_others(&before) {
                return Ok(());
            }
            self.clear(&before)?.into_iter().for_each(|notice| work.note(notice));
            if before.key != entry.key {
                self.manifest.forget(before.key)?;
            }
        }
        self.manifest.put(entry)
    }

    /// An input that was moved, or whose outputs were, is known by its contents.
    pub(super) fn entry_before(
        &self,
        key: Key,
        names: &Names,
        basis: Option<&Basis>,
    ) -> Option<&Entry> {
        let contents = |basis: &Basis| basis.file.digest;
        let is_same = |entry: &&Entry| {
            basis.is_some() && entry.basis.as_ref().map(contents) == basis.map(contents)
        };
        let first = names.path(1);
        let moved = || self.manifest.owner_of(self.name_of(&first)).filter(is_same);
        self.manifest.get(key).or_else(moved)
    }

    pub(super) fn claim(&mut self, entry: &Entry) {
        self.claimed.extend(entry.outputs.iter().map(|output| self.folder.join(output.name())));
    }

    fn obstacle(
        &self,
        path: &Path,
        wanted: Digest,
        before: Option<&Entry>,
        basis: Option<&Basis>,
    ) -> Option<Obstacle> {
        if !self.existing.continues() || path.symlink_metadata().is_err() {
            return None;
        }
        let name = self.name_of(path);
        let found = Digest::of_file(path).ok();
        let owner = self.manifest.owner_of(name);
        match before.filter(|before| owner.is_some_and(|owner| owner.key == before.key)) {
            _ if found == Some(wanted) => None,
            Some(before) => {
                // Nothing is lost with a mere copy of the input.
                let is_input = |found| basis.is_some_and(|basis| basis.file.digest == found);
                let is_ours =
                    found.is_some_and(|found| before.wrote(name, found) || is_input(found));
                (!is_ours).then_some(Obstacle::Edited)
            }
            None if owner.is_some() => Some(Obstacle::OfAnotherInput),
            None => Some(Obstacle::Foreign),
        }
    }

    /// An entry's files that are still there, and that this run has no use for.
    fn others(&self, entry: &Entry) -> impl Iterator<Item = PathBuf> {
        // A manifest may have come from anywhere.
        let is_below =
            |name: &PathBuf| name.components().all(|part| matches!(part, Component::Normal(_)));
        let paths = entry
            .outputs
            .iter()
            .map(Output::name)
            .filter(is_below)
            .map(|name| self.folder.join(name));
        paths.filter(|path| !self.claimed.contains(path) && path.is_file())
    }

    fn has_others(&self, entry: &Entry) -> bool {
        self.others(entry).next().is_some()
    }

    /// Deletes those files, and returns a notice for each that must stay.
    pub(super) fn clear(&self, entry: &Entry) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for path in self.others(entry).filter(|path| !self.guard.is_input(path)) {
            if entry.wrote(self.name_of(&path), Digest::of_file(&path).in_file(&path)?) {
                fs::remove_file(&path).in_file(&path)?;
                let mut folders = path.ancestors().skip(1).take_while(|own| *own != self.folder);
                // This stops at the first that is not empty.
                let _ = folders.try_for_each(fs::remove_dir);
            } else {
                let reason = Obstacle::Edited.reason();
                notices.push(format!("kept {}, which is out of date: {reason}", path.display()));
            }
        }
        Ok(notices)
    }
}
