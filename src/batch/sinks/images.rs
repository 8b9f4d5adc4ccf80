//! What the sinks that write images share: their quality and metadata.

use super::{Settings, Source, Work};
use crate::batch::config::ImageOptions;
use crate::batch::settings::or_none;
use crate::render::{self, EncodeOptions, Format, Metadata};
use crate::{Photo, Result};

/// Encodes one input's images.
pub(super) struct Encoder {
    pub options: EncodeOptions,
    pub metadata: Metadata,
}

impl ImageOptions {
    pub(super) fn describe(&self, settings: &mut Settings) {
        settings.set("quality", or_none(self.encoding.quality));
        settings.set("codec", or_none(self.codec.as_ref()));
        settings.set("dpi", or_none(self.dpi));
        settings.set("keep-metadata", self.keeps_metadata);
    }

    pub(super) fn encoder(&self, source: &Source, work: &mut Work) -> Result<Encoder> {
        let mut metadata = Metadata::default();
        if self.keeps_metadata && source.is_video() {
            work.note("a video's metadata is never kept");
        } else if self.keeps_metadata {
            metadata = Metadata::of(&source.bytes()?);
        }
        if let Some(dpi) = self.dpi {
            metadata = metadata.with_dpi(dpi);
        }
        Ok(Encoder { options: self.encoding, metadata })
    }
}

impl Encoder {
    pub fn encode(&self, photo: &Photo, format: Format, work: &mut Work) -> Result<Vec<u8>> {
        self.with_metadata(render::encode_with(photo, format, &self.options)?, format, work)
    }

    pub fn with_metadata(&self, file: Vec<u8>, format: Format, work: &mut Work) -> Result<Vec<u8>> {
        self.metadata.losses_in(format).into_iter().for_each(|loss| work.note(loss));
        self.metadata.add_to(file, format)
    }
}
