//! Gathers faces into what the user hides or keeps with one action.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Frame, Place};
use crate::geometry::Size;
use crate::render::Mark;

/// A stretch of one track that is hidden throughout, or kept throughout. A face that has no
/// track, as in a photo, is one by itself.
#[derive(Clone, Copy)]
pub(in crate::review) struct Track {
    pub number: Option<u64>,
    pub first: usize,
    pub last: usize,
    /// Where it is seen best: the frame, and the face's index there.
    pub best: (usize, usize),
    pub mark: Mark,
}

impl Track {
    pub fn place(&self) -> Place {
        Place::of(self.best.0, &self.mark)
    }

    pub fn holds(&self, frame: usize, index: usize, mark: &Mark) -> bool {
        match self.number {
            None => self.best == (frame, index),
            number => {
                let is_alike = mark.track == number && mark.keep == self.mark.keep;
                is_alike && (self.first..=self.last).contains(&frame)
            }
        }
    }
}

/// In the order in which they begin.
pub(in crate::review) fn tracks_in(frames: &[Arc<Frame>]) -> Vec<Track> {
    let mut tracks: Vec<Track> = Vec::new();
    let mut latest: HashMap<u64, usize> = HashMap::new();
    for (number, frame) in frames.iter().enumerate() {
        for (index, &mark) in frame.marks.iter().enumerate() {
            let track = mark.track.filter(|_| frame.time.is_some());
            let known = track.and_then(|track| latest.get(&track)).map(|&own| &mut tracks[own]);
            let best = (number, index);
            if let Some(known) = known.filter(|known| known.mark.keep == mark.keep) {
                known.last = number;
                if merit(&mark, frame.size) > merit(&known.mark, frame.size) {
                    (known.best, known.mark) = (best, mark);
                }
            } else {
                latest.extend(track.map(|track| (track, tracks.len())));
                tracks.push(Track { number: track, first: number, last: number, best, mark });
            }
        }
    }
    tracks
}

/// The surest detection. A drawn box has none, and is best where it is whole and tight.
fn merit(mark: &Mark, frame: Size) -> (bool, Option<f32>, bool, f32) {
    (!mark.is_filled, mark.confidence, !mark.bbox.touches_edge_of(frame), -mark.bbox.area())
}
