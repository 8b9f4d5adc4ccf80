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

mod best_crops;
mod choice;
mod exclusions;
mod finished;
mod guard;
mod inputs;
mod job;
mod journal;
mod ledger;
mod names;
mod ordered;
mod outputs;
mod products;
mod results;
mod run;
mod settings;
mod spec;
mod start;
mod target;
mod update;
mod video;
pub(crate) mod walk;
mod worker;

use std::path::PathBuf;

pub use choice::{Filter, Keep};
pub use job::{Existing, Job, Task};
pub use run::{Event, Run, Summary};
pub use walk::is_listed;

pub(crate) use finished::Finished;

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
        let sized = paths.into_iter().map(move |path| {
            let path: PathBuf = path.into();
            (inputs::pixels_in(&path, limit), path)
        });
        Ordered::new(self.pool.clone(), sized, move |path| detector.detect_path(path))
    }
}
