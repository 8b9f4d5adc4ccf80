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

// The command is written as any other user of this crate.
#[cfg(feature = "embedded-cli")]
extern crate self as mtcnn;

#[macro_use]
mod error;
#[macro_use]
mod names;

pub mod array;
mod backend;
pub mod batch;
mod cancel;
mod cascade;
#[cfg(feature = "embedded-cli")]
#[allow(unreachable_patterns, clippy::field_reassign_with_default, reason = "as a user must write")]
mod cli;
mod decode;
mod detector;
pub mod eval;
mod files;
mod geometry;
mod imaging;
#[doc(hidden)]
pub mod internal;
pub mod measure;
mod model;
mod network;
pub mod numeric;
mod photo;
#[cfg(test)]
mod random;
pub mod render;
pub mod report;
#[cfg(feature = "review")]
pub mod review;
mod simd;
mod track;
pub mod video;

pub use batch::walk::{Listing, find_photos};
pub use cancel::Cancel;
pub use cascade::{Overlap, Suppression, Timings, suppress};
pub use detector::{Backend, Detection, Detector, DetectorBuilder, Face, FaceSize, Select};
pub use error::{Cause, Error, Remedy, Result};
pub use geometry::{BoundingBox, Keypoints, Point};
pub use imaging::{Prewhiten, prewhiten};
pub use model::Model;
pub use photo::{Photo, PixelOrder, Pixels};
