//! Points, sizes and boxes, and the transforms between them.

mod affine;
mod turn;

use serde::{Deserialize, Serialize};

pub(crate) use affine::{Affine, Place};
pub(crate) use turn::Turn;

/// A position in pixels, from the image's top left.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Point {
    /// Rightwards.
    pub x: f32,
    /// Downwards.
    pub y: f32,
}

impl Point {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    pub(crate) fn times(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }

    /// This share of the way to another.
    pub(crate) fn towards(self, other: Self, share: f32) -> Self {
        self.plus(other.minus(self).times(share))
    }

    pub(crate) fn distance(self, other: Self) -> f32 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// Clockwise, about the origin.
    pub(crate) fn turned(self, radians: f32) -> Self {
        let (sine, cosine) = radians.sin_cos();
        Self { x: self.x * cosine - self.y * sine, y: self.x * sine + self.y * cosine }
    }
}

/// An upright rectangle, in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct BoundingBox {
    /// The left edge.
    pub x: f32,
    /// The top edge.
    pub y: f32,
    /// The distance to the right edge.
    pub width: f32,
    /// The distance to the bottom edge.
    pub height: f32,
}

impl BoundingBox {
    /// The middle of the box.
    pub fn center(&self) -> Point {
        Point { x: self.x + self.width / 2.0, y: self.y + self.height / 2.0 }
    }

    /// Width times height.
    pub fn area(&self) -> f32 {
        self.width * self.height
    }

    /// Left, top, right and bottom.
    pub fn corners(&self) -> [f32; 4] {
        [self.x, self.y, self.x + self.width, self.y + self.height]
    }

    pub(crate) fn from_corners([left, top, right, bottom]: [f32; 4]) -> Self {
        Self { x: left, y: top, width: right - left, height: bottom - top }
    }

    pub(crate) fn around(center: Point, width: f32, height: f32) -> Self {
        Self { x: center.x - width / 2.0, y: center.y - height / 2.0, width, height }
    }

    /// By this share of its width and of its height.
    pub(crate) fn grown(&self, share: f32) -> Self {
        Self::around(self.center(), self.width * (1.0 + share), self.height * (1.0 + share))
    }

    pub(crate) fn longer_side(&self) -> f32 {
        self.width.max(self.height)
    }

    pub(crate) fn contains(&self, point: Point) -> bool {
        let [left, top, right, bottom] = self.corners();
        (left..=right).contains(&point.x) && (top..=bottom).contains(&point.y)
    }

    /// Whether it comes within a pixel of an image's edge, or passes it.
    pub(crate) fn touches_edge_of(&self, image: Size) -> bool {
        let [left, top, right, bottom] = self.corners();
        left.min(top).min(image.width as f32 - right).min(image.height as f32 - bottom) < 1.0
    }

    /// The area that both cover.
    pub(crate) fn shared(&self, other: &Self) -> f32 {
        let both = self.joined(other);
        let width = (self.width + other.width - both.width).max(0.0);
        let height = (self.height + other.height - both.height).max(0.0);
        width * height
    }

    /// Intersection over union.
    pub(crate) fn iou(&self, other: &Self) -> f32 {
        let shared = self.shared(other);
        shared / (self.area() + other.area() - shared)
    }

    /// The smallest box that holds both.
    pub(crate) fn joined(&self, other: &Self) -> Self {
        let [.., right, bottom] = self.corners();
        Self::from_corners([
            self.x.min(other.x),
            self.y.min(other.y),
            right.max(other.x + other.width),
            bottom.max(other.y + other.height),
        ])
    }

    /// The part inside an image, if it has any area.
    pub(crate) fn clipped(&self, image: Size) -> Option<Self> {
        let width = image.width as f32;
        let height = image.height as f32;
        let [left, top, right, bottom] = self.corners();
        let inside = [left.max(0.0), top.max(0.0), right.min(width), bottom.min(height)];
        Some(Self::from_corners(inside)).filter(|part| self.is_valid() && part.is_valid())
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.corners().iter().all(|v| v.is_finite()) && self.width > 0.0 && self.height > 0.0
    }
}

/// The five points of a face. Left means the left of the image, when the face is upright.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Keypoints {
    pub left_eye: Point,
    pub right_eye: Point,
    pub nose: Point,
    pub mouth_left: Point,
    pub mouth_right: Point,
}

impl Keypoints {
    /// The points in the order of the fields.
    pub fn to_array(&self) -> [Point; 5] {
        [self.left_eye, self.right_eye, self.nose, self.mouth_left, self.mouth_right]
    }
}

impl From<[Point; 5]> for Keypoints {
    fn from([left_eye, right_eye, nose, mouth_left, mouth_right]: [Point; 5]) -> Self {
        Self { left_eye, right_eye, nose, mouth_left, mouth_right }
    }
}

/// A width and a height, in whole pixels or cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub fn new(width: u32, height: u32) -> Self {
        Self { width: width as usize, height: height as usize }
    }

    pub fn square(side: usize) -> Self {
        Self { width: side, height: side }
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// The area, of a size that no limit has checked yet.
    pub fn pixels(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    pub fn shorter_side(self) -> usize {
        self.width.min(self.height)
    }

    pub fn map(self, change: impl Fn(usize) -> usize) -> Self {
        Self { width: change(self.width), height: change(self.height) }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A region between four edges, which need not lie on whole pixels or inside the image.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn of_size(size: Size) -> Self {
        Self { left: 0.0, top: 0.0, right: size.width as f64, bottom: size.height as f64 }
    }

    pub fn of_box(bbox: BoundingBox) -> Self {
        let [left, top, right, bottom] = bbox.corners().map(f64::from);
        Self { left, top, right, bottom }
    }

    pub fn square(center_x: f64, center_y: f64, side: f64) -> Self {
        let half = side / 2.0;
        Self {
            left: center_x - half,
            top: center_y - half,
            right: center_x + half,
            bottom: center_y + half,
        }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn scaled(self, scale: f64) -> Self {
        Self {
            left: self.left * scale,
            top: self.top * scale,
            right: self.right * scale,
            bottom: self.bottom * scale,
        }
    }

    pub fn edges(self) -> [f64; 4] {
        [self.left, self.top, self.right, self.bottom]
    }

    pub fn bounding_box(self) -> BoundingBox {
        BoundingBox::from_corners(self.edges().map(|edge| edge as f32))
    }
}
