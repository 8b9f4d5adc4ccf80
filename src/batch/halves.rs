//! An anonymizing job in two halves, finding and hiding, so that a person can come between them.

use std::io;
use std::path::{Path, PathBuf};

use super::choice::Choice;
use super::config::{Config, FrameOptions, RecordOptions, SinkOptions, SourceOptions};
use super::sources::Exclusions;
use super::start::start;
use super::{Existing, Job, Run, Task, sinks};
use crate::error::InFile;
use crate::files::is_dash;
use crate::render::AnonymizeOptions;
use crate::{Detector, Result};

pub(crate) struct Halves {
    config: Config,
    pub masks: AnonymizeOptions,
}

impl Halves {
    pub fn of(job: Job) -> Result<Self> {
        let config = job.config;
        let Task::Anonymize(masks) = config.task else {
            return Err(error!(InvalidOption, "only a job that anonymizes is reviewed"));
        };
        let mut paths = config.sources.paths.iter().chain(&config.output);
        ensure!(
            !paths.any(|path| is_dash(path)) && config.sources.list.is_none(),
            InvalidOption,
            "a review takes files and folders by name, and not a list or a stream"
        );
        masks.check()?;
        if config.output.is_some() {
            config.check()?;
        }
        Ok(Self { config, masks })
    }

    pub fn detector(&self) -> &Detector {
        &self.config.detector
    }

    /// The files and folders that it was given. With none, its inputs are those of its records.
    pub fn named(&self) -> &[PathBuf] {
        &self.config.sources.paths
    }

    pub fn output(&self) -> Option<&Path> {
        self.config.output.as_deref()
    }

    pub fn given_records(&self) -> Option<&Path> {
        self.config.frames.faces.as_deref()
    }

    pub fn saved_records(&self) -> Option<&Path> {
        self.config.records.file.as_deref()
    }

    pub fn relative_to(&self) -> Option<&Path> {
        self.config.records.relative_to.as_deref()
    }

    /// Whether the copies of these paths go into a folder. It fails if the output cannot take them.
    pub fn writes_a_folder(&self, named: &[PathBuf]) -> Result<bool> {
        let target = sinks::for_task(&self.config)?.target(&self.config, named)?;
        Ok(matches!(target, Some(super::naming::Target::Folder { .. })))
    }

    /// The photos and videos among the named paths.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        for path in self.named() {
            path.metadata().in_file(path)?;
        }
        let exclusions = Exclusions::new(&self.config.sources.excluded)?;
        let sources = self.config.find_sources(self.named(), &exclusions).all;
        Ok(sources.into_iter().map(|source| source.path).collect())
    }

    /// Gives a record for every frame, of all that would be hidden in it. Only the frames that
    /// `records` lack are searched. The paths of both start from `base`.
    pub fn find(&self, paths: Vec<PathBuf>, records: Option<&Path>, base: &Path) -> Result<Run> {
        let config = Config {
            task: Task::Detect,
            sources: SourceOptions { paths, ..SourceOptions::default() },
            frames: FrameOptions {
                faces: records.map(Path::to_owned),
                records_each: true,
                is_for_hiding: true,
                ..self.config.frames
            },
            sink: SinkOptions::default(),
            records: starting_from(base),
            output: None,
            existing: Existing::Refuse,
            ..self.config.clone()
        };
        start(config, Box::new(io::sink()))
    }

    /// Writes the copies that are missing or out of date. Unless it `overwrites`, or the job does,
    /// it replaces only those that a run wrote. The inputs that are `left_out` get none.
    pub fn hide(
        &self,
        records: &Path,
        base: &Path,
        left_out: Vec<PathBuf>,
        masks: AnonymizeOptions,
        overwrites: bool,
    ) -> Result<Run> {
        let overwrites = overwrites || self.config.existing == Existing::Overwrite;
        let config = Config {
            task: Task::Anonymize(masks),
            sources: SourceOptions { left_out, ..self.config.sources.clone() },
            frames: FrameOptions { faces: Some(records.to_owned()), ..FrameOptions::default() },
            // The first half has chosen, and the person after it.
            choice: Choice::of(&self.config.detector),
            records: starting_from(base),
            existing: if overwrites { Existing::Overwrite } else { Existing::Resume },
            takes_new_settings: true,
            ..self.config.clone()
        };
        start(config, Box::new(io::sink()))
    }
}

fn starting_from(base: &Path) -> RecordOptions {
    RecordOptions { relative_to: Some(base.to_owned()), ..RecordOptions::default() }
}
