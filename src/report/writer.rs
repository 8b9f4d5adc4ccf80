//! Records into one stream, in any format.

use std::io::Write;

use super::coco::Coco;
use super::{Record, csv};
use crate::Result;

/// How records are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Format {
    /// A record a line.
    #[default]
    JsonLines,
    /// An indented array of records.
    Json,
    /// A row for each face, and one for an image with none.
    Csv,
    /// A COCO data set, with keypoints.
    Coco,
    /// A label file for each image. Only a [`Job`](crate::batch::Job) writes these.
    Yolo,
}

named!(Format { JsonLines => "jsonl", Json => "json", Csv => "csv", Coco => "coco", Yolo => "yolo" });

/// Writes and flushes each record whole, so that an interrupted run loses none that it reported.
pub struct Writer<W> {
    layout: Layout,
    output: W,
    /// Held back until the first record, so that a run that never starts writes nothing.
    opening: Vec<u8>,
}

enum Layout {
    JsonLines,
    Json { records: usize },
    Csv,
    Coco(Coco),
}

impl<W: Write> Writer<W> {
    /// Fails for a format that is a file for each image.
    pub fn new(format: Format, output: W) -> Result<Self> {
        let (layout, opening) = match format {
            Format::JsonLines => (Layout::JsonLines, Vec::new()),
            Format::Json => (Layout::Json { records: 0 }, b"[".to_vec()),
            Format::Csv => (Layout::Csv, csv::header()?),
            Format::Coco => (Layout::Coco(Coco::default()), Coco::opening().into()),
            Format::Yolo => {
                return Err(error!(InvalidOption, "yolo is a folder of label files, not one file"));
            }
        };
        Ok(Self { layout, output, opening })
    }

    /// Starts with a byte-order mark, without which Excel misreads the accents in a CSV file.
    #[must_use]
    pub fn with_bom(mut self) -> Self {
        self.opening.splice(..0, "\u{FEFF}".bytes());
        self
    }

    /// Adds a record.
    pub fn write(&mut self, record: &Record) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.opening);
        match &mut self.layout {
            Layout::JsonLines => writeln!(bytes, "{record}")?,
            Layout::Json { records } => {
                let separator = if *records > 0 { "," } else { "" };
                let text = serde_json::to_string_pretty(record).map_err(std::io::Error::from)?;
                write!(bytes, "{separator}\n  {}", text.replace('\n', "\n  "))?;
                *records += 1;
            }
            Layout::Csv => bytes.extend(csv::rows(record)?),
            Layout::Coco(coco) => bytes.extend(coco.add(record).bytes()),
        }
        self.output.write_all(&bytes)?;
        Ok(self.output.flush()?)
    }

    /// Writes the end, without which JSON and COCO are not valid.
    pub fn finish(mut self) -> Result<W> {
        self.output.write_all(&self.opening)?;
        match &self.layout {
            Layout::Json { .. } => self.output.write_all(b"\n]\n")?,
            Layout::Coco(coco) => self.output.write_all(coco.closing().as_bytes())?,
            Layout::JsonLines | Layout::Csv => {}
        }
        self.output.flush()?;
        Ok(self.output)
    }
}
