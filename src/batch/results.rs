//! Where a job's records go: a stream, or a file that a later run can continue.
//!
//! JSON Lines is written in place. Any other format is first written as JSON Lines, to a journal
//! beside it, and appears only when it is complete.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use super::guard::Guard;
use super::settings::Settings;
use super::{Existing, Finished, Job};
use crate::error::InFile;
use crate::files::{self, OWN_PREFIX, Staged};
use crate::report::{Format, Record, Writer};
use crate::{Remedy, Result};

/// The stored setting from which the records' relative paths start. It may differ between runs.
const DIRECTORY: &str = "directory";

pub(super) struct Results {
    writer: Writer<Box<dyn Write + Send>>,
    whole: Option<WholeFile>,
}

/// A file that is made from the journal at the end.
struct WholeFile {
    path: PathBuf,
    format: Format,
    bom: bool,
    existing: Existing,
    journal_path: PathBuf,
    journal: File,
}

/// What a resumed run starts from.
#[derive(Default)]
pub(super) struct Earlier {
    pub finished: Finished,
    pub directory: PathBuf,
}

fn writer<W: Write>(format: Format, bom: bool, output: W) -> Result<Writer<W>> {
    let writer = Writer::new(format, output)?;
    Ok(if bom { writer.with_bom() } else { writer })
}

impl Results {
    pub fn stream(format: Format, bom: bool, output: Box<dyn Write + Send>) -> Result<Self> {
        Ok(Self { writer: writer(format, bom, output)?, whole: None })
    }

    pub fn open(path: &Path, job: &Job, guard: &Guard) -> Result<(Self, Earlier)> {
        let Job { format, bom, existing, .. } = *job;
        ensure!(!path.is_dir(), InvalidOption, "it is a folder, and the results are one file");
        if path.exists() && !path.is_file() {
            ensure!(
                existing != Existing::Resume,
                InvalidOption,
                "a pipe or a device cannot be resumed"
            );
            let device = File::options().write(true).open(path)?;
            return Ok((Self::stream(format, bom, Box::new(device))?, Earlier::default()));
        }
        let journal_path = journal_of(path, format);
        for output in [path, &journal_path, &settings_of(&journal_path)] {
            guard.check(output)?;
        }
        if path.is_file() {
            check_replaceable(existing, &journal_path)?;
        }

        let (journal, earlier) = open_journal(&journal_path, job)?;
        let writer = Writer::new(Format::JsonLines, Box::new(journal.try_clone()?) as Box<_>)?;
        // A link is written through, and stays a link.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let whole = WholeFile { path, format, bom, existing, journal_path, journal };
        Ok((Self { writer, whole: (format != Format::JsonLines).then_some(whole) }, earlier))
    }

    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.writer.write(record)
    }

    /// A stream is closed properly even if the job was cut short.
    pub fn finish(self, is_complete: bool) -> Result<()> {
        self.writer.finish()?;
        match self.whole {
            Some(whole) if is_complete => whole.finish(),
            _ => Ok(()),
        }
    }
}

fn check_replaceable(existing: Existing, journal_path: &Path) -> Result<()> {
    let can_resume = journal_path.exists();
    match existing {
        Existing::Refuse if can_resume => {
            Err(error!(OutputExists, "it exists").with_remedy(Remedy::ResumeOrOverwrite))
        }
        Existing::Refuse => Err(error!(OutputExists, "it exists").with_remedy(Remedy::Overwrite)),
        Existing::Resume if !can_resume => {
            let error =
                error!(OutputExists, "it exists, and no run left a journal to resume it from");
            Err(error.with_remedy(Remedy::Overwrite))
        }
        Existing::Resume | Existing::Overwrite => Ok(()),
    }
}

fn journal_of(results: &Path, format: Format) -> PathBuf {
    if format == Format::JsonLines {
        return results.to_owned();
    }
    let mut name = std::ffi::OsString::from(OWN_PREFIX);
    name.push(results.file_name().unwrap_or_default());
    results.with_file_name(name).with_added_extension("jsonl")
}

fn settings_of(journal: &Path) -> PathBuf {
    journal.with_added_extension("settings.json")
}

/// The settings that a file of results was begun with, if it has any records.
pub(super) fn stored_settings(results: &Path, format: Format) -> Option<Settings> {
    let journal = journal_of(results, format);
    let has_records = journal.metadata().is_ok_and(|file| file.len() > 0);
    read_settings(&settings_of(&journal)).ok().filter(|_| has_records)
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

/// Locked, and ready for appending.
fn open_journal(path: &Path, job: &Job) -> Result<(File, Earlier)> {
    fs::create_dir_all(files::folder_of(path))?;
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    // Of two runs that start at once, only one makes the results.
    options.create_new(job.existing == Existing::Refuse && job.format == Format::JsonLines);
    let mut file = options.open(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Staged::exists(path),
        _ => cause.into(),
    })?;
    // Where a file system has no locks, the run goes on without one.
    let is_busy = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    ensure!(!is_busy, OutputExists, "another run is writing to it");

    let mut settings = Settings::of(job);
    let beside = settings_of(path);
    let mut earlier = Earlier::default();
    if job.existing == Existing::Resume && file.metadata()?.len() > 0 {
        let stored = read_settings(&beside)?;
        settings.check_continues(&stored)?;
        earlier.directory = stored.get(DIRECTORY).unwrap_or_default().into();
        earlier.finished = Finished::parse(BufReader::new(&file))?;
        file.set_len(earlier.finished.whole_bytes)?;
    } else {
        // Emptied first, so that old records are never found beside new settings.
        file.set_len(0)?;
        file.sync_data()?;
        let directory = job.relative_to.as_deref().unwrap_or(Path::new("."));
        settings.set(DIRECTORY, files::normalised(directory).display());
        files::write_atomically(&beside, settings.to_text().as_bytes())?;
    }
    file.seek(io::SeekFrom::End(0))?;
    Ok((file, earlier))
}

impl WholeFile {
    fn finish(mut self) -> Result<()> {
        self.journal.rewind()?;
        let staged = Staged::write(&self.path, |file| {
            let mut writer = writer(self.format, self.bom, file)?;
            for line in BufReader::new(&self.journal).lines() {
                let record: Record = serde_json::from_str(&line?).map_err(io::Error::from)?;
                writer.write(&record)?;
            }
            writer.finish().map(drop)
        })?;
        if self.existing == Existing::Refuse {
            staged.create()?
        } else {
            staged.replace()?
        }

        // These described a file of JSON Lines that is now gone.
        let mut outdated = vec![settings_of(&self.path)];
        // A job that resumes may be run again, to add new photos.
        if self.existing != Existing::Resume {
            outdated.extend([settings_of(&self.journal_path), self.journal_path]);
        }
        drop(self.journal);
        for path in outdated.iter().filter(|path| path.exists()) {
            fs::remove_file(path).in_file(path)?;
        }
        Ok(())
    }
}
