//! A file of records that a later run can continue.
//!
//! JSON Lines is written in place. Any other format is first written as JSON Lines, to a hidden
//! draft beside it, and appears only when it is complete.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, BufRead, BufWriter};
use std::path::{Path, PathBuf};

use super::record_lines::{RecordLines, key_of, with_line};
use super::record_settings::{base_of, settings_of, stored_settings, write_settings};
use super::{Guard, migration};
use crate::batch::Existing;
use crate::batch::config::Config;
use crate::batch::digest::Digest;
use crate::batch::manifest::{Basis, Entry, Key, Manifest, Output};
use crate::batch::settings::Settings;
use crate::files::{Staged, hidden_beside, remove_if_there};
use crate::report::{Format, Record, Style, Writer};
use crate::{Remedy, Result};

/// In the manifest, the file that is made from the draft.
const EXPORT: Key = Key { input: Digest::UNKNOWN, set: None };

pub(super) struct RecordFile {
    /// As it was named.
    pub path: PathBuf,
    pub lines: RecordLines,
    pub manifest: Manifest,
    pub settings_id: Digest,
    /// Where its relative paths start.
    pub base: PathBuf,
    pub new_defaults: BTreeSet<String>,
    /// The names whose records stand, though the job may make those inputs' files again.
    pub current: HashSet<PathBuf>,
    /// Each listed input's place among the records, if they are to be sorted at the end.
    pub order: Option<HashMap<PathBuf, usize>>,
    /// Of the frames of a video that is under way.
    so_far: Option<Digest>,
    style: Style,
    existing: Existing,
}

/// The results themselves, unless they are in another format or leave some records out.
pub(in crate::batch) fn lines_of(results: &Path, config: &Config) -> PathBuf {
    let is_in_place = config.records.format == Format::JsonLines && !config.choice.has_counts();
    if is_in_place { results.to_owned() } else { hidden_beside(results, "jsonl") }
}

impl RecordFile {
    /// It is emptied, unless the job continues it.
    pub fn open(
        path: &Path,
        style: Style,
        settings: &Settings,
        config: &Config,
        guard: &Guard,
    ) -> Result<Self> {
        let existing = config.existing;
        let lines_path = lines_of(path, config);
        for output in [path, &lines_path, &settings_of(&lines_path)] {
            guard.check(output)?;
        }
        if path.is_file() {
            check_replaceable(existing, &lines_path)?;
        }
        let must_be_new = existing == Existing::Refuse && lines_path == path;
        let mut lines = RecordLines::open(&lines_path, must_be_new)?;
        let manifest_path = Manifest::path_beside(&lines_path);
        let mut base = config.records.directory();
        let mut new_defaults = BTreeSet::new();
        let is_continued = existing.continues() && lines.len()? > 0;
        if !is_continued {
            // Emptied first, so that old records are never found beside new settings.
            lines.clear()?;
            remove_if_there(&manifest_path)?;
            migration::forget_stamps(&lines_path)?;
            write_settings(&lines_path, settings.clone(), &base)?;
        }
        let mut manifest = Manifest::open(&manifest_path)?;
        if is_continued {
            let stored = stored_settings(&lines_path)?;
            new_defaults.extend(settings.check_continues(&stored)?.into_iter().map(String::from));
            base = base_of(&lines, &stored, &manifest, base)?;
        }
        let file = Self {
            path: path.to_owned(),
            lines,
            settings_id: manifest.add_settings(settings),
            manifest,
            base,
            new_defaults,
            current: HashSet::new(),
            order: None,
            so_far: None,
            style,
            existing,
        };
        file.check_export()?;
        Ok(file)
    }

    /// Adds the record of a frame that is not its video's last.
    pub fn write_frame(&mut self, record: &Record) -> Result<()> {
        if self.current.contains(&record.file) {
            return Ok(());
        }
        if self.so_far.is_none() {
            self.manifest.put(Entry::unfinished(key_of(&record.file), self.settings_id))?;
        }
        let line = format!("{record}\n");
        self.so_far = Some(with_line(self.so_far, line.as_bytes()));
        self.lines.append(line.as_bytes()).map(drop)
    }

    /// Adds an input's last records. It has no `basis` if it failed.
    pub fn conclude(&mut self, records: &[Record], basis: Option<Basis>) -> Result<()> {
        let so_far = self.so_far.take();
        let Some(last) = records.last().filter(|last| !self.current.contains(&last.file)) else {
            return Ok(());
        };
        let lines: Vec<String> = records.iter().map(|record| format!("{record}\n")).collect();
        let digest =
            lines.iter().fold(so_far, |so_far, line| Some(with_line(so_far, line.as_bytes())));
        // The manifest comes first, so that a record that it lacks is never one of ours.
        if let Ok(findings) = &last.outcome {
            self.manifest.put(Entry {
                basis,
                outputs: digest.map(|digest| Output::new(&last.file, digest)).into_iter().collect(),
                last_frame: findings.frame,
                ..Entry::unfinished(key_of(&last.file), self.settings_id)
            })?;
        }
        self.lines.append(lines.concat().as_bytes()).map(drop)
    }

    /// When every input has its record.
    pub fn finish(mut self) -> Result<()> {
        if let Some(order) = self.order.take() {
            self.sort(&order)?;
        }
        if self.lines.path == self.path {
            return self.manifest.close();
        }
        self.export()?;
        // These described a file of JSON Lines that is now gone.
        remove_if_there(&settings_of(&self.path))?;
        remove_if_there(&Manifest::path_beside(&self.path))?;
        // A job that continues may be run again, to add new photos.
        if self.existing.continues() {
            return self.manifest.close();
        }
        let draft = self.lines.path.clone();
        drop(self);
        let own = [Manifest::path_beside(&draft), settings_of(&draft), draft];
        own.iter().try_for_each(|path| remove_if_there(path))
    }

    /// Puts the records in the order that a fresh run would give.
    fn sort(&mut self, order: &HashMap<PathBuf, usize>) -> Result<()> {
        // A record of no listed input stays behind the one that it followed.
        let mut place = 0;
        let mut placed = Vec::new();
        for group in self.lines.groups()? {
            place = order.get(&group.name).map_or(place, |own| own + 1);
            placed.push((place, group.bytes));
        }
        if placed.is_sorted_by_key(|(place, _)| *place) {
            return Ok(());
        }
        placed.sort_by_key(|(place, _)| *place);
        self.lines.rewrite(placed.into_iter().map(|(_, bytes)| bytes))
    }

    /// Making it again from the draft would undo any edit.
    fn check_export(&self) -> Result<()> {
        let Some(entry) = self.manifest.get(EXPORT).filter(|_| self.path.is_file()) else {
            return Ok(());
        };
        if !entry.wrote(Path::new(""), Digest::of_file(&self.path)?) {
            let error = error!(OutputExists, "it was changed since it was written");
            return Err(error.with_remedy(Remedy::Overwrite));
        }
        Ok(())
    }

    fn export(&mut self) -> Result<()> {
        // A link is written through, and stays a link.
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let staged = Staged::write(&real, |file| {
            let mut writer = Writer::styled(self.style, BufWriter::new(file))?;
            for line in self.lines.reader()?.lines() {
                let record: Record = serde_json::from_str(&line?).map_err(io::Error::from)?;
                if !record.is_left_out() {
                    writer.write(&record)?;
                }
            }
            writer.finish().map(drop)
        })?;
        self.check_export()?;
        let written = Output::new(Path::new(""), Digest::of_file(staged.temporary_path())?);
        self.manifest.forget(EXPORT)?;
        if self.existing == Existing::Refuse {
            staged.create()?
        } else {
            staged.replace()?
        }
        self.manifest
            .put(Entry { outputs: vec![written], ..Entry::unfinished(EXPORT, self.settings_id) })
    }
}

fn check_replaceable(existing: Existing, lines: &Path) -> Result<()> {
    let (reason, remedy) = match (existing, lines.exists()) {
        (Existing::Refuse, true) => ("it exists", Remedy::ResumeOrOverwrite),
        (Existing::Refuse, false) => ("it exists", Remedy::Overwrite),
        (Existing::Resume | Existing::Update, false) => {
            ("it exists, and was not begun as a file to continue", Remedy::Overwrite)
        }
        _ => return Ok(()),
    };
    Err(error!(OutputExists, "{reason}").with_remedy(remedy))
}
