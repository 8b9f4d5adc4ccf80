//! Whether a track is a face at all. Over many frames, a hand or a blouse is bound to pass for
//! one weakly, and would then be hidden for its whole shot.

/// One detection from this confidence is enough.
const LIKELY: f32 = 0.6;
/// So are this many weaker ones, if each could have begun a track.
const ENOUGH_SIGHTINGS: u8 = 3;

#[derive(Clone, Copy)]
pub(super) struct Belief {
    sightings: u8,
}

impl Belief {
    pub const FIRM: Self = Self { sightings: ENOUGH_SIGHTINGS };

    pub fn from_first(confidence: f32) -> Self {
        let mut belief = Self { sightings: 0 };
        belief.weigh(confidence, 0.0);
        belief
    }

    /// `weakest_new` is the confidence from which a detection begins a track.
    pub fn weigh(&mut self, confidence: f32, weakest_new: f32) {
        if confidence >= LIKELY {
            *self = Self::FIRM;
        } else if confidence >= weakest_new {
            self.sightings = self.sightings.saturating_add(1);
        }
    }

    pub fn is_firm(self) -> bool {
        self.sightings >= ENOUGH_SIGHTINGS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_believed(confidences: &[f32]) -> bool {
        let mut belief = Belief::from_first(confidences[0]);
        confidences[1..].iter().for_each(|&confidence| belief.weigh(confidence, 0.3));
        belief.is_firm()
    }

    #[test]
    fn one_likely_detection_is_believed_for_good() {
        assert!(is_believed(&[0.7]));
        assert!(is_believed(&[0.35, 0.1, 0.7, 0.1, 0.1]));
    }

    #[test]
    fn weak_detections_must_come_three_times() {
        assert!(!is_believed(&[0.4]));
        assert!(!is_believed(&[0.4, 0.4]));
        assert!(!is_believed(&[0.4, 0.2, 0.2, 0.2, 0.4, 0.2]));
        assert!(is_believed(&[0.4, 0.2, 0.4, 0.4]));
        assert!(is_believed(&[0.4; 1000]));
    }
}
