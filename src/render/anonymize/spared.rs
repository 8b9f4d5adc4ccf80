//! Faces that stay as they were, though a neighbour's mask reaches over them.

use super::Mask;
use super::outline::{Area, FEATHER, Outline, blend, touched};
use crate::{BoundingBox, Photo, Result};

/// Where a spared face meets a hidden one, the hidden one is the oval in its box, grown by this.
const OVAL: f32 = 0.08;

/// A kept face's pixels, from before any mask was laid.
pub(super) struct Spared {
    outline: Outline,
    area: Area,
    data: Vec<u8>,
}

impl Spared {
    pub fn of(bbox: BoundingBox, photo: &Photo) -> Result<Self> {
        let outline = Outline::within(touched(bbox), Mask::Box, FEATHER);
        let area = Area::touched_by(outline.bounds(), photo)?;
        let channels = photo.order.channels();
        let bytes = area.columns.start * channels..area.columns.end * channels;
        let rows = area.rows.clone().map(|y| &photo.pixels().row(y)[bytes.clone()]);
        Ok(Self { outline, data: rows.collect::<Vec<_>>().concat(), area })
    }

    pub fn restore(&self, photo: &mut Photo, hidden: &[BoundingBox]) {
        let ovals = hidden
            .iter()
            .map(|&face| Outline::within(touched(face).grown(OVAL), Mask::Ellipse, FEATHER));
        let near: Vec<Outline> =
            ovals.filter(|oval| oval.bounds().shared(&self.outline.bounds()) > 0.0).collect();
        let channels = photo.order.channels();
        let mut originals = self.data.chunks_exact(channels);
        for y in self.area.rows.clone() {
            for (x, original) in self.area.columns.clone().zip(&mut originals) {
                let taken = near.iter().map(|oval| oval.opacity(x, y)).fold(0.0, f32::max);
                let pixel = &mut photo.data[(y * photo.width as usize + x) * channels..];
                blend(pixel, original, self.outline.opacity(x, y) * (1.0 - taken));
            }
        }
    }
}
