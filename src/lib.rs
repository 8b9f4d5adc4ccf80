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
//! has its options. [`render`] crops, draws and anonymizes what it finds, [`report`] writes it as
//! text, and a [`batch::Job`] does any of that to many photos and videos. [`video`] tracks faces
//! through frames, [`measure`] gives pose and sharpness, and [`eval`] scores results against labels.
//!
//! Without the default features it is the core alone, which takes pixels and builds for WebAssembly.
//! The feature `image` adds image files and most of [`render`], and `jobs` adds the rest.

// The core holds helpers that only the other layers call. The default build checks them all.
#![cfg_attr(not(feature = "jobs"), allow(dead_code, unused_imports))]

// The command is written as any other user of this crate.
#[cfg(feature = "embedded-cli")]
extern crate self as mtcnn;

#[macro_use]
mod error;
#[macro_use]
mod names;

// The core.
pub mod array;
mod backend;
mod cancel;
mod cascade;
mod detector;
mod files;
mod geometry;
mod imaging;
pub mod measure;
mod model;
mod network;
pub mod numeric;
mod photo;
#[cfg(test)]
mod random;
mod simd;
mod track;

// Images.
#[cfg(feature = "image")]
mod decode;
pub mod render;

// Jobs.
#[cfg(feature = "jobs")]
pub mod batch;
#[cfg(feature = "jobs")]
pub mod eval;
#[cfg(feature = "jobs")]
pub mod report;
#[cfg(feature = "jobs")]
pub mod video;
/// Faces through time. The feature `jobs` adds video files.
#[cfg(not(feature = "jobs"))]
pub mod video {
    pub use crate::track::{TrackedFace, Tracker};
}

// Fronts.
#[cfg(feature = "embedded-cli")]
#[allow(unreachable_patterns, clippy::field_reassign_with_default, reason = "as a user must write")]
mod cli;
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "review")]
pub mod review;

#[cfg(feature = "jobs")]
pub use batch::walk::{Listing, find_photos};
pub use cancel::Cancel;
pub use cascade::{Overlap, Suppression, Timings, suppress};
pub use detector::{Backend, Detection, Detector, DetectorBuilder, Face, FaceSize, Select};
pub use error::{Cause, Error, Remedy, Result};
pub use geometry::{BoundingBox, Keypoints, Point};
#[cfg(feature = "image")]
pub use image;
pub use imaging::{Prewhiten, prewhiten};
pub use model::Model;
pub use ndarray;
pub use photo::{Photo, PixelOrder, Pixels, Plane, Yuv, YuvMatrix};
