//! Points, boxes and the transforms between them.

/// A position in pixels, from the image's top left.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Point {
    /// Rightwards.
    pub x: f32,
    /// Downwards.
    pub y: f32,
}

/// An upright rectangle, in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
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

    /// The part inside an image, if it has any area.
    pub(crate) fn clipped(&self, width: f32, height: f32) -> Option<Self> {
        let [left, top, right, bottom] = self.corners();
        let inside = [left.max(0.0), top.max(0.0), right.min(width), bottom.min(height)];
        Some(Self::from_corners(inside)).filter(|part| self.is_valid() && part.is_valid())
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.corners().iter().all(|v| v.is_finite()) && self.width > 0.0 && self.height > 0.0
    }
}

/// The five points of a face. Left means the left of the image, when the face is upright.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub fn square(side: usize) -> Self {
        Self { width: side, height: side }
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    pub fn shorter_side(self) -> usize {
        self.width.min(self.height)
    }

    pub fn map(self, change: impl Fn(usize) -> usize) -> Self {
        Self { width: change(self.width), height: change(self.height) }
    }
}

impl From<[usize; 2]> for Size {
    fn from([width, height]: [usize; 2]) -> Self {
        Self { width, height }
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

    pub fn edges(self) -> [f64; 4] {
        [self.left, self.top, self.right, self.bottom]
    }
}

/// Clockwise quarter turns that make an image's faces upright.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Turn(u8);

impl Turn {
    pub const ALL: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];

    pub fn quarters(self) -> usize {
        self.0.into()
    }

    /// How far clockwise from upright those faces lie.
    pub fn face_degrees(self) -> u16 {
        (4 - u16::from(self.0)) % 4 * 90
    }

    /// An image's size after the turn, or before it.
    pub fn size(self, size: Size) -> Size {
        if self.0.is_multiple_of(2) {
            size
        } else {
            Size { width: size.height, height: size.width }
        }
    }

    /// A point of the turned image, in the original of this size.
    pub fn undo(self, [x, y]: [f64; 2], original: Size) -> [f64; 2] {
        let width = original.width as f64;
        let height = original.height as f64;
        match self.0 {
            0 => [x, y],
            1 => [y, height - x],
            2 => [width - x, height - y],
            _ => [width - y, x],
        }
    }

    pub fn undo_rect(self, rect: Rect, original: Size) -> Rect {
        let [x1, y1] = self.undo([rect.left, rect.top], original);
        let [x2, y2] = self.undo([rect.right, rect.bottom], original);
        Rect { left: x1.min(x2), top: y1.min(y2), right: x1.max(x2), bottom: y1.max(y2) }
    }
}

/// An affine map as the first two rows of its matrix.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Affine(pub [[f64; 3]; 2]);

impl Affine {
    /// Scales and turns by the complex number `a + bi`, taking `from` to `to`.
    pub fn similarity(a: f64, b: f64, from: [f64; 2], to: [f64; 2]) -> Self {
        let [x, y] = Self([[a, -b, 0.0], [b, a, 0.0]]).apply(from);
        Self([[a, -b, to[0] - x], [b, a, to[1] - y]])
    }

    /// The similarity that brings `from` closest to `to`, in the least-squares sense.
    pub fn fit_similarity(from: [[f64; 2]; 5], to: [[f64; 2]; 5]) -> Self {
        let mean = |points: [[f64; 2]; 5]| [0, 1].map(|i| points.iter().map(|p| p[i] / 5.0).sum());
        let (source, target): ([f64; 2], [f64; 2]) = (mean(from), mean(to));
        let (mut dot, mut cross, mut spread) = (0.0, 0.0, 0.0);
        for (p, q) in from.iter().zip(to) {
            let (x, y, u, v) =
                (p[0] - source[0], p[1] - source[1], q[0] - target[0], q[1] - target[1]);
            dot += x * u + y * v;
            cross += x * v - y * u;
            spread += x * x + y * y;
        }
        Self::similarity(dot / spread, cross / spread, source, target)
    }

    pub fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        self.0.map(|[a, b, c]| a * x + b * y + c)
    }

    pub fn inverse(&self) -> Option<Self> {
        let [[a, b, x], [c, d, y]] = self.0;
        let rows = [[d, -b, b * y - d * x], [-c, a, c * x - a * y]];
        let rows = rows.map(|row| row.map(|value| value / (a * d - b * c)));
        rows.as_flattened().iter().all(|value| value.is_finite()).then_some(Self(rows))
    }
}
