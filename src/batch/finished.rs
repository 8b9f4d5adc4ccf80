//! What an earlier run left in a file of records.

use std::collections::HashMap;
use std::io::BufRead;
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
    /// A path that was given twice has two outcomes.
    outcomes: HashMap<PathBuf, Vec<Outcome>>,
    /// The length of the part of the file that is sure to be complete.
    pub(super) whole_bytes: u64,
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
    /// end, since more of them may have been on their way.
    pub fn parse(mut input: impl BufRead) -> Result<Self> {
        let mut finished = Self::default();
        let mut read = 0;
        let mut animation: Option<PathBuf> = None;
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
            if line.frame.is_some_and(|frame| frame > 0) {
                continue;
            }
            if let Some(path) = animation.take() {
                finished.add(path, Outcome::Done);
                finished.whole_bytes = start;
            }
            let path = Name { file: line.file, file_hex: line.file_hex }.to_path();
            if line.frame.is_some() {
                animation = Some(path);
            } else {
                finished
                    .add(path, if line.error.is_some() { Outcome::Failed } else { Outcome::Done });
                finished.whole_bytes = read;
            }
        }
        Ok(finished)
    }

    fn add(&mut self, path: PathBuf, outcome: Outcome) {
        self.outcomes.entry(path).or_default().push(outcome);
    }

    /// For each photo, the outcome of a record of its own, if there is one. A record is matched by
    /// the name that the photo would get now, or else by where it is, starting from `directory`.
    pub(super) fn assign(mut self, photos: &[Named], directory: &Path) -> Vec<Option<Outcome>> {
        let by_name = photos.iter().map(|photo| self.outcomes.get_mut(&photo.name)?.pop());
        let mut assigned: Vec<Option<Outcome>> = by_name.collect();

        let mut places = Places::default();
        let mut by_place: HashMap<PathBuf, Vec<Outcome>> = HashMap::new();
        for (name, outcomes) in self.outcomes.into_iter().filter(|(_, left)| !left.is_empty()) {
            by_place.entry(places.of(&directory.join(name))).or_default().extend(outcomes);
        }
        for (photo, outcome) in photos.iter().zip(&mut assigned) {
            if outcome.is_none() && !by_place.is_empty() {
                *outcome = by_place.get_mut(&places.of(photo.path)).and_then(Vec::pop);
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
