//! A track lives on evidence. It gains time with each sighting, and loses it at every look that
//! finds nothing. Over many frames a hand or a wave is bound to pass for a face, but seldom and weakly.

use crate::BoundingBox;
use crate::geometry::Size;
use crate::model::logit;

/// One sighting from this confidence makes a track count.
pub(super) const LIKELY: f32 = 0.6;
/// So do this many weaker ones, if each could have begun a track.
const ENOUGH_SIGHTINGS: u8 = 3;
/// A real face that fills much of the frame is hardly ever doubtful throughout, and a false one
/// ruins the picture. So between these shares of the frame's area, the sightings that confirm a
/// track must be surer by up to this many logits.
const FRAME_SHARES: [f32; 2] = [0.015, 0.4];
const MOST_HANDICAP: f64 = 2.4;

/// In seconds: what a new track has, and the most that one can have.
const FIRST_CREDIT: f64 = 0.4;
pub(super) const MOST_CREDIT: f64 = 5.0;
/// A real face is hardly ever sighted only once. So unless its first sighting has this confidence,
/// a track gets so much of its first credit only at the second.
const SURE: f32 = 0.9;
const WITHHELD: f64 = 0.3;
/// Seconds gained for each second of sightings: one for each logit above par, up to this.
const FASTEST_GAIN: f64 = 8.0;
/// Seconds lost for each second in which the face's picture is gone too.
const UNSEEN_LOSS: f64 = 2.5;

/// The networks can judge a large face, and a large mistake spoils the picture. So between these
/// sides, in pixels, a track goes from the first of each pair below to the second.
const SIDES: [f32; 2] = [32.0, 96.0];
/// The sighting that neither gains nor loses, in logits above the weakest that begins a track.
const PAR: [f64; 2] = [-1.2, 0.7];
/// The most seconds gained for each further sighting that could have begun a track. A small face
/// that is barely visible is sighted only now and then.
const REPEAT_GAIN: [f64; 2] = [0.3, 0.0];
/// It is no more than this share of the time since the last, as frames in a row say the same.
const REPEAT_SHARE: f64 = 0.7;
/// Seconds lost for each second in which its picture is there, and the networks see no face.
const LOSS: [f64; 2] = [0.35, 1.0];

#[derive(Clone, Copy)]
pub(super) struct Score {
    /// In seconds: how long it lasts without another sighting.
    credit: f64,
    /// What its next sighting adds to that, beyond the usual.
    withheld: f64,
    since_sighting: f64,
    /// All that it has gained, which pays for tracing its face back in time.
    pub earned: f64,
    sightings: Tally,
    /// Those that are sure enough for their size.
    confirmations: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tally(u8);

/// What the networks made of a track's place in one frame.
#[derive(Clone, Copy)]
pub(super) struct Look {
    /// `None` if they found no face there.
    pub confidence: Option<f32>,
    /// The confidence from which a face begins a track.
    pub weakest_new: f32,
    pub bbox: BoundingBox,
    pub frame: Size,
    pub is_in_sight: bool,
}

impl Look {
    pub fn could_begin_a_track(&self) -> bool {
        self.reaches(self.weakest_new, 0.0)
    }

    fn reaches(&self, least: f32, handicap: f32) -> bool {
        self.confidence.is_some_and(|confidence| logit(confidence) - handicap >= logit(least))
    }

    fn handicap(&self) -> f32 {
        let share = self.bbox.area() / self.frame.area() as f32;
        between([0.0, MOST_HANDICAP], FRAME_SHARES, share) as f32
    }
}

impl Tally {
    /// One sighting is enough from the confidence `decisive`.
    fn add(&mut self, look: Look, handicap: f32, decisive: f32) {
        // A threshold that is high already is not raised further.
        let reaches = |least: f32| look.reaches(least.min(LIKELY), handicap);
        if look.could_begin_a_track() && reaches(look.weakest_new) {
            self.0 = if reaches(decisive) { ENOUGH_SIGHTINGS } else { self.0.saturating_add(1) };
        }
    }

    fn is_enough(self) -> bool {
        self.0 >= ENOUGH_SIGHTINGS
    }
}

impl Score {
    /// `is_only_look` says that the next frames give no further one.
    pub fn from_first(look: Look, is_only_look: bool) -> Self {
        let withheld = if is_only_look || look.reaches(SURE, 0.0) { 0.0 } else { WITHHELD };
        let mut score = Self {
            credit: FIRST_CREDIT - withheld,
            withheld,
            since_sighting: 0.0,
            earned: FIRST_CREDIT - withheld,
            sightings: Tally::default(),
            confirmations: Tally::default(),
        };
        score.tally(look, if is_only_look { look.weakest_new } else { LIKELY });
        score
    }

    fn tally(&mut self, look: Look, decisive: f32) {
        self.sightings.add(look, 0.0, decisive);
        self.confirmations.add(look, look.handicap(), decisive);
    }

    /// The look stands for the `seconds` since the one before.
    pub fn weigh(&mut self, look: Look, seconds: f64) {
        let before = self.credit;
        let side = look.bbox.longer_side();
        let loss = loss(side, look.is_in_sight);
        let gain = look.confidence.map_or(-loss, |confidence| {
            let above = f64::from(logit(confidence) - logit(look.weakest_new));
            (above - between(PAR, SIDES, side)).max(-loss).min(FASTEST_GAIN)
        });
        self.credit = (self.credit + gain * seconds).clamp(0.0, MOST_CREDIT);
        self.since_sighting += seconds;
        if look.could_begin_a_track() {
            let repeat_gain =
                between(REPEAT_GAIN, SIDES, side).min(REPEAT_SHARE * self.since_sighting);
            // It is worth no less than a new track would be.
            self.credit =
                (self.credit + repeat_gain + self.withheld).clamp(FIRST_CREDIT, MOST_CREDIT);
            self.withheld = 0.0;
            self.since_sighting = 0.0;
        }
        self.tally(look, LIKELY);
        self.earned = (self.earned + (self.credit - before).max(0.0)).min(MOST_CREDIT);
    }

    pub fn is_spent(self) -> bool {
        self.credit == 0.0
    }

    /// Whether it is taken for a face now, provided that it is confirmed sooner or later.
    pub fn counts(self) -> bool {
        self.sightings.is_enough() && !self.is_spent()
    }

    pub fn is_confirmed(self) -> bool {
        self.confirmations.is_enough()
    }
}

/// The credit that a second without a sighting costs.
pub(super) fn loss(side: f32, is_in_sight: bool) -> f64 {
    if is_in_sight { between(LOSS, SIDES, side) } else { UNSEEN_LOSS }
}

/// It goes from one value to the other with the logarithm of `size`, between two sizes.
pub(super) fn between([from, to]: [f64; 2], [small, large]: [f32; 2], size: f32) -> f64 {
    let largeness = ((size / small).ln() / (large / small).ln()).clamp(0.0, 1.0);
    from + (to - from) * f64::from(largeness)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For how long a face in sight counts, after sightings of these confidences, so far apart.
    fn seconds_after(sightings: &[f32], apart: f64, side: f32) -> f64 {
        let look = |confidence| Look {
            confidence,
            weakest_new: 0.3,
            bbox: BoundingBox { x: 0.0, y: 0.0, width: side, height: side },
            frame: Size::square(1000),
            is_in_sight: true,
        };
        // A weak sighting counts by itself only if it is the only look.
        let mut score = Score::from_first(look(Some(sightings[0])), sightings[0] < LIKELY);
        sightings[1..].iter().for_each(|&each| score.weigh(look(Some(each)), apart));
        let mut seconds = 0.0;
        while score.counts() {
            score.weigh(look(None), 0.01);
            seconds += 0.01;
        }
        seconds
    }

    #[test]
    fn a_small_thing_that_is_sighted_once_is_let_go_sooner_unless_it_was_sure() {
        assert!(seconds_after(&[0.8], 0.0, 30.0) < 0.4);
        assert!(seconds_after(&[0.95], 0.0, 30.0) > 1.0);
        assert!(seconds_after(&[0.8, 0.3], 0.04, 30.0) > 1.0);
    }

    #[test]
    fn weak_sightings_add_up_only_for_a_small_face() {
        assert!((0.1..1.2).contains(&seconds_after(&[0.35], 0.0, 30.0)));
        assert!(seconds_after(&[0.35; 4], 0.16, 30.0) > 2.5);
        assert!(seconds_after(&[0.35; 4], 0.04, 100.0) < 0.5);
        assert!(seconds_after(&[0.35; 4], 0.16, 100.0) < 0.5);
    }

    #[test]
    fn a_higher_frame_rate_earns_no_more() {
        let slow = seconds_after(&[0.35; 7], 0.04, 30.0);
        let fast = seconds_after(&[0.35; 25], 0.01, 30.0);
        assert!((slow - fast).abs() < 0.05 && slow > 1.0, "{slow} and {fast}");
    }
}
