//! Follows each box that is drawn on a frame, in the background, and saves its track as it grows.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::faces::{Frame, Place, face_text, with_fields};
use super::footage::Footage;
use super::project::{Input, Project, locked};
use crate::Result;
use crate::batch::drawn::{self, Marks, See};
use crate::error::contain_panic;
use crate::geometry::Size;
use crate::render::Mark;
use crate::track::{Camera, Moment};

/// Between two savings it works for this long, and for this many times as long as the last took.
const INSTALMENT: Duration = Duration::from_secs(1);
const WORK_TO_SAVING: u32 = 4;

type Way = fn(&Marks, Size, See, drawn::Place) -> Result<()>;

pub(super) fn drawn_boxes(project: &Project) {
    let under_way = Mutex::new(HashSet::new());
    std::thread::scope(|scope| {
        project.repeat(|| {
            // Held from before the snapshot, so that a box that is just done does not seem new.
            let mut taken = locked(&under_way);
            for input in project.inputs(|own| own.is_ready() && !own.faces.unfollowed.is_empty()) {
                let mut boxes = input.faces.unfollowed.clone();
                boxes
                    .values_mut()
                    .for_each(|marks| marks.retain(|own| taken.insert((input.key, own.track))));
                boxes.retain(|_, marks| !marks.is_empty());
                let under_way = &under_way;
                if !boxes.is_empty() {
                    scope.spawn(move || {
                        both_ways(project, &input, &boxes);
                        for mark in boxes.values().flatten() {
                            locked(under_way).remove(&(input.key, mark.track));
                        }
                    });
                }
            }
            false
        });
    });
}

fn both_ways(project: &Project, input: &Input, boxes: &Marks) {
    let go = |way: Way| contain_panic(|| one_way(project, input, boxes, way));
    let outcome = std::thread::scope(|scope| {
        let back = scope.spawn(|| go(drawn::backwards));
        go(drawn::forwards).and(back.join().expect("a panic was contained"))
    });
    // The next review goes on from the boxes.
    if project.detector().cancel.is_cancelled() {
        return;
    }
    edit_frames(project, input, |now, frames| {
        if let Err(error) = &outcome {
            now.notice = Some(format!("A box could not be followed all the way: {error}"));
        }
        for place in places_of(boxes).map(|(_, place)| place) {
            let Some((index, _)) = place.among(frames).next() else { continue };
            frames[place.frame] = frames[place.frame].edited(|faces| {
                faces[index] = with_fields(&faces[index], &[("filled", Some("true"))])?;
                Ok(())
            })?;
        }
        Ok(())
    });
}

fn one_way(project: &Project, input: &Input, boxes: &Marks, way: Way) -> Result<()> {
    let frames = &input.faces.frames;
    let mut footage = Footage::open(input, frames, project.detector())?;
    let mut see = |number: u64, camera: &mut Camera| {
        project.detector().cancel.check()?;
        let Some(frame) = frames.get(number as usize) else { return Ok(None) };
        let photo = footage.frame(frame.number)?;
        Ok(Some(camera.see(Moment::alone(photo.pixels(), frame.time.unwrap_or_default()))))
    };
    let mut trail = Trail {
        project,
        input,
        ends: places_of(boxes).collect(),
        unsaved: Vec::new(),
        due: Instant::now() + INSTALMENT,
    };
    let outcome = way(boxes, frames[0].size, &mut see, &mut |frame, mark| trail.add(frame, mark));
    trail.save();
    outcome
}

fn places_of(boxes: &Marks) -> impl Iterator<Item = (Option<u64>, Place)> {
    boxes.iter().flat_map(|(&frame, marks)| {
        marks.iter().map(move |mark| (mark.track, Place::of(frame as usize, mark)))
    })
}

/// The tracks that are growing in one direction.
struct Trail<'a> {
    project: &'a Project,
    input: &'a Input,
    /// The last saved face of each. When the user trims or deletes that, its track grows no more.
    ends: HashMap<Option<u64>, Place>,
    unsaved: Vec<(usize, Mark)>,
    due: Instant,
}

impl Trail<'_> {
    fn add(&mut self, frame: u64, mark: Mark) -> bool {
        self.unsaved.push((frame as usize, mark));
        if Instant::now() > self.due {
            self.save();
        }
        self.ends.contains_key(&mark.track)
    }

    fn save(&mut self) {
        let started = Instant::now();
        let ends = edit_frames(self.project, self.input, |_, frames| {
            let mut ends = self.ends.clone();
            ends.retain(|&track, end| end.among(frames).any(|(_, mark)| mark.track == track));
            for &(number, mark) in &self.unsaved {
                let Some(end) = ends.get_mut(&mark.track) else { continue };
                // An earlier review may have come this far.
                let known = frames[number].marks.iter().find(|own| own.track == mark.track);
                *end = Place::of(number, known.unwrap_or(&mark));
                if known.is_none() {
                    frames[number] = frames[number].edited(|faces| {
                        faces.push(face_text(mark));
                        Ok(())
                    })?;
                }
            }
            Ok(ends)
        });
        self.ends = ends.unwrap_or_default();
        self.unsaved.clear();
        self.due = Instant::now() + INSTALMENT.max(WORK_TO_SAVING * started.elapsed());
    }
}

/// `None` if the input no longer has the frames that it had in this snapshot.
fn edit_frames<T>(
    project: &Project,
    earlier: &Input,
    edit: impl Fn(&mut Input, &mut [Arc<Frame>]) -> Result<T>,
) -> Option<T> {
    project.insist(|writer| {
        writer.change(earlier.key, |input| {
            let mut frames = input.faces.frames.clone();
            let is_same = input.note.generation == earlier.note.generation
                && frames.len() == earlier.faces.frames.len();
            if !input.is_ready() || !is_same {
                return Ok(None);
            }
            let result = edit(input, &mut frames)?;
            input.set_frames(frames);
            Ok(Some(result))
        })
    })?
}
