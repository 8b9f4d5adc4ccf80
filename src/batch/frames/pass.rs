//! One input's way from frames to its sink. Photos, pages, animations and videos all take it, so
//! they cannot disagree about given, filtered or spared faces.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Picture;
use super::given::{Fit, as_shown};
use crate::batch::choice::{Chosen, Foreseen, Pick};
use crate::batch::digest::Digest;
use crate::batch::pipeline::Pipeline;
use crate::batch::sinks::{Frame, Medium, Writer};
use crate::batch::sources::Source;
use crate::batch::summary::counted;
use crate::batch::work::Work;
use crate::geometry::Size;
use crate::render::Mark;
use crate::report::{GivenFrames, SourceLine};
use crate::video::Clip;
use crate::{Detection, Detector, Photo, Result};

pub(super) struct Pass {
    pipeline: Arc<Pipeline>,
    writer: Box<dyn Writer>,
    given: Option<Given>,
    picks: Vec<Pick>,
    pub frames: u64,
    has_faces: bool,
    /// By the count of its faces, in every frame.
    is_left_out: bool,
    /// Of the faces that were found and not chosen: their tracks, and the most others in a frame.
    dropped_tracks: BTreeSet<u64>,
    most_dropped: usize,
    pub work: Work,
}

struct Given {
    frames: GivenFrames,
    fit: Fit,
    /// It gives a known face the benefit of the doubt.
    checker: Detector,
}

impl Pass {
    pub fn open(pipeline: &Arc<Pipeline>, source: &Source, medium: Medium) -> Result<Self> {
        let config = &pipeline.config;
        let frames =
            pipeline.faces.as_ref().map(|file| file.frames_of(&source.path)).transpose()?;
        let mut work = pipeline.begin(source)?;
        let clip = if let Medium::Video(clip) = medium { Some(clip) } else { None };
        let frames = frames.map(|frames| match clip {
            Some(clip) => as_shown(frames, clip, &mut work),
            None => frames,
        });
        Ok(Self {
            writer: pipeline.sink.open(source, medium, &mut work)?,
            given: frames.map(|frames| Given {
                frames,
                fit: Fit::new(clip.is_none_or(Clip::has_a_steady_clock)),
                checker: config.detector.for_known_tracks(),
            }),
            picks: config.choice.picks(),
            pipeline: pipeline.clone(),
            frames: 0,
            has_faces: false,
            is_left_out: true,
            dropped_tracks: BTreeSet::new(),
            most_dropped: 0,
            work,
        })
    }

    pub fn takes_every_frame(&self) -> bool {
        self.writer.takes_every_frame()
    }

    pub fn given_faces(&self) -> Option<&GivenFrames> {
        self.given.as_ref().map(|given| &given.frames)
    }

    pub fn takes_stored_frames(&self) -> bool {
        self.writer.takes_stored_frames()
    }

    /// The time up to which a video's faces must be known before its first frame is pushed.
    pub fn foresight(&self) -> Option<f64> {
        let whole = self.writer.plans_ahead().then_some(f64::INFINITY);
        whole.or(self.pipeline.config.choice.latest_time())
    }

    pub fn foresee(&mut self, mut frames: Vec<Foreseen>, size: Size) -> Result<()> {
        for (_, marks) in &mut frames {
            *marks = self.pipeline.config.choice.apply(std::mem::take(marks), size, None)?.marks;
        }
        self.picks.iter_mut().for_each(|pick| pick.foresee(&frames));
        self.writer.plan(&frames)
    }

    /// With the faces that were given for it, or else those that a search of it alone finds.
    pub fn push(&mut self, picture: Picture) -> Result<()> {
        if let Some(given) = &mut self.given {
            if let Some(faces) = given.frames.get(picture.number.unwrap_or(0)) {
                if faces.look_normalised() {
                    self.work
                        .note("a box looks normalised, from 0 to 1, but boxes are taken as pixels");
                }
                let line = faces.line();
                let marks = faces.marks_for(&picture.photo)?;
                if picture.number.is_some() {
                    let fit =
                        given.fit.check_frame(faces, &picture.photo, picture.time, &given.checker);
                    fit.map_err(|error| line.blame(error))?;
                }
                return self.write(picture, marks, Some(line));
            }
            self.work.note("faces were detected in the frames that have no record");
        }
        let detection = self.pipeline.config.detector.detect_photo(&picture.photo)?;
        self.push_detected(picture, &detection)
    }

    pub fn push_detected(&mut self, picture: Picture, detection: &Detection) -> Result<()> {
        self.work.timings += detection.timings();
        self.push_tracked(picture, detection.iter().map(Mark::from).collect())
    }

    pub fn push_tracked(&mut self, picture: Picture, marks: Vec<Mark>) -> Result<()> {
        self.write(picture, marks, None)
    }

    /// For a video of which only records are wanted, and which is not decoded again.
    pub fn push_unseen(&mut self, marks: Vec<Mark>, size: Size, time: f64) -> Result<()> {
        let chosen = self.choose(marks, size, None, Some(self.frames), Some(time))?;
        self.work.findings.push(chosen.findings);
        Ok(())
    }

    fn write(
        &mut self,
        picture: Picture,
        mut all: Vec<Mark>,
        line: Option<SourceLine>,
    ) -> Result<()> {
        let Picture { photo, number, time, duration, stored, followed } = picture;
        all.extend(followed);
        let chosen = self.choose(all, photo.pixels().size(), Some(&photo), number, time);
        let Chosen { marks, findings, .. } = match &line {
            Some(line) => chosen.map_err(|error| line.blame(error))?,
            None => chosen?,
        };
        if number.is_none() && self.pipeline.config.records_file().is_some() {
            self.work.picture = Some(Digest::of_picture(&photo));
        }
        self.writer.write(Frame { photo, duration, stored, marks, findings, line }, &mut self.work)
    }

    fn choose(
        &mut self,
        all: Vec<Mark>,
        size: Size,
        photo: Option<&Photo>,
        number: Option<u64>,
        time: Option<f64>,
    ) -> Result<Chosen> {
        self.frames += 1;
        self.has_faces |= !all.is_empty();
        let mut chosen = self.pipeline.config.choice.apply(all, size, photo)?;
        self.is_left_out &= chosen.findings.left_out;
        chosen.findings.frame = number;
        chosen.findings.time = time;
        if !self.pipeline.config.choice.only.is_empty() {
            (0..chosen.marks.len()).for_each(|index| chosen.set_keep(index, true));
        }
        self.picks.iter_mut().for_each(|pick| pick.apply(&mut chosen, photo));

        self.work.tracks.extend(chosen.marks.iter().filter_map(|mark| mark.track));
        let dropped = || chosen.dropped.iter().filter(|mark| !mark.keep);
        self.dropped_tracks.extend(dropped().filter_map(|mark| mark.track));
        let untracked = dropped().filter(|mark| mark.track.is_none()).count();
        self.most_dropped = self.most_dropped.max(untracked);
        Ok(chosen)
    }

    /// `is_whole` says that the input has no frames but those that were pushed.
    pub fn finish(mut self, is_whole: bool) -> Result<Work> {
        if let Some(Given { frames, fit, .. }) = self.given.as_ref().filter(|_| is_whole) {
            let (last, line) = frames.last();
            fit.check_end(last, self.frames).map_err(|error| line.blame(error))?;
        }
        let outcomes = self.picks.iter().map(|pick| pick.outcome(self.frames, self.has_faces));
        let notices: Vec<Option<String>> =
            outcomes.filter(|_| !self.is_left_out).collect::<Result<_>>()?;
        let work = &mut self.work;
        self.writer.finish(work)?;

        let sink = &self.pipeline.sink;
        let is_left_out = self.is_left_out && work.files.is_empty();
        if let Some(consequence) = sink.without_a_face().filter(|_| !self.has_faces && !is_left_out)
        {
            work.note(format!("no face found, so {consequence}"));
        }
        let dropped = self.dropped_tracks.len() + self.most_dropped;
        if sink.hides_faces() && dropped > 0 && !is_left_out {
            work.left_clear = dropped;
            work.note(format!("the filters left {} clear", counted(dropped, "found face")));
        }
        notices.into_iter().flatten().for_each(|notice| work.note(notice));
        Ok(self.work)
    }
}
