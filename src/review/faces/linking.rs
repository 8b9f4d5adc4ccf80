//! Gives tracks to faces that were found frame by frame, as an animation's are.

use std::sync::Arc;

use super::{Frame, unused_track, with_fields};
use crate::batch::Look;
use crate::render::{Mark, with_margin};
use crate::report::RecordedFace;
use crate::{BoundingBox, Photo, Result};

/// From frame to frame, a face is in the same place from this IoU.
const SAME_PLACE: f32 = 0.3;
/// A face may be missed in this many frames.
const LONGEST_GAP: usize = 5;

struct Seen {
    track: u64,
    frame: usize,
    bbox: BoundingBox,
    /// `None` for a drawn box, which is known by its place alone.
    look: Option<Look>,
}

/// A face that looks unlike the one before starts a track, so that keeping one spares no stranger.
pub(in crate::review) fn link(
    frames: &mut [Arc<Frame>],
    mut photo_of: impl FnMut(usize) -> Result<Arc<Photo>>,
) -> Result<()> {
    let mut unused = unused_track(frames);
    let mut recent: Vec<Seen> = Vec::new();
    for (number, frame) in frames.iter_mut().enumerate() {
        if frame.time.is_none() || frame.marks.iter().all(|mark| mark.track.is_some()) {
            continue;
        }
        recent.retain(|seen| number - seen.frame <= LONGEST_GAP + 1);
        *frame = frame.edited(|faces| {
            let untracked =
                faces.iter_mut().zip(&frame.marks).filter(|(_, own)| own.track.is_none());
            for (face, mark) in untracked {
                let photo = mark.confidence.map(|_| photo_of(number)).transpose()?;
                let look = photo.map(|photo| Look::of(mark.bbox, &photo).unwrap_or_default());
                let mut seen = Seen { track: unused, frame: number, bbox: mark.bbox, look };
                match seen.predecessor(&recent) {
                    Some(index) => seen.track = recent.swap_remove(index).track,
                    None => unused += 1,
                }
                *face = tracked(face, mark, seen.track)?;
                recent.push(seen);
            }
            Ok(())
        })?;
    }
    Ok(())
}

impl Seen {
    fn predecessor(&self, recent: &[Self]) -> Option<usize> {
        let iou = |index: &usize| recent[*index].bbox.iou(&self.bbox);
        let is_alike = |earlier: &Self| match (&earlier.look, &self.look) {
            (Some(before), Some(now)) => before.is_like(now),
            (before, now) => before.is_none() && now.is_none(),
        };
        let earlier = (0..recent.len()).filter(|&index| recent[index].frame < self.frame);
        let near = earlier.filter(|index| iou(index) >= SAME_PLACE && is_alike(&recent[*index]));
        near.max_by(|a, b| iou(a).total_cmp(&iou(b)))
    }
}

/// A track's box is hidden as it is, so it takes the margin that a lone face would get.
fn tracked(face: &str, mark: &Mark, track: u64) -> Result<String> {
    let grown = RecordedFace::from(Mark::from(with_margin(mark.bbox, mark))).bbox;
    with_fields(face, &[("box", Some(&format!("{grown:?}"))), ("track", Some(&track.to_string()))])
}
