//! How a face is turned, and how sharp it is: for choosing the faces worth keeping.
//!
//! ```
//! use mtcnn::measure::{Pose, sharpness};
//!
//! let photo = mtcnn::Photo::open("assets/astronaut.png")?;
//! let face = mtcnn::Detector::new().detect_photo(&photo)?[0];
//! assert!(Pose::of(&face.keypoints).yaw.abs() < 15.0);
//! assert!(sharpness(photo.pixels(), face.bbox) > 0.5);
//! # Ok::<(), mtcnn::Error>(())
//! ```

use serde::{Deserialize, Serialize};

use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::{BoundingBox, Keypoints, Pixels, Point};

/// A usual head. The nose's tip stands out from the plane of the eyes and the mouth by these shares
/// of the face's width (the mean of the eyes' and the mouth's) and of its height (eyes to mouth).
const NOSE_PER_WIDTH: f32 = 0.5;
const NOSE_PER_HEIGHT: f32 = 0.42;
/// Seen level, the tip lies this share of the way from the eyes to the mouth.
const NOSE_HEIGHT: f32 = 0.58;
/// Towards roll, the line from the eyes to the mouth counts for this much. In profile it is all
/// that there is.
const UPRIGHT_WEIGHT: f32 = 0.3;

/// Sharpness is measured on this share of the box each way, clear of the background.
const INNER: f32 = 0.8;
/// That is resampled to this many cells each way, whatever its size.
const CELLS: usize = 32;
/// The variance of rounding to whole grey levels.
const ROUNDING: f64 = 1.0 / 12.0;
/// The root mean square of second differences over that of first ones, at sharpness 1.
const CRISPEST: f64 = 1.3;

/// A head's turn in degrees, estimated from five points and the shape of a usual head.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pose {
    /// Positive when it faces the image's right.
    pub yaw: f32,
    /// Positive when it looks up.
    pub pitch: f32,
    /// Positive when it leans clockwise.
    pub roll: f32,
}

impl Pose {
    /// The pose that puts a usual head's points nearest to these.
    pub fn of(points: &Keypoints) -> Self {
        let eyes = points.left_eye.towards(points.right_eye, 0.5);
        let mouth = points.mouth_left.towards(points.mouth_right, 0.5);
        let eye_line = points.right_eye.minus(points.left_eye);
        let across = eye_line.towards(points.mouth_right.minus(points.mouth_left), 0.5);
        let down = mouth.minus(eyes);
        let level = across.plus(Point { x: down.y, y: -down.x }.times(UPRIGHT_WEIGHT));
        let roll = level.y.atan2(level.x);

        let width = across.turned(-roll).x.max(0.0);
        let down = down.turned(-roll);
        let height = down.y.max(f32::EPSILON);
        let nose = points.nose.minus(eyes).turned(-roll).minus(down.times(NOSE_HEIGHT));
        // Turning moves the nose by the sine, and narrows the face by the cosine.
        let yaw = nose.x.atan2(NOSE_PER_WIDTH * width);
        let pitch = (-nose.y).atan2(NOSE_PER_HEIGHT * height);
        let degrees = |radians: f32| (radians.to_degrees() * 10.0).round() / 10.0 + 0.0;
        Self { yaw: degrees(yaw), pitch: degrees(pitch), roll: degrees(roll) }
    }
}

/// From 0 for a smear to 1, by how abruptly the face's shading changes in its blurrier direction.
///
/// It does not depend on contrast, nor on size from about 50 pixels up. A smaller face has less
/// detail to show, and scores lower.
pub fn sharpness(pixels: Pixels, face: BoundingBox) -> f32 {
    let inner = BoundingBox::around(face.center(), INNER * face.width, INNER * face.height);
    let Some(inner) = inner.clipped(pixels.size()) else { return 0.0 };
    let [left, top, right, bottom] = inner.corners().map(f64::from);
    let cells = resample_to_bytes(pixels, Rect { left, top, right, bottom }, Size::square(CELLS));
    let [_, green, _] = pixels.order().colours();
    let grey = |column: usize, row: usize| {
        f64::from(cells[(row * CELLS + column) * pixels.order().channels() + green])
    };
    let abruptness = abruptness(grey).min(abruptness(|row, column| grey(column, row)));
    (abruptness / CRISPEST).min(1.0) as f32
}

/// Along the first axis. Rounding is taken out, since in a faint picture it would pass for detail.
fn abruptness(grey: impl Fn(usize, usize) -> f64) -> f64 {
    let mut slopes = 0.0;
    let mut bends = 0.0;
    for line in 0..CELLS {
        for cell in 1..CELLS - 1 {
            let rise = grey(cell, line) - grey(cell - 1, line);
            let next_rise = grey(cell + 1, line) - grey(cell, line);
            slopes += (rise * rise + next_rise * next_rise) / 2.0;
            bends += (next_rise - rise).powi(2) - 6.0 * ROUNDING;
        }
    }
    if bends > 0.0 { (bends / slopes).sqrt() } else { 0.0 }
}
