//! Copies that show the faces.

use std::path::PathBuf;

use super::{Config, Medium, Names, Settings, Sink, Source, Target, Work, Writer, copy};
use crate::batch::config::ImageOptions;
use crate::{Result, render};

pub(super) struct Drawings {
    pub is_numbered: bool,
    pub images: ImageOptions,
}

impl Sink for Drawings {
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
        copy::target(config, named)
    }

    fn names(&self, place: PathBuf, source: &Source) -> Names {
        copy::names(place, source)
    }

    fn describe(&self, settings: &mut Settings) {
        settings.set("command", "draw");
        settings.set("number", self.is_numbered);
        self.images.describe(settings);
    }

    fn open(&self, source: &Source, medium: Medium, work: &mut Work) -> Result<Box<dyn Writer>> {
        let is_numbered = self.is_numbered;
        copy::open(source, medium, &self.images, work, move |photo, marks| {
            if is_numbered {
                render::draw_numbered(photo, marks)
            } else {
                render::draw(photo, marks)
            }
        })
    }

    /// Numbers are drawn to choose whom to spare, so none that would be hidden may be missing.
    fn takes_doubtful_faces(&self) -> bool {
        self.is_numbered
    }
}
