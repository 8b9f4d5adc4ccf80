//! Records that no manifest knows. All that tells of their photos is when the file was begun, and
//! perhaps `.mtcnn-FILE.stamps.json`, with each photo's length and time.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;

use crate::Result;
use crate::batch::digest::time_of_change;
use crate::batch::frames::{Recount, recount};
use crate::batch::manifest::Basis;
use crate::batch::outputs::record_lines::Group;
use crate::batch::outputs::record_settings::settings_of;
use crate::batch::pipeline::Pipeline;
use crate::batch::sources::Source;
use crate::files::{hidden_beside, remove_if_there};
use crate::report::{FacesFile, Name};
use crate::video::Clip;

/// Another model boxes the same face of the same picture this closely.
const SAME_BOX: f32 = 0.65;

/// Whether an input is the one that its record was made from.
pub(in crate::batch) enum Verdict {
    /// With what it is now.
    Same(Basis),
    Changed,
    Unknown,
}

pub(in crate::batch) struct EarlierRecords {
    path: PathBuf,
    stamps: HashMap<Name, Stamp>,
    /// Whether the last run is known to have ended.
    is_complete: bool,
    begun: SystemTime,
}

#[derive(Default, Deserialize)]
struct Stamps {
    /// The length of the file of records when a run last ended.
    complete: Option<u64>,
    photos: Vec<(Name, Stamp)>,
}

#[derive(Deserialize)]
struct Stamp {
    size: u64,
    /// In nanoseconds, either side of 1970.
    modified: i128,
}

fn stamps_of(lines: &Path) -> PathBuf {
    hidden_beside(lines, "stamps.json")
}

pub(in crate::batch) fn forget_stamps(lines: &Path) -> Result<()> {
    remove_if_there(&stamps_of(lines))
}

impl EarlierRecords {
    pub fn beside(lines: &Path, length: u64) -> Result<Self> {
        let path = stamps_of(lines);
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let Stamps { complete, photos } = stored.unwrap_or_default();
        Ok(Self {
            path,
            stamps: photos.into_iter().collect(),
            is_complete: complete == Some(length),
            begun: fs::metadata(settings_of(lines))?.modified()?,
        })
    }

    /// Once the manifest knows every record.
    pub fn delete(self) -> Result<()> {
        remove_if_there(&self.path)
    }

    /// For the input whose frames end the file.
    pub fn has_every_frame(&self, input: &Path, last_frame: u64, pipeline: &Pipeline) -> bool {
        let frames =
            || Clip::probe(input, &pipeline.config.detector.cancel).ok()?.expected_frames();
        self.is_complete || frames().is_some_and(|frames| last_frame + 1 >= frames)
    }

    /// `text` reads the group's lines.
    pub fn judge(
        &self,
        source: &Source,
        group: &Group,
        text: impl FnOnce() -> Result<Vec<u8>>,
        pipeline: &Pipeline,
    ) -> Result<Verdict> {
        let file = source.path.metadata()?;
        let stamp = self.stamps.get(&Name::of(&group.name));
        let is_as_long = stamp.is_some_and(|stamp| stamp.size == file.len());
        let is_untouched = match stamp {
            Some(stamp) => is_as_long && Some(stamp.modified) == nanoseconds_of(&file),
            None => time_of_change(&file).is_some_and(|time| time <= self.begun),
        };
        let may_be_same = is_as_long || group.has_hand_marks;
        let is_same = is_untouched
            || may_be_same
                && Self::still_fits(source, group, &text()?, pipeline)
                    .unwrap_or(is_as_long && group.has_hand_marks);
        Ok(match stamp {
            _ if is_same => Verdict::Same(pipeline.basis(source, None)?),
            Some(_) => Verdict::Changed,
            None => Verdict::Unknown,
        })
    }

    /// Whether a photo's detected faces are still where its record says. `None` if it has none.
    pub fn still_fits(
        source: &Source,
        group: &Group,
        text: &[u8],
        pipeline: &Pipeline,
    ) -> Option<bool> {
        let detector = pipeline.config.detector.for_known_tracks();
        let record = FacesFile::parse(&source.path, text, Path::new("")).ok()?;
        let frames = record.frames_of(record.photos.first()?).ok()?;
        let faces = frames.get(0).filter(|_| group.last_frame.is_none())?;
        let photo = source.open(detector.options.max_pixels).and_then(|file| file.decode());
        let Ok((marks, photo)) = photo.and_then(|photo| Ok((faces.marks_for(&photo)?, photo)))
        else {
            return Some(false);
        };
        let Recount { sought, missing } =
            recount(marks.iter(), &photo, SAME_BOX, &detector).ok()?;
        // The weakest faces of a crowd come and go with the model.
        (sought > 0).then_some(4 * missing < sought)
    }
}

fn nanoseconds_of(file: &Metadata) -> Option<i128> {
    Some(match file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    })
}
