//! All of a job's choices, by the part that reads them, and which of them go together.

use std::collections::HashSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::choice::Choice;
use super::settings::{Settings, or_none};
use super::sources::walk::Walk;
use super::sources::{Exclusions, Source, Sources};
use crate::files::{is_dash, normalised};
use crate::render::{self, AnonymizeOptions, CropOptions, EncodeOptions};
use crate::report::Format;
use crate::video::check_codec_name;
use crate::{Detector, Result};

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
    /// A copy hides the faces. Whatever was not chosen for the detector is as
    /// [for anonymizing](crate::DetectorBuilder::for_anonymizing).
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
    /// What an earlier run made of the same input, with the same settings, is not made again.
    /// Nothing is replaced or deleted unless a run wrote it, and it is unchanged since.
    Resume,
    /// Like `Resume`, and the outputs of inputs that are deleted or now excluded are dropped.
    Update,
}

impl Existing {
    pub(super) fn continues(self) -> bool {
        matches!(self, Self::Resume | Self::Update)
    }
}

#[derive(Clone)]
pub(super) struct Config {
    /// It drops no face, since `choice` does that and counts them.
    pub detector: Detector,
    pub task: Task,
    pub sources: SourceOptions,
    pub frames: FrameOptions,
    pub choice: Choice,
    pub sink: SinkOptions,
    pub records: RecordOptions,
    pub output: Option<PathBuf>,
    pub existing: Existing,
    /// When it continues a run: what was made with other settings is made again, and is no error.
    pub takes_new_settings: bool,
}

#[derive(Clone, Default)]
pub(super) struct SourceOptions {
    pub paths: Vec<PathBuf>,
    pub list: Option<PathBuf>,
    pub excluded: Vec<String>,
    pub walks_videos: bool,
    /// Inputs that are passed over, though they still shape the tree of the outputs.
    pub left_out: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub(super) struct FrameOptions {
    /// A file of records to take the faces from.
    pub faces: Option<PathBuf>,
    pub records_each: bool,
    pub every: Option<NonZero<u32>>,
    /// Whether records are of all that anonymizing would hide.
    pub is_for_hiding: bool,
}

/// What a job is told beside its [`Task`], for that task's sink.
#[derive(Clone, Default)]
pub(super) struct SinkOptions {
    pub images: ImageOptions,
    pub is_numbered: bool,
    pub crop_format: Option<render::Format>,
    pub crop_name: Option<String>,
}

/// How images and videos are written.
#[derive(Clone, Default)]
pub(super) struct ImageOptions {
    pub encoding: EncodeOptions,
    pub codec: Option<String>,
    pub dpi: Option<u16>,
    pub keeps_metadata: bool,
}

#[derive(Clone, Default)]
pub(super) struct RecordOptions {
    pub format: Format,
    pub bom: bool,
    /// For the paths format, and for the list of inputs too.
    pub uses_nul: bool,
    pub relative_to: Option<PathBuf>,
    /// For a job whose output is not its records.
    pub file: Option<PathBuf>,
}

impl RecordOptions {
    /// Where the relative paths in records start.
    pub fn directory(&self) -> PathBuf {
        normalised(self.relative_to.as_deref().unwrap_or(Path::new(".")))
    }
}

impl Config {
    pub fn new(detector: &Detector, task: Task) -> Self {
        let is_hiding = matches!(task, Task::Anonymize(_));
        let detector = if is_hiding { detector.for_hiding() } else { detector.clone() };
        Self {
            choice: Choice::of(&detector),
            detector: detector.unselective(),
            task,
            sources: SourceOptions::default(),
            frames: FrameOptions::default(),
            sink: SinkOptions::default(),
            records: RecordOptions::default(),
            output: None,
            existing: Existing::default(),
            takes_new_settings: false,
        }
    }

    /// Whether the records are all that it makes.
    pub fn is_only_records(&self) -> bool {
        self.task == Task::Detect && !self.records.format.is_a_file_for_each()
    }

    /// The file that the records go to.
    pub fn records_file(&self) -> Option<&Path> {
        let path = if self.is_only_records() { &self.output } else { &self.records.file };
        path.as_deref().filter(|path| !is_dash(path))
    }

    pub fn find_sources(&self, named: &[PathBuf], exclusions: &Exclusions) -> Sources {
        let is_detect = self.task == Task::Detect;
        let format = self.records.format;
        let output =
            self.output.as_ref().filter(|_| !is_detect).and_then(|path| path.canonicalize().ok());
        let takes_videos = self.sources.walks_videos;
        let walk = Walk { output: output.as_deref(), exclusions, takes_videos };
        let mut sources = Sources::find(named, &walk, &self.detector.cancel);
        if !self.sources.left_out.is_empty() {
            let left_out: HashSet<PathBuf> =
                self.sources.left_out.iter().map(|path| normalised(path)).collect();
            sources.all.retain(|source| !left_out.contains(&normalised(&source.path)));
        }
        if !is_detect || format == Format::Xmp || self.existing == Existing::Update {
            let mut seen = HashSet::new();
            sources.all.retain(|source| seen.insert(source.path.clone()));
        }
        if format == Format::Paths && !self.records.uses_nul {
            let is_two_lines =
                |source: &&mut Source| source.path.as_os_str().as_encoded_bytes().contains(&b'\n');
            for source in sources.all.iter_mut().filter(is_two_lines) {
                source.refuse(error!(
                    InvalidInput,
                    "its name has a line break, so paths must end with NUL"
                ));
            }
        }
        sources
    }

    /// Those of finding and choosing faces. A sink adds its own.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::new();
        self.choice.describe(&mut settings);
        if self.frames.faces.is_some() {
            settings.set("faces", "given");
        } else {
            settings.set("faces", "detected");
            settings.set("every", or_none(self.frames.every));
            settings.add_detection(&self.detector);
        }
        settings
    }

    /// Adds the settings that change only the records.
    pub fn with_record_settings(&self, mut settings: Settings) -> Settings {
        let base = self.records.relative_to.as_ref();
        settings.set("measure", self.choice.is_measured);
        settings.set("frames", if self.frames.records_each { "all" } else { "first" });
        settings.set("relative-to", or_none(base.map(|path| path.display())));
        settings
    }

    pub fn check(&self) -> Result<()> {
        let SinkOptions { images, crop_format, crop_name, .. } = &self.sink;
        self.choice.check()?;
        images.encoding.check()?;
        images.codec.as_deref().map_or(Ok(()), check_codec_name)?;
        let readers = self.sources.paths.iter().chain(&self.sources.list).chain(&self.frames.faces);
        let dashes = readers.filter(|path| is_dash(path)).count();
        ensure!(dashes < 2, InvalidOption, "standard input (-) can be read only once");

        let format = self.records.format;
        let is_yolo = format == Format::Yolo;
        let is_xmp = format == Format::Xmp;
        let has_path = self.output.as_deref().is_some_and(|path| !is_dash(path));
        let is_detect = self.task == Task::Detect;
        let is_crop = matches!(self.task, Task::Crop(_));
        let continues = self.existing.continues();
        let refusals = [
            (!is_detect && self.output.is_none(), "a task that writes images needs an output"),
            (is_yolo && !(is_detect && has_path), "yolo labels come from detecting into a folder"),
            (is_xmp && !is_detect, "xmp sidecars come from detecting"),
            (is_xmp && continues, "xmp is not resumed: a second run adds nothing twice"),
            (continues && !has_path, "only a file or a folder can be resumed or updated"),
            (self.records.bom && format != Format::Csv, "a byte-order mark is only for csv"),
            (crop_format.is_some() && !is_crop, "only cropping has a crop format"),
            (crop_name.is_some() && !is_crop, "only crops are named by a pattern"),
            (images.dpi == Some(0), "dots per inch are from 1 to 65535"),
            (
                self.records.file.is_some() && (is_detect || is_crop),
                "only drawing and anonymizing save their records beside their output",
            ),
            (
                self.records.file.is_some() && self.records.file == self.output,
                "the records need a file of their own, not the output",
            ),
            (
                self.frames.records_each && (is_yolo || is_xmp || is_crop),
                "yolo labels, xmp sidecars and crops are only of the first frame",
            ),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, reason)) => Err(error!(InvalidOption, "{reason}")),
            None => Ok(()),
        }
    }
}
