//! What an earlier run left in a file of records.

use std::collections::HashMap;
use std::io::BufRead;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Result;
use crate::files::{folder_of, normalised};
use crate::report::Name;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Done,
    Failed,
}

#[derive(Default)]
pub(crate) struct Finished {
    /// A path that was given twice has two.
    pub(super) entries: Vec<Entry>,
    /// The length of the part of the file that is sure to be complete.
    pub(super) whole_bytes: u64,
}

/// One input's record, or the records of its frames.
pub(super) struct Entry {
    pub name: PathBuf,
    pub outcome: Outcome,
    pub bytes: Range<u64>,
}

#[derive(Deserialize)]
struct Line {
    file: String,
    file_hex: Option<String>,
    frame: Option<u64>,
    faces: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

impl Finished {
    /// A last line without its newline is torn, and does not count. Nor do frames at the very
    /// end, since more of them may have been on their way, unless the file `is_complete`.
    pub fn parse(mut input: impl BufRead, is_complete: bool) -> Result<Self> {
        let mut finished = Self::default();
        let mut read = 0;
        let mut frames: Option<Entry> = None;
        let mut text = Vec::new();
        for number in 1.. {
            text.clear();
            input.read_until(b'\n', &mut text)?;
            if !text.ends_with(b"\n") {
                break;
            }
            let start = read;
            read += text.len() as u64;
            let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&text);
            if text.trim_ascii().is_empty() {
                continue;
            }
            let line = serde_json::from_slice::<Line>(text).ok();
            let line = line.filter(|line| line.faces.is_some() || line.error.is_some());
            let line = line.ok_or_else(|| error!(InvalidInput, "line {number} is not a record"))?;
            let name = Name { file: line.file, file_hex: line.file_hex }.to_path();
            let outcome = if line.error.is_some() { Outcome::Failed } else { Outcome::Done };
            // A video that fails on the way ends with an error.
            let goes_on = line.frame.is_some_and(|frame| frame > 0) || outcome == Outcome::Failed;
            let earlier = frames.take_if(|earlier| goes_on && earlier.name == name);
            finished.entries.extend(frames.take());
            let start = earlier.map_or(start, |earlier| earlier.bytes.start);
            let entry = Entry { name, outcome, bytes: start..read };
            if line.frame.is_some() {
                frames = Some(entry);
            } else {
                finished.entries.push(entry);
            }
        }
        finished.entries.extend(frames.filter(|_| is_complete));
        finished.whole_bytes = finished.entries.last().map_or(0, |entry| entry.bytes.end);
        Ok(finished)
    }

    /// For each photo, an entry of its own, if there is one. An entry is matched by the name that
    /// the photo would get now, or else by where it is, starting from `directory`.
    pub(super) fn assign(&self, photos: &[Named], directory: &Path) -> Vec<Option<usize>> {
        let mut by_name: HashMap<&Path, Vec<usize>> = HashMap::new();
        for (index, entry) in self.entries.iter().enumerate() {
            by_name.entry(&entry.name).or_default().push(index);
        }
        let mut assigned: Vec<Option<usize>> =
            photos.iter().map(|photo| by_name.get_mut(&*photo.name)?.pop()).collect();

        let mut places = Places::default();
        let mut by_place: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (name, left) in by_name.into_iter().filter(|(_, left)| !left.is_empty()) {
            by_place.entry(places.of(&directory.join(name))).or_default().extend(left);
        }
        for (photo, index) in photos.iter().zip(&mut assigned) {
            if index.is_none() && !by_place.is_empty() {
                *index = by_place.get_mut(&places.of(photo.path)).and_then(Vec::pop);
            }
        }
        assigned
    }
}

/// A photo, and what its record would call it.
pub(super) struct Named<'a> {
    pub path: &'a Path,
    pub name: PathBuf,
}

/// One spelling for each place in a folder. The file's own name is left alone, since a link
/// beside its photo has a record of its own.
#[derive(Default)]
struct Places(HashMap<PathBuf, PathBuf>);

impl Places {
    fn of(&mut self, path: &Path) -> PathBuf {
        let real = |folder: &PathBuf| folder.canonicalize().unwrap_or_else(|_| normalised(folder));
        let folder = self.0.entry(folder_of(path).to_owned()).or_insert_with_key(real);
        folder.join(path.file_name().unwrap_or_default())
    }
}
