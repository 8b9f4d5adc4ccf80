//! The description of a job: what to do, to which photos, and where the results go.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use super::config::Config;
use super::{Existing, Filter, Keep, Run, Summary, Task, start};
use crate::render::{self, EncodeOptions};
use crate::{Detector, Result, report};

/// Photos and videos, a [`Task`] and a destination. As a path, `-` is standard input or output.
#[must_use]
pub struct Job {
    pub(super) config: Config,
    stream: Box<dyn Write + Send>,
}

impl Job {
    /// A job with no inputs yet. It stops early if the detector is [cancelled](Detector::until).
    pub fn new(detector: &Detector, task: Task) -> Self {
        Self { config: Config::new(detector, task), stream: Box::new(io::sink()) }
    }

    /// Adds images, videos, and folders to walk.
    pub fn inputs(mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.config.sources.paths.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Also takes the paths in a text file, one a line.
    pub fn inputs_from(mut self, list: impl Into<PathBuf>) -> Self {
        self.config.sources.list = Some(list.into());
        self
    }

    /// Paths end with NUL instead of a line break, in that list and in the paths format.
    pub fn nul_separated(mut self, enabled: bool) -> Self {
        self.config.records.uses_nul = enabled;
        self
    }

    /// Leaves out the files and folders whose name or path matches one of these globs.
    pub fn exclude(mut self, globs: impl IntoIterator<Item: Into<String>>) -> Self {
        self.config.sources.excluded.extend(globs.into_iter().map(Into::into));
        self
    }

    /// Also takes the videos in folders. One that is named is always taken.
    pub fn videos(mut self, enabled: bool) -> Self {
        self.config.sources.walks_videos = enabled;
        self
    }

    /// As [`Tracker::every`](crate::video::Tracker::every).
    pub fn every(mut self, frames: NonZero<u32>) -> Self {
        self.config.frames.every = Some(frames);
        self
    }

    /// Takes the faces from a file of records instead of detecting them. With no other inputs,
    /// every photo in it is done.
    pub fn faces_from(mut self, records: impl Into<PathBuf>) -> Self {
        self.config.frames.faces = Some(records.into());
        self
    }

    /// Gives each frame of an animation, and each page of a TIFF, a record of its own.
    pub fn all_frames(mut self, enabled: bool) -> Self {
        self.config.frames.records_each = enabled;
        self
    }

    /// Gives each face its pose and sharpness.
    pub fn measure(mut self, enabled: bool) -> Self {
        self.config.choice.is_measured = enabled;
        self
    }

    /// Drops faces, before the detector's [selection](crate::DetectorBuilder::select).
    pub fn filter(mut self, filter: Filter) -> Self {
        self.config.choice.filter = filter;
        self
    }

    /// Leaves out the photos in which fewer faces pass the filter.
    pub fn min_count(mut self, faces: usize) -> Self {
        self.config.choice.min_count = faces;
        self
    }

    /// Leaves out the photos in which more faces pass the filter.
    pub fn max_count(mut self, faces: usize) -> Self {
        self.config.choice.max_count = faces;
        self
    }

    /// Spares these faces. In a video or an animation, each stands for the first face that matches
    /// it, which is then followed.
    pub fn keep(mut self, faces: impl IntoIterator<Item = Keep>) -> Self {
        self.config.choice.keep.extend(faces);
        self
    }

    /// Hides these faces, and spares all others. A track that takes the place of one of them is
    /// hidden too. An input in which one is not found is an error.
    pub fn only(mut self, faces: impl IntoIterator<Item = Keep>) -> Self {
        self.config.choice.only.extend(faces);
        self
    }

    /// Draws as [`render::draw_numbered`] does.
    pub fn numbered(mut self, enabled: bool) -> Self {
        self.config.sink.is_numbered = enabled;
        self
    }

    /// For [`Task::Detect`], the file of records or the folder of labels. For the other tasks, a
    /// folder in which the inputs' tree is mirrored, or for one image a file.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.config.output = Some(path.into());
        self
    }

    /// What to do about an output that exists.
    pub fn existing(mut self, existing: Existing) -> Self {
        self.config.existing = existing;
        self
    }

    /// The format of the records.
    pub fn format(mut self, format: report::Format) -> Self {
        self.config.records.format = format;
        self
    }

    /// Starts CSV with a byte-order mark, for Excel.
    pub fn bom(mut self, enabled: bool) -> Self {
        self.config.records.bom = enabled;
        self
    }

    /// Makes the paths in records, written or read, relative to this folder.
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.config.records.relative_to = Some(folder.into());
        self
    }

    /// The format of crops: by default PNG, or that of the output file.
    pub fn crop_format(mut self, format: render::Format) -> Self {
        self.config.sink.crop_format = Some(format);
        self
    }

    /// How images are written.
    pub fn encoding(mut self, options: EncodeOptions) -> Self {
        self.config.sink.images.encoding = options;
        self
    }

    /// Names crops by a pattern with `{stem}` for the input's, and perhaps `{n}` for the face's number.
    pub fn crop_name(mut self, pattern: impl Into<String>) -> Self {
        self.config.sink.crop_name = Some(pattern.into());
        self
    }

    /// A video's codec, such as `hevc`, or one of ffmpeg's encoders. By default it is the input's.
    pub fn codec(mut self, name: impl Into<String>) -> Self {
        self.config.sink.images.codec = Some(name.into());
        self
    }

    /// The dots per inch that images are marked with.
    pub fn dpi(mut self, dpi: u16) -> Self {
        self.config.sink.images.dpi = Some(dpi);
        self
    }

    /// Carries each photo's [`Metadata`](render::Metadata) over to its outputs.
    pub fn keep_metadata(mut self, enabled: bool) -> Self {
        self.config.sink.images.keeps_metadata = enabled;
        self
    }

    /// Also saves the records of [`Task::Draw`] or [`Task::Anonymize`] in this file. Like the
    /// output, it is refused, replaced or continued if it exists.
    pub fn save_records(mut self, path: impl Into<PathBuf>) -> Self {
        self.config.records.file = Some(path.into());
        self
    }

    /// Where the records go when [`output`](Self::output) is not their file. By default, nowhere.
    pub fn records_to(mut self, stream: impl Write + Send + 'static) -> Self {
        self.stream = Box::new(stream);
        self
    }

    /// Checks the job, lists the photos and opens the outputs. After an error no photo was done.
    pub fn start(self) -> Result<Run> {
        start::start(self.config, self.stream)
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
            .field("task", &self.config.task)
            .field("inputs", &self.config.sources.paths)
            .field("output", &self.config.output);
        fields.finish_non_exhaustive()
    }
}
