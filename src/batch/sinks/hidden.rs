//! Copies that hide the faces.

use std::path::PathBuf;

use super::{Config, Medium, Names, Settings, Sink, Source, Target, Work, Writer, copy};
use crate::Result;
use crate::batch::config::ImageOptions;
use crate::render::{self, AnonymizeOptions};

pub(super) struct HiddenCopies {
    masks: AnonymizeOptions,
    images: ImageOptions,
}

impl HiddenCopies {
    pub fn new(masks: AnonymizeOptions, images: ImageOptions) -> Result<Self> {
        masks.check()?;
        Ok(Self { masks, images })
    }
}

impl Sink for HiddenCopies {
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
        copy::target(config, named)
    }

    fn names(&self, place: PathBuf, source: &Source) -> Names {
        copy::names(place, source)
    }

    fn describe(&self, settings: &mut Settings) {
        settings.set("command", "anonymize");
        settings.set("with", self.masks.method);
        settings.set("shape", self.masks.mask);
        settings.set("grow", self.masks.grow);
        if self.masks.grow == AnonymizeOptions::default().grow {
            settings.mark_as_default("grow");
        }
        settings.set("strength", self.masks.strength);
        self.images.describe(settings);
    }

    fn open(&self, source: &Source, medium: Medium, work: &mut Work) -> Result<Box<dyn Writer>> {
        let masks = self.masks;
        copy::open(source, medium, &self.images, work, move |photo, marks| {
            render::anonymize(photo, marks, &masks)
        })
    }

    fn hides_faces(&self) -> bool {
        true
    }

    fn without_a_face(&self) -> Option<&'static str> {
        Some("nothing is hidden")
    }
}
