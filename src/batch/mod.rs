//! Many photos: finding them, and working through them in order and in bounded memory.
//!
//! A [`Job`] is all that the command does, without the console:
//!
//! ```
//! use mtcnn::batch::{Existing, Job, Task};
//! use mtcnn::report::Format;
//!
//! # let folder = tempfile::tempdir()?;
//! # let results = folder.path().join("faces.json");
//! let summary = Job::new(&mtcnn::Detector::new(), Task::Detect)
//!     .inputs(["assets"])
//!     .format(Format::Coco)
//!     .output(results)
//!     .existing(Existing::Resume)
//!     .run()?;
//! assert_eq!((summary.photos, summary.faces, summary.failed), (2, 2, 0));
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod arrivals;
mod choice;
mod config;
mod digest;
mod frames;
#[cfg(feature = "review")]
mod halves;
mod job;
mod manifest;
mod naming;
mod ordered;
mod outputs;
mod pipeline;
mod run;
mod settings;
mod sinks;
mod sources;
mod start;
mod summary;
mod work;

use std::path::PathBuf;

pub use choice::{Filter, Keep};
pub use config::{Existing, Task};
pub use job::Job;
pub use run::{Event, Run};
pub use sources::walk::is_listed;
pub use summary::Summary;

pub(crate) use outputs::is_record_file;
pub(crate) use sources::walk;
#[cfg(feature = "review")]
pub(crate) use {
    choice::Look,
    digest::{Digest, Fingerprint},
    frames::drawn,
    halves::Halves,
};

use self::ordered::Ordered;
use crate::{Detection, Detector, Result};

impl Detector {
    /// Detects in many files at once, and yields each one's result in the order given.
    ///
    /// Only a few files are in flight at a time, and fewer if they are large. A bad file is an
    /// error for that file alone. Dropping the iterator abandons the rest.
    ///
    /// ```
    /// let photos = mtcnn::find_photos("assets").photos;
    /// for (path, result) in mtcnn::Detector::new().detect_batch(photos) {
    ///     println!("{}: {} faces", path.display(), result?.len());
    /// }
    /// # Ok::<(), mtcnn::Error>(())
    /// ```
    pub fn detect_batch<I>(
        &self,
        paths: I,
    ) -> impl Iterator<Item = (PathBuf, Result<Detection>)> + use<I>
    where
        I: IntoIterator<Item: Into<PathBuf>>,
    {
        let detector = self.clone();
        let limit = self.options.max_pixels;
        let sized = paths.into_iter().fuse().map(move |path| {
            let path: PathBuf = path.into();
            (sources::pixels_in(&path, limit), path)
        });
        Ordered::new(self.pool.clone(), sized, move |path| detector.detect_path(path))
    }
}
