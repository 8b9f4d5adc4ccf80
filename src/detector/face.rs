//! What a detector returns.

use serde::{Deserialize, Serialize};

use crate::cascade::{Found, Timings};
use crate::geometry::{Size, Turn};
use crate::model::probability;
use crate::{BoundingBox, Keypoints};

/// One face, in pixels of the upright image.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Face {
    /// The face's box, by default clipped to the image.
    pub bbox: BoundingBox,
    /// The probability of a face, from 0 to 1.
    pub confidence: f32,
    /// Eyes, nose and mouth corners. They are not clipped.
    pub keypoints: Keypoints,
    /// With [`any_rotation`](crate::DetectorBuilder::any_rotation): how far clockwise from upright
    /// the face lies, as 0, 90, 180 or 270 degrees.
    pub rotation: Option<u16>,
}

impl Face {
    pub(super) fn inside(
        image: Size,
        found: Found,
        turn: Option<Turn>,
        is_clipped: bool,
    ) -> Option<Self> {
        let whole = found.corners.bounding_box();
        let visible = whole.clipped(image)?;
        Some(Self {
            bbox: if is_clipped { visible } else { whole },
            confidence: probability(found.logit),
            keypoints: found.points.into(),
            rotation: turn.map(Turn::face_degrees),
        })
    }
}

/// The result for one image. It derefs to, and iterates over, its faces.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detection {
    /// The upright image's width.
    pub width: u32,
    /// The upright image's height.
    pub height: u32,
    /// The most confident comes first.
    pub faces: Vec<Face>,
    /// Damage to the file. Faces may be missing from the part that did not decode.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) timings: Timings,
}

impl Detection {
    /// Where the time went. Its times are zero unless the detector is
    /// [timed](crate::DetectorBuilder::timed).
    pub fn timings(&self) -> Timings {
        self.timings
    }
}

impl PartialEq for Detection {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.height) == (other.width, other.height)
            && (&self.faces, &self.warnings) == (&other.faces, &other.warnings)
    }
}

impl std::ops::Deref for Detection {
    type Target = [Face];

    fn deref(&self) -> &[Face] {
        &self.faces
    }
}

impl IntoIterator for Detection {
    type Item = Face;
    type IntoIter = std::vec::IntoIter<Face>;

    fn into_iter(self) -> Self::IntoIter {
        self.faces.into_iter()
    }
}

impl<'a> IntoIterator for &'a Detection {
    type Item = &'a Face;
    type IntoIter = std::slice::Iter<'a, Face>;

    fn into_iter(self) -> Self::IntoIter {
        self.faces.iter()
    }
}
