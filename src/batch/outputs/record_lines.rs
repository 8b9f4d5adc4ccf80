//! A file of JSON Lines that one run at a time adds to, read as each input's group of records.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Result;
use crate::batch::digest::Digest;
use crate::batch::manifest::Key;
use crate::files::{Staged, folder_of};
use crate::report::{Name, without_bom};

pub(super) struct RecordLines {
    pub path: PathBuf,
    /// Locked.
    file: File,
    /// Threads share the file's position.
    reading: Mutex<()>,
}

/// One input's record, or the records of its frames.
pub(in crate::batch) struct Group {
    pub name: PathBuf,
    pub is_failed: bool,
    pub last_frame: Option<u64>,
    /// Whether it has a face that is spared, or that no detector found.
    pub has_hand_marks: bool,
    pub(super) digest: Digest,
    pub(super) bytes: Range<u64>,
}

#[derive(Deserialize)]
struct Line {
    file: String,
    file_hex: Option<String>,
    frame: Option<u64>,
    faces: Option<Vec<Face>>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Face {
    confidence: Option<IgnoredAny>,
    keep: Option<bool>,
}

/// All names in one file start from one folder, so a name tells an input.
pub(super) fn key_of(name: &Path) -> Key {
    Key { input: Digest::of_path(name), set: None }
}

/// The digest of a group, from that of its lines so far. An editor's line ends make no difference.
pub(super) fn with_line(so_far: Option<Digest>, line: &[u8]) -> Digest {
    so_far.unwrap_or(Digest::UNKNOWN).followed_by(line.trim_ascii())
}

/// For fuzzing.
pub(crate) fn is_record_file(bytes: &[u8]) -> bool {
    groups_in(bytes).is_ok()
}

/// A last line that is torn does not count.
fn groups_in(mut input: impl BufRead) -> Result<Vec<Group>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut end = 0;
    let mut whole = Vec::new();
    for number in 1.. {
        whole.clear();
        end += input.read_until(b'\n', &mut whole)? as u64;
        let text = without_bom(&whole);
        let line = serde_json::from_slice::<Line>(text).ok();
        let line = match line.filter(|line| line.faces.is_some() || line.error.is_some()) {
            Some(line) => line,
            None if !text.ends_with(b"\n") => break,
            None if text.trim_ascii().is_empty() => continue,
            None => return Err(error!(InvalidInput, "line {number} is not a record")),
        };
        let name = Name { file: line.file, file_hex: line.file_hex }.to_path();
        let is_failed = line.error.is_some();
        // A video that fails on the way ends with an error.
        let goes_on = line.frame.is_some_and(|frame| frame > 0) || is_failed;
        let earlier =
            groups.pop_if(|last| goes_on && last.last_frame.is_some() && last.name == name);
        let is_by_hand = |face: &Face| face.confidence.is_none() || face.keep == Some(true);
        groups.push(Group {
            name,
            is_failed,
            last_frame: line.frame,
            has_hand_marks: line.faces.iter().flatten().any(is_by_hand)
                || earlier.as_ref().is_some_and(|earlier| earlier.has_hand_marks),
            digest: with_line(earlier.as_ref().map(|earlier| earlier.digest), text),
            bytes: earlier.map_or(end - text.len() as u64, |earlier| earlier.bytes.start)..end,
        });
    }
    Ok(groups)
}

impl RecordLines {
    /// Of two runs that start at once with `must_be_new`, only one makes it.
    pub fn open(path: &Path, must_be_new: bool) -> Result<Self> {
        fs::create_dir_all(folder_of(path))?;
        Ok(Self {
            path: path.to_owned(),
            file: locked(path, must_be_new)?,
            reading: Mutex::new(()),
        })
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    pub fn clear(&mut self) -> Result<()> {
        self.file.set_len(0)?;
        Ok(self.file.sync_data()?)
    }

    pub fn reader(&self) -> Result<BufReader<&File>> {
        (&self.file).rewind()?;
        Ok(BufReader::new(&self.file))
    }

    pub fn names(&self) -> Result<Vec<PathBuf>> {
        Ok(groups_in(self.reader()?)?.into_iter().map(|group| group.name).collect())
    }

    /// Leaves the file ready to be added to: a torn last line is cut off, and a whole one is ended.
    pub fn groups(&mut self) -> Result<Vec<Group>> {
        let mut groups = groups_in(self.reader()?)?;
        let end = groups.last().map_or(0, |last| last.bytes.end);
        if end < self.len()? {
            self.file.set_len(end)?;
        }
        if let Some(last) = groups.last_mut()
            && self.read(end - 1..end)? != b"\n"
        {
            self.append(b"\n")?;
            last.bytes.end += 1;
        }
        Ok(groups)
    }

    pub fn read(&self, part: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (part.end - part.start) as usize];
        let _turn = self.reading.lock();
        (&self.file).seek(SeekFrom::Start(part.start))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns where the lines are.
    pub fn append(&mut self, lines: &[u8]) -> Result<Range<u64>> {
        let start = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(lines)?;
        Ok(start..start + lines.len() as u64)
    }

    /// Replaces it, all at once, by these parts of itself.
    pub fn rewrite(&mut self, parts: impl IntoIterator<Item = Range<u64>>) -> Result<()> {
        let staged = Staged::write(&self.path.canonicalize()?, |file| {
            let mut output = BufWriter::new(file);
            for part in parts {
                output.write_all(&self.read(part)?)?;
            }
            Ok(output.flush()?)
        })?;
        let file = locked(staged.temporary_path(), false)?;
        staged.replace_held(std::mem::replace(&mut self.file, file))
    }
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
