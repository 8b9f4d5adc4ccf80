//! Faces that the edge of a 360-degree photo cuts in two. Neither half may pass for a face.

use super::{Detector, Face};
use crate::{BoundingBox, Photo, Point, Result};

/// The strip that is searched reaches this share of the photo's width to either side of its seam.
const REACH: u32 = 8;
/// A face that lies this far inside another's box is that face.
const SAME_FACE: f32 = 0.5;

impl Detector {
    /// Adds the larger part of each, unless that was found already.
    pub(super) fn add_faces_on_the_seam(&self, photo: &Photo, faces: &mut Vec<Face>) -> Result<()> {
        let reach = photo.width / REACH;
        let bytes = reach as usize * photo.order.channels();
        let pixels = photo.pixels();
        let rows = (0..pixels.size().height).map(|y| pixels.row(y));
        let strip = rows.flat_map(|row| [&row[row.len() - bytes..], &row[..bytes]]);
        let strip = strip.collect::<Vec<_>>().concat();
        let strip = Photo::new(2 * reach, photo.height, photo.order.channels(), strip);
        // Sizes that are shares of the shorter side, or that a strip cannot hold, are no error.
        let Ok(()) = self.check_size(strip.pixels().size()) else { return Ok(()) };

        let seam = reach as f32;
        for mut face in self.detect_pixels(strip.pixels())? {
            let [left, _, right, _] = face.bbox.corners();
            let shift =
                if face.bbox.center().x >= seam { -seam } else { photo.width as f32 - seam };
            let moved = BoundingBox { x: face.bbox.x + shift, ..face.bbox };
            let Some(part) = moved.clipped(pixels.size()).filter(|_| left < seam && seam < right)
            else {
                continue;
            };
            face.bbox = part;
            face.keypoints =
                face.keypoints.to_array().map(|at| Point { x: at.x + shift, ..at }).into();
            let is_same = |other: &Face| {
                part.shared(&other.bbox) >= SAME_FACE * part.area().max(other.bbox.area())
            };
            match faces.iter_mut().find(|other| is_same(other)) {
                Some(other) => other.bbox = other.bbox.joined(&part),
                None => faces.push(face),
            }
        }
        faces.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Ok(())
    }
}
