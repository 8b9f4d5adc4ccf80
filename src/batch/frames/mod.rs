//! From an input to its frames, each with its faces. A photo is an input of one frame.

pub(crate) mod drawn;
mod given;
mod image;
mod pass;
mod video;

use std::time::Duration;

pub(super) use given::{Recount, recount};
pub(super) use image::process_images;
pub(super) use video::VideoPass;

use super::sinks::Stored;
use crate::Photo;
use crate::render::Mark;

const NOT_THE_SAME: &str = "it gave other frames when it was decoded again";

/// A photo, a page or a frame, as it was decoded.
struct Picture {
    photo: Photo,
    /// `None` where one record stands for the input.
    number: Option<u64>,
    /// In seconds. A page has none.
    time: Option<f64>,
    /// How long a frame of an animation is shown.
    duration: Option<Duration>,
    stored: Stored,
    /// Boxes that were drawn on other frames, and followed to this one.
    followed: Vec<Mark>,
}

impl Picture {
    fn still(photo: Photo) -> Self {
        Self {
            photo,
            number: None,
            time: None,
            duration: None,
            stored: Stored::default(),
            followed: Vec::new(),
        }
    }
}
