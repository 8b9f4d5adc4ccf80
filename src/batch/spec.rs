//! All of a job's choices, and which of them go together.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::choice::Choice;
use super::names::Pattern;
use super::{Existing, Filter, Keep, Task};
use crate::files::{is_dash, normalised};
use crate::render::{self, EncodeOptions};
use crate::report::Format;
use crate::video::check_codec_name;
use crate::{Detector, Result};

#[derive(Clone)]
pub(super) struct Spec {
    /// It selects nothing, since the filters come first.
    pub detector: Detector,
    pub task: Task,
    pub choice: Choice,

    pub inputs: Vec<PathBuf>,
    pub list: Option<PathBuf>,
    pub uses_nul: bool,
    pub excluded: Vec<String>,
    pub faces: Option<PathBuf>,
    pub all_frames: bool,
    pub walks_videos: bool,
    pub every: Option<NonZero<u32>>,

    pub output: Option<PathBuf>,
    pub existing: Existing,
    pub format: Format,
    pub bom: bool,
    pub relative_to: Option<PathBuf>,

    pub keep: Vec<Keep>,
    pub is_numbered: bool,
    pub crop_format: Option<render::Format>,
    pub crop_name: Option<String>,
    pub encoding: EncodeOptions,
    pub codec: Option<String>,
    pub dpi: Option<u16>,
    pub keeps_metadata: bool,
}

impl Spec {
    pub fn new(detector: &Detector, task: Task) -> Self {
        let choice = Choice {
            min_confidence: detector.options.min_confidence,
            filter: Filter::default(),
            select: detector.options.select,
            is_measured: false,
            min_count: 0,
            max_count: usize::MAX,
        };
        Self {
            detector: detector.unselective(),
            task,
            choice,
            inputs: Vec::new(),
            list: None,
            uses_nul: false,
            excluded: Vec::new(),
            faces: None,
            all_frames: false,
            walks_videos: false,
            every: None,
            output: None,
            existing: Existing::default(),
            format: Format::default(),
            bom: false,
            relative_to: None,
            keep: Vec::new(),
            is_numbered: false,
            crop_format: None,
            crop_name: None,
            encoding: EncodeOptions::default(),
            codec: None,
            dpi: None,
            keeps_metadata: false,
        }
    }

    /// The file that the records go to, if they are the job's result.
    pub fn results_file(&self) -> Option<&Path> {
        let has_records_as_result = self.task == Task::Detect && !self.format.is_a_file_for_each();
        self.output.as_deref().filter(|path| has_records_as_result && !is_dash(path))
    }

    /// Where the relative paths in records start.
    pub fn directory(&self) -> PathBuf {
        normalised(self.relative_to.as_deref().unwrap_or(Path::new(".")))
    }

    pub fn pattern(&self) -> Result<Option<Pattern>> {
        self.crop_name.as_deref().map(|text| Pattern::parse(text, self.crop_format)).transpose()
    }

    pub fn check(&self) -> Result<()> {
        match &self.task {
            Task::Crop(options) => options.check()?,
            Task::Anonymize(options) => options.check()?,
            Task::Detect | Task::Draw => {}
        }
        self.choice.check()?;
        self.encoding.check()?;
        self.codec.as_deref().map_or(Ok(()), check_codec_name)?;
        let readers = self.inputs.iter().chain(&self.list).chain(&self.faces);
        let dashes = readers.filter(|path| is_dash(path)).count();
        ensure!(dashes < 2, InvalidOption, "standard input (-) can be read only once");

        let is_yolo = self.format == Format::Yolo;
        let is_xmp = self.format == Format::Xmp;
        let has_path = self.output.as_deref().is_some_and(|path| !is_dash(path));
        let is_detect = self.task == Task::Detect;
        let is_crop = matches!(self.task, Task::Crop(_));
        let is_update = self.existing == Existing::Update;
        let is_resumed = self.existing == Existing::Resume;
        let refusals = [
            (!is_detect && self.output.is_none(), "a task that writes images needs an output"),
            (is_yolo && !(is_detect && has_path), "yolo labels come from detecting into a folder"),
            (is_xmp && !is_detect, "xmp sidecars come from detecting"),
            (is_xmp && is_resumed, "xmp is not resumed: a second run adds nothing twice"),
            (is_resumed && !has_path, "only a file or a folder can be resumed"),
            (is_update && self.results_file().is_none(), "only a file of records can be updated"),
            (self.bom && self.format != Format::Csv, "a byte-order mark is only for csv"),
            (self.crop_format.is_some() && !is_crop, "only cropping has a crop format"),
            (self.crop_name.is_some() && !is_crop, "only crops are named by a pattern"),
            (self.dpi == Some(0), "dots per inch are from 1 to 65535"),
            (
                self.all_frames && (is_yolo || is_xmp || is_crop),
                "yolo labels, xmp sidecars and crops are only of the first frame",
            ),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, reason)) => Err(error!(InvalidOption, "{reason}")),
            None => Ok(()),
        }
    }
}
