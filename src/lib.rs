//! Fast MTCNN face detection, with the weights built in.
//!
//! ```
//! let detector = mtcnn::Detector::new();
//! for face in detector.detect_path("assets/astronaut.png")? {
//!     println!("{:?} {}", face.bbox, face.confidence);
//! }
//! # Ok::<(), mtcnn::Error>(())
//! ```
//!
//! [`Detector`] takes files, encoded bytes, images, arrays and raw pixels, and [`DetectorBuilder`]
//! has its options. [`render`] crops, draws and anonymizes what it finds.

#[macro_use]
mod error;

pub mod array;
mod backend;
mod batch;
mod cascade;
#[cfg(feature = "cli")]
mod cli;
mod detector;
mod files;
mod geometry;
mod imaging;
#[doc(hidden)]
pub mod internal;
mod model;
mod network;
pub mod numeric;
#[cfg(test)]
mod random;
pub mod render;
mod report;
mod simd;

pub use batch::{Listing, find_photos};
pub use cascade::{Overlap, suppress};
pub use detector::{Backend, Detection, Detector, DetectorBuilder, Face, FaceSize, Select};
pub use error::{Cause, Error, Result};
pub use geometry::{BoundingBox, Keypoints, Point};
pub use imaging::{Photo, PixelOrder, Pixels, Prewhiten, prewhiten};
pub use model::Model;
