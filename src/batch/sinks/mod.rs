//! What each task makes of frames and their faces. A task is one [`Sink`], in one file.

mod best_crops;
mod copy;
mod crops;
mod drawings;
mod face_clip;
mod frame;
mod hidden;
mod images;
mod labels;
mod records;
mod reframing;
mod sidecars;

use std::path::PathBuf;

pub(super) use frame::{Frame, Stored};

use super::Task;
use super::choice::Foreseen;
use super::config::Config;
use super::naming::{Names, Target};
use super::settings::Settings;
use super::sources::Source;
use super::work::Work;
use crate::Result;
use crate::decode::Encoded;
use crate::report::Format;
use crate::video::Clip;

/// A task, with its options.
pub(super) trait Sink: Send + Sync {
    /// Where its files go, if it makes any. `named` are the paths that the job was given.
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>>;

    /// What an input's files are called, given the path that the input itself would have there.
    fn names(&self, place: PathBuf, _source: &Source) -> Names {
        Names::Single(place)
    }

    /// Adds the options that its files depend on.
    fn describe(&self, _settings: &mut Settings) {}

    /// Begins one input.
    fn open(&self, source: &Source, medium: Medium, work: &mut Work) -> Result<Box<dyn Writer>>;

    /// If so, success must mean that no file in its place shows a face.
    fn hides_faces(&self) -> bool {
        false
    }

    /// If so, it gets every track of a video wherever its face may be, and not only where it shows.
    fn takes_doubtful_faces(&self) -> bool {
        self.hides_faces()
    }

    /// If so, a file that exists is only ever added to, and needs no manifest.
    fn merges_files(&self) -> bool {
        false
    }

    /// What follows from finding no face, if the user should hear of it.
    fn without_a_face(&self) -> Option<&'static str> {
        None
    }
}

/// Takes one input's frames, and adds its records and files to the [`Work`].
pub(super) trait Writer: Send {
    /// Of an image file. Every frame of a video is taken.
    fn takes_every_frame(&self) -> bool {
        false
    }

    /// Of a video: whether it needs them as they are stored, and not only as they are shown.
    fn takes_stored_frames(&self) -> bool {
        false
    }

    /// If so, it is given the faces of a whole video before the first frame.
    fn plans_ahead(&self) -> bool {
        false
    }

    fn plan(&mut self, _frames: &[Foreseen]) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, frame: Frame, work: &mut Work) -> Result<()>;

    fn finish(self: Box<Self>, _work: &mut Work) -> Result<()> {
        Ok(())
    }
}

/// An input whose header has been read.
pub(super) enum Medium<'a, 'file> {
    Image(&'a mut Encoded<'file>),
    Video(&'a Clip),
}

impl Medium<'_, '_> {
    fn check_photo(&self, format: Format) -> Result<()> {
        let is_photo = matches!(self, Self::Image(_));
        ensure!(is_photo, UnsupportedFormat, "it is a video, and {format} is only for photos");
        Ok(())
    }
}

pub(super) fn for_task(config: &Config) -> Result<Box<dyn Sink>> {
    let options = &config.sink;
    let images = options.images.clone();
    Ok(match (&config.task, config.records.format) {
        (Task::Detect, Format::Yolo) => Box::new(labels::Labels),
        (Task::Detect, Format::Xmp) => Box::new(sidecars::Sidecars),
        (Task::Detect, _) => Box::new(records::Records {
            each_frame: config.frames.records_each,
            is_for_hiding: config.frames.is_for_hiding,
        }),
        (Task::Crop(framing), _) => Box::new(crops::Crops::new(*framing, options)?),
        (Task::Draw, _) => {
            Box::new(drawings::Drawings { is_numbered: options.is_numbered, images })
        }
        (Task::Anonymize(masks), _) => Box::new(hidden::HiddenCopies::new(*masks, images)?),
    })
}
