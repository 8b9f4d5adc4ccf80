//! Many photos: finding them, and working through them in order and in bounded memory.

mod ordered;
mod walk;

use std::path::PathBuf;

pub use walk::{Listing, find_photos};

pub(crate) use ordered::Ordered;

use crate::imaging::decode::Encoded;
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
        let (detector, limit) = (self.clone(), self.options.max_pixels);
        let sized = paths.into_iter().map(move |path| {
            let path: PathBuf = path.into();
            (pixels_in(&path, limit), path)
        });
        Ordered::new(self.pool.clone(), sized, move |path| detector.detect_path(path))
    }
}

/// From the header. A file that fails here costs nothing, since it will fail the same way later.
pub(crate) fn pixels_in(path: &std::path::Path, max_pixels: u64) -> u64 {
    Encoded::open(path, max_pixels)
        .map_or(0, |encoded| encoded.size().iter().map(|&side| side as u64).product())
}
