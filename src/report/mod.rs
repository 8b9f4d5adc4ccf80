//! Results as text: a [`Record`] for each image, and a [`Writer`] for each [`Format`].
//!
//! ```
//! use mtcnn::report::{Format, Record, Writer};
//!
//! let path = "assets/astronaut.png";
//! let record = Record::new(path, mtcnn::Detector::new().detect_path(path));
//! let mut writer = Writer::new(Format::Csv, Vec::new())?;
//! writer.write(&record)?;
//! assert!(writer.finish()?.starts_with(b"file,image_width,"));
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod coco;
mod csv;
mod faces_file;
mod json_input;
mod name;
mod record;
mod text;
mod writer;
mod xmp;
mod yolo;

pub use record::{Failure, Findings, NamedPoints, Record, RecordedFace};
pub use writer::{Format, Writer};

pub(crate) use self::csv::Extras;
#[cfg(feature = "review")]
pub(crate) use faces_file::mark_of;
pub(crate) use faces_file::{FacesFile, GivenFaces, GivenFrames, SourceLine};
pub(crate) use json_input::{Object, each_item, parsed};
pub(crate) use name::{Name, with_other_name};
pub(crate) use text::{nul_separated_paths, path_list, plain_text, without_bom};
pub(crate) use writer::Style;
pub(crate) use xmp::Sidecar;
pub(crate) use yolo::yolo_labels;
