//! The faces that a call gives.

use std::ptr;

use mtcnn::video::TrackedFace;
use mtcnn::{BoundingBox, Face, Point};

use crate::status::release;

/// In pixels, from the image's top left.
#[repr(C)]
pub struct mtcnn_point {
    /// To the right.
    pub x: f32,
    /// Downwards.
    pub y: f32,
}

/// One face. Its box is in pixels, and inside the image.
#[repr(C)]
pub struct mtcnn_face {
    /// The left edge.
    pub x: f32,
    /// The top edge.
    pub y: f32,
    /// Of the box.
    pub width: f32,
    /// Of the box.
    pub height: f32,
    /// The probability of a face, from 0 to 1.
    pub confidence: f32,
    /// The left eye, right eye, nose, and left and right corners of the mouth, as a viewer sees them.
    pub keypoints: [mtcnn_point; 5],
    /// With `any_rotation`: how far clockwise from upright it lies, as 0, 90, 180 or 270 degrees.
    pub rotation: u16,
    /// Whether a tracker placed it, and not the detector.
    pub filled: bool,
    /// From a tracker: the same in every frame, from 1. Otherwise 0.
    pub track: u64,
}

/// The most confident comes first. Give it to mtcnn_faces_free.
#[repr(C)]
pub struct mtcnn_faces {
    /// NULL if there are none.
    pub items: *mut mtcnn_face,
    /// How many there are.
    pub count: usize,
}

/// cbindgen:ignore
pub const NONE: mtcnn_faces = mtcnn_faces { items: ptr::null_mut(), count: 0 };

impl From<Face> for mtcnn_face {
    fn from(Face { bbox, confidence, keypoints, rotation, .. }: Face) -> Self {
        let BoundingBox { x, y, width, height } = bbox;
        let keypoints = keypoints.to_array().map(|Point { x, y }| mtcnn_point { x, y });
        let rotation = rotation.unwrap_or(0);
        Self { x, y, width, height, confidence, keypoints, rotation, filled: false, track: 0 }
    }
}

impl From<TrackedFace> for mtcnn_face {
    fn from(tracked: TrackedFace) -> Self {
        Self { track: tracked.track, filled: tracked.is_filled, ..tracked.face.into() }
    }
}

impl<T: Into<mtcnn_face>> FromIterator<T> for mtcnn_faces {
    fn from_iter<I: IntoIterator<Item = T>>(faces: I) -> Self {
        let items: Box<[mtcnn_face]> = faces.into_iter().map(Into::into).collect();
        if items.is_empty() {
            NONE
        } else {
            Self { count: items.len(), items: Box::into_raw(items).cast() }
        }
    }
}

/// Frees the items and leaves it empty, so a second call does nothing. NULL is allowed.
///
/// # Safety
/// It is as a call filled it in, or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_faces_free(faces: *mut mtcnn_faces) {
    // SAFETY: the caller's promise. The items are then those of `from_iter`'s box.
    unsafe {
        if let Some(faces) = faces.as_mut() {
            let mtcnn_faces { items, count } = std::mem::replace(faces, NONE);
            release(ptr::slice_from_raw_parts_mut(items, count));
        }
    }
}
