//! Faces through the frames of a video.

use std::num::NonZero;
use std::ptr;
use std::sync::Arc;

use mtcnn::video::Tracker;

use crate::detector::mtcnn_detector;
use crate::faces::{self, mtcnn_faces};
use crate::image::mtcnn_image;
use crate::status::{answered, mtcnn_status, needed, release};
use crate::threads::Threads;

/// Follows faces from frame to frame. One thread at a time may use it.
pub struct mtcnn_tracker {
    tracker: Tracker,
    threads: Arc<Threads>,
}

/// Makes a tracker with a detector's options, or sets it to NULL and fails. It searches only
/// every `every`th frame, or with 0 as often as is needed.
///
/// # Safety
/// Each pointer is NULL or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_tracker_new(
    detector: *const mtcnn_detector,
    every: u32,
    tracker: *mut *mut mtcnn_tracker,
) -> mtcnn_status {
    // SAFETY: the caller's promise.
    unsafe {
        answered(tracker, ptr::null_mut(), || {
            let mtcnn_detector { detector, threads } = needed(detector.as_ref(), "the detector")?;
            let mut tracker = Tracker::new(detector);
            if let Some(frames) = NonZero::new(every) {
                tracker = tracker.every(frames);
            }
            Ok(Box::into_raw(Box::new(mtcnn_tracker { tracker, threads: threads.clone() })))
        })
    }
}

/// Finds the faces in the next frame, which is shown at `time`, in seconds from any start. A new
/// size, or an earlier time, is a cut. After a failure, `faces` is empty.
///
/// # Safety
/// Each pointer is NULL or valid, and the frame has as many bytes as its fields say.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_track(
    tracker: *mut mtcnn_tracker,
    frame: *const mtcnn_image,
    time: f64,
    faces: *mut mtcnn_faces,
) -> mtcnn_status {
    // SAFETY: the caller's promise.
    unsafe {
        answered(faces, faces::NONE, || {
            let mtcnn_tracker { tracker, threads } = needed(tracker.as_mut(), "the tracker")?;
            needed(frame.as_ref(), "the frame")?.with_pixels(|pixels| {
                Ok(threads.run(|| tracker.track(pixels, time))?.into_iter().collect())
            })
        })
    }
}

/// Frees a tracker. NULL is allowed.
///
/// # Safety
/// No other call is using it, or does so afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_tracker_free(tracker: *mut mtcnn_tracker) {
    // SAFETY: the caller's promise.
    unsafe { release(tracker) }
}
