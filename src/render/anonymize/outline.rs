//! Where a mask lies, and how opaque it is there.

use std::ops::Range;

use super::{AnonymizeOptions, Mask};
use crate::geometry::{Rect, Size};
use crate::render::Mark;
use crate::simd::rounded;
use crate::{BoundingBox, Photo, Point, Result};

/// The soft rim outside an ellipse, as a share of its radius.
pub(super) const FEATHER: f32 = 0.12;

/// A shape that is opaque inside, and fades out beyond that.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    center: Point,
    radius_across: f32,
    radius_down: f32,
    shape: Mask,
    feather: f32,
}

impl Outline {
    pub fn of_mask(face: BoundingBox, options: &AnonymizeOptions) -> Self {
        let grown = touched(face).grown(options.grow);
        if options.mask == Mask::Box {
            return Self::within(grown, Mask::Box, 0.0);
        }
        let axis = |side: f32| (side * (grown.width + grown.height)).sqrt();
        let bounds = BoundingBox::around(grown.center(), axis(grown.width), axis(grown.height));
        Self::within(bounds, Mask::Ellipse, FEATHER)
    }

    pub fn within(bbox: BoundingBox, shape: Mask, feather: f32) -> Self {
        Self {
            center: bbox.center(),
            radius_across: bbox.width / 2.0,
            radius_down: bbox.height / 2.0,
            shape,
            feather,
        }
    }

    pub fn bounds(&self) -> BoundingBox {
        let side = |radius: f32| 2.0 * radius * (1.0 + self.feather);
        BoundingBox::around(self.center, side(self.radius_across), side(self.radius_down))
    }

    /// From 0 to 1, for a pixel within the bounds.
    pub fn opacity(&self, x: usize, y: usize) -> f32 {
        if self.feather == 0.0 {
            return 1.0;
        }
        // Unlike a `usize`, an `i32` converts in vectors.
        let across = (x as i32 as f32 + 0.5 - self.center.x) / self.radius_across;
        let down = (y as f32 + 0.5 - self.center.y) / self.radius_down;
        let distance = match self.shape {
            Mask::Ellipse => (across.powi(2) + down.powi(2)).sqrt(),
            Mask::Box => across.abs().max(down.abs()),
        };
        (1.0 - (distance - 1.0) / self.feather).clamp(0.0, 1.0)
    }

    /// Those of some pixels of a row. It takes a copy, since through a reference it does not vectorise.
    pub fn opacities(self, y: usize, columns: Range<usize>) -> impl Iterator<Item = f32> {
        columns.map(move |x| self.opacity(x, y))
    }

    /// Of these columns: those of its left rim, those where it is opaque, and those of its right rim.
    pub fn parts_of_row(&self, y: usize, columns: &Range<usize>) -> [Range<usize>; 3] {
        let Range { start, end } = *columns;
        if self.feather == 0.0 {
            return [start..start, start..end, end..end];
        }
        let down = (y as f32 + 0.5 - self.center.y) / self.radius_down;
        let half_width = |distance: f32| match self.shape {
            _ if down.abs() > distance => 0.0,
            Mask::Ellipse => self.radius_across * (distance.powi(2) - down.powi(2)).sqrt(),
            Mask::Box => self.radius_across * distance,
        };
        // A rim is a pixel wider each way, so that rounding loses none of it.
        let outer = half_width(1.0 + self.feather) + 1.0;
        let inner = (half_width(1.0) - 1.0).max(0.0);
        let column = |offset: f32| ((self.center.x + offset + 0.5) as usize).clamp(start, end);
        [
            column(-outer)..column(-inner),
            column(-inner)..column(inner),
            column(inner)..column(outer),
        ]
    }
}

/// It takes in the middle of every pixel that the box touches at all.
pub(super) fn touched(bbox: BoundingBox) -> BoundingBox {
    BoundingBox::around(bbox.center(), bbox.width + 1.0, bbox.height + 1.0)
}

/// Whole pixels of a photo.
pub(super) struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Area {
    pub fn touched_by(bbox: BoundingBox, photo: &Photo) -> Result<Self> {
        let [left, top, right, bottom] = Mark::from(bbox).visible_in(photo)?.corners();
        let size = photo.pixels().size();
        Ok(Self {
            columns: left as usize..size.width.min(right.ceil() as usize),
            rows: top as usize..size.height.min(bottom.ceil() as usize),
        })
    }

    pub fn size(&self) -> Size {
        Size { width: self.columns.len(), height: self.rows.len() }
    }

    pub fn rect(&self) -> Rect {
        Rect {
            left: self.columns.start as f64,
            top: self.rows.start as f64,
            right: self.columns.end as f64,
            bottom: self.rows.end as f64,
        }
    }
}

pub(super) fn blend(pixel: &mut [u8], cover: &[u8], opacity: f32) {
    let share = rounded(opacity * 256.0) as u16;
    for (value, &cover) in pixel.iter_mut().zip(cover) {
        *value = ((u16::from(*value) * (256 - share) + u16::from(cover) * share + 128) >> 8) as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_parts_of_a_row_agree_with_each_pixels_opacity() {
        let mut random = Random::new(6);
        for shape in [Mask::Ellipse, Mask::Box].repeat(40) {
            let [x, y, width, height] = [(); 4].map(|()| 0.5 + 60.0 * random.next().abs());
            let outline = Outline::within(BoundingBox { x, y, width, height }, shape, FEATHER);
            for y in 0..130 {
                let [left, middle, right] = outline.parts_of_row(y, &(10..100));
                for x in (10..100).filter(|x| !left.contains(x) && !right.contains(x)) {
                    assert_eq!(outline.opacity(x, y), f32::from(middle.contains(&x)), "{x}, {y}");
                }
            }
        }
    }
}
