//! The frames of a video, one at a time.
//!
//! It is decoded twice at once: ahead for the tracker, which holds back only small grey pictures,
//! and some seconds behind for the frames that are written.

use std::collections::VecDeque;
use std::sync::Arc;

use super::pass::Pass;
use super::{NOT_THE_SAME, Picture, Stored, drawn};
use crate::batch::choice::Foreseen;
use crate::batch::pipeline::Pipeline;
use crate::batch::sinks::Medium;
use crate::batch::sources::Source;
use crate::batch::work::Work;
use crate::photo::check_pixel_limit;
use crate::render::Mark;
use crate::report::{Findings, GivenFrames};
use crate::track::{BackwardPass, Purpose, Settled};
use crate::video::{Clip, Fidelity, Frame, Frames, Tracker};
use crate::{Cancel, Result};

pub(in crate::batch) struct VideoPass {
    pass: Pass,
    clip: Arc<Clip>,
    /// `None` if the faces are given.
    tracking: Option<Tracking>,
    /// `None` if no pixels are needed.
    behind: Option<Behind>,
    followed: drawn::Marks,
}

struct Behind {
    frames: Frames,
    /// For a copy of a video that is not shown as it is stored.
    stored: Option<Frames>,
}

struct Tracking {
    ahead: Frames,
    backward_pass: BackwardPass,
    frames_at_once: usize,
    /// Frames that were settled before their turn.
    early: VecDeque<Settled>,
}

impl VideoPass {
    pub fn open(pipeline: &Arc<Pipeline>, source: &Source) -> Result<Self> {
        let config = &pipeline.config;
        let cancel = &config.detector.cancel;
        let clip = Arc::new(Clip::probe(&source.path, cancel)?);
        check_pixel_limit(clip.size(), config.detector.options.max_pixels)?;
        let mut pass = Pass::open(pipeline, source, Medium::Video(&clip))?;
        let given = pass.given_faces().cloned();
        let is_tracked = given.is_none();
        let mut tracking = is_tracked.then(|| Tracking::start(pipeline, &clip)).transpose()?;
        if let Some(time) = pass.foresight() {
            let tracked = tracking.as_mut().map(|tracking| tracking.foresee(time)).transpose()?;
            let recorded = given.as_ref().map(|given| timed(given, &clip));
            pass.foresee(tracked.or(recorded).unwrap_or_default(), clip.size())?;
        }
        let followed = match given.filter(|_| pipeline.sink.takes_doubtful_faces()) {
            Some(given) => drawn::follow_in(&clip, &given, cancel)?,
            None => drawn::Marks::new(),
        };
        let needs_pixels = !config.is_only_records() || !is_tracked || config.choice.needs_pixels();
        let behind = needs_pixels.then(|| Behind::start(&clip, pass.takes_stored_frames(), cancel));
        Ok(Self { behind: behind.transpose()?, tracking, followed, pass, clip })
    }

    pub fn frames_done(&self) -> u64 {
        self.pass.frames
    }

    pub fn expected_frames(&self) -> Option<u64> {
        self.clip.expected_frames()
    }

    /// Does a frame, and returns the records that can be written now. `None` at the end.
    pub fn step(&mut self) -> Result<Option<Vec<Findings>>> {
        let settled = match &mut self.tracking {
            Some(tracking) => match tracking.next()? {
                None => return Ok(None),
                settled => settled,
            },
            None => None,
        };
        let picture = self.behind.as_mut().map(Behind::next).transpose()?.flatten();
        match (&settled, picture) {
            (None, None) => return Ok(None),
            (None, Some(picture)) => {
                let followed = self.followed.remove(&self.pass.frames).unwrap_or_default();
                self.pass.push(Picture { followed, ..picture })?
            }
            (Some(settled), None) if self.behind.is_none() => {
                self.pass.push_unseen(marks(settled), self.clip.size(), settled.time)?
            }
            (Some(settled), Some(picture)) if Some(settled.time) == picture.time => {
                self.pass.push_tracked(picture, marks(settled))?
            }
            // Masks on the wrong frame would hide nothing.
            _ => return Err(error!(CorruptImage, "{NOT_THE_SAME}")),
        }
        // The latest record waits, since the last one carries any warning.
        let findings = &mut self.pass.work.findings;
        Ok(Some(findings.drain(..findings.len().saturating_sub(1)).collect()))
    }

    /// After the last step.
    pub fn finish(mut self) -> Result<Work> {
        if let Some(behind) = &mut self.behind {
            ensure!(behind.next()?.is_none(), CorruptImage, "{NOT_THE_SAME}");
        }
        let mut work = self.pass.finish(true)?;
        let ahead = self.tracking.as_ref().map(|tracking| &tracking.ahead);
        let frames = ahead.or(self.behind.as_ref().map(|behind| &behind.frames));
        frames.into_iter().flat_map(Frames::warnings).for_each(|warning| work.warn(Some(warning)));
        if let Some(tracking) = &self.tracking {
            work.timings += tracking.backward_pass.timings();
        }
        Ok(work)
    }
}

impl Behind {
    fn start(clip: &Arc<Clip>, is_copied: bool, cancel: &Cancel) -> Result<Self> {
        let open = |fidelity| Frames::of(clip.clone(), fidelity, cancel);
        Ok(if is_copied && clip.is_shown_as_stored() {
            Self { frames: open(Fidelity::Stored)?, stored: None }
        } else {
            let stored = is_copied.then(|| open(Fidelity::Stored)).transpose()?;
            Self { frames: open(Fidelity::Shown)?, stored }
        })
    }

    fn next(&mut self) -> Result<Option<Picture>> {
        let frame = self.frames.next().transpose()?;
        let Some(Frame { number, time, photo, deep }) = frame else { return Ok(None) };
        let stored =
            match self.stored.as_mut().map(|frames| frames.next().transpose()).transpose()? {
                None => Stored { photo: None, deep },
                Some(Some(own)) if own.time == time => {
                    Stored { photo: Some(own.photo), deep: own.deep }
                }
                Some(_) => return Err(error!(CorruptImage, "{NOT_THE_SAME}")),
            };
        Ok(Some(Picture {
            number: Some(number),
            time: Some(time),
            stored,
            ..Picture::still(photo)
        }))
    }
}

fn marks(settled: &Settled) -> Vec<Mark> {
    settled.faces.iter().map(Mark::from).collect()
}

fn timed(given: &GivenFrames, clip: &Clip) -> Vec<Foreseen> {
    let timed = given.iter().map(|(frame, faces)| {
        (faces.time().unwrap_or(frame as f64 / clip.frame_rate()), faces.marks().to_vec())
    });
    timed.collect()
}

impl Tracking {
    fn start(pipeline: &Pipeline, clip: &Arc<Clip>) -> Result<Self> {
        let detector = &pipeline.config.detector;
        let mut tracker = Tracker::new(detector);
        if let Some(frames) = pipeline.config.frames.every {
            tracker = tracker.every(frames);
        }
        let purpose =
            if pipeline.sink.takes_doubtful_faces() { Purpose::Hiding } else { Purpose::Reporting };
        let ahead = Frames::of(clip.clone(), Fidelity::Shown, &detector.cancel)?;
        let is_enough =
            |&frames: &usize| detector.fills_a_batch(frames, frames as u64 * clip.size().pixels());
        let frames_at_once = (1..).find(is_enough).unwrap_or(1);
        let backward_pass = BackwardPass::new(tracker, purpose);
        Ok(Self { ahead, backward_pass, frames_at_once, early: VecDeque::new() })
    }

    /// The frames up to the first that is after this time.
    fn foresee(&mut self, time: f64) -> Result<Vec<Foreseen>> {
        while self.early.back().is_none_or(|latest| latest.time <= time) {
            let Some(settled) = self.settle()? else { break };
            self.early.push_back(settled);
        }
        Ok(self.early.iter().map(|settled| (settled.time, marks(settled))).collect())
    }

    fn next(&mut self) -> Result<Option<Settled>> {
        self.early.pop_front().map_or_else(|| self.settle(), |early| Ok(Some(early)))
    }

    fn settle(&mut self) -> Result<Option<Settled>> {
        while !self.backward_pass.is_full() {
            let frames: Vec<Frame> =
                self.ahead.by_ref().take(self.frames_at_once).collect::<Result<_>>()?;
            if frames.is_empty() {
                break;
            }
            let timed: Vec<_> =
                frames.iter().map(|frame| (frame.photo.pixels(), frame.time)).collect();
            self.backward_pass.push_all(&timed)?;
        }
        Ok(self.backward_pass.take_oldest())
    }
}
