//! A hidden file in an output folder that says what was written there, and with which settings.
//!
//! It may be published with the folder, so it holds no input's path and no face's place.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::Result;
use crate::error::InFile;
use crate::files::OWN_PREFIX;
use crate::report::Name;

/// One photo's outputs. A later entry replaces an earlier one.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// The first output, from the folder, whether or not the photo had one.
    #[serde(flatten)]
    first: Name,
    /// The checksum of the settings, which an earlier line has in full.
    run: u32,
    /// Changes with the input's length, and with the faces that were given for it.
    pub basis: u32,
    /// The length of each output.
    pub lengths: Vec<u64>,
    /// The number in each output's name, unless those count from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    numbers: Vec<u64>,
}

impl Entry {
    pub fn numbers(&self) -> Vec<u64> {
        if self.numbers.is_empty() {
            (1..=self.lengths.len() as u64).collect()
        } else {
            self.numbers.clone()
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Entry(Entry),
    Run { run: u32, settings: Settings },
}

pub(super) struct Ledger {
    folder: PathBuf,
    pub settings: Settings,
    run: u32,
    /// Opened for the first entry, so that a job that writes nothing leaves nothing.
    file: Option<File>,
}

/// What earlier runs wrote.
#[derive(Default)]
pub(super) struct History {
    runs: HashMap<u32, Settings>,
    entries: HashMap<PathBuf, Entry>,
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join(format!("{OWN_PREFIX}ledger.jsonl"))
}

impl Ledger {
    pub fn new(folder: &Path, settings: Settings) -> Self {
        Self { folder: folder.to_owned(), run: settings.checksum(), settings, file: None }
    }

    pub fn add(
        &mut self,
        first_output: &Path,
        basis: u32,
        lengths: Vec<u64>,
        mut numbers: Vec<u64>,
    ) -> Result<()> {
        let first = Name::of(first_output.strip_prefix(&self.folder).unwrap_or(first_output));
        if numbers.iter().copied().eq(1..=numbers.len() as u64) {
            numbers.clear();
        }
        let entry = Line::Entry(Entry { first, run: self.run, basis, lengths, numbers });
        self.append(&entry).in_file(&path_in(&self.folder))
    }

    fn append(&mut self, line: &Line) -> std::io::Result<()> {
        let mut text = String::new();
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                // The first newline ends a line that a killed run may have torn.
                let opening = Line::Run { run: self.run, settings: self.settings.clone() };
                text = format!("\n{}\n", serde_json::to_string(&opening)?);
                fs::create_dir_all(&self.folder)?;
                let file = File::options().append(true).create(true).open(path_in(&self.folder))?;
                self.file.insert(file)
            }
        };
        text += &serde_json::to_string(line)?;
        text.push('\n');
        file.write_all(text.as_bytes())
    }
}

impl History {
    /// A torn line is passed over: its files are then ones that no run is known to have written.
    pub fn of(folder: &Path) -> Result<Self> {
        let bytes = match fs::read(path_in(folder)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            outcome => outcome.in_file(&path_in(folder))?,
        };
        let mut history = Self::default();
        for line in bytes.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Line::Entry(entry)) => {
                    history.entries.insert(folder.join(entry.first.to_path()), entry);
                }
                Ok(Line::Run { run, settings }) => {
                    history.runs.insert(run, settings);
                }
                Err(_) => {}
            }
        }
        Ok(history)
    }

    pub fn find(&self, first_output: &Path) -> Option<(&Entry, &Settings)> {
        let entry = self.entries.get(first_output)?;
        Some((entry, self.runs.get(&entry.run)?))
    }
}
