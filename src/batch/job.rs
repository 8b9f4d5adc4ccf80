//! The description of a job: what to do, to which photos, and where the results go.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use super::spec::Spec;
use super::{Filter, Keep, Run, Summary, start};
use crate::render::{self, AnonymizeOptions, CropOptions, EncodeOptions};
use crate::{Detector, Result, report};

/// What is done with each photo.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Task {
    /// Its record is the result.
    Detect,
    /// Each face becomes a file, or in a video each track.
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
    /// A file of records is brought up to date: new and changed photos are done, by their size and
    /// time, and the records of deleted ones are dropped.
    Update,
}

impl Existing {
    pub(super) fn continues(self) -> bool {
        matches!(self, Self::Resume | Self::Update)
    }
}

/// Photos and videos, a [`Task`] and a destination. As a path, `-` is standard input or output.
#[must_use]
pub struct Job {
    spec: Spec,
    stream: Box<dyn Write + Send>,
}

impl Job {
    /// A job with no inputs yet. It stops early if the detector is [cancelled](Detector::until).
    pub fn new(detector: &Detector, task: Task) -> Self {
        Self { spec: Spec::new(detector, task), stream: Box::new(io::sink()) }
    }

    /// Adds images, videos, and folders to walk.
    pub fn inputs(mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.spec.inputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Also takes the paths in a text file, one a line.
    pub fn inputs_from(mut self, list: impl Into<PathBuf>) -> Self {
        self.spec.list = Some(list.into());
        self
    }

    /// Paths end with NUL instead of a line break, in that list and in the paths format.
    pub fn nul_separated(mut self, enabled: bool) -> Self {
        self.spec.uses_nul = enabled;
        self
    }

    /// Leaves out the files and folders whose name or path matches one of these globs.
    pub fn exclude(mut self, globs: impl IntoIterator<Item: Into<String>>) -> Self {
        self.spec.excluded.extend(globs.into_iter().map(Into::into));
        self
    }

    /// Also takes the videos in folders. One that is named is always taken.
    pub fn videos(mut self, enabled: bool) -> Self {
        self.spec.walks_videos = enabled;
        self
    }

    /// As [`Tracker::every`](crate::video::Tracker::every).
    pub fn every(mut self, frames: NonZero<u32>) -> Self {
        self.spec.every = Some(frames);
        self
    }

    /// Takes the faces from a file of records instead of detecting them. With no other inputs,
    /// every photo in it is done.
    pub fn faces_from(mut self, records: impl Into<PathBuf>) -> Self {
        self.spec.faces = Some(records.into());
        self
    }

    /// Gives each frame of an animation, and each page of a TIFF, a record of its own.
    pub fn all_frames(mut self, enabled: bool) -> Self {
        self.spec.all_frames = enabled;
        self
    }

    /// Gives each face its pose and sharpness.
    pub fn measure(mut self, enabled: bool) -> Self {
        self.spec.choice.is_measured = enabled;
        self
    }

    /// Drops faces, before the detector's [selection](crate::DetectorBuilder::select).
    pub fn filter(mut self, filter: Filter) -> Self {
        self.spec.choice.filter = filter;
        self
    }

    /// Leaves out the photos in which fewer faces pass the filter.
    pub fn min_count(mut self, faces: usize) -> Self {
        self.spec.choice.min_count = faces;
        self
    }

    /// Leaves out the photos in which more faces pass the filter.
    pub fn max_count(mut self, faces: usize) -> Self {
        self.spec.choice.max_count = faces;
        self
    }

    /// Spares these faces. In a video, each stands for the first track that matches it.
    pub fn keep(mut self, faces: impl IntoIterator<Item = Keep>) -> Self {
        self.spec.keep.extend(faces);
        self
    }

    /// Draws as [`render::draw_numbered`] does.
    pub fn numbered(mut self, enabled: bool) -> Self {
        self.spec.is_numbered = enabled;
        self
    }

    /// For [`Task::Detect`], the file of records or the folder of labels. For the other tasks, a
    /// folder in which the inputs' tree is mirrored, or for one image a file.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.spec.output = Some(path.into());
        self
    }

    /// What to do about an output that exists.
    pub fn existing(mut self, existing: Existing) -> Self {
        self.spec.existing = existing;
        self
    }

    /// The format of the records.
    pub fn format(mut self, format: report::Format) -> Self {
        self.spec.format = format;
        self
    }

    /// Starts CSV with a byte-order mark, for Excel.
    pub fn bom(mut self, enabled: bool) -> Self {
        self.spec.bom = enabled;
        self
    }

    /// Makes the paths in records, written or read, relative to this folder.
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.spec.relative_to = Some(folder.into());
        self
    }

    /// The format of crops: by default PNG, or that of the output file.
    pub fn crop_format(mut self, format: render::Format) -> Self {
        self.spec.crop_format = Some(format);
        self
    }

    /// How images are written.
    pub fn encoding(mut self, options: EncodeOptions) -> Self {
        self.spec.encoding = options;
        self
    }

    /// Names crops by a pattern with `{stem}` for the input's, and perhaps `{n}` for the face's number.
    pub fn crop_name(mut self, pattern: impl Into<String>) -> Self {
        self.spec.crop_name = Some(pattern.into());
        self
    }

    /// A video's codec, such as `hevc`, or one of ffmpeg's encoders. By default it is the input's.
    pub fn codec(mut self, name: impl Into<String>) -> Self {
        self.spec.codec = Some(name.into());
        self
    }

    /// The dots per inch that images are marked with.
    pub fn dpi(mut self, dpi: u16) -> Self {
        self.spec.dpi = Some(dpi);
        self
    }

    /// Carries each photo's [`Metadata`](render::Metadata) over to its outputs.
    pub fn keep_metadata(mut self, enabled: bool) -> Self {
        self.spec.keeps_metadata = enabled;
        self
    }

    /// Where the records go when [`output`](Self::output) is not their file. By default, nowhere.
    pub fn records_to(mut self, stream: impl Write + Send + 'static) -> Self {
        self.stream = Box::new(stream);
        self
    }

    /// Checks the job, lists the photos and opens the outputs. After an error no photo was done.
    pub fn start(self) -> Result<Run> {
        start::start(self.spec, self.stream)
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
            .field("task", &self.spec.task)
            .field("inputs", &self.spec.inputs)
            .field("output", &self.spec.output);
        fields.finish_non_exhaustive()
    }
}
