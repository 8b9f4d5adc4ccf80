//! A file of JSON Lines that one run at a time adds to, with its settings beside it.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::settings::Settings;
use super::spec::Spec;
use super::{Existing, Finished};
use crate::Result;
use crate::error::InFile;
use crate::files::{self, OWN_PREFIX, Staged};
use crate::report::{Format, Record};

/// The stored setting from which the records' relative paths start. It may differ between runs.
const DIRECTORY: &str = "directory";

pub(super) struct Journal {
    pub path: PathBuf,
    /// Locked.
    file: File,
    pub directory: PathBuf,
}

/// The results themselves, unless they are in another format or leave some records out.
pub(super) fn journal_of(results: &Path, spec: &Spec) -> PathBuf {
    let is_in_place = spec.format == Format::JsonLines && !spec.choice.has_counts();
    if is_in_place { results.to_owned() } else { hidden_beside(results, "jsonl") }
}

pub(super) fn settings_of(journal: &Path) -> PathBuf {
    journal.with_added_extension("settings.json")
}

pub(super) fn stamps_of(journal: &Path) -> PathBuf {
    hidden_beside(journal, "stamps.json")
}

fn hidden_beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = std::ffi::OsString::from(OWN_PREFIX);
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name).with_added_extension(extension)
}

/// The settings that a journal was begun with, if it has any records.
pub(super) fn stored_settings(journal: &Path) -> Option<Settings> {
    let has_records = journal.metadata().is_ok_and(|file| file.len() > 0);
    read_settings(&settings_of(journal)).ok().filter(|_| has_records)
}

fn read_settings(path: &Path) -> Result<Settings> {
    let unknown = |cause: &dyn std::fmt::Display| {
        error!(
            InvalidInput,
            "cannot resume, as its settings are unknown: {}: {cause}",
            path.display()
        )
    };
    let bytes = fs::read(path).map_err(|cause| unknown(&cause))?;
    let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(text).map_err(|cause| unknown(&cause))
}

impl Journal {
    /// It is emptied, unless the job continues it. `is_result` says that it is the job's own output.
    pub fn open(path: &Path, is_result: bool, spec: &Spec) -> Result<Self> {
        fs::create_dir_all(files::folder_of(path))?;
        // Of two runs that start at once, only one makes the results.
        let file = locked(path, spec.existing == Existing::Refuse && is_result)?;
        let mut settings = Settings::of(spec);
        let beside = settings_of(path);
        let directory = if spec.existing.continues() && file.metadata()?.len() > 0 {
            let stored = read_settings(&beside)?;
            settings.check_continues(&stored)?;
            stored.get(DIRECTORY).unwrap_or_default().into()
        } else {
            // Emptied first, so that old records are never found beside new settings.
            file.set_len(0)?;
            file.sync_data()?;
            remove_if_there(&stamps_of(path))?;
            let directory = spec.directory();
            settings.set(DIRECTORY, directory.display());
            files::write_atomically(&beside, settings.to_text().as_bytes())?;
            directory
        };
        Ok(Self { path: path.to_owned(), file, directory })
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    pub fn reader(&self) -> Result<BufReader<&File>> {
        (&self.file).rewind()?;
        Ok(BufReader::new(&self.file))
    }

    /// Cuts off what is not sure to be whole, unless the last run is known to have ended.
    pub fn finished(&mut self, is_complete: bool) -> Result<Finished> {
        let finished = Finished::parse(self.reader()?, is_complete)?;
        if finished.whole_bytes < self.len()? {
            self.file.set_len(finished.whole_bytes)?;
        }
        Ok(finished)
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        self.file.seek(SeekFrom::End(0))?;
        Ok(self.file.write_all(format!("{record}\n").as_bytes())?)
    }

    /// Replaces it, all at once, by these parts of itself.
    pub fn rewrite(&mut self, parts: impl Iterator<Item = Range<u64>>) -> Result<()> {
        let real = self.path.canonicalize()?;
        let staged = Staged::write(&real, |file| {
            let mut output = BufWriter::new(file);
            let mut bytes = Vec::new();
            for part in parts {
                (&self.file).seek(SeekFrom::Start(part.start))?;
                bytes.resize((part.end - part.start) as usize, 0);
                (&self.file).read_exact(&mut bytes)?;
                output.write_all(&bytes)?;
            }
            Ok(output.flush()?)
        })?;
        let file = locked(staged.temporary_path(), false)?;
        staged.replace()?;
        self.file = file;
        Ok(())
    }

    pub fn delete(self) -> Result<()> {
        drop(self.file);
        [settings_of(&self.path), self.path].iter().try_for_each(|path| remove_if_there(path))
    }
}

pub(super) fn remove_if_there(path: &Path) -> Result<()> {
    if path.exists() { fs::remove_file(path).in_file(path) } else { Ok(()) }
}

fn locked(path: &Path, must_be_new: bool) -> Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false).create_new(must_be_new);
    let file = options.open(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Staged::exists(path),
        _ => cause.into(),
    })?;
    // Where a file system has no locks, the run goes on without one.
    let is_busy = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    ensure!(!is_busy, OutputExists, "another run is writing to it");
    Ok(file)
}
