//! The frames of any input, by their numbers.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use super::faces::Frame;
use super::project::Input;
use crate::decode::Encoded;
use crate::photo::check_pixel_limit;
use crate::video::{Clip, Seeker};
use crate::{Detector, Photo, Result};

/// Of the latest frames, so that stepping back decodes nothing.
const MOST_BYTES: usize = 96 << 20;

pub(super) struct Footage {
    source: Source,
    recent: VecDeque<(usize, Arc<Photo>)>,
}

enum Source {
    Video(Box<Seeker>),
    /// An animation's or a document's decoder only goes forwards. It gives the frame `next`.
    Image {
        path: PathBuf,
        max_pixels: u64,
        frames: Option<Receiver<Result<Photo>>>,
        next: usize,
    },
}

impl Footage {
    /// `frames` tell a video's times.
    pub fn open(input: &Input, frames: &[Arc<Frame>], detector: &Detector) -> Result<Self> {
        let max_pixels = detector.options.max_pixels;
        let source = if input.is_video {
            let clip = Clip::probe(&input.path, &detector.cancel)?;
            check_pixel_limit(clip.size(), max_pixels)?;
            let times = frames.iter().map_while(|frame| frame.time).collect();
            Source::Video(Box::new(Seeker::new(&clip, times, &detector.cancel)))
        } else {
            Source::Image { path: input.path.clone(), max_pixels, frames: None, next: 0 }
        };
        Ok(Self { source, recent: VecDeque::new() })
    }

    pub fn frame(&mut self, number: usize) -> Result<Arc<Photo>> {
        if let Some((_, photo)) = self.recent.iter().find(|(own, _)| *own == number) {
            return Ok(photo.clone());
        }
        let photo = self.source.frame(number)?;
        let photo = Arc::new(photo.ok_or_else(|| error!(NotFound, "it has no frame {number}"))?);
        self.recent.truncate(MOST_BYTES / photo.data.len());
        self.recent.push_front((number, photo.clone()));
        Ok(photo)
    }
}

impl Source {
    fn frame(&mut self, number: usize) -> Result<Option<Photo>> {
        match self {
            Self::Video(seeker) => Ok(seeker.frame(number as u64)?.map(|frame| frame.photo)),
            Self::Image { path, max_pixels, frames, next } => {
                if number < *next {
                    (*frames, *next) = (None, 0);
                }
                let frames = frames.get_or_insert_with(|| decode(path.clone(), *max_pixels));
                let photo = frames
                    .iter()
                    .enumerate()
                    .find(|(passed, photo)| *next + passed == number || photo.is_err());
                *next = number + 1;
                photo.map(|(_, photo)| photo).transpose()
            }
        }
    }
}

/// The decoder stops when no one wants more.
fn decode(path: PathBuf, max_pixels: u64) -> Receiver<Result<Photo>> {
    let (sender, frames) = sync_channel(0);
    std::thread::spawn(move || {
        let send = |photo| sender.send(photo).map_err(|_| error!(Cancelled, "no one is looking"));
        let decoding = Encoded::open(&path, max_pixels).and_then(|mut encoded| {
            if encoded.has_more_frames() {
                encoded.each_frame(&mut |photo, _| send(Ok(photo))).map(drop)
            } else {
                send(encoded.decode())
            }
        });
        decoding.or_else(|error| send(Err(error)))
    });
    frames
}
