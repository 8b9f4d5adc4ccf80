//! A file of YOLO labels for each photo.

use std::path::PathBuf;

use super::{Config, Frame, Medium, Names, Sink, Source, Target, Work, Writer};
use crate::Result;
use crate::report::{Format, yolo_labels};

pub(super) struct Labels;

impl Sink for Labels {
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
        config.output.as_deref().map(|folder| Target::folder(folder, named)).transpose()
    }

    fn names(&self, place: PathBuf, _: &Source) -> Names {
        Names::Single(place.with_extension("txt"))
    }

    fn open(&self, _: &Source, medium: Medium, _: &mut Work) -> Result<Box<dyn Writer>> {
        medium.check_photo(Format::Yolo)?;
        Ok(Box::new(Self))
    }
}

impl Writer for Labels {
    fn write(&mut self, Frame { mut findings, .. }: Frame, work: &mut Work) -> Result<()> {
        if !findings.left_out {
            findings.output = Some(work.stage(&work.path(1), yolo_labels(&findings).as_bytes())?);
        }
        work.findings.push(findings);
        Ok(())
    }
}
