//! The one memory of every job: which input, with which settings, gave which outputs.
//!
//! It is a hidden file of JSON Lines beside the outputs, in which a later line replaces an earlier
//! one. It may be published with them, so it names only outputs, and knows inputs by their hashes.

mod entry;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::{Deserialize, Serialize};

pub(super) use entry::{Basis, Entry, Key, Output};

use super::digest::Digest;
use super::settings::Settings;
use crate::Result;
use crate::error::InFile;
use crate::files::{OWN_PREFIX, Staged, folder_of, hidden_beside};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    Format(u64),
    Settings { id: Digest, values: Settings },
    Entry(Entry),
    Forget(Key),
}

pub(super) struct Manifest {
    /// `None` if it is only remembered for this run.
    path: Option<PathBuf>,
    settings: HashMap<Digest, Settings>,
    /// Each with the number of its line, so that a rewritten file keeps their order.
    entries: HashMap<Key, (usize, Entry)>,
    /// The entry that wrote each output last.
    owners: HashMap<PathBuf, Key>,
    entry_lines: usize,
    /// These wait for the first entry, so that a job that writes nothing leaves nothing.
    unwritten: Vec<Line>,
    is_changed: bool,
}

impl Manifest {
    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join(format!("{OWN_PREFIX}manifest.jsonl"))
    }

    pub fn path_beside(file: &Path) -> PathBuf {
        hidden_beside(file, "manifest.jsonl")
    }

    /// One that is not there is empty.
    pub fn open(path: &Path) -> Result<Self> {
        match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Self::empty(path)),
            file => Self::read(path, &file.in_file(path)?).in_file(path),
        }
    }

    fn empty(path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..Self::unsaved() }
    }

    pub fn unsaved() -> Self {
        Self {
            path: None,
            settings: HashMap::new(),
            entries: HashMap::new(),
            owners: HashMap::new(),
            entry_lines: 0,
            unwritten: vec![Line::Format(FORMAT)],
            is_changed: false,
        }
    }

    /// A torn line is passed over. Its files are then not known to be ours, which is safe.
    fn read(path: &Path, file: &File) -> Result<Self> {
        let mut manifest = Self::empty(path);
        for text in BufReader::new(file).split(b'\n') {
            match serde_json::from_slice(&text?) {
                Ok(Line::Format(format)) => {
                    ensure!(
                        format == FORMAT,
                        InvalidInput,
                        "it is of format {format}, which this release does not read"
                    );
                }
                Ok(line) => manifest.apply(line),
                Err(_) => {}
            }
        }
        Ok(manifest)
    }

    pub fn is_saved(&self) -> bool {
        self.path.is_some()
    }

    pub fn get(&self, key: Key) -> Option<&Entry> {
        self.entries.get(&key).map(|(_, entry)| entry)
    }

    pub fn owner_of(&self, output: &Path) -> Option<&Entry> {
        self.get(*self.owners.get(output)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|(_, entry)| entry)
    }

    pub fn settings_of(&self, entry: &Entry) -> Option<&Settings> {
        self.settings.get(&entry.settings)
    }

    /// Returns what entries call them.
    pub fn add_settings(&mut self, values: &Settings) -> Digest {
        let id = Digest::of(values.to_text().as_bytes());
        if self.settings.insert(id, values.clone()).is_none() {
            self.unwritten.push(Line::Settings { id, values: values.clone() });
        }
        id
    }

    pub fn put(&mut self, entry: Entry) -> Result<()> {
        if self.get(entry.key) == Some(&entry) { Ok(()) } else { self.add(Line::Entry(entry)) }
    }

    pub fn forget(&mut self, key: Key) -> Result<()> {
        if self.get(key).is_none() { Ok(()) } else { self.add(Line::Forget(key)) }
    }

    /// Leaves out the lines that later ones have replaced.
    pub fn close(self) -> Result<()> {
        let has_spare_lines = self.is_changed && self.entry_lines > self.entries.len();
        let Some(path) = self.path.clone().filter(|_| has_spare_lines) else { return Ok(()) };
        drop(self);
        // Read again, since another run may share the folder.
        let lock = locked(&path).in_file(&path)?;
        let Self { settings, entries, .. } = Self::read(&path, &lock).in_file(&path)?;
        let mut entries: Vec<(usize, Entry)> = entries.into_values().collect();
        entries.sort_by_key(|(line, _)| *line);
        let settings = settings.into_iter().map(|(id, values)| Line::Settings { id, values });
        let entries = entries.into_iter().map(|(_, entry)| Line::Entry(entry));
        let lines = [Line::Format(FORMAT)].into_iter().chain(settings).chain(entries);
        let staged = Staged::write(&path, |file| {
            let mut output = BufWriter::new(file);
            for line in lines {
                output.write_all(line.to_text().as_bytes())?;
            }
            Ok(output.flush()?)
        })?;
        // On Windows another run that has it open stops this, and the spare lines do no harm.
        staged.replace_held(lock).or_else(|error| if cfg!(windows) { Ok(()) } else { Err(error) })
    }

    fn add(&mut self, line: Line) -> Result<()> {
        if let Some(path) = &self.path {
            // The line break ends a line that a killed run may have torn.
            let opening = if self.is_changed { "" } else { "\n" };
            let lines = self.unwritten.iter().chain([&line]).map(Line::to_text);
            let text = opening.to_owned() + &lines.collect::<String>();
            // Until a write is known to be whole, the next one starts a new line.
            self.is_changed = false;
            let mut file = locked(path).in_file(path)?;
            file.seek(SeekFrom::End(0))
                .and_then(|_| file.write_all(text.as_bytes()))
                .in_file(path)?;
            self.unwritten.clear();
            self.is_changed = true;
        }
        self.apply(line);
        Ok(())
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Format(_) => {}
            Line::Settings { id, values } => drop(self.settings.insert(id, values)),
            Line::Forget(key) => self.remove(key),
            Line::Entry(entry) => {
                self.remove(entry.key);
                for name in entry.outputs.iter().map(Output::name) {
                    let earlier = self.owners.insert(name.clone(), entry.key);
                    // Another input's output was replaced, so that input is no longer done.
                    if let Some((_, other)) = earlier.and_then(|key| self.entries.get_mut(&key)) {
                        other.outputs.retain(|output| output.name() != name);
                        other.basis = None;
                    }
                }
                self.entry_lines += 1;
                self.entries.insert(entry.key, (self.entry_lines, entry));
            }
        }
    }

    fn remove(&mut self, key: Key) {
        for output in self.entries.remove(&key).into_iter().flat_map(|(_, entry)| entry.outputs) {
            self.owners.remove(&output.name());
        }
    }
}

impl Line {
    fn to_text(&self) -> String {
        serde_json::to_string(self).expect("it holds only text and numbers") + "\n"
    }
}

/// Waits for any other run to finish its line, or its rewriting.
fn locked(path: &Path) -> std::io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    loop {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Where a file system has no locks, the run goes on without one.
        if file.lock().is_err() || Handle::from_file(file.try_clone()?)? == Handle::from_path(path)?
        {
            return Ok(file);
        }
    }
}
