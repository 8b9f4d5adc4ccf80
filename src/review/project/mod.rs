//! All that is under review: the inputs with their faces, and the files that keep them.
//!
//! Readers take a snapshot and never wait for a disk. One [`Writer`] at a time saves a change,
//! and only then lets it be seen.

mod input;
mod location;
mod notes;
mod record_file;
mod writer;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(super) use input::{Input, Status};
pub(super) use notes::{Masks, Note};

use self::location::Location;
use self::notes::{Notes, Remembered};
use self::record_file::RecordFile;
use super::faces::Faces;
use crate::batch::{Digest, Halves};
use crate::error::InFile;
use crate::files::{folder_of, normalised, open_regular};
use crate::render::AnonymizeOptions;
use crate::video::is_video;
use crate::{Detector, Result};

/// How long a worker rests when it has nothing to do, and before it tries again to save.
const REST: Duration = Duration::from_millis(50);
const RETRY: Duration = Duration::from_millis(500);

pub(super) struct Project {
    pub job: Halves,
    pub suggester: Detector,
    pub location: Location,
    remembered: Remembered,
    files: Mutex<Files>,
    state: Mutex<State>,
}

struct Files {
    records: RecordFile,
    notes: Notes,
}

/// The right to change a project.
pub(super) struct Writer<'a> {
    project: &'a Project,
    files: MutexGuard<'a, Files>,
}

#[derive(Default)]
pub(super) struct State {
    /// In the order of the file.
    pub inputs: Vec<Arc<Input>>,
    places: HashMap<Digest, usize>,
    /// One counts every change, and the other those that change the copies.
    pub revision: u64,
    pub edition: u64,
    pub masks: AnonymizeOptions,
    /// Why nothing can be saved just now.
    pub problem: Option<String>,
    /// The input that the user is looking at, which is searched first.
    pub wanted: Option<Digest>,
}

/// A panic is one request's error, and leaves nothing half changed.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Project {
    pub fn open(job: Halves, suggester: &Detector) -> Result<Self> {
        let listed = job.inputs()?;
        if let Some(given) = job.given_records() {
            open_regular(given).in_file(given)?;
        } else {
            let named =
                job.named().first().ok_or_else(|| error!(InvalidOption, "it has no input"))?;
            if listed.is_empty() {
                return Err(error!(InvalidInput, "it has no photo or video").in_file(named));
            }
        }
        let location = Location::of(&job)?;
        let path = location.records.clone();
        let mut records = RecordFile::new(&path, &location.base);
        let stored = records.read_if_changed().in_file(&path)?.unwrap_or_default();
        let named = match job.named() {
            [] => stored.iter().map(|(path, _)| location.base.join(path)).collect(),
            named => named.to_vec(),
        };
        if named.is_empty() {
            return Err(error!(InvalidInput, "it has no record").in_file(&path));
        }
        if let Some(output) = job.output()
            && job.writes_a_folder(&named)?
        {
            location.check_apart_from(output)?;
        }

        let (notes, remembered) = Notes::open(&path).in_file(&path)?;
        let masks = match &remembered.masks {
            Some((given, chosen)) if *given == job.masks.into() => chosen.options()?,
            _ => job.masks,
        };
        let project = Self {
            suggester: suggester.until(&job.detector().cancel),
            job,
            location,
            remembered,
            files: Mutex::new(Files { records, notes }),
            state: Mutex::new(State { masks, ..State::default() }),
        };
        let writer = Writer { project: &project, files: locked(&project.files) };
        writer.adopt(stored);
        writer.list(&listed);
        drop(writer);
        Ok(project)
    }

    pub fn detector(&self) -> &Detector {
        self.job.detector()
    }

    pub fn earlier_port(&self) -> Option<u16> {
        self.remembered.port
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn input(&self, key: Digest) -> Result<Arc<Input>> {
        let input = self.state().get(key).filter(|input| input.is_listed).cloned();
        input.ok_or_else(|| error!(NotFound, "this file is no part of the review"))
    }

    /// Those of the job that pass a test, with the one that is wanted first.
    pub fn inputs(&self, passes: impl Fn(&Input) -> bool) -> Vec<Arc<Input>> {
        let state = self.state();
        let passing = state.inputs.iter().filter(|input| input.is_listed && passes(input));
        let mut inputs: Vec<Arc<Input>> = passing.cloned().collect();
        inputs.sort_by_key(|input| Some(input.key) != state.wanted);
        inputs
    }

    /// First it takes in what other programs have made of the records.
    pub fn writer(&self) -> Result<Writer<'_>> {
        let mut writer = Writer { project: self, files: locked(&self.files) };
        writer.catch_up()?;
        Ok(writer)
    }

    /// Does only that, unless a writer is at work and has just done it.
    pub fn notice_changes(&self) {
        if let Ok(files) = self.files.try_lock() {
            // The state has the problem, if there is one.
            let _ = Writer { project: self, files }.catch_up();
        }
    }

    /// For a worker's results, which wait until they can be saved. `None` if the review ends first.
    pub fn insist<T>(&self, mut change: impl FnMut(&mut Writer) -> Result<T>) -> Option<T> {
        loop {
            match self.writer().and_then(|mut writer| change(&mut writer)) {
                Ok(result) => return Some(result),
                Err(_) if self.detector().cancel.is_cancelled() => return None,
                Err(error) => self.state().problem = Some(error.to_string()),
            }
            std::thread::sleep(RETRY);
        }
    }

    /// Until the review ends. `step` returns whether it had anything to do.
    pub fn repeat(&self, mut step: impl FnMut() -> bool) {
        while !self.detector().cancel.is_cancelled() {
            if !step() {
                self.rest();
            }
        }
    }

    pub fn rest(&self) {
        std::thread::sleep(REST);
    }

    /// It is the same for `./a.jpg` and `a.jpg`, and when the records move with their inputs.
    pub fn key_of(&self, spelling: &Path) -> Digest {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| normalised(path));
        let path = real(&self.location.base.join(spelling));
        let way = pathdiff::diff_paths(&path, real(folder_of(&self.location.records)));
        Digest::of_path(&way.unwrap_or(path))
    }

    /// The one that is known by this path, or else a new one.
    fn input_at(&self, spelling: &Path) -> Input {
        let key = self.key_of(spelling);
        if let Some(known) = self.state().get(key) {
            return Input::clone(known);
        }
        let path = self.location.base.join(spelling);
        Input {
            key,
            is_video: is_video(&path, &self.detector().cancel),
            path,
            spelling: spelling.to_owned(),
            name: spelling.to_string_lossy().into_owned(),
            is_listed: false,
            stored: Arc::default(),
            faces: Arc::new(Faces::new(Vec::new())),
            status: Status::Waiting,
            notice: None,
            note: Arc::new(self.remembered.inputs.get(&key).cloned().unwrap_or_default()),
            revision: 0,
        }
    }
}

impl State {
    fn get(&self, key: Digest) -> Option<&Arc<Input>> {
        self.places.get(&key).map(|&place| &self.inputs[place])
    }

    fn put(&mut self, mut input: Input) {
        self.revision += 1;
        input.revision = self.revision;
        let place = *self.places.entry(input.key).or_insert(self.inputs.len());
        match self.inputs.get_mut(place) {
            Some(known) => {
                self.edition += u64::from(!Arc::ptr_eq(&known.stored, &input.stored));
                *known = Arc::new(input);
            }
            None => self.inputs.push(Arc::new(input)),
        }
    }
}
