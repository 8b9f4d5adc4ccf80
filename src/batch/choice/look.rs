//! Tells whether a face in one frame is that of the frame before, where there is no tracker.

use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::{BoundingBox, Photo};

const SIDE: usize = 12;
/// Two looks differ by at most this share of the first one's contrast.
const SAME_LOOK: f32 = 0.4;

/// A thumbnail of a face. The default is like no other.
#[derive(Default)]
pub(crate) struct Look(Vec<u8>);

impl Look {
    pub fn of(face: BoundingBox, photo: &Photo) -> Option<Self> {
        let visible = face.clipped(photo.pixels().size())?;
        Some(Self(resample_to_bytes(photo.pixels(), Rect::of_box(visible), Size::square(SIDE))))
    }

    pub fn is_like(&self, later: &Self) -> bool {
        let (before, now) = (&self.0, &later.0);
        let mean = before.iter().map(|&value| f32::from(value)).sum::<f32>() / before.len() as f32;
        let contrast: f32 = before.iter().map(|&value| (f32::from(value) - mean).abs()).sum();
        let difference: f32 = before.iter().zip(now).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
        before.len() == now.len() && difference <= SAME_LOOK * contrast
    }
}
