//! A track lives on evidence. It gains time with each sighting, and loses it at every look that
//! finds nothing. Over many frames a hand or a wave is bound to pass for a face, but seldom and weakly.

use crate::model::logit;

/// One sighting from this confidence makes a track count.
pub(super) const LIKELY: f32 = 0.6;
/// So do this many weaker ones, if each could have begun a track.
const ENOUGH_SIGHTINGS: u8 = 3;

/// In seconds: what a new track has, and the most that one can have.
const FIRST_CREDIT: f64 = 0.4;
pub(super) const MOST_CREDIT: f64 = 5.0;
/// Seconds gained for each second of sightings: one for each logit above par, up to this.
const FASTEST_GAIN: f64 = 8.0;
/// Seconds lost for each second in which the face's picture is gone too.
const UNSEEN_LOSS: f64 = 2.5;

/// The networks can judge a large face, and a large mistake spoils the picture. So between these
/// sides, in pixels, a track goes from the first of each pair below to the second.
const SIDES: [f32; 2] = [32.0, 96.0];
/// The sighting that neither gains nor loses, in logits above the weakest that begins a track.
const PAR: [f64; 2] = [-1.2, 0.7];
/// Seconds lost for each second in which its picture is there, and the networks see no face.
const LOSS: [f64; 2] = [0.35, 1.0];

#[derive(Clone, Copy)]
pub(super) struct Score {
    /// In seconds: how long it lasts without another sighting.
    credit: f64,
    /// All that it has gained, which pays for tracing its face back in time.
    pub earned: f64,
    sightings: u8,
}

/// What the networks made of a track's place in one frame.
#[derive(Clone, Copy)]
pub(super) struct Look {
    /// `None` if they found no face there.
    pub confidence: Option<f32>,
    /// The confidence from which a face begins a track.
    pub weakest_new: f32,
    pub side: f32,
    pub is_in_sight: bool,
}

impl Look {
    pub fn could_begin_a_track(&self) -> bool {
        self.confidence.is_some_and(|confidence| confidence >= self.weakest_new)
    }
}

impl Score {
    /// `is_only_look` says that the next frames give no further one.
    pub fn from_first(confidence: f32, is_only_look: bool) -> Self {
        let sightings = if is_only_look || confidence >= LIKELY { ENOUGH_SIGHTINGS } else { 1 };
        Self { credit: FIRST_CREDIT, earned: FIRST_CREDIT, sightings }
    }

    /// The look stands for the `seconds` since the one before.
    pub fn weigh(&mut self, look: Look, seconds: f64) {
        let before = self.credit;
        let loss = loss(look.side, look.is_in_sight);
        let gain = look.confidence.map_or(-loss, |confidence| {
            let above = f64::from(logit(confidence) - logit(look.weakest_new));
            (above - by_size(PAR, look.side)).max(-loss).min(FASTEST_GAIN)
        });
        self.credit = (self.credit + gain * seconds).clamp(0.0, MOST_CREDIT);
        if look.could_begin_a_track() {
            // It is worth no less than a new track would be.
            self.credit = self.credit.max(FIRST_CREDIT);
            let is_likely = look.confidence >= Some(LIKELY);
            self.sightings =
                if is_likely { ENOUGH_SIGHTINGS } else { self.sightings.saturating_add(1) };
        }
        self.earned = (self.earned + (self.credit - before).max(0.0)).min(MOST_CREDIT);
    }

    pub fn is_spent(self) -> bool {
        self.credit == 0.0
    }

    /// Whether it is taken for a face now.
    pub fn counts(self) -> bool {
        self.sightings >= ENOUGH_SIGHTINGS && !self.is_spent()
    }
}

/// The credit that a second without a sighting costs.
pub(super) fn loss(side: f32, is_in_sight: bool) -> f64 {
    if is_in_sight { by_size(LOSS, side) } else { UNSEEN_LOSS }
}

fn by_size([small, large]: [f64; 2], side: f32) -> f64 {
    let largeness = ((side / SIDES[0]).ln() / (SIDES[1] / SIDES[0]).ln()).clamp(0.0, 1.0);
    small + (large - small) * f64::from(largeness)
}
