//! Doing things with faces: [`crop`], [`draw`], [`anonymize`], and [`encode`] the result.
//!
//! Only hiding is in the core. The rest needs the feature `image`.
//!
//! ```
//! use mtcnn::render::{self, Align, CropOptions, Format};
//!
//! let detector = mtcnn::Detector::new();
//! let photo = detector.load("assets/astronaut.png")?;
//! let mut options = CropOptions::default();
//! options.size = [112, 112];
//! options.align = Align::ArcFace;
//! for face in detector.detect_photo(&photo)? {
//!     let crop = render::crop(&photo, face, &options)?;
//!     let png = render::encode(&crop.photo, Format::Png)?;
//! #   assert_eq!(mtcnn::Photo::from_bytes(&png)?.width(), 112);
//! }
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod anonymize;
#[cfg(feature = "image")]
mod crop;
#[cfg(feature = "image")]
mod draw;
#[cfg(feature = "image")]
mod encode;
#[cfg(feature = "image")]
mod metadata;

pub use anonymize::{AnonymizeOptions, Mask, Method, anonymize};
#[cfg(feature = "image")]
pub use crop::{Align, Crop, CropOptions, Fit, crop, parse_colour};
#[cfg(feature = "image")]
pub use draw::{draw, draw_numbered};
#[cfg(feature = "image")]
pub use encode::{EncodeOptions, Format, encode, encode_with};
#[cfg(feature = "image")]
pub use metadata::Metadata;

#[cfg(feature = "review")]
pub(crate) use anonymize::with_margin;
#[cfg(feature = "image")]
pub(crate) use encode::Animation;

use crate::track::TrackedFace;
use crate::{BoundingBox, Face, Keypoints, Photo, Point, Result};

/// A face to render: a detected [`Face`], or a bare [`BoundingBox`] from anywhere else.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Mark {
    /// Where the face is.
    pub bbox: BoundingBox,
    /// Drawn as a label.
    pub confidence: Option<f32>,
    /// Drawn as dots, and needed for alignment.
    pub keypoints: Option<Keypoints>,
    /// In a video, its track.
    pub track: Option<u64>,
    /// Whether [`anonymize`] spares it.
    pub keep: bool,
    /// These are only passed on to its record.
    pub(crate) is_filled: bool,
    pub(crate) rotation: Option<u16>,
}

impl From<BoundingBox> for Mark {
    fn from(bbox: BoundingBox) -> Self {
        Self {
            bbox,
            confidence: None,
            keypoints: None,
            track: None,
            keep: false,
            is_filled: false,
            rotation: None,
        }
    }
}

impl From<Face> for Mark {
    fn from(face: Face) -> Self {
        Self {
            confidence: Some(face.confidence),
            keypoints: Some(face.keypoints),
            rotation: face.rotation,
            ..face.bbox.into()
        }
    }
}

impl From<TrackedFace> for Mark {
    fn from(tracked: TrackedFace) -> Self {
        Self { track: Some(tracked.track), is_filled: tracked.is_filled, ..tracked.face.into() }
    }
}

impl<T: Into<Mark> + Copy> From<&T> for Mark {
    fn from(face: &T) -> Self {
        (*face).into()
    }
}

impl Mark {
    /// In a picture that was shifted, stretched, mirrored or turned by quarters.
    pub(crate) fn moved(self, place: impl Fn(Point) -> Point) -> Self {
        let [left, top, right, bottom] = self.bbox.corners();
        let [a, b] = [Point { x: left, y: top }, Point { x: right, y: bottom }].map(&place);
        let corners = [a.x.min(b.x), a.y.min(b.y), a.x.max(b.x), a.y.max(b.y)];
        let keypoints = self.keypoints.map(|points| points.to_array().map(&place).into());
        Self { bbox: BoundingBox::from_corners(corners), keypoints, ..self }
    }

    /// The part of the box that is in the photo. A box with none is a mistake, never a no-op.
    pub(crate) fn visible_in(&self, photo: &Photo) -> Result<BoundingBox> {
        let BoundingBox { x, y, width, height } = self.bbox;
        let size = photo.pixels().size();
        self.bbox.clipped(size).ok_or_else(|| {
            error!(
                InvalidInput,
                "the box [{x}, {y}, {width}, {height}] covers none of the {size} image"
            )
        })
    }
}
