//! Asks the manifest of a folder which inputs are done, and which are gone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::files::Obstacle;
use super::{Files, Standing, Survey};
use crate::Result;
use crate::batch::digest::{Digest, Fingerprint};
use crate::batch::manifest::{Entry, Key};
use crate::batch::naming::{Names, Target};
use crate::batch::pipeline::Pipeline;
use crate::batch::sources::{Library, Source};
use crate::batch::summary::counted;
use crate::error::InFile;
use crate::files::OWN_PREFIX;

/// An input whose files are all there.
struct Finished {
    /// As it should be now, and the key that it has had.
    entry: Entry,
    old_key: Key,
    edited: Vec<PathBuf>,
    new_defaults: Vec<String>,
}

impl Files {
    /// One of the files that an earlier run wrote for this input.
    pub fn earlier_output(&mut self, source: &Source, pipeline: &Pipeline) -> Option<PathBuf> {
        let key = self.new_entry(source, &pipeline.names(source)?).key;
        Some(self.folder.join(self.manifest.get(key)?.outputs.first()?.name()))
    }

    /// With a `library`, the files of inputs that it has lost are deleted. Fails if an input's
    /// files were written with other settings.
    pub fn survey(
        &mut self,
        sources: &[Source],
        pipeline: &Pipeline,
        library: Option<&mut Library>,
    ) -> Result<Survey> {
        let mut inputs = Vec::new();
        for source in sources {
            let names = pipeline.names(source).expect("a job with files has a target");
            inputs.push((source, self.new_entry(source, &names), names));
        }
        let listed: HashSet<Key> = inputs.iter().map(|(_, entry, _)| entry.key).collect();
        let judge = |(source, entry, names)| self.finished(source, entry, &names, pipeline);
        let found: Result<Vec<Option<Finished>>> =
            pipeline.config.detector.in_pool(|| inputs.into_par_iter().map(judge).collect());

        let mut survey = Survey::default();
        let mut edited = Vec::new();
        for finished in found.in_file(pipeline.config.output.as_deref().unwrap_or(&self.folder))? {
            let is_free = |finished: &Finished| {
                let mut paths =
                    finished.entry.outputs.iter().map(|own| self.folder.join(own.name()));
                // Doing the input will report these.
                !paths.any(|path| self.claimed.contains(&path) || self.guard.is_input(&path))
            };
            let Some(finished) = finished.filter(is_free) else {
                survey.standings.push(Standing::ToDo);
                continue;
            };
            survey.standings.push(match finished.edited.first() {
                Some(path) if self.hides_faces => Standing::Blocked(Obstacle::Edited.error(path)),
                _ => Standing::Done,
            });
            edited.extend(finished.edited.into_iter().filter(|_| !self.hides_faces));
            survey.new_defaults.extend(finished.new_defaults);
            self.claim(&finished.entry);
            let is_moved = finished.old_key != finished.entry.key;
            self.manifest.put(finished.entry)?;
            if is_moved {
                self.manifest.forget(finished.old_key)?;
            }
        }
        if let Some(first) = edited.first() {
            let files = counted(edited.len(), "edited file");
            survey.notices.push(format!("kept {files}, such as {}", first.display()));
        }
        if let (Some(library), Some(Target::Folder { root, .. })) = (library, &pipeline.target) {
            self.clear_lost(&listed, root, library, &mut survey)?;
        }
        Ok(survey)
    }

    fn finished(
        &self,
        source: &Source,
        blank: Entry,
        names: &Names,
        pipeline: &Pipeline,
    ) -> Result<Option<Finished>> {
        let first = names.path(1);
        let first = self.name_of(&first);
        let Some(guess) = self.manifest.get(blank.key).or(self.manifest.owner_of(first)) else {
            return Ok(None);
        };
        let Ok(basis) = pipeline.basis(source, guess.basis.as_ref()) else { return Ok(None) };
        let Some(before) = self.entry_before(blank.key, names, Some(&basis)) else {
            return Ok(None);
        };
        let mut outputs = before.outputs.clone();
        let mut edited = Vec::new();
        let mut missing = 0;
        let mut is_undone = false;
        for output in &mut outputs {
            let path = self.folder.join(output.name());
            match Fingerprint::of_file(&path, Some(output.written)) {
                Ok(found) if found.digest == output.written.digest => output.written = found,
                Ok(found) if found.digest == basis.file.digest => is_undone = true,
                Ok(_) => edited.push(path),
                Err(_) => missing += 1,
            }
        }
        let is_all_missing = missing > 0 && missing == outputs.len();
        let Some(stored) = self.manifest.settings_of(before).filter(|_| !is_all_missing) else {
            return Ok(None);
        };
        let new_defaults = self.settings.check_continues(stored);
        if pipeline.config.takes_new_settings && !new_defaults.as_ref().is_ok_and(Vec::is_empty) {
            return Ok(None);
        }
        let new_defaults = new_defaults?;
        let is_in_place = outputs.iter().all(|output| output.name().parent() == first.parent());
        let is_current = before.basis.is_some_and(|before| before.is_same_as(&basis));
        Ok((is_current && is_in_place && missing == 0 && !is_undone).then(|| Finished {
            entry: Entry { settings: before.settings, basis: Some(basis), outputs, ..blank },
            old_key: before.key,
            edited,
            new_defaults: new_defaults.into_iter().map(String::from).collect(),
        }))
    }

    fn clear_lost(
        &mut self,
        listed: &HashSet<Key>,
        root: &Path,
        library: &mut Library,
        survey: &mut Survey,
    ) -> Result<()> {
        let is_of_this_job = |entry: &&Entry| {
            let stored = self.manifest.settings_of(entry);
            stored.is_some_and(|stored| self.settings.check_continues(stored).is_ok())
        };
        let unlisted = self.manifest.entries().filter(|entry| !listed.contains(&entry.key));
        let mut by_folder: HashMap<PathBuf, Vec<Entry>> = HashMap::new();
        for entry in unlisted.filter(is_of_this_job) {
            if let Some(output) = entry.outputs.first() {
                let folder = root.join(output.name()).with_file_name("");
                by_folder.entry(folder).or_default().push(entry.clone());
            }
        }
        for (folder, entries) in by_folder {
            // The manifest has only hashes of the inputs' paths, so those that exist are hashed too.
            let way = self.way_to(&folder);
            let files = folder.read_dir().into_iter().flatten().flatten();
            let present: HashMap<Digest, PathBuf> = files
                .map(|file| (Digest::of_path(&way.join(file.file_name())), file.path()))
                .collect();
            let absent = folder.join(format!("{OWN_PREFIX}absent"));
            // Any other came from another tree, which this job knows nothing of.
            for entry in entries.iter().filter(|entry| entry.folder == Some(Digest::of_path(&way)))
            {
                if library.has_lost(present.get(&entry.key.input).unwrap_or(&absent)) {
                    survey.notices.extend(self.clear(entry)?);
                    self.manifest.forget(entry.key)?;
                    survey.removed += 1;
                }
            }
        }
        Ok(())
    }
}
