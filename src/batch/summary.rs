//! What a job did, in numbers.

use std::fmt;

use crate::Timings;

/// What a job did. It displays as one line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The photos that this run did.
    pub photos: usize,
    /// The faces in their records.
    pub faces: usize,
    /// The videos that this run did.
    pub videos: usize,
    /// The tracks in their records.
    pub tracks: usize,
    /// The photos that had too few faces or too many, and so have no record.
    pub left_out: usize,
    /// The inputs whose outputs an update dropped, as they are gone.
    pub removed: usize,
    /// The photos that failed, in this run or in the one that it continues.
    pub failed: usize,
    /// The photos that were done, but with a warning.
    pub warned: usize,
    /// The photos that an earlier run had done.
    pub done_before: usize,
    /// The files that were plainly not photos.
    pub skipped: usize,
    /// Of those, the videos in folders, which are taken only if [asked for](super::Job::videos).
    pub skipped_videos: usize,
    /// The faces that were found, and that anonymizing left clear because a filter dropped them.
    pub left_clear: usize,
    /// The photos that were never reached: the job was cancelled, or its only reader left.
    pub left: usize,
    /// The sum over the photos, if the detector is timed.
    pub timings: Timings,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { faces, photos, tracks, videos, .. } = *self;
        let mut parts = Vec::new();
        if photos > 0 || videos == 0 {
            parts.push(format!("{} in {}", counted(faces, "face"), counted(photos, "photo")));
        }
        if videos > 0 {
            parts.push(format!("{} in {}", counted(tracks, "track"), counted(videos, "video")));
        }
        f.write_str(&parts.join(", "))?;
        for (count, what) in [
            (self.failed, "failed"),
            (self.left_clear, "left clear by the filters"),
            (self.warned, "with warnings"),
            (self.left_out, "left out by their count"),
            (self.removed, "removed"),
            (self.done_before, "done before"),
            (self.skipped, "skipped as not images"),
            (self.left, "not done"),
        ] {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        Ok(())
    }
}

/// `1 face`, `2 faces`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
