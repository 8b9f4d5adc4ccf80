//! Where a job's records go: a stream, or a file that a later run can continue.
//!
//! JSON Lines is written in place. Any other format is first written as JSON Lines, to a journal
//! beside it, and appears only when it is complete.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Existing;
use super::guard::Guard;
use super::journal::{Journal, journal_of, remove_if_there, settings_of};
use super::spec::Spec;
use super::update::Update;
use crate::files::Staged;
use crate::report::{Record, Style, Writer};
use crate::{Remedy, Result};

pub(super) enum Results {
    Stream(Writer<Box<dyn Write + Send>>),
    Stored(Stored),
}

pub(super) struct Stored {
    pub journal: Journal,
    /// The file that is made from the journal at the end, unless that is the journal itself.
    whole: Option<PathBuf>,
    style: Style,
    existing: Existing,
    pub update: Option<Update>,
}

impl Results {
    pub fn stream(style: Style, output: Box<dyn Write + Send>) -> Result<Self> {
        Writer::styled(style, output).map(Self::Stream)
    }

    pub fn open(path: &Path, style: Style, spec: &Spec, guard: &Guard) -> Result<Self> {
        let existing = spec.existing;
        ensure!(!path.is_dir(), InvalidOption, "it is a folder, and the results are one file");
        if path.exists() && !path.is_file() {
            ensure!(!existing.continues(), InvalidOption, "a pipe or a device cannot be resumed");
            return Self::stream(style, Box::new(File::options().write(true).open(path)?));
        }
        let journal_path = journal_of(path, spec);
        for output in [path, &journal_path, &settings_of(&journal_path)] {
            guard.check(output)?;
        }
        if path.is_file() {
            check_replaceable(existing, &journal_path)?;
        }
        let is_in_place = journal_path == path;
        let journal = Journal::open(&journal_path, is_in_place, spec)?;
        // A link is written through, and stays a link.
        let whole = (!is_in_place).then(|| path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        Ok(Self::Stored(Stored { journal, whole, style, existing, update: None }))
    }

    pub fn write(&mut self, record: &Record) -> Result<()> {
        match self {
            Self::Stream(_) if record.is_left_out() => Ok(()),
            Self::Stream(writer) => writer.write(record),
            Self::Stored(stored) => stored.journal.append(record),
        }
    }

    /// A stream is closed properly even if the job was cut short.
    pub fn finish(self, is_complete: bool) -> Result<()> {
        match self {
            Self::Stream(writer) => writer.finish().map(drop),
            Self::Stored(stored) if is_complete => stored.finish(),
            Self::Stored(_) => Ok(()),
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
        Existing::Update if !can_resume => Err(error!(
            OutputExists,
            "it exists, and was not begun as a file to update: delete it, or give another"
        )),
        Existing::Resume | Existing::Update | Existing::Overwrite => Ok(()),
    }
}

impl Stored {
    fn finish(mut self) -> Result<()> {
        if let Some(update) = self.update {
            update.finish(&mut self.journal)?;
        }
        let Some(path) = self.whole else { return Ok(()) };
        let staged = Staged::write(&path, |file| {
            let mut writer = Writer::styled(self.style, BufWriter::new(file))?;
            for line in self.journal.reader()?.lines() {
                let record: Record = serde_json::from_str(&line?).map_err(io::Error::from)?;
                if !record.is_left_out() {
                    writer.write(&record)?;
                }
            }
            writer.finish().map(drop)
        })?;
        if self.existing == Existing::Refuse {
            staged.create()?
        } else {
            staged.replace()?
        }

        // These described a file of JSON Lines that is now gone.
        remove_if_there(&settings_of(&path))?;
        // A job that continues may be run again, to add new photos.
        if self.existing.continues() { Ok(()) } else { self.journal.delete() }
    }
}
