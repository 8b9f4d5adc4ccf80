//! The backward pass. It holds some seconds of frames back, so that a face can be traced from
//! where it was first detected to where it first appeared.

use std::collections::{HashMap, VecDeque};

use super::identity::LONGEST_DISSOLVE;
use super::score::{self, MOST_CREDIT};
use super::state::{Handover, LONGEST_FILL, Track};
use super::template::TemplateTracker;
use super::{Moment, SAME_PLACE, TrackedFace, Tracker, chosen};
use crate::geometry::Size;
use crate::{Face, Pixels, Result, Timings};

/// Frames are held back until there are this many, or their pictures take this many bytes.
const MOST_FRAMES: usize = 300;
const MOST_BYTES: usize = 128 << 20;
const MOST_TRACKS_REMEMBERED: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Only where a face is in sight, and near a detection of it.
    Reporting,
    /// Wherever a face may be.
    Hiding,
}

/// A frame's faces, to which nothing more will be added.
pub(crate) struct Settled {
    pub time: f64,
    pub faces: Vec<TrackedFace>,
}

pub(crate) struct BackwardPass {
    pub(super) tracker: Tracker,
    purpose: Purpose,
    held: VecDeque<Held>,
    /// For each confirmed track in those frames, the credit that it has earned by now.
    credits: Credits,
}

type Credits = HashMap<u64, f64>;

struct Held {
    moment: Moment,
    places: Vec<Place>,
}

struct Place {
    tracked: TrackedFace,
    is_in_sight: bool,
    /// If it was traced back to here, the credit that its track must come to earn.
    cost: f64,
}

impl BackwardPass {
    pub fn new(tracker: Tracker, purpose: Purpose) -> Self {
        Self { tracker, purpose, held: VecDeque::new(), credits: HashMap::new() }
    }

    pub fn timings(&self) -> Timings {
        self.tracker.timings
    }

    /// Takes the next frames, each with its time.
    pub fn push_all(&mut self, frames: &[(Pixels, f64)]) -> Result<()> {
        let pixels: Vec<Pixels> = frames.iter().map(|(pixels, _)| *pixels).collect();
        for (&(frame, time), searched) in frames.iter().zip(self.tracker.search_ahead(&pixels)?) {
            let moment = self.tracker.advance(frame, time, searched)?;
            self.hold(moment);
        }
        Ok(())
    }

    pub(super) fn hold(&mut self, moment: Moment) {
        let handovers: Vec<Handover> =
            self.tracker.tracks.iter().filter_map(|track| track.handover).collect();
        handovers.into_iter().for_each(|handover| self.set_apart(handover));

        let time = moment.time;
        let mut places = Vec::new();
        let is_held = |track: &&Track| match self.purpose {
            Purpose::Reporting => track.is_reported(time),
            Purpose::Hiding => track.score.counts(),
        };
        for track in self.tracker.tracks.iter().filter(is_held) {
            if track.is_detected_now {
                trace_back(track, &moment, &mut self.held, self.purpose, &self.credits);
            }
            if track.score.is_confirmed() {
                self.credits.insert(track.number, track.score.earned);
            }
            let place = Place::of(&track.template, track.number, moment.scene.size, self.purpose);
            places.extend(place.map(|place| place.detected(track.is_detected_now)));
        }
        self.held.push_back(Held { moment, places });
    }

    fn set_apart(&mut self, Handover { since, earlier, doubtful }: Handover) {
        let frames = self.held.iter_mut().rev().take_while(|frame| frame.moment.time > since);
        for place in frames.flat_map(|frame| &mut frame.places) {
            if place.tracked.track == earlier {
                place.tracked.track = doubtful;
            }
        }
        if let Some(&credit) = self.credits.get(&earlier) {
            self.credits.insert(doubtful, credit);
        }
    }

    /// Whether the oldest frame should be taken before another is pushed.
    pub fn is_full(&self) -> bool {
        let Some((oldest, newest)) = self.held.front().zip(self.held.back()) else { return false };
        let is_out_of_reach = self.purpose == Purpose::Reporting
            && newest.moment.time - oldest.moment.time > LONGEST_DISSOLVE;
        let bytes = self.held.len() * newest.moment.bytes();
        is_out_of_reach || self.held.len() > MOST_FRAMES || bytes > MOST_BYTES
    }

    pub fn take_oldest(&mut self) -> Option<Settled> {
        let Held { moment, places } = self.held.pop_front()?;
        // Only now is it known which tracks came to something.
        let is_earned = |place: &&Place| {
            self.credits.get(&place.tracked.track).is_some_and(|&credit| place.cost <= credit)
        };
        let faces = places.iter().filter(is_earned).map(|place| place.tracked).collect();
        if self.credits.len() > MOST_TRACKS_REMEMBERED {
            self.forget_ended_tracks();
        }
        let faces = chosen(faces, moment.scene.size, &self.tracker.detector);
        Some(Settled { time: moment.time, faces })
    }

    fn forget_ended_tracks(&mut self) {
        let places = self.held.iter().flat_map(|frame| &frame.places);
        let tracks = places.map(|place| place.tracked.track);
        self.credits =
            tracks.filter_map(|track| Some((track, *self.credits.get(&track)?))).collect();
    }
}

/// Follows a face that was just detected back through the frames that lack it.
fn trace_back(
    track: &Track,
    now: &Moment,
    held: &mut VecDeque<Held>,
    purpose: Purpose,
    credits: &Credits,
) {
    let mut frames = held.iter_mut().rev().peekable();
    if frames.peek().is_none_or(|last| last.has_in_sight(track.number)) {
        return;
    }
    let mut template = TemplateTracker::new(track.template.face, now);
    let mut cost = 0.0;
    let mut later_time = now.time;
    let mut later_pan = now.pan;
    for frame in frames {
        let Some(pan) = later_pan else { return };
        later_pan = frame.moment.pan;
        template.advance(&frame.moment, pan.times(-1.0));
        let loss = score::loss(template.face.bbox.longer_side(), template.is_in_sight());
        cost += loss * (later_time - frame.moment.time);
        later_time = frame.moment.time;
        let is_over = match purpose {
            Purpose::Reporting => !template.is_in_sight() || now.time - later_time > LONGEST_FILL,
            Purpose::Hiding => cost > MOST_CREDIT,
        };
        match Place::of(&template, track.number, now.scene.size, purpose) {
            Some(place) if !is_over && !frame.has_face_of(&place, credits) => {
                frame.add(Place { cost, ..place })
            }
            _ => return,
        }
    }
}

impl Place {
    /// `None` outside the frame.
    fn of(template: &TemplateTracker, track: u64, frame: Size, purpose: Purpose) -> Option<Self> {
        let bbox = match purpose {
            Purpose::Reporting => template.face.bbox.clipped(frame)?,
            Purpose::Hiding => template.reach(frame)?,
        };
        let tracked = TrackedFace { face: Face { bbox, ..template.face }, track, is_filled: true };
        Some(Self { tracked, is_in_sight: template.is_in_sight(), cost: 0.0 })
    }

    fn detected(mut self, is_detected: bool) -> Self {
        self.tracked.is_filled = !is_detected;
        self
    }
}

impl Held {
    fn in_sight(&self) -> impl Iterator<Item = &TrackedFace> {
        self.places.iter().filter(|place| place.is_in_sight).map(|place| &place.tracked)
    }

    fn has_in_sight(&self, track: u64) -> bool {
        self.in_sight().any(|tracked| tracked.track == track)
    }

    /// In its own track, or in an earlier one of the same face that is confirmed.
    fn has_face_of(&self, place: &Place, credits: &Credits) -> bool {
        let bbox = place.tracked.face.bbox;
        let mut confirmed = self.in_sight().filter(|other| credits.contains_key(&other.track));
        self.has_in_sight(place.tracked.track)
            || confirmed.any(|other| other.face.bbox.iou(&bbox) >= SAME_PLACE)
    }

    /// Where the face was lost from both sides, its box covers both guesses.
    fn add(&mut self, place: Place) {
        let track = place.tracked.track;
        match self.places.iter_mut().find(|own| own.tracked.track == track) {
            None => self.places.push(place),
            Some(own) if place.is_in_sight => {
                *own = Place { cost: own.cost.min(place.cost), ..place }
            }
            Some(own) => {
                own.cost = own.cost.min(place.cost);
                let bbox = &mut own.tracked.face.bbox;
                *bbox = bbox.joined(&place.tracked.face.bbox);
            }
        }
    }
}
