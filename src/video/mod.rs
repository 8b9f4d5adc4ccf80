//! Faces through time: a [`Tracker`] for frames from anywhere, and the [`Frames`] of a file.
//!
//! Files are read and written by the user's `ffmpeg` and `ffprobe`, 4.4 or later, which must be on the `PATH`.
//! A [`Job`](crate::batch::Job) does whole videos.
//!
//! ```no_run
//! use mtcnn::video::{Frames, Tracker};
//!
//! let mut tracker = Tracker::new(&mtcnn::Detector::new());
//! for frame in Frames::open("clip.mp4")? {
//!     let frame = frame?;
//!     for tracked in tracker.track(frame.photo.pixels(), frame.time)? {
//!         println!("{} {} {:?}", frame.time, tracked.track, tracked.face.bbox);
//!     }
//! }
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod aperture;
mod clip;
mod codec;
mod colour;
mod container;
mod ebml;
mod encoders;
mod ffmpeg;
mod layout;
mod matroska;
mod probe;
mod raw;
mod reader;
mod recognise;
mod seeker;
mod sound;
mod writer;

pub use crate::track::{TrackedFace, Tracker};
pub use reader::{Frame, Frames};

pub(crate) use clip::Clip;
pub(crate) use codec::{Encoding, check_codec_name};
pub(crate) use container::Container;
pub(crate) use reader::Fidelity;
pub(crate) use recognise::{has_video_extension, is_video, looks_like_video};
pub(crate) use seeker::Seeker;
pub(crate) use writer::Writer;
