//! Follows a face that the user named through an input, to spare it or to hide it alone.
//!
//! It is chosen once: in a later frame, the largest face or the one at a point could be someone
//! else's. Either way, a face that is in doubt is hidden.

use std::collections::BTreeSet;

use super::keep::{Keep, nearest};
use super::{Chosen, Look};
use crate::render::Mark;
use crate::{BoundingBox, Photo, Result};

/// From frame to frame, a face is in the same place from this IoU.
const SAME_PLACE: f32 = 0.3;
/// In seconds: how far a time that was typed may fall short of its frame's, and how long the last
/// frame is taken to be shown.
const ROUNDING: f64 = 0.005;
const LAST_FRAME: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Spared,
    Hidden,
}

/// A frame's time, and its faces.
pub(in crate::batch) type Foreseen = (f64, Vec<Mark>);

pub(in crate::batch) struct Pick {
    named: Keep,
    fate: Fate,
    /// From 1, among the job's.
    number: u64,
    state: State,
    /// How many frames have had it, and the times of the first and the last of them.
    frames: u64,
    times: Option<[f64; 2]>,
    is_in_latest_frame: bool,
}

enum State {
    Sought,
    /// Its time has passed.
    Missed,
    Tracked(Tracks),
    /// Without a track, as it was last seen.
    Seen {
        bbox: BoundingBox,
        look: Look,
    },
}

/// One track, and if it is to be hidden, those that take its place.
struct Tracks {
    numbers: BTreeSet<u64>,
    /// The faces of the frame before.
    before: Vec<Mark>,
}

impl Pick {
    pub(super) fn new(named: Keep, fate: Fate, number: u64) -> Self {
        let state = State::Sought;
        Self { named, fate, number, state, frames: 0, times: None, is_in_latest_frame: false }
    }

    /// Finds a track by its time, so that it is known from its first frame. `frames` are the
    /// first ones, up to one after that time if there is one.
    pub fn foresee(&mut self, frames: &[Foreseen]) {
        let Some(time) = self.named.time() else { return };
        let shown = frames.partition_point(|(own, _)| *own <= time + ROUNDING).saturating_sub(1);
        let Some((since, marks)) = frames.get(shown) else { return };
        let is_past_the_end = shown + 1 == frames.len() && time > since + LAST_FRAME;
        let Some(at) = self.named.among(marks).filter(|_| !is_past_the_end) else {
            self.state = State::Missed;
            return;
        };
        if let Some(track) = marks[at].track {
            let mut tracks = Tracks::of(track);
            for (_, marks) in frames[..=shown].iter().rev() {
                tracks.among(marks, self.fate);
            }
            self.state = State::Tracked(Tracks { before: Vec::new(), ..tracks });
        }
    }

    /// Marks its face, if this frame has it.
    pub fn apply(&mut self, chosen: &mut Chosen, photo: Option<&Photo>) {
        let time = chosen.findings.time;
        let picked = self.among(&chosen.marks, time, photo);
        self.is_in_latest_frame = !picked.is_empty();
        if self.is_in_latest_frame {
            self.frames += 1;
            self.times = time.map(|time| [self.times.map_or(time, |[first, _]| first), time]);
        }
        for at in picked {
            chosen.set_keep(at, self.fate == Fate::Spared);
            // Its records are tied together, so that one edit can hide it again.
            if self.fate == Fate::Spared && chosen.findings.frame.is_some() {
                chosen.findings.faces[at].track.get_or_insert(self.number);
            }
        }
    }

    fn among(&mut self, marks: &[Mark], time: Option<f64>, photo: Option<&Photo>) -> Vec<usize> {
        let look_of = |mark: &Mark| Look::of(mark.bbox, photo?);
        let at = match &mut self.state {
            State::Missed => None,
            State::Tracked(tracks) => return tracks.among(marks, self.fate),
            State::Sought => match self.named.time() {
                None => self.named.among(marks),
                Some(due) if time.is_none_or(|time| time + ROUNDING < due) => None,
                Some(_) => {
                    self.state = State::Missed;
                    self.named.among(marks)
                }
            },
            State::Seen { bbox, look } => nearest(marks, |mark| {
                let iou = bbox.iou(&mark.bbox);
                let is_same = iou >= SAME_PLACE
                    && (self.fate == Fate::Hidden || look.is_like(&look_of(mark)?));
                is_same.then_some(-iou)
            }),
        };
        if let Some(mark) = at.map(|at| &marks[at]) {
            self.state = match mark.track {
                Some(track) => {
                    State::Tracked(Tracks { before: marks.to_vec(), ..Tracks::of(track) })
                }
                None => State::Seen { bbox: mark.bbox, look: look_of(mark).unwrap_or_default() },
            };
        }
        at.into_iter().collect()
    }

    /// What the user should hear, after all of an input's frames. It is an error if a face that
    /// was to be hidden was never there.
    pub fn outcome(&self, frames: u64, has_faces: bool) -> Result<Option<String>> {
        let named = self.named;
        if self.frames == 0 {
            let was_expected = has_faces || named != Keep::Largest;
            ensure!(
                self.fate == Fate::Spared || !was_expected,
                InvalidInput,
                "no face matches {named}, so the one to hide was not found"
            );
            return Ok(
                has_faces.then(|| format!("no face matches {named}, so none was spared for it"))
            );
        }
        let fate = if self.fate == Fate::Spared { "spared" } else { "hidden" };
        let subject = format!("the face that is {fate} for {named}");
        let State::Tracked(tracks) = &self.state else {
            let share = format!("{subject} was in {} of {frames} frames", self.frames);
            return Ok((self.frames < frames).then_some(share));
        };
        let names: Vec<String> =
            tracks.numbers.iter().map(|&own| Keep::Track(own).to_string()).collect();
        let mut notice = format!("{subject} is {}", names.join(", "));
        match self.times {
            Some([first, last]) if self.frames < frames => {
                let end = if self.is_in_latest_frame {
                    "to the end, at"
                } else {
                    "until its track ends at"
                };
                notice += &format!(", from {} {end} {}", on_a_clock(first), on_a_clock(last));
            }
            _ if names == [named.to_string()] => return Ok(None),
            _ => {}
        }
        Ok(Some(notice))
    }
}

impl Tracks {
    fn of(track: u64) -> Self {
        Self { numbers: [track].into(), before: Vec::new() }
    }

    /// Takes the next frame, forwards or backwards in time.
    fn among(&mut self, marks: &[Mark], fate: Fate) -> Vec<usize> {
        if fate == Fate::Hidden {
            let before = std::mem::replace(&mut self.before, marks.to_vec());
            let ours: Vec<&Mark> = before.iter().filter(|mark| self.has(mark)).collect();
            let is_new = |mark: &&Mark| before.iter().all(|old| old.track != mark.track);
            let is_in_our_place =
                |mark: &&Mark| ours.iter().any(|old| old.bbox.iou(&mark.bbox) >= SAME_PLACE);
            let successors = marks.iter().filter(is_in_our_place).filter(is_new);
            self.numbers.extend(successors.filter_map(|mark| mark.track));
        }
        (0..marks.len()).filter(|&at| self.has(&marks[at])).collect()
    }

    fn has(&self, mark: &Mark) -> bool {
        mark.track.is_some_and(|track| self.numbers.contains(&track))
    }
}

/// As `--keep` takes it: `1:05.52`.
fn on_a_clock(seconds: f64) -> String {
    let hundredths = (seconds * 100.0).round() as u64;
    format!("{}:{:02}.{:02}", hundredths / 6000, hundredths / 100 % 60, hundredths % 100)
}
