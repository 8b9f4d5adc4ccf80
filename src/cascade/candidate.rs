//! Boxes on their way through the cascade.

use crate::{BoundingBox, Point};

/// A face, as the last stage leaves it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Found {
    pub corners: Corners,
    pub logit: f32,
    pub points: [Point; 5],
}

/// A box by two corners. Suppression counts both ends in, so to it the box is `x2 - x1 + 1` wide.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Corners {
    pub x1: f32,
    pub y1: f32,
    pub x2: f32,
    pub y2: f32,
}

impl Corners {
    pub fn to_array(self) -> [f32; 4] {
        [self.x1, self.y1, self.x2, self.y2]
    }

    /// False if a network turned it inside out, or threw it far away.
    pub fn is_sound(self) -> bool {
        let is_near = self.to_array().iter().all(|edge| edge.abs() < 1e10);
        self.x1 <= self.x2 && self.y1 <= self.y2 && is_near
    }

    pub fn bounding_box(self) -> BoundingBox {
        BoundingBox::from_corners(self.to_array())
    }
}

impl From<[f32; 4]> for Corners {
    fn from([x1, y1, x2, y2]: [f32; 4]) -> Self {
        Self { x1, y1, x2, y2 }
    }
}

impl Found {
    pub fn is_sound(&self) -> bool {
        let is_finite = |point: &Point| point.x.is_finite() && point.y.is_finite();
        self.corners.is_sound() && self.points.iter().all(is_finite)
    }
}

/// The five points that a network's landmark values place in a crop.
pub(super) fn points_in(crop: BoundingBox, landmarks: &[f32; 10]) -> [Point; 5] {
    std::array::from_fn(|point| Point {
        x: crop.x + landmarks[point] * crop.width,
        y: crop.y + landmarks[5 + point] * crop.height,
    })
}
