//! Faces that are too weak to be hidden unasked, and are offered to the user.

use super::project::Input;
use crate::batch::Digest;
use crate::report::RecordedFace;
use crate::{BoundingBox, Detector, Photo, Result};

/// A candidate with this IoU with a face is that face.
const SAME_FACE: f32 = 0.3;

/// What a search of one frame found, apart from the faces that it has already.
pub(super) struct Found {
    pub candidates: Vec<RecordedFace>,
    finder: Digest,
    picture: Digest,
    generation: u64,
}

pub(super) fn search(
    suggester: &Detector,
    input: &Input,
    number: usize,
    photo: &Photo,
) -> Result<Found> {
    let found = suggester.detect_photo(photo)?.into_iter().map(RecordedFace::from);
    Ok(Found {
        candidates: found.filter(|face| !is_a_face(face, input, number)).collect(),
        finder: name_of(suggester),
        picture: Digest::of_picture(photo),
        generation: input.note.generation,
    })
}

impl Found {
    /// Only a photo's are remembered, since they decide its place in the list.
    pub fn remember(&self, input: &mut Input) {
        if input.is_a_photo() && input.note.generation == self.generation {
            let note = input.note_mut();
            note.picture = Some(self.picture);
            note.candidates = Some((self.finder, self.candidates.clone()));
        }
    }
}

/// A photo's, if it has been searched for them.
pub(super) fn known(input: &Input, finder: Digest) -> Option<&[RecordedFace]> {
    let (own, candidates) = input.note.candidates.as_ref()?;
    (input.is_a_photo() && *own == finder).then_some(candidates)
}

/// Those that the user has neither taken nor dismissed.
pub(super) fn open_among(
    candidates: &[RecordedFace],
    input: &Input,
    number: usize,
) -> Vec<RecordedFace> {
    let dismissed = input.note.dismissed.iter().filter(|place| place.frame == number);
    let is_open = |face: &&RecordedFace| {
        let is_dismissed = dismissed.clone().any(|place| is_at(face, box_of(place.bbox)));
        !is_dismissed && !is_a_face(face, input, number)
    };
    candidates.iter().filter(is_open).cloned().collect()
}

fn is_a_face(candidate: &RecordedFace, input: &Input, number: usize) -> bool {
    let mut marks = input.faces.frames.get(number).into_iter().flat_map(|frame| &frame.marks);
    marks.any(|mark| is_at(candidate, mark.bbox))
}

fn is_at(candidate: &RecordedFace, bbox: BoundingBox) -> bool {
    box_of(candidate.bbox).iou(&bbox) >= SAME_FACE
}

fn box_of(sides: [f64; 4]) -> BoundingBox {
    let [x, y, width, height] = sides.map(|side| side as f32);
    BoundingBox { x, y, width, height }
}

/// Stands for all that decides what it finds.
pub(super) fn name_of(suggester: &Detector) -> Digest {
    let options = &suggester.options;
    let choices = (options.thresholds, options.min_face, options.any_rotation);
    Digest::of(format!("{} {choices:?}", suggester.model.fingerprint()).as_bytes())
}
