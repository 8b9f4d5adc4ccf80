//! What the page shows of an input. A browser cannot read every format, or may turn it otherwise,
//! so each frame is decoded here.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::footage::Footage;
use super::project::{Input, locked};
use crate::batch::Digest;
use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::render::{self, AnonymizeOptions, EncodeOptions, Format};
use crate::{BoundingBox, Detector, Photo, Result};

/// The one in view, and those that were before it.
const MOST_OPEN: usize = 4;
/// Browsers draw a larger picture slowly, or not at all.
const LONGEST_SIDE: usize = 6000;
const THUMBNAIL_SIDE: usize = 192;
/// A face's picture has this many of its sides each way.
const AROUND_A_FACE: f32 = 1.4;
/// One whose mean is under this is brightened, by at most that.
const DIM: f32 = 60.0;
const MOST_GAIN: f32 = 6.0;
const QUALITY: u8 = 85;

/// A video has a decoder for each, so that fetching the strip does not interrupt playing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Viewing,
    Strip,
}

/// Of an input: its key, its generation, and how many of its frames are known.
type Version = (Digest, u64, usize);
/// Several requests come for a photo at once, and share one decoding.
type Shared = Arc<Mutex<Option<Footage>>>;

pub(super) struct Pictures {
    detector: Detector,
    open: Mutex<VecDeque<((Version, Use), Shared)>>,
}

impl Pictures {
    pub fn new(detector: &Detector) -> Self {
        Self { detector: detector.clone(), open: Mutex::default() }
    }

    /// It is an error if the frame's record is for a picture of another size.
    pub fn frame(&self, input: &Input, number: usize, purpose: Use) -> Result<Arc<Photo>> {
        let frames = &input.faces.frames;
        ensure!(number < frames.len().max(1), NotFound, "it has no frame {number}");
        let shared = self.shared(input, purpose);
        let mut slot = locked(&shared);
        // After an error it is opened afresh.
        let open = || Footage::open(input, frames, &self.detector);
        let mut footage = slot.take().map_or_else(open, Ok)?;
        let photo = footage.frame(number)?;
        *slot = Some(footage);
        frames.get(number).map_or(Ok(()), |frame| frame.check_size(&photo))?;
        Ok(photo)
    }

    fn shared(&self, input: &Input, purpose: Use) -> Shared {
        let known = if input.is_video { input.faces.frames.len() } else { 0 };
        let purpose = if input.is_a_photo() { Use::Viewing } else { purpose };
        let name = ((input.key, input.note.generation, known), purpose);
        let mut open = locked(&self.open);
        let place = open.iter().position(|(own, _)| *own == name);
        let shared = place.and_then(|place| open.remove(place)).map(|(_, shared)| shared);
        open.truncate(MOST_OPEN - 1);
        open.push_front((name, shared.unwrap_or_default()));
        open[0].1.clone()
    }

    /// With `masks`, as its copy will be.
    pub fn view(
        &self,
        input: &Input,
        number: usize,
        masks: Option<AnonymizeOptions>,
        side: usize,
    ) -> Result<Vec<u8>> {
        let mut photo = Photo::clone(&*self.frame(input, number, Use::Viewing)?);
        if let Some((masks, frame)) = masks.zip(input.faces.frames.get(number)) {
            render::anonymize(&mut photo, &frame.marks, &masks)?;
        }
        let (size, side) = (photo.pixels().size(), side.min(LONGEST_SIDE));
        if size.width.max(size.height) > side {
            photo = fitted(&photo, Rect::of_size(size), side);
        }
        jpeg(&photo)
    }

    pub fn face(&self, input: &Input, number: usize, face: BoundingBox) -> Result<Vec<u8>> {
        let photo = self.frame(input, number, Use::Strip)?;
        let side = AROUND_A_FACE * face.longer_side();
        let area = BoundingBox::around(face.center(), side, side).clipped(photo.pixels().size());
        let area = area.ok_or_else(|| error!(InvalidInput, "the box is outside"))?;
        let mut part = fitted(&photo, Rect::of_box(area), THUMBNAIL_SIDE);
        brighten(&mut part);
        jpeg(&part)
    }

    /// It is not kept, so that a scroll through the list leaves the input in view decoded.
    pub fn thumbnail(&self, input: &Input) -> Result<Vec<u8>> {
        let photo = Footage::open(input, &[], &self.detector)?.frame(0)?;
        jpeg(&fitted(&photo, Rect::of_size(photo.pixels().size()), THUMBNAIL_SIDE))
    }
}

/// A part of a photo, shrunk to fit a square if it is larger.
fn fitted(photo: &Photo, area: Rect, side: usize) -> Photo {
    let scale = (side as f64 / area.width().max(area.height())).min(1.0);
    let [width, height] =
        [area.width(), area.height()].map(|own| (own * scale).ceil().max(1.0) as u32);
    let data = resample_to_bytes(photo.pixels(), area, Size::new(width, height));
    Photo {
        profile: photo.profile.clone(),
        ..Photo::new(width, height, photo.order.channels(), data)
    }
}

/// So that a face in a dark hall can be told from a shadow.
fn brighten(photo: &mut Photo) {
    let total: f32 = photo.data.iter().map(|&value| f32::from(value)).sum();
    let gain = (DIM * photo.data.len() as f32 / total).clamp(1.0, MOST_GAIN);
    photo.data.iter_mut().for_each(|value| *value = (f32::from(*value) * gain) as u8);
}

fn jpeg(photo: &Photo) -> Result<Vec<u8>> {
    render::encode_with(photo, Format::Jpeg, &EncodeOptions { quality: Some(QUALITY) })
}
