//! Where a job's records go: streams, and a file that a later run can continue.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::record_file::RecordFile;
use super::{Guard, Survey};
use crate::Result;
use crate::batch::config::Config;
use crate::batch::manifest::Basis;
use crate::batch::pipeline::Pipeline;
use crate::batch::settings::Settings;
use crate::batch::sources::{Library, Source};
use crate::error::InFile;
use crate::report::{Record, Style, Writer};

type Stream = Box<dyn Write + Send>;

pub(in crate::batch) struct Results {
    /// Those that someone still reads.
    streams: Vec<Writer<Stream>>,
    file: Option<RecordFile>,
}

impl Results {
    pub fn open(
        config: &Config,
        style: Style,
        settings: &Settings,
        guard: &Guard,
        stream: Stream,
    ) -> Result<Self> {
        let mut results = Self { streams: Vec::new(), file: None };
        let path = config.records_file();
        if path.is_none() || !config.is_only_records() {
            results.streams.push(Writer::styled(style, stream)?);
        }
        let Some(path) = path else { return Ok(results) };
        let mut open = || {
            ensure!(!path.is_dir(), InvalidOption, "it is a folder, and the records are one file");
            if path.exists() && !path.is_file() {
                let continues = config.existing.continues();
                ensure!(!continues, InvalidOption, "a pipe or a device cannot be resumed");
                let device: Stream = Box::new(File::options().write(true).open(path)?);
                results.streams.push(Writer::styled(style, device)?);
            } else {
                results.file = Some(RecordFile::open(path, style, settings, config, guard)?);
            }
            Ok(())
        };
        open().in_file(path)?;
        Ok(results)
    }

    /// Where the relative paths in its file start.
    pub fn base(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| &*file.base)
    }

    pub fn is_read(&self) -> bool {
        self.file.is_some() || !self.streams.is_empty()
    }

    /// `None` if it has no file.
    pub fn survey(
        &mut self,
        sources: &[Source],
        pipeline: &Pipeline,
        library: Option<&mut Library>,
    ) -> Result<Option<Survey>> {
        let survey = |file: &mut RecordFile| {
            let path = file.path.clone();
            file.survey(sources, pipeline, library).in_file(&path)
        };
        self.file.as_mut().map(survey).transpose()
    }

    /// Writes the record of a frame that is not its video's last.
    pub fn write_frame(&mut self, record: &Record) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.write_frame(record))?;
        self.stream(record)
    }

    /// Writes an input's last records.
    pub fn conclude(&mut self, records: &[Record], basis: Option<Basis>) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.conclude(records, basis))?;
        records.iter().try_for_each(|record| self.stream(record))
    }

    /// A stream is closed properly even if the job was cut short.
    pub fn finish(self, is_complete: bool) -> Result<()> {
        self.file.filter(|_| is_complete).map_or(Ok(()), RecordFile::finish)?;
        let mut endings = self.streams.into_iter().map(Writer::finish);
        endings.try_for_each(|ending| is_still_read(ending.map(drop)).map(drop))
    }

    fn stream(&mut self, record: &Record) -> Result<()> {
        if record.is_left_out() {
            return Ok(());
        }
        for mut stream in std::mem::take(&mut self.streams) {
            if is_still_read(stream.write(record))? {
                self.streams.push(stream);
            }
        }
        Ok(())
    }
}

/// A reader that leaves is no failure.
fn is_still_read(writing: Result<()>) -> Result<bool> {
    match writing {
        Err(error) if error.is_broken_pipe() => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
