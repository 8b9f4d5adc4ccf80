//! Detecting, where the records are the whole result.

use std::path::PathBuf;

use super::{Config, Frame, Medium, Sink, Source, Target, Work, Writer};
use crate::Result;

#[derive(Clone, Copy)]
pub(super) struct Records {
    pub each_frame: bool,
    pub is_for_hiding: bool,
}

impl Sink for Records {
    fn target(&self, _: &Config, _: &[PathBuf]) -> Result<Option<Target>> {
        Ok(None)
    }

    fn open(&self, _: &Source, _: Medium, _: &mut Work) -> Result<Box<dyn Writer>> {
        Ok(Box::new(*self))
    }

    fn takes_doubtful_faces(&self) -> bool {
        self.is_for_hiding
    }
}

impl Writer for Records {
    fn takes_every_frame(&self) -> bool {
        self.each_frame
    }

    fn write(&mut self, frame: Frame, work: &mut Work) -> Result<()> {
        work.findings.push(frame.findings);
        Ok(())
    }
}
