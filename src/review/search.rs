//! Brings each input to where it can be edited: with a record for every frame of the file as it is.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::faces::{Faces, Frame, link};
use super::footage::Footage;
use super::project::{Input, Note, Project, Status};
use super::suggestions;
use crate::batch::{Digest, Event, Fingerprint};
use crate::decode::Encoded;
use crate::error::contain_panic;
use crate::files::normalised;
use crate::video::Clip;
use crate::{Error, Result};

/// For each thread. Results are saved, and shown, this many at a time.
const PHOTOS_AT_ONCE: usize = 4;
/// How often the page is given more of a video that is being searched.
const INSTALMENT: Duration = Duration::from_secs(2);
/// A header's count of frames may be off by this many.
const FEW_FRAMES: u64 = 2;
const CHANGED: &str = "This file has changed since it was last reviewed, so check it again.";

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// Its records lack frames, times or sizes.
    Completion,
    Search,
}

/// An input on its way.
struct Pending {
    input: Arc<Input>,
    need: Need,
    file: Option<Fingerprint>,
    has_changed: bool,
    stored_faces: Option<Digest>,
    frames: Vec<Arc<Frame>>,
    failure: Option<String>,
}

/// Every photo is searched before any is searched again for suggestions.
pub(super) fn images(project: &Project) {
    let finder = suggestions::name_of(&project.suggester);
    let at_once = PHOTOS_AT_ONCE * project.detector().in_pool(rayon::current_num_threads);
    let some = |passes: &dyn Fn(&Input) -> bool| {
        let mut inputs = project.inputs(passes);
        inputs.truncate(at_once);
        inputs
    };
    project.repeat(|| {
        let waiting = some(&|input| !input.is_video && input.status == Status::Waiting);
        if !waiting.is_empty() {
            prepare(project, waiting);
            return true;
        }
        let lacking = some(&|input| {
            let is_a_photo = input.is_ready() && input.is_a_photo();
            is_a_photo && suggestions::known(input, finder).is_none()
        });
        project.detector().in_pool(|| lacking.par_iter().for_each(|own| suggest(project, own)));
        !lacking.is_empty()
    });
}

pub(super) fn videos(project: &Project) {
    project.repeat(|| {
        let waiting = project.inputs(|input| input.is_video && input.status == Status::Waiting);
        waiting.into_iter().next().map(|video| prepare(project, vec![video])).is_some()
    });
}

fn suggest(project: &Project, input: &Input) {
    let outcome = contain_panic(|| {
        let photo = Encoded::open(&input.path, project.detector().options.max_pixels)?.decode()?;
        input.faces.frames[0].check_size(&photo)?;
        suggestions::search(&project.suggester, input, 0, &photo)
    });
    project.insist(|writer| {
        writer.change(input.key, |now| {
            match &outcome {
                Ok(found) => found.remember(now),
                Err(Error::Cancelled(_)) => {}
                Err(error) => now.reset(Status::Failed(error.cause().message.clone())),
            }
            Ok(())
        })
    });
}

fn prepare(project: &Project, inputs: Vec<Arc<Input>>) {
    let mut all: Vec<Pending> = inputs.into_iter().map(|own| Pending::new(project, own)).collect();
    for need in [Need::Search, Need::Completion] {
        let mut some: Vec<&mut Pending> = all.iter_mut().filter(|own| own.need == need).collect();
        if !some.is_empty()
            && let Err(error) = contain_panic(|| find(project, &mut some, need))
        {
            some.iter_mut().for_each(|pending| pending.fail(&error));
        }
    }
    all.iter_mut().for_each(|pending| pending.link(project));
    // What was found until then is not all of an input.
    if project.detector().cancel.is_cancelled() {
        return;
    }
    project.insist(|writer| {
        let finished = all.iter().filter_map(|own| Some(own.finish(writer.unchanged(&own.input)?)));
        writer.commit(finished.collect())
    });
}

fn find(project: &Project, all: &mut [&mut Pending], need: Need) -> Result<()> {
    let location = &project.location;
    let paths = all.iter().map(|pending| pending.input.path.clone()).collect();
    let given = (need == Need::Completion).then_some(&*location.records);
    let mut run = project.job.find(paths, given, &location.base)?;
    let earlier: Vec<HashMap<usize, Arc<Frame>>> = (all.iter_mut())
        .map(|pending| pending.frames.drain(..).map(|frame| (frame.number, frame)).collect())
        .collect();
    let mut shown_at = Instant::now();
    for event in run.by_ref() {
        match event {
            Event::Record(mut record) => {
                let path = normalised(&location.base.join(&record.file));
                let is_own = |pending: &&mut Pending| normalised(&pending.input.path) == path;
                let Some(index) = all.iter().position(is_own) else { continue };
                let pending = &mut all[index];
                record.file.clone_from(&pending.input.spelling);
                match &record.outcome {
                    Ok(_) => {
                        let earlier = earlier[index].get(&pending.frames.len()).map(Arc::as_ref);
                        pending.frames.push(Arc::new(Frame::of_record(&record, earlier)?));
                    }
                    Err(failure) => pending.failure = Some(failure.message.clone()),
                }
            }
            Event::Frame { expected, .. } if shown_at.elapsed() > INSTALMENT => {
                all[0].show_so_far(project, expected);
                shown_at = Instant::now();
            }
            _ => {}
        }
    }
    run.finish().map(drop)
}

impl Pending {
    fn new(project: &Project, input: Arc<Input>) -> Self {
        let mut pending = Self {
            input,
            need: Need::Nothing,
            file: None,
            has_changed: false,
            stored_faces: None,
            frames: Vec::new(),
            failure: None,
        };
        match contain_panic(|| pending.assess(project)) {
            Ok(need) => pending.need = need,
            Err(error) => pending.fail(&error),
        }
        pending
    }

    fn assess(&mut self, project: &Project) -> Result<Need> {
        let Input { path, note, stored, .. } = &*self.input;
        let detector = project.detector();
        let file = *self.file.insert(Fingerprint::of_file(path, note.file)?);
        let picture = || Some(Digest::of_picture(&detector.load(path).ok()?));
        self.has_changed = note.file.is_some_and(|before| before.digest != file.digest)
            && (note.picture.is_none() || note.picture != picture());
        let mut frames = Vec::new();
        for text in stored.iter() {
            frames.extend(Frame::parse(text.clone())?.map(Arc::new));
        }
        frames.sort_by_key(|frame| frame.number);
        frames.dedup_by_key(|frame| frame.number);
        self.stored_faces = Some(Faces::new(frames.clone()).digest);
        // Records that have changed too were made anew for it.
        let are_stale = self.has_changed && self.stored_faces == note.faces;
        let Some(last) = frames.last().filter(|_| !are_stale) else { return Ok(Need::Search) };

        let count = frames.len();
        let is_unbroken = last.number + 1 == count && frames.iter().all(|own| own.size.area() > 0);
        let is_whole = if note.frames == Some(count) && self.stored_faces == note.faces {
            !self.input.is_video || frames.iter().all(|frame| frame.time.is_some())
        } else if self.input.is_video {
            let clip = Clip::probe(path, &detector.cancel)?;
            frames.iter().all(|frame| frame.time.is_some() && frame.size == clip.size())
                && clip
                    .expected_frames()
                    .is_some_and(|all| all.abs_diff(count as u64) <= FEW_FRAMES)
        } else {
            count == 1 && !Encoded::open(path, detector.options.max_pixels)?.has_more_frames()
        };
        self.frames = frames;
        Ok(if is_unbroken && is_whole { Need::Nothing } else { Need::Completion })
    }

    fn fail(&mut self, error: &Error) {
        self.failure = Some(error.cause().message.clone());
    }

    fn link(&mut self, project: &Project) {
        let mut footage = None;
        let known = self.frames.clone();
        let linking = link(&mut self.frames, |number| {
            let open = || Footage::open(&self.input, &known, project.detector());
            let opened = footage.take().map_or_else(open, Ok)?;
            footage.insert(opened).frame(number)
        });
        if let Err(error) = linking {
            self.fail(&error);
        }
    }

    fn show_so_far(&self, project: &Project, expected: Option<u64>) {
        let faces = Arc::new(Faces::new(self.frames.clone()));
        // If it cannot be shown now, the next instalment will be.
        let _ = project.writer().and_then(|mut writer| {
            let status = Status::Searching(expected);
            let input = writer.unchanged(&self.input).map(|input| Input { faces, status, ..input });
            writer.commit(input.into_iter().collect())
        });
    }

    fn finish(&self, mut input: Input) -> Input {
        if let Some(failure) = &self.failure {
            input.reset(Status::Failed(failure.clone()));
            return input;
        }
        if self.has_changed {
            *input.note_mut() = Note { generation: input.note.generation + 1, ..Note::default() };
        }
        if self.need == Need::Search {
            input.set_frames(self.frames.clone());
        } else {
            // The user's records keep their text until the user edits them.
            input.faces = Arc::new(Faces::new(self.frames.clone()));
            if input.note.faces != self.stored_faces {
                (input.note_mut().faces, input.note_mut().frames) = (self.stored_faces, None);
            }
        }
        input.note_mut().file = self.file;
        let warning = self.frames.last().and_then(|frame| frame.warning());
        input.notice = self.has_changed.then(|| CHANGED.to_owned()).or(warning);
        input.status = Status::Ready;
        input
    }
}
