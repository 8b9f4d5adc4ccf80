//! The file of records, which other programs may change while it is under review.

use std::fs::{self, Metadata};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::InFile;
use crate::files::{Staged, open_regular};
use crate::report::{FacesFile, Name, Object, each_item, parsed, plain_text};
use crate::{Error, Result};

/// A file's length and time.
type Version = (u64, Option<SystemTime>);

/// The text of records that follow one another, and the path that they name.
pub(super) type Records = (PathBuf, Vec<Arc<str>>);

pub(super) struct RecordFile {
    /// With links followed, so that saving leaves them links.
    path: PathBuf,
    base: PathBuf,
    is_array: bool,
    /// As it was last read or written.
    version: Option<Version>,
}

fn version_of(file: Metadata) -> Version {
    (file.len(), file.modified().ok())
}

impl RecordFile {
    pub fn new(path: &Path, base: &Path) -> Self {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self { path, base: base.to_owned(), is_array: false, version: None }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// `None` if it is as it was, or is not there.
    pub fn read_if_changed(&mut self) -> Result<Option<Vec<Records>>> {
        let version = match open_regular(&self.path) {
            Err(Error::NotFound(_)) => return Ok(None),
            file => Some(version_of(file?.metadata()?)),
        };
        if version == self.version {
            return Ok(None);
        }
        let bytes = fs::read(&self.path)?;
        // A program that saves in place empties it first. To take that in would drop every edit.
        if bytes.is_empty() && self.version.is_some() {
            return Err(error!(InvalidInput, "it is empty"));
        }
        // What `anonymize --faces` would refuse is refused now, and not after an hour's work.
        FacesFile::parse(&self.path, &bytes, &self.base)?;
        let mut all: Vec<Records> = Vec::new();
        each_item(&bytes, |_, item| {
            let record: Object = parsed(item).expect("it was checked");
            let path = Name::in_record(&record)?.to_path();
            match all.last_mut().filter(|(latest, _)| *latest == path) {
                Some((_, texts)) => texts.push(item.get().into()),
                None => all.push((path, vec![item.get().into()])),
            }
            Ok(())
        })?;
        self.is_array = plain_text(&bytes)?.trim_ascii_start().starts_with(b"[");
        self.version = version;
        Ok(Some(all))
    }

    /// Replaces it, whole or not at all.
    pub fn write<'a>(&mut self, records: impl Iterator<Item = &'a Arc<str>>) -> Result<()> {
        let [start, between, end] =
            if self.is_array { ["[\n  ", ",\n  ", "\n]\n"] } else { ["", "\n", "\n"] };
        let staged = Staged::write(&self.path, |file| {
            let mut output = BufWriter::new(file);
            output.write_all(start.as_bytes())?;
            for (index, record) in records.enumerate() {
                write!(output, "{}{record}", if index > 0 { between } else { "" })?;
            }
            output.write_all(end.as_bytes())?;
            Ok(output.flush()?)
        })?;
        // Taken first, so that a change by another program just afterwards shows.
        let version = version_of(staged.temporary_path().metadata().in_file(&self.path)?);
        staged.replace()?;
        self.version = Some(version);
        Ok(())
    }
}
