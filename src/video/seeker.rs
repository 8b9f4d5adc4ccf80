//! A video's frames by their numbers, in any order.

use std::sync::Arc;

use super::{Clip, Frame, Frames};
use crate::{Cancel, Result};

/// In seconds: how far before a frame its decoding starts. Not every file can seek exactly.
const LEADS: [f64; 3] = [0.5, 5.0, 30.0];
/// In seconds. Decoding on to a frame that is this near is quicker than starting again.
const NEAR: f64 = 1.5;
/// In seconds. Other programs round times to hundredths.
const SAME_TIME: f64 = 0.006;

pub(crate) struct Seeker {
    clip: Arc<Clip>,
    cancel: Cancel,
    /// Of the first frames: those that it was told of, and those that it has come to since.
    times: Vec<f64>,
    /// A decoder, and the number of the frame that it gives next.
    ahead: Option<(Frames, usize)>,
}

impl Seeker {
    /// It seeks to the frames whose `times` are known, and decodes its way to any others.
    pub fn new(clip: &Clip, times: Vec<f64>, cancel: &Cancel) -> Self {
        let length = times.first().zip(times.last()).map_or(0.0, |(first, last)| last - first);
        let clip = Arc::new(clip.with_frames_lasting(length));
        Self { clip, cancel: cancel.clone(), times, ahead: None }
    }

    /// `None` past the last one.
    pub fn frame(&mut self, number: u64) -> Result<Option<Frame>> {
        let wanted = number as usize;
        let known = wanted.min(self.times.len().saturating_sub(1));
        let is_near = |&(_, next): &(Frames, usize)| {
            let is_seekable = self.clip.has_a_steady_clock() && next < known;
            next <= wanted && (!is_seekable || self.times[known] - self.times[next] <= NEAR)
        };
        let (mut frames, mut next) = match self.ahead.take().filter(is_near) {
            Some(ahead) => ahead,
            None => self.start_by(known)?,
        };
        while let Some(frame) = frames.next().transpose()? {
            if next == self.times.len() {
                self.times.push(frame.time);
            }
            next += 1;
            if next > wanted {
                self.ahead = Some((frames, next));
                return Ok(Some(Frame { number, ..frame }));
            }
        }
        Ok(None)
    }

    /// A decoder that has not yet passed this frame.
    fn start_by(&self, number: usize) -> Result<(Frames, usize)> {
        let start = |time| Frames::from_about(time, self.clip.clone(), &self.cancel);
        let time = self.times.get(number).filter(|_| self.clip.has_a_steady_clock());
        let starts = LEADS.iter().filter_map(|lead| Some(time? - lead));
        for time in starts.take_while(|&time| time > self.times[0]) {
            let mut frames = start(time)?;
            let first = frames.next().and_then(|frame| self.number_at(frame.ok()?.time));
            if let Some(first) = first.filter(|&first| first < number) {
                return Ok((frames, first + 1));
            }
        }
        Ok((start(0.0)?, 0))
    }

    fn number_at(&self, time: f64) -> Option<usize> {
        let after = self.times.partition_point(|&own| own < time).min(self.times.len() - 1);
        let distance = |&number: &usize| (self.times[number] - time).abs();
        let around = after.saturating_sub(1)..=after;
        around
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .filter(|own| distance(own) <= SAME_TIME)
    }
}
