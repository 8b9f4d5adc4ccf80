//! How good the detector is on labelled photos.
//!
//! ```
//! use mtcnn::eval::Labels;
//! use mtcnn::report::Record;
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("labels.jsonl");
//! std::fs::write(&file, r#"{"file": "astronaut.png", "faces": [{"box": [182, 64, 84, 108]}]}"#)?;
//! let labels = Labels::read(&file)?.for_photos(&mtcnn::find_photos("assets").photos)?;
//! let results = mtcnn::Detector::new().detect_batch(labels.photos());
//! let records: Vec<Record> = results.map(|(path, result)| Record::new(path, result)).collect();
//! assert_eq!(labels.evaluate(&records)?.report().subsets["all"].ap, 1.0);
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod json_labels;
mod labelled;
mod labels;
mod lookup;
mod plot;
mod report;
mod score;
mod text_labels;

pub use labels::{Labels, read_records};
pub use report::{Mistakes, Report, Row, Subset};
pub use score::Evaluation;
