//! Records into one stream, in any format.

use std::io::Write;
use std::path::PathBuf;

use super::coco::Coco;
use super::{Extras, Record, csv};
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
    /// The path of each image that was read, a line each.
    Paths,
    /// Face regions in an XMP sidecar for each image. Only a [`Job`](crate::batch::Job) writes these.
    Xmp,
}

impl Format {
    pub(crate) fn is_a_file_for_each(self) -> bool {
        matches!(self, Self::Yolo | Self::Xmp)
    }
}

/// A format, and the choices within it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub format: Format,
    pub has_bom: bool,
    /// Paths end with NUL instead of a line break.
    pub uses_nul: bool,
    pub extras: Extras,
}

named!(Format { JsonLines => "jsonl", Json => "json", Csv => "csv", Coco => "coco", Yolo => "yolo", Paths => "paths", Xmp => "xmp" });

/// Writes and flushes each record whole, so that an interrupted run loses none that it reported.
pub struct Writer<W> {
    layout: Layout,
    output: W,
    /// Held back until the first record, so that a run that never starts writes nothing.
    opening: Vec<u8>,
}

enum Layout {
    JsonLines,
    Json {
        records: usize,
    },
    Csv(Extras),
    Coco(Coco),
    /// `latest` keeps a video's frames from repeating its path.
    Paths {
        end: u8,
        latest: Option<PathBuf>,
    },
}

impl<W: Write> Writer<W> {
    /// Fails for a format that is a file for each image.
    pub fn new(format: Format, output: W) -> Result<Self> {
        Self::styled(Style { format, ..Style::default() }, output)
    }

    pub(crate) fn styled(style: Style, output: W) -> Result<Self> {
        let (layout, opening) = match style.format {
            Format::JsonLines => (Layout::JsonLines, Vec::new()),
            Format::Json => (Layout::Json { records: 0 }, b"[".to_vec()),
            Format::Csv => (Layout::Csv(style.extras), csv::header(style.extras)?),
            Format::Coco => (Layout::Coco(Coco::default()), Coco::opening().into()),
            Format::Paths => {
                let end = if style.uses_nul { 0 } else { b'\n' };
                (Layout::Paths { end, latest: None }, Vec::new())
            }
            format @ (Format::Yolo | Format::Xmp) => {
                return Err(error!(
                    InvalidOption,
                    "{format} is a file for each image, not one file"
                ));
            }
        };
        let writer = Self { layout, output, opening };
        Ok(if style.has_bom { writer.with_bom() } else { writer })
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
            Layout::Csv(extras) => bytes.extend(csv::rows(record, *extras)?),
            Layout::Paths { end, latest } => {
                let is_new = latest.as_ref() != Some(&record.file);
                if record.outcome.as_ref().is_ok_and(|findings| is_new || findings.frame.is_none())
                {
                    bytes.extend(record.file.as_os_str().as_encoded_bytes());
                    bytes.push(*end);
                    *latest = Some(record.file.clone());
                }
            }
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
            Layout::JsonLines | Layout::Csv(_) | Layout::Paths { .. } => {}
        }
        self.output.flush()?;
        Ok(self.output)
    }
}
