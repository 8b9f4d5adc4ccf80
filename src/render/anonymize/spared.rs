//! Faces that stay as they were, though a neighbour's mask reaches over them.

use super::Mask;
use super::outline::{Area, FEATHER, Outline, blend, touched};
use crate::render::Mark;
use crate::{Photo, Result};

/// Where a spared face meets a hidden one, the hidden one is the oval in its box, grown by this.
const OVAL: f32 = 0.08;
/// Of two faces in one place, only the nearer can be in full view. So one that is detected from the
/// first confidence up is in front of any below the second, such as its own hair taken for a face.
const IN_FULL_VIEW: f32 = 0.999;
const HALF_HIDDEN: f32 = 0.85;

/// A kept face's pixels, from before any mask was laid.
pub(super) struct Spared {
    face: Mark,
    outline: Outline,
    area: Area,
    data: Vec<u8>,
}

impl Spared {
    pub fn of(face: Mark, photo: &Photo) -> Result<Self> {
        let outline = Outline::within(touched(face.bbox), Mask::Box, FEATHER);
        let area = Area::touched_by(outline.bounds(), photo)?;
        let channels = photo.order.channels();
        let bytes = area.columns.start * channels..area.columns.end * channels;
        let rows = area.rows.clone().map(|y| &photo.pixels().row(y)[bytes.clone()]);
        Ok(Self { face, outline, data: rows.collect::<Vec<_>>().concat(), area })
    }

    pub fn restore(&self, photo: &mut Photo, hidden: &[Mark]) {
        let behind = self.ovals_near(hidden.iter().filter(|other| self.is_in_front_of(other)));
        let others = self.ovals_near(hidden.iter().filter(|other| !self.is_in_front_of(other)));
        // Its soft rim lies inside its box.
        let own = Outline::within(self.face.bbox.grown(-FEATHER), Mask::Ellipse, FEATHER);
        let channels = photo.order.channels();
        let mut originals = self.data.chunks_exact(channels);
        for y in self.area.rows.clone() {
            for (x, original) in self.area.columns.clone().zip(&mut originals) {
                let seen_behind = opacity(&behind, x, y) * (1.0 - own.opacity(x, y));
                let taken = opacity(&others, x, y).max(seen_behind);
                let pixel = &mut photo.data[(y * photo.width as usize + x) * channels..];
                blend(pixel, original, self.outline.opacity(x, y) * (1.0 - taken));
            }
        }
    }

    /// A box that was drawn by hand has no confidence, and is neither in front nor behind.
    fn is_in_front_of(&self, other: &Mark) -> bool {
        !self.face.is_filled
            && self.face.confidence.is_some_and(|own| own >= IN_FULL_VIEW)
            && other.confidence.is_some_and(|theirs| theirs < HALF_HIDDEN)
    }

    fn ovals_near<'a>(&self, faces: impl Iterator<Item = &'a Mark>) -> Vec<Outline> {
        faces
            .map(|face| Outline::within(touched(face.bbox).grown(OVAL), Mask::Ellipse, FEATHER))
            .filter(|oval| oval.bounds().shared(&self.outline.bounds()) > 0.0)
            .collect()
    }
}

fn opacity(ovals: &[Outline], x: usize, y: usize) -> f32 {
    ovals.iter().map(|oval| oval.opacity(x, y)).fold(0.0, f32::max)
}
