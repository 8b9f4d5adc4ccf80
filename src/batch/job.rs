//! The description of a job: what to do, to which photos, and where the results go.

use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Run, Summary, start};
use crate::render::{self, AnonymizeOptions, CropOptions, EncodeOptions};
use crate::{Detector, Result, report};

/// What is done with each photo.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Task {
    /// Its record is the result.
    Detect,
    /// Each face becomes a file.
    Crop(CropOptions),
    /// A copy shows the faces.
    Draw,
    /// A copy hides the faces.
    Anonymize(AnonymizeOptions),
}

/// What to do about an output that exists. An input is never written over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Existing {
    /// It is an error.
    #[default]
    Refuse,
    /// It is replaced.
    Overwrite,
    /// What an earlier run finished, with the same settings, is not done again.
    Resume,
}

/// Photos, a [`Task`] and a destination. As a path, `-` is standard input or output.
#[must_use]
pub struct Job {
    pub(super) detector: Detector,
    pub(super) task: Task,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) list: Option<PathBuf>,
    pub(super) faces: Option<PathBuf>,
    pub(super) all_frames: bool,
    pub(super) output: Option<PathBuf>,
    pub(super) existing: Existing,
    pub(super) format: report::Format,
    pub(super) bom: bool,
    pub(super) relative_to: Option<PathBuf>,
    pub(super) crop_format: Option<render::Format>,
    pub(super) encoding: EncodeOptions,
    pub(super) stream: Box<dyn Write + Send>,
}

impl Job {
    /// A job with no inputs yet. It stops early if the detector is [cancelled](Detector::until).
    pub fn new(detector: &Detector, task: Task) -> Self {
        Self {
            detector: detector.clone(),
            task,
            inputs: Vec::new(),
            list: None,
            faces: None,
            all_frames: false,
            output: None,
            existing: Existing::default(),
            format: report::Format::default(),
            bom: false,
            relative_to: None,
            crop_format: None,
            encoding: EncodeOptions::default(),
            stream: Box::new(io::sink()),
        }
    }

    /// Adds images, and folders to walk.
    pub fn inputs(mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.inputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Also takes the paths in a text file, one a line.
    pub fn inputs_from(mut self, list: impl Into<PathBuf>) -> Self {
        self.list = Some(list.into());
        self
    }

    /// Takes the faces from a file of records instead of detecting them. With no other inputs,
    /// every photo in it is done.
    pub fn faces_from(mut self, records: impl Into<PathBuf>) -> Self {
        self.faces = Some(records.into());
        self
    }

    /// Gives each frame of an animation, and each page of a TIFF, a record of its own.
    pub fn all_frames(mut self, enabled: bool) -> Self {
        self.all_frames = enabled;
        self
    }

    /// For [`Task::Detect`], the file of records or the folder of labels. For the other tasks, a
    /// folder in which the inputs' tree is mirrored, or for one image a file.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.output = Some(path.into());
        self
    }

    /// What to do about an output that exists.
    pub fn existing(mut self, existing: Existing) -> Self {
        self.existing = existing;
        self
    }

    /// The format of the records.
    pub fn format(mut self, format: report::Format) -> Self {
        self.format = format;
        self
    }

    /// Starts CSV with a byte-order mark, for Excel.
    pub fn bom(mut self, enabled: bool) -> Self {
        self.bom = enabled;
        self
    }

    /// Makes the paths in records, written or read, relative to this folder.
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.relative_to = Some(folder.into());
        self
    }

    /// The format of crops: by default PNG, or that of the output file.
    pub fn crop_format(mut self, format: render::Format) -> Self {
        self.crop_format = Some(format);
        self
    }

    /// How images are written.
    pub fn encoding(mut self, options: EncodeOptions) -> Self {
        self.encoding = options;
        self
    }

    /// Where the records go when [`output`](Self::output) is not their file. By default, nowhere.
    pub fn records_to(mut self, stream: impl Write + Send + 'static) -> Self {
        self.stream = Box::new(stream);
        self
    }

    /// Checks the job, lists the photos and opens the outputs. After an error no photo was done.
    pub fn start(self) -> Result<Run> {
        start::start(self)
    }

    /// Does the whole job. A photo that fails is counted in the summary, and is no error.
    pub fn run(self) -> Result<Summary> {
        self.start()?.finish()
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Job");
        fields
            .field("task", &self.task)
            .field("inputs", &self.inputs)
            .field("output", &self.output);
        fields.finish_non_exhaustive()
    }
}
